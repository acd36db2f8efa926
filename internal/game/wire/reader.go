package wire

import (
	"encoding/binary"
	"fmt"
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
	if r.Showing() {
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

// uvarint32 is [binary.Uvarint] for numbers of up to 32 bits. size is 0 for any other.
func uvarint32(data []byte) (value int64, size int) {
	for i, b := range data {
		value |= int64(b&0x7f) << (7 * i & 63)
		if b < 0x80 {
			if value>>32 != 0 || i >= binary.MaxVarintLen32 {
				break
			}
			return value, i + 1
		}
	}
	return 0, 0
}

func (r *reader) varint(name string) int64 {
	value, size := uvarint32(r.Rest())
	r.Field(name, 8*size)
	if size == 0 {
		r.Reject(badNumber)
	} else if r.Showing() {
		r.Show(strconv.FormatInt(value, 10))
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
		value, size := uvarint32(data[start:])
		if size == 0 {
			r.Fail(field.Name, 8*start, badNumber)
			return
		}
		if field.Kind == decode.KindInt {
			value = value>>1 ^ -(value & 1)
		}
		raw[index] = value
		end = start + size
		if r.Tree != nil {
			r.Tree.Add(field.Name, 8*start, 8*end, formatValue(field, value))
		}
	}
	// The caller may reject the last of them.
	r.Seek(8 * start)
	r.Field(field.Name, 8*(end-start))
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
