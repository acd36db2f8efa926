package container

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

type compressor interface {
	io.WriteCloser
	Flush() error
}

var compressors = map[string]func(io.Writer) compressor{
	"gzip": func(w io.Writer) compressor { return gzip.NewWriter(w) },
	"lz4":  func(w io.Writer) compressor { return lz4.NewWriter(w) },
	"zstd": func(w io.Writer) compressor {
		encoder, _ := zstd.NewWriter(w)
		return encoder
	},
}

func compressed(t *testing.T, kind string, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := compressors[kind](&out)
	_, err := w.Write(data)
	ct.Must(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

func TestCompressionIsToldByContent(t *testing.T) {
	file := le.Pcap(1, frame, frame)
	for kind := range compressors {
		once := compressed(t, kind, file)
		for name, packed := range map[string][]byte{
			"once":         once,
			"twice":        compressed(t, "gzip", once),
			"concatenated": slices.Concat(compressed(t, kind, file[:50]), compressed(t, kind, file[50:])),
		} {
			if got, _, err := frames(bytes.NewReader(packed)); len(got) != 2 || !errors.Is(err, io.EOF) {
				t.Errorf("%s %s: %d frames, %v", kind, name, len(got), err)
			}
		}
	}
}

func TestACutCompressedFileIsNotACleanEnd(t *testing.T) {
	for kind, open := range compressors {
		var out bytes.Buffer
		w := open(&out)
		_, err := w.Write(le.Pcap(1, frame))
		ct.Must(t, errors.Join(err, w.Flush()))
		first := out.Len()
		_, err = w.Write(le.Record(1, 0, frame))
		ct.Must(t, errors.Join(err, w.Close()))
		for size := first; size < out.Len(); size++ {
			if got, _, err := frames(bytes.NewReader(out.Bytes()[:size])); len(got) == 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%s cut at %d of %d: %d frames, %v", kind, size, out.Len(), len(got), err)
			}
		}
	}
}

func TestACompressedPipeIsNotHeldBack(t *testing.T) {
	for kind, open := range compressors {
		r, pipe := io.Pipe()
		go func() {
			w := open(pipe)
			_, _ = w.Write(le.Pcap(1, frame))
			_ = w.Flush()
		}()
		file, err := Open(r)
		ct.Must(t, err)
		var got Frame
		if err := file.Next(&got); err != nil || !bytes.Equal(got.Data, frame) {
			t.Errorf("%s: got %+v, %v", kind, got, err)
		}
		ct.Must(t, r.Close())
	}
}

func TestBombsStopAtALimit(t *testing.T) {
	thrice := le.Pcap(1, frame)
	for range 3 {
		thrice = compressed(t, "gzip", thrice)
	}
	filler := compressed(t, "zstd", le.Block(77, make([]byte, 4<<20)))
	for want, bomb := range map[string][]byte{
		"more than 2 times":  thrice,
		"zstd window":        ct.Hex("28b52ffd 00 a0 090000 00"),
		"decompression bomb": slices.Concat(compressed(t, "zstd", le.Section(0)), bytes.Repeat(filler, 1000)),
	} {
		_, _, err := frames(bytes.NewReader(bomb))
		if _, ok := errors.AsType[LimitError](err); !ok {
			t.Errorf("%s: got %v", want, err)
		}
		ct.Mentions(t, err.Error(), want)
	}
}
