package decode

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestReaderNamesEveryField(t *testing.T) {
	data := []byte{0x12, 0x34, 0x12, 0x34, 0b101_00011, 0xAC, 0x02, 'h', 'i'}
	r := NewReader(data, NewTree(data))
	r.Open("header")
	got := []uint64{r.Big("big", 16), r.Little("little", 16), r.Little("low", 5), r.Little("high", 3), r.Uvarint("varint")}
	r.Close()
	text := r.Bytes("text", 2)
	if !slices.Equal(got, []uint64{0x1234, 0x3412, 3, 5, 300}) || string(text) != "hi" || r.Left() != 0 || r.Err() != nil {
		t.Errorf("%v %q %v", got, text, r.Err())
	}
	nodes := r.Tree.Nodes
	if nodes[0].End != 56 || nodes[4] != (Node{Name: "high", Value: "5", Depth: 1, Start: 37, End: 40}) || nodes[6].Value != "2 bytes" {
		t.Errorf("%+v", nodes)
	}
}

func TestReaderKeepsItsFirstError(t *testing.T) {
	for want, read := range map[string]func(r *Reader){
		"long at bit 8: needs 4 bytes, and 2 are left":              func(r *Reader) { r.Big("long", 32) },
		"odd at bit 8: needs 17 bits, and 16 are left":              func(r *Reader) { r.Little("odd", 17) },
		"varint at bit 8: is cut short, or does not fit in 64 bits": func(r *Reader) { r.Uvarint("varint") },
		"text at bit 8: needs -1 bytes, and 2 are left":             func(r *Reader) { r.Bytes("text", -1<<61) },
		"kind at bit 0: is 1":                                       func(r *Reader) { r.Reject("is %d", 1) },
		"part at bit 8: needs 2 bytes, and 1 are left": func(r *Reader) {
			end := r.Limit(16)
			r.Big("part", 16)
			r.Limit(end)
		},
	} {
		r := NewReader([]byte{1, 0xff, 0xff}, NewTree(nil))
		r.Big("kind", 8)
		read(&r)
		if r.Big("later", 8) != 0 || r.Left() != 0 || len(r.Tree.Nodes) != 1 || r.Err().Error() != want {
			t.Errorf("got %v and %+v, want %s", r.Err(), r.Tree.Nodes, want)
		}
	}
}

func TestReaderAgreesWithBigNumbersAtAnyOffsetAndWidth(t *testing.T) {
	data := make([]byte, 10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	backwards := slices.Clone(data)
	slices.Reverse(backwards)
	bitsOf := func(bytes []byte, shift, width int) uint64 {
		number := new(big.Int).SetBytes(bytes)
		number.Rsh(number, uint(shift))
		return number.Mod(number, new(big.Int).Lsh(big.NewInt(1), uint(width))).Uint64()
	}
	for start := range 17 {
		for width := range 65 {
			r := NewReader(data, nil)
			r.Seek(start)
			little := r.Little("", width)
			r.Seek(start)
			if got := r.Big("", width); got != bitsOf(data, 80-start-width, width) || little != bitsOf(backwards, start, width) {
				t.Fatalf("%d bits at %d: %x and %x", width, start, got, little)
			}
		}
	}
}
