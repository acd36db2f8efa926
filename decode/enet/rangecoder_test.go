package enet

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"testing"
)

type vector struct{ compressed, plain []byte }

// vectors returns data that libenet 1.3.17 compressed, by name.
func vectors(t testing.TB) map[string]vector {
	t.Helper()
	data, err := os.ReadFile("testdata/range-coder.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]vector{}
	for line := range bytes.Lines(data) {
		var v struct{ Case, Compressed, Plain string }
		err := json.Unmarshal(line, &v)
		compressed, compressedErr := hex.DecodeString(v.Compressed)
		plain, plainErr := hex.DecodeString(v.Plain)
		if err := errors.Join(err, compressedErr, plainErr); err != nil {
			t.Fatal(err)
		}
		all[v.Case] = vector{compressed, plain}
	}
	return all
}

func TestExpandGivesWhatLibenetCompressed(t *testing.T) {
	all := vectors(t)
	if len(all) == 0 {
		t.Fatal("no vectors")
	}
	for name, v := range all {
		if got, err := expand(nil, v.compressed, len(v.plain)); err != nil || !bytes.Equal(got, v.plain) {
			t.Errorf("%s: %d bytes, %v; want %d", name, len(got), err, len(v.plain))
		}
		if _, err := expand(nil, v.compressed, len(v.plain)-1); !errors.Is(err, errTooLong) {
			t.Errorf("%s with too little room: %v", name, err)
		}
	}
}

func TestExpandRefusesWhatNoEncoderMakes(t *testing.T) {
	for input, want := range map[string]error{"": errEmpty, "\x00\x00": errEmpty, "\xff\xff\xff\xff": errNotCoded} {
		if _, err := expand(nil, []byte(input), maxDatagram); !errors.Is(err, want) {
			t.Errorf("%x: %v, want %v", input, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, v := range vectors(f) {
		f.Add(v.compressed)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if out, _ := expand(nil, input, maxDatagram); len(out) > maxDatagram {
			t.Fatalf("%d bytes", len(out))
		}
	})
}

func BenchmarkExpand(b *testing.B) {
	for _, name := range []string{"capture-frame-29", "capture-frame-340", "reset-twice-random-3881"} {
		v := vectors(b)[name]
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(v.plain)))
			var out []byte
			for b.Loop() {
				out, _ = expand(out[:0], v.compressed, maxDatagram)
			}
		})
	}
}
