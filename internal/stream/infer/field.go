package infer

import (
	"encoding/binary"

	"github.com/tickscope/tickscope/dissect/record"
)

// Field is a run of bits in a payload. It is placed by its lowest bit, since a
// short capture shows where a counter starts and not how far up it goes.
type Field struct {
	// Low is eight times the byte of the lowest bit, plus that bit's place from the bottom.
	Low  int
	Bits int
	// Big says that the higher bits are in earlier bytes.
	Big bool
}

// Found reports whether the field is there: the zero value is none.
func (f Field) Found() bool { return f.Bits > 0 }

// Offset returns where the field starts, counting each byte from its top bit if
// the field is big-endian, and from its bottom bit if not.
func (f Field) Offset() int {
	if f.Big {
		return (f.Low ^ 7) - f.Bits + 1
	}
	return f.Low
}

// Bytes returns the first byte that the field touches, and the one after its last.
func (f Field) Bytes() (start, end int) { return f.Offset() / 8, (f.Offset() + f.Bits + 7) / 8 }

// Record returns the field as records give it, or nil if there is none.
func (f Field) Record() *record.HeaderField {
	if !f.Found() {
		return nil
	}
	order := record.LittleEndian
	if f.Big {
		order = record.BigEndian
	}
	return &record.HeaderField{BitOffset: f.Offset(), Bits: f.Bits, Order: order}
}

func (f Field) withBits(bits int) Field {
	f.Bits = bits
	return f
}

// bit returns the place of the field's nth bit, in the form of Low. n may be
// negative or beyond the field.
func (f Field) bit(n int) int {
	if f.Big {
		return ((f.Low ^ 7) - n) ^ 7
	}
	return f.Low + n
}

// room returns the most bits that a field at this place can have.
func (f Field) room() int {
	most := 64 - f.Low%8
	if f.Big {
		return min(most, (f.Low^7)+1)
	}
	return min(most, 8*HeadBytes-f.Low)
}

func (f Field) covers(bit int) bool {
	if f.Big {
		bit ^= 7
	}
	return bit >= f.Offset() && bit < f.Offset()+f.Bits
}

// halves reports whether the field starts one or two bits into another, and so holds a half or a quarter of its value.
func (f Field) halves(other Field) bool { return f.Low != other.Low && other.withBits(3).covers(f.Low) }

func (f Field) overlaps(other Field) bool {
	for n := range other.Bits {
		if f.covers(other.bit(n)) {
			return true
		}
	}
	return false
}

func (f Field) mask() uint64 { return ^uint64(0) >> uint8(64-f.Bits) }

// read returns the field's value. Bits beyond the datagram's end are zero.
func (f Field) read(h *head) uint64 {
	at := uint(f.Low) / 8 % HeadBytes
	if f.Big {
		return binary.BigEndian.Uint64(h.padded[at+1:]) >> (f.Low & 7) & f.mask()
	}
	return binary.LittleEndian.Uint64(h.padded[at+padding:]) >> (f.Low & 7) & f.mask()
}

// Value returns what the field holds in a payload.
func (f Field) Value(payload []byte) uint64 { return f.read(headOf(payload)) }

// in reports whether a datagram is long enough to hold the field.
func (f Field) in(h *head) bool {
	if f.Big {
		return f.Low < 8*int(h.size)
	}
	return f.Low+f.Bits <= 8*int(h.size)
}

// step returns how far a value of the field is ahead of another, the short way round.
func (f Field) step(from, to uint64) int64 {
	shift := uint(64-f.Bits) & 63
	return int64((to-from)<<shift) >> shift
}
