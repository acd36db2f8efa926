package enet

import (
	"bytes"
	"compress/zlib"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func zlibOf(data []byte) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func zstandardOf(data []byte) []byte { return zstd.EncodeTo(nil, data) }

// fastLZOf codes data that ends in a run of one byte.
func fastLZOf(data []byte) []byte {
	head := len(bytes.TrimRight(data, string(data[len(data)-1:]))) + 1
	out := slices.Concat([]byte{byte(head - 1)}, data[:head])
	for run := range slices.Chunk(data[head:], 200) {
		if len(run) < 9 {
			out = append(out, byte(len(run)-2)<<5, 0)
		} else {
			out = append(out, 7<<5, byte(len(run)-9), 0)
		}
	}
	return out
}

var encoders = map[compressor]func([]byte) []byte{fastLZ: fastLZOf, deflate: zlibOf, zstandard: zstandardOf}

func compressed(data []byte) []byte { return withHeader(flagCompressed, timed(1, data)) }

func TestGodotsCompressorsAreLearnt(t *testing.T) {
	text := strings.Repeat("a", 300)
	for method, encode := range encoders {
		l := bare(t)
		for i := range 2 * proofs {
			p := l.send(c2s, compressed(encode(reliableOf(0, i+1, text))))
			if len(p.Messages) != 1 || string(p.Messages[0].Data) != text || p.Unreadable != "" {
				t.Fatalf("%v: %+v", method, p)
			}
		}
		if value := l.node("compressed commands").Value; !strings.Contains(value, method.String()) {
			t.Errorf("%v is shown as %q", method, value)
		}
		_, err := l.Decode(c2s, compressed(encode(make([]byte, 50_000))))
		if err == nil || !strings.Contains(err.Error(), errTooLong.Error()) {
			t.Errorf("%v: a bomb gives %v", method, err)
		}
	}
}

func TestABombNeedsNoEarlierDatagram(t *testing.T) {
	for _, method := range []compressor{deflate, zstandard} {
		bomb := encoders[method](make([]byte, 20<<20))
		if _, err := bare(t).Decode(c2s, compressed(bomb)); err == nil || !strings.Contains(err.Error(), errTooLong.Error()) {
			t.Errorf("%v: %v", method, err)
		}
		if out, _ := method.expand(nil, bomb, maxDatagram); cap(out) > 4*maxDatagram {
			t.Errorf("%v holds %d bytes", method, cap(out))
		}
	}
}

func TestFastLZPadding(t *testing.T) {
	padded := make([]byte, fastLZPadding)
	copy(padded, pingOf(2))
	bare(t).expect(c2s, compressed(fastLZOf(padded)), "event 255/2")
}

func FuzzCompressors(f *testing.F) {
	for _, encode := range encoders {
		f.Add(encode(reliableOf(0, 1, strings.Repeat("a", 300))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for method := range encoders {
			if out, err := method.expand(nil, data, 1000); err == nil && len(out) > 1000 {
				t.Errorf("%v gives %d bytes", method, len(out))
			}
		}
	})
}
