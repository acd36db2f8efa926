package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
)

func TestVarintAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		data := append(bytes.Repeat([]byte{0x80}, random.IntN(7)*random.IntN(2)), binary.AppendUvarint(nil, random.Uint64()>>random.IntN(64))...)
		data = binary.BigEndian.AppendUint64(data, random.Uint64())
		data = data[:random.IntN(len(data))]
		want, size := binary.Uvarint(data)
		valid := size > 0 && size <= 5 && want <= math.MaxUint32

		r := newReader(data, "", nil)
		if got := r.varint("n"); valid != r.OK() || valid && (got != int64(want) || r.offset() != size) {
			t.Fatalf("% x: got %d in %d bytes, want %d in %d: %v", data, got, r.offset(), want, size, r.Err())
		}
	}
}

// The sizes vary at random, as those of a snapshot's values do.
func BenchmarkVarints(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var data []byte
	for range 1 << 16 {
		data = binary.AppendUvarint(data, random.Uint64()>>(40+random.IntN(24)))
	}
	b.Run("base128", func(b *testing.B) {
		for b.Loop() {
			for pos := 0; pos < len(data); {
				_, size := base128(wordAt(data, pos))
				pos += size
			}
		}
	})
	b.Run("binary.Uvarint", func(b *testing.B) {
		for b.Loop() {
			for pos := 0; pos < len(data); {
				_, size := binary.Uvarint(data[pos:])
				pos += size
			}
		}
	})
}
