package quake3

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

// reader adds Quake III's Huffman-coded fields to a [decode.Reader].
//
// The take methods only consume bits. A note then makes one leaf of the tree
// from all bits since the last note, so that leaves tile the buffer.
type reader struct {
	decode.Reader
	// mark is the bit at which the current leaf starts.
	mark int
	text []byte
}

// load starts on data, at the given byte. buffer names it, unless it is the payload.
func (r *reader) load(data []byte, start int, buffer string, tree *decode.Tree) {
	r.Reader = decode.NewReader(data, tree)
	r.Buffer = buffer
	r.rewind(8 * start)
}

func (r *reader) rewind(bit int) {
	r.Seek(bit)
	r.mark = r.Pos()
}

func (r *reader) skip(name string, count int) bool {
	if r.Skip(count) {
		return true
	}
	r.Fail(name, r.mark, "the packet ends too soon")
	return false
}

// takeRaw takes up to 32 bits that are not Huffman-coded.
func (r *reader) takeRaw(name string, width int) uint32 {
	word := r.Peek()
	if !r.skip(name, width) {
		return 0
	}
	return uint32(word & (1<<width - 1))
}

func (r *reader) takeBit(name string) bool { return r.takeRaw(name, 1) != 0 }

// take takes a number: its odd bits raw, then its whole bytes Huffman-coded.
func (r *reader) take(name string, width int) uint32 {
	word, used := r.Peek(), width&7
	value := uint32(word) & (1<<used - 1)
	for shift := used; shift < width; shift += 8 {
		next := huffman[word>>(used&63)&(1<<longestCode-1)]
		if next.length == 0 {
			r.Fail(name, r.mark, "no byte has this Huffman code")
			return 0
		}
		value |= uint32(next.symbol) << (shift & 31)
		used += int(next.length)
	}
	if !r.skip(name, used) {
		return 0
	}
	return value
}

// takeValue takes a field of an entity or a playerstate, as a raw model value.
func (r *reader) takeValue(field *wireField) int64 {
	const smallFloatBits, smallFloatBias = 13, 4096
	switch {
	case !field.float:
		return field.extend(r.take(field.name, field.bits))
	case r.takeBit(field.name):
		return decode.RawFloat(float64(math.Float32frombits(r.take(field.name, 32))))
	default:
		return decode.RawFloat(float64(int(r.take(field.name, smallFloatBits)) - smallFloatBias))
	}
}

// extend widens the low bits of an integer field.
func (f *wireField) extend(value uint32) int64 {
	spare := (32 - f.bits) & 31
	if f.signed {
		return int64(int32(value<<spare) >> spare)
	}
	return int64(value << spare >> spare)
}

func (r *reader) note(name, value string) {
	if r.Showing() && r.Pos() > r.mark {
		r.Tree.Add(name, r.mark, r.Pos(), value)
	}
	r.mark = r.Pos()
}

func (r *reader) noteNumber(name string, value int64) {
	if r.Tree != nil {
		r.noteDigits(name, value)
	}
	r.mark = r.Pos()
}

func (r *reader) noteDigits(name string, value int64) {
	var text string
	if r.Describing() {
		text = strconv.FormatInt(value, 10)
	}
	r.note(name, text)
}

func (r *reader) noteValue(field *wireField, raw int64) {
	if r.Tree.WantsValues() && field.float {
		r.note(field.name, strconv.FormatFloat(math.Float64frombits(uint64(raw)), 'g', -1, 32))
		return
	}
	r.noteNumber(field.name, raw)
}

// noteRest makes one leaf of all that is left.
func (r *reader) noteRest(name, value string) {
	r.Skip(r.Left())
	r.note(name, value)
}

func (r *reader) open(name string) { r.Tree.Open(name, r.mark) }

func (r *reader) close() { r.Tree.Close(r.mark) }

// plain reads a little-endian integer of a header.
func (r *reader) plain(name string, width int) uint32 {
	value := r.takeRaw(name, width)
	r.noteNumber(name, int64(value))
	return value
}

func (r *reader) flag(name string) bool { return r.plain(name, 1) != 0 }

func (r *reader) unsigned(name string, width int) int {
	value := r.take(name, width)
	r.noteNumber(name, int64(value))
	return int(value)
}

func (r *reader) signed(name string) int32 {
	value := int32(r.take(name, 32))
	r.noteNumber(name, int64(value))
	return value
}

// within reads a number that must lie in a range.
func (r *reader) within(name string, width int, least, most int32) int32 {
	start := r.mark
	value := int32(r.take(name, width))
	r.noteNumber(name, int64(value))
	if value < least || value > most {
		r.Fail(name, start, "%d is outside the range %d to %d", value, least, most)
		return 0
	}
	return value
}

// takeString returns bytes that are valid until the next string is read.
func (r *reader) takeString(name string, limit int) []byte {
	r.text = r.text[:0]
	for char := r.take(name, 8); char != 0; char = r.take(name, 8) {
		if len(r.text) == limit {
			r.Fail(name, r.mark, "the text is longer than %d characters", limit)
			break
		}
		r.text = append(r.text, byte(char))
	}
	return r.text
}

func (r *reader) noteString(name string, text []byte) {
	if r.Tree != nil {
		r.note(name, strconv.Quote(string(text)))
	}
	r.mark = r.Pos()
}

func (r *reader) string(name string, limit int) []byte {
	text := r.takeString(name, limit)
	r.noteString(name, text)
	return text
}

// opaque reads Huffman-coded bytes whose values do not matter here.
func (r *reader) opaque(name string, count int) {
	for i := 0; i < count && r.OK(); i++ {
		r.take(name, 8)
	}
	if r.Tree != nil {
		r.note(name, words.Count(count, "byte"))
	}
	r.mark = r.Pos()
}

// unchanged reads a run of at most limit zero bits, each of which says that a
// field is not sent, and returns its length. limit is at most 57.
func (r *reader) unchanged(limit int) int {
	const name = "unchanged fields"
	run := min(bits.TrailingZeros64(r.Peek()), limit)
	if !r.skip(name, run) {
		return limit
	}
	r.noteNumber(name, int64(run))
	return run
}

// finish checks that the message ends where its last operation does, which a
// wrong key or a damaged byte almost never survives.
func (r *reader) finish() {
	const name = "padding"
	switch spare := r.Left(); {
	case spare == 0:
		r.Fail(name, r.Pos(), "the message lacks its last byte")
	case spare > 8:
		r.Fail(name, r.Pos(), "the message goes on after its end marker")
	case spare < 8 && r.Peek() != 0:
		r.Fail(name, r.Pos(), "the spare bits are not zero")
	}
	r.noteRest(name, "")
}
