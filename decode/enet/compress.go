package enet

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// compressor is a method behind the header's compressed flag. ENet has the range
// coder, and Godot adds the others.
type compressor uint8

const (
	rangeCoder compressor = iota
	fastLZ
	deflate
	zstandard
)

// fastLZPadding is the size to which Godot fills shorter commands with zeros.
const fastLZPadding = 16

var errNotFastLZ = errors.New("is not output of FastLZ")

func (c compressor) String() string {
	return [...]string{"range coder", "FastLZ", "zlib", "Zstandard"}[c]
}

// likelyCompressor goes by the first bytes. The range coder's can be anything.
func likelyCompressor(data []byte) compressor {
	switch {
	case bytes.HasPrefix(data, []byte{0x28, 0xB5, 0x2F, 0xFD}):
		return zstandard
	case len(data) < 2:
		return rangeCoder
	case data[0] == 0x78 && (0x7800+int(data[1]))%31 == 0:
		return deflate
	case data[0] < 32:
		return fastLZ
	}
	return rangeCoder
}

// expand returns what data expands to, in the storage of out. That is at most room bytes.
func (c compressor) expand(out, data []byte, room int) ([]byte, error) {
	out = out[:0]
	switch c {
	case fastLZ:
		return expandFastLZ(out, data, room)
	case deflate:
		return expandZlib(out, data, room)
	case zstandard:
		return expandZstandard(out, data, room)
	default:
		return expand(out, data, room)
	}
}

// expandFastLZ reads level 1, since level 2 is for inputs longer than any datagram.
func expandFastLZ(out, data []byte, room int) ([]byte, error) {
	const longMatch = 7
	for len(data) > 0 {
		kind, low := int(data[0]>>5), int(data[0]&31)
		size := 2
		switch kind {
		case 0:
			size += low
		case longMatch:
			size++
		}
		if size > len(data) {
			return out, errNotFastLZ
		}
		instruction := data[:size]
		data = data[size:]

		if kind == 0 {
			out = append(out, instruction[1:]...)
		} else {
			length := kind + 2
			if kind == longMatch {
				length += int(instruction[1])
			}
			back := low<<8 + int(instruction[size-1]) + 1
			if back > len(out) {
				return out, errNotFastLZ
			}
			// A match may overlap its own output.
			for range length {
				out = append(out, out[len(out)-back])
			}
		}
		if len(out) > room {
			return out, errTooLong
		}
	}
	return out, nil
}

// zlibReaders spares each datagram the 40 kB that a reader takes.
var zlibReaders sync.Pool

func expandZlib(out, data []byte, room int) ([]byte, error) {
	reader, err := openZlib(data)
	if err != nil {
		return out, fmt.Errorf("is not output of zlib: %w", err)
	}
	defer zlibReaders.Put(reader)
	buffer := bytes.NewBuffer(out)
	if _, err := buffer.ReadFrom(io.LimitReader(reader, int64(room)+1)); err != nil {
		return out, fmt.Errorf("is not output of zlib: %w", err)
	}
	if buffer.Len() > room {
		return out, errTooLong
	}
	return buffer.Bytes(), nil
}

func openZlib(data []byte) (io.Reader, error) {
	used, ok := zlibReaders.Get().(interface {
		io.Reader
		zlib.Resetter
	})
	if !ok {
		return zlib.NewReader(bytes.NewReader(data))
	}
	return used, used.Reset(bytes.NewReader(data), nil)
}

// zstandardDecoder never writes beyond the capacity that it is given.
var zstandardDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func expandZstandard(out, data []byte, room int) ([]byte, error) {
	decoder, err := zstandardDecoder()
	if err != nil {
		return out, err
	}
	out = slices.Grow(out, maxDatagram)
	expanded, err := decoder.DecodeAll(data, out)
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(expanded) > room:
		return out, errTooLong
	case err != nil:
		return out, fmt.Errorf("is not output of Zstandard: %w", err)
	}
	return expanded, nil
}
