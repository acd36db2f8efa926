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
