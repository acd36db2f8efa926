package wire

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

// reader adds the reference game's kinds of field to a [decode.Reader].
type reader struct{ decode.Reader }

// newReader returns a reader of bytes that buffer names, unless they are the datagram itself.
func newReader(data []byte, buffer string, tree *decode.Tree) reader {
	r := reader{decode.NewReader(data, tree)}
	r.Buffer = buffer
	return r
}

// offset returns the number of bytes read.
func (r *reader) offset() int { return r.Pos() >> 3 }

// finish returns the reader's error, which bytes left over are too.
func (r *reader) finish() error {
	if r.Left() > 0 {
		r.Fail("end", r.Pos(), "%d bytes follow the end of the message", r.Left()/8)
	}
	return r.Err()
}

// fixed reads an unsigned big-endian integer of size bytes.
func (r *reader) fixed(name string, size int) uint64 { return r.Big(name, 8*size) }

// hex is fixed for a value that is best read in hexadecimal.
func (r *reader) hex(name string, size int) uint64 {
	value := r.fixed(name, size)
	if r.Describing() {
		r.Tree.Describe(fmt.Sprintf("0x%0*x", 2*size, value))
	}
	return value
}

// byteIn reads one byte that must lie in a range, and returns low if it does not.
func (r *reader) byteIn(name string, low, high int) int {
	value := int(r.fixed(name, 1))
	if value < low || value > high {
		r.Reject("is %d, outside %d to %d", value, low, high)
		return low
	}
	return value
}

const badNumber = "is cut short, or does not fit in 32 bits"

// base128 decodes the number, 7 bits to a byte and lowest first, that a word starts
// with. It has no loop, whose length the processor could not predict; see BenchmarkVarints.
func base128(word uint64) (value int64, size int) {
	stops := ^word & 0x8080808080808080
	word &= stops ^ (stops - 1)
	value = int64(word&0x7f | word>>1&(0x7f<<7) | word>>2&(0x7f<<14) | word>>3&(0x7f<<21) | word>>4&(0x7f<<28))
	return value, bits.TrailingZeros64(stops)>>3 + 1
}

// fits32 reports whether the result of base128 is a whole number of up to 32 bits.
func fits32(value int64, size int) bool {
	return size <= binary.MaxVarintLen32 && value <= math.MaxUint32
}

// wordAt returns the eight bytes from pos on, lowest first. Those beyond the end are 0xff.
func wordAt(data []byte, pos int) uint64 {
	if len(data)-pos >= 8 {
		return binary.LittleEndian.Uint64(data[pos:])
	}
	word := uint64(math.MaxUint64)
	for i := len(data) - 1; i >= pos; i-- {
		word = word<<8 | uint64(data[i])
	}
	return word
}

// afterShortVarints returns where count varints end. It fails if the data ends first,
// and may fail if one is longer than four bytes, since that may not fit in 32 bits.
func afterShortVarints(data []byte, pos, count int) (end int, ok bool) {
	const highBits = 0x8080808080808080
	for count > 0 {
		word := wordAt(data, pos)
		goesOn := word & highBits
		stops := goesOn ^ highBits
		for bits.OnesCount64(stops) > count {
			stops &^= 1 << (bits.Len64(stops) - 1)
		}
		size := bits.Len64(stops)
		goesOn &= 1<<size - 1
		fourInARow := goesOn & (goesOn >> 8) & (goesOn >> 16) & (goesOn >> 24)
		if stops == 0 || fourInARow != 0 {
			return 0, false
		}
		count -= bits.OnesCount64(stops)
		pos += size / 8
	}
	return pos, true
}

func (r *reader) varint(name string) int64 {
	value, size := base128(wordAt(r.Rest(), 0))
	if !fits32(value, size) {
		r.Fail(name, r.Pos(), badNumber)
		return 0
	}
	r.Field(name, 8*size)
	if r.Showing() {
		r.Show("")
	}
	if r.Describing() {
		r.Tree.Describe(strconv.FormatInt(value, 10))
	}
	return value
}

// someValues reads into raw those fields of a layout whose bits are set in mask.
// Each is a varint, zigzag-coded if it is signed. They are most of a packet, so
// the loop keeps its place in local variables.
func (r *reader) someValues(layout *decode.Layout, mask uint, raw []int64) {
	if mask == 0 || !r.OK() {
		return
	}
	var field *decode.Field
	data := r.Data()
	start, end := r.offset(), r.offset()
	for ; mask != 0; mask &= mask - 1 {
		index := bits.TrailingZeros(mask)
		field = &layout.Fields[index]
		start = end
		value, size := base128(wordAt(data, start))
		if !fits32(value, size) {
			r.Fail(field.Name, 8*start, badNumber)
			return
		}
		if zigzag := value>>1 ^ -(value & 1); field.Kind == decode.KindInt {
			value = zigzag
		}
		raw[index] = value
		end = start + size
		if r.Tree != nil {
			r.addValue(field, 8*start, 8*end, value)
		}
	}
	// The caller may reject the last of them.
	r.Seek(8 * start)
	r.Field(field.Name, 8*(end-start))
}

func (r *reader) addValue(field *decode.Field, start, end int, value int64) {
	r.Tree.Add(field.Name, start, end, "")
	if r.Describing() {
		r.Tree.Describe(formatValue(field, value))
	}
}

func (r *reader) values(layout *decode.Layout, raw []int64) {
	r.someValues(layout, 1<<len(layout.Fields)-1, raw)
}

// text reads a length byte and that many bytes, as one field.
func (r *reader) text(name string, limit int) []byte {
	size := 1
	if rest := r.Rest(); len(rest) > 0 {
		size += int(rest[0])
	}
	data := r.Raw(name, size)
	if size-1 > limit {
		r.Reject("has %d bytes, and at most %d are allowed", size-1, limit)
	}
	if !r.OK() {
		return nil
	}
	if r.Showing() {
		r.Show(strconv.Quote(string(data[1:])))
	}
	return data[1:]
}

func formatValue(field *decode.Field, raw int64) string {
	switch {
	case field.BitNames != nil && raw == 0:
		return "none"
	case field.BitNames != nil:
		return strings.Join(field.SetBits(uint64(raw)), " ")
	case field.Unit == "°":
		return fmt.Sprintf("%d (%.1f°)", raw, field.Scaled(raw))
	case field.Unit != "":
		return fmt.Sprintf("%d (%.3f %s)", raw, field.Scaled(raw), field.Unit)
	}
	return strconv.FormatInt(raw, 10)
}

func appendFixed(out []byte, value uint64, size int) []byte {
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		out = append(out, byte(value>>shift))
	}
	return out
}

func appendVarint(out []byte, value int64) []byte {
	return binary.AppendUvarint(out, uint64(uint32(value)))
}

func appendValue(out []byte, field *decode.Field, value int64) []byte {
	if field.Kind == decode.KindInt {
		return binary.AppendVarint(out, int64(int32(value)))
	}
	return appendVarint(out, value)
}

func appendText(out, text []byte, limit int) []byte {
	text = text[:min(len(text), limit)]
	return append(append(out, byte(len(text))), text...)
}
