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

// reader reads named fields. After the first failure every read returns zero,
// so a parser checks for an error only at its end.
type reader struct {
	data []byte
	pos  int
	tree *decode.Tree
	// buffer names data in errors, unless it is the datagram itself.
	buffer string
	err    *decode.Error

	// name and start are those of the field read last.
	name  string
	start int
}

// reject fails on the field read last.
func (r *reader) reject(format string, args ...any) {
	if r.err == nil {
		r.err = &decode.Error{Field: r.name, Bit: r.start * 8, Buffer: r.buffer, Reason: fmt.Sprintf(format, args...)}
		r.pos = len(r.data)
	}
}

// finish returns the reader's error, which bytes left over are too.
func (r *reader) finish() error {
	if left := len(r.data) - r.pos; left > 0 {
		r.name, r.start = "end", r.pos
		r.reject("%d bytes follow the end of the message", left)
	}
	if r.err != nil {
		return r.err
	}
	return nil
}

// showing reports whether the field read last belongs in a tree.
func (r *reader) showing() bool { return r.tree != nil && r.err == nil }

func (r *reader) show(value string) { r.tree.Add(r.name, r.start*8, r.pos*8, value) }

func (r *reader) open(name string) { r.tree.Open(name, r.pos*8) }

func (r *reader) close() { r.tree.Close(r.pos * 8) }

// take returns the next size bytes without showing them, or nil.
func (r *reader) take(name string, size int) []byte {
	r.name, r.start = name, r.pos
	if size > len(r.data)-r.pos {
		r.reject("needs %d bytes, but the message has %d left", size, len(r.data)-r.pos)
		return nil
	}
	r.pos += size
	return r.data[r.start:r.pos:r.pos]
}

func (r *reader) bytes(name string, size int) []byte {
	data := r.take(name, size)
	if r.showing() {
		r.show(strconv.Itoa(size) + " bytes")
	}
	return data
}

// fixed reads an unsigned big-endian integer of size bytes.
func (r *reader) fixed(name string, size int) (value uint64) {
	if rest := r.data[r.pos:]; len(rest) >= 8 {
		value = binary.BigEndian.Uint64(rest) >> (64 - 8*size)
		r.name, r.start, r.pos = name, r.pos, r.pos+size
	} else {
		for _, b := range r.take(name, size) {
			value = value<<8 | uint64(b)
		}
	}
	if r.showing() {
		r.show(strconv.FormatUint(value, 10))
	}
	return value
}

// hex is fixed for a value that is best read in hexadecimal.
func (r *reader) hex(name string, size int) uint64 {
	value := r.fixed(name, size)
	if r.showing() {
		r.tree.Describe(fmt.Sprintf("0x%0*x", 2*size, value))
	}
	return value
}

// byteIn reads one byte that must lie in a range, and returns low if it does not.
func (r *reader) byteIn(name string, low, high int) int {
	value := int(r.fixed(name, 1))
	if value < low || value > high {
		r.reject("is %d, outside %d to %d", value, low, high)
		return low
	}
	return value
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

// base128 decodes the number, 7 bits to a byte and lowest first, that a word
// starts with. It has no loop, whose length the processor could not predict.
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

const badNumber = "is cut short, or does not fit in 32 bits"

func (r *reader) varint(name string) int64 {
	r.name, r.start = name, r.pos
	value, size := base128(wordAt(r.data, r.pos))
	if !fits32(value, size) {
		r.reject(badNumber)
		return 0
	}
	if r.pos += size; r.showing() {
		r.show(strconv.FormatInt(value, 10))
	}
	return value
}

// someValues reads into raw those fields of a layout whose bits are set in mask.
// Each is a varint, zigzag-coded if it is signed. They are most of a packet, so
// the loop keeps its place in local variables.
func (r *reader) someValues(layout *decode.Layout, mask uint, raw []int64) {
	if mask == 0 {
		return
	}
	var field *decode.Field
	data, start, end := r.data, r.pos, r.pos
	for ; mask != 0; mask &= mask - 1 {
		index := bits.TrailingZeros(mask)
		field, start = &layout.Fields[index], end
		value, size := base128(wordAt(data, start))
		if !fits32(value, size) {
			r.name, r.start = field.Name, start
			r.reject(badNumber)
			return
		}
		if zigzag := value>>1 ^ -(value & 1); field.Kind == decode.KindInt {
			value = zigzag
		}
		if raw[index], end = value, start+size; r.tree != nil {
			r.tree.Add(field.Name, start*8, end*8, formatValue(field, value))
		}
	}
	r.name, r.start, r.pos = field.Name, start, end
}

func (r *reader) values(layout *decode.Layout, raw []int64) {
	r.someValues(layout, 1<<len(layout.Fields)-1, raw)
}

// text reads a length byte and that many bytes, as one field.
func (r *reader) text(name string, limit int) []byte {
	size := 1
	if r.pos < len(r.data) {
		size += int(r.data[r.pos])
	}
	data := r.take(name, size)
	if size-1 > limit {
		r.reject("has %d bytes, and at most %d are allowed", size-1, limit)
	}
	if r.err != nil {
		return nil
	}
	if r.showing() {
		r.show(strconv.Quote(string(data[1:])))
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
