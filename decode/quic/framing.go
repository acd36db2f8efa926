package quic

import "encoding/binary"

// framing is a way to delimit messages on a stream, which QUIC leaves to the game.
type framing struct {
	name string
	// length reads the length before a message, and returns a size of 0 if that is cut short.
	// It is nil where a stream is one message.
	length func(data []byte) (length uint64, size int)
}

var (
	// guessable are wide enough that other bytes seldom add up by chance.
	guessable = []*framing{
		{"u16be", fixedLength(2, binary.BigEndian.Uint16)},
		{"u16le", fixedLength(2, binary.LittleEndian.Uint16)},
		{"u32be", fixedLength(4, binary.BigEndian.Uint32)},
		{"u32le", fixedLength(4, binary.LittleEndian.Uint32)},
	}
	wholeStream = &framing{name: "whole"}
	// asSent takes for a message whatever bytes each packet adds. It is the last resort.
	asSent = &framing{length: func([]byte) (uint64, int) { return 0, 0 }}

	framings = append([]*framing{
		{"u8", fixedLength(1, func(data []byte) uint8 { return data[0] })},
		{"varint", leb128},
		{"quicvarint", varintOf},
		wholeStream,
	}, guessable...)
)

func fixedLength[T uint8 | uint16 | uint32](size int, read func([]byte) T) func([]byte) (uint64, int) {
	return func(data []byte) (uint64, int) {
		if len(data) < size {
			return 0, 0
		}
		return uint64(read(data)), size
	}
}

func leb128(data []byte) (length uint64, size int) {
	length, size = binary.Uvarint(data)
	return length, max(size, 0)
}

// first returns the sizes of the length and of the message at the start of data, if all of it is there.
func (f *framing) first(data []byte, final bool) (prefix, size int, ok bool) {
	switch f {
	case wholeStream:
		return 0, len(data), final && len(data) > 0
	case asSent:
		return 0, len(data), len(data) > 0
	}
	length, prefix := f.length(data)
	if prefix == 0 || length > uint64(len(data)-prefix) {
		return 0, 0, false
	}
	return prefix, int(length), true
}

// divides reports whether data is exactly some messages, none of them empty.
func (f *framing) divides(data []byte) bool {
	for {
		prefix, size, ok := f.first(data, false)
		if !ok || size == 0 {
			return false
		}
		data = data[prefix+size:]
		if len(data) == 0 {
			return true
		}
	}
}

// guessFraming returns nil if no length fits.
func guessFraming(data []byte) *framing {
	for _, f := range guessable {
		if f.divides(data) {
			return f
		}
	}
	return nil
}
