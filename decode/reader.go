package decode

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

// Reader reads named fields from bytes, and records each in a tree if it has one.
// Its error is sticky: after the first failure every read gives zero, so a
// decoder checks [Reader.Err] only at its end. Positions and widths are in bits.
type Reader struct {
	// Tree may be nil.
	Tree *Tree
	// Buffer names the bytes in errors, as [Error.Buffer] does.
	Buffer string

	data     []byte
	pos, end int
	err      *failure
	// name and start are those of the field read last.
	name  string
	start int
}

// failure is an error that is worded only if it is asked for. Detection reads
// each unrecognised datagram in dozens of ways, and asks only whether they fail.
type failure struct {
	Error
	format string
	args   []any
}

// NewReader returns a reader at the start of data.
func NewReader(data []byte, tree *Tree) Reader {
	return Reader{Tree: tree, data: data, end: 8 * len(data)}
}

// Little reads an unsigned number of 0 to 64 bits, lowest bit first. In whole
// bytes, that is little-endian.
func (r *Reader) Little(name string, width int) uint64 {
	r.name, r.start = name, r.pos
	if uint(width) > uint(r.end-r.pos) {
		r.rejectShort(width)
		return 0
	}
	value := r.TakeLittle(width)
	if r.Tree != nil {
		r.showNumber(value)
	}
	return value
}

// Big reads an unsigned number of 0 to 64 bits, highest bit first. In whole
// bytes, that is big-endian.
func (r *Reader) Big(name string, width int) uint64 {
	r.name, r.start = name, r.pos
	if uint(width) > uint(r.end-r.pos) {
		r.rejectShort(width)
		return 0
	}
	value := r.TakeBig(width)
	if r.Tree != nil {
		r.showNumber(value)
	}
	return value
}

// Uvarint reads a number in base 128, as [binary.Uvarint] does, at a whole byte.
func (r *Reader) Uvarint(name string) uint64 {
	value, size := binary.Uvarint(r.Rest())
	r.Field(name, 8*max(size, 0))
	if size <= 0 {
		r.Reject("is cut short, or does not fit in 64 bits")
		return 0
	}
	if r.Tree != nil {
		r.showNumber(value)
	}
	return value
}

// Bytes reads size bytes, at a whole byte. The result points into the data.
func (r *Reader) Bytes(name string, size int) []byte {
	data := r.Raw(name, size)
	if r.Showing() {
		r.Show(byteCount(size))
	}
	return data
}

func byteCount(size int) string {
	if size == 1 {
		return "1 byte"
	}
	return strconv.Itoa(size) + " bytes"
}

// Raw is like Bytes, but leaves it to the caller to [Reader.Show] the field.
func (r *Reader) Raw(name string, size int) []byte {
	// The bounds keep a hostile size from overflowing.
	if !r.Field(name, 8*min(max(size, -1), math.MaxInt/8)) {
		return nil
	}
	return r.data[r.start/8 : r.pos/8 : r.pos/8]
}

// Field moves past a field without showing it, and reports whether it is there.
func (r *Reader) Field(name string, width int) bool {
	r.name, r.start = name, r.pos
	if uint(width) > uint(r.end-r.pos) {
		r.rejectShort(width)
		return false
	}
	r.pos += width
	return true
}

func (r *Reader) rejectShort(width int) {
	if r.err != nil {
		return
	}
	if width%8 == 0 && r.Left()%8 == 0 {
		r.Reject("needs %d bytes, and %d are left", width/8, r.Left()/8)
	} else {
		r.Reject("needs %d bits, and %d are left", width, r.Left())
	}
}

// Reject fails on the field read last.
func (r *Reader) Reject(format string, args ...any) { r.Fail(r.name, r.start, format, args...) }

// Fail fails on a field that starts at the given bit, unless the reader has failed before.
// The arguments must stay unchanged until [Reader.Err] is called.
func (r *Reader) Fail(field string, bit int, format string, args ...any) {
	if false {
		_ = fmt.Sprintf(format, args...) // This makes go vet check the callers' formats.
	}
	if r.err == nil {
		r.err = &failure{Error{Field: field, Bit: bit, Buffer: r.Buffer}, format, args}
		r.end = r.pos
	}
}

// OK reports whether nothing has failed.
func (r *Reader) OK() bool { return r.err == nil }

// Err returns the first failure, which is an [*Error], or nil.
func (r *Reader) Err() error {
	if r.err == nil {
		return nil
	}
	if r.err.Reason == "" {
		r.err.Reason = fmt.Sprintf(r.err.format, r.err.args...)
	}
	return &r.err.Error
}

// Showing reports whether fields are being recorded.
func (r *Reader) Showing() bool { return r.Tree != nil && r.err == nil }

// Describing reports whether a better value for the field read last is worth formatting.
func (r *Reader) Describing() bool { return r.Tree.WantsValues() && r.err == nil }

// Show records the field read last, after [Reader.Raw] or [Reader.Field].
func (r *Reader) Show(value string) {
	if r.err == nil {
		r.Tree.Add(r.name, r.start, r.pos, value)
	}
}

func (r *Reader) showNumber(value uint64) {
	var text string
	if r.Tree.WantsValues() {
		text = strconv.FormatUint(value, 10)
	}
	r.Show(text)
}

// Open starts a group of fields in the tree.
func (r *Reader) Open(name string) { r.Tree.Open(name, r.pos) }

// Close ends the innermost group.
func (r *Reader) Close() { r.Tree.Close(r.pos) }

// Pos returns the number of bits read.
func (r *Reader) Pos() int { return r.pos }

// Left returns the number of bits that remain, which is 0 after a failure.
func (r *Reader) Left() int { return r.end - r.pos }

// Data returns all the bytes, read or not.
func (r *Reader) Data() []byte { return r.data }

// Rest returns the bytes that remain, from the one that holds the next bit.
func (r *Reader) Rest() []byte { return r.data[r.pos>>3 : r.end>>3] }

// Seek moves to a bit, or to the end if that comes first.
func (r *Reader) Seek(pos int) { r.pos = min(max(pos, 0), r.end) }

// Limit makes the data end at a bit, and returns where it ended before. That
// serves a part whose length is stated, and restores the end afterwards.
func (r *Reader) Limit(end int) (previous int) {
	previous = r.end
	if r.err == nil {
		r.end = min(max(end, r.pos), 8*len(r.data))
	}
	return previous
}

// The methods below serve codings of a decoder's own, such as Huffman codes.
// They name no field and record nothing.

// Skip moves past some bits, unless fewer are left.
func (r *Reader) Skip(width int) bool {
	if uint(width) > uint(r.end-r.pos) {
		return false
	}
	r.pos += width
	return true
}

// Peek returns at least the next 57 bits, lowest first. Beyond the data they are 0.
func (r *Reader) Peek() uint64 {
	data := r.data[r.pos>>3:]
	if len(data) < 8 {
		var padded [8]byte
		copy(padded[:], data)
		data = padded[:]
	}
	return binary.LittleEndian.Uint64(data) >> (r.pos & 7)
}

// TakeLittle is like Little, for bits that the caller knows to be there.
func (r *Reader) TakeLittle(width int) uint64 {
	if width > 57 {
		low := r.TakeLittle(32)
		return low | r.TakeLittle(width-32)<<32
	}
	value := r.Peek() & (1<<(width&63) - 1)
	r.pos += width
	return value
}

// TakeBig is like Big, for bits that the caller knows to be there.
func (r *Reader) TakeBig(width int) uint64 {
	if width > 57 {
		high := r.TakeBig(width - 32)
		return high<<32 | r.TakeBig(32)
	}
	data := r.data[r.pos>>3:]
	if len(data) < 8 {
		var padded [8]byte
		copy(padded[:], data)
		data = padded[:]
	}
	value := binary.BigEndian.Uint64(data) << (r.pos & 7) >> (64 - width)
	r.pos += width
	return value
}
