// Package values holds what the serialisation formats share: a builder that turns
// one message into a [decode.Value] and a field tree, at a bounded cost.
//
// A value that is being decoded is a draft. It lies in storage that the next message
// takes over, and tells a description more than JSON can. [Content] gives the final form.
package values

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// The types that only a draft has.
const (
	// Bytes lie in the message; [Span] says where.
	Bytes decode.ValueType = 0x80 + iota
	// Enum has a number in Raw, and its name in Text.
	Enum
	// Case is like Enum, and says which member of a oneof is set. It is not part of the content.
	Case
)

// absent is the Raw of a null or a list that stands for a field with no value.
const absent = -1

// Absent returns a field that has no value. An absent list can be walked as an empty one.
func Absent(isList bool) decode.Value {
	if isList {
		return decode.Value{Type: decode.ValueList, Raw: absent}
	}
	return decode.Value{Raw: absent}
}

// BytesAt returns the draft of some of the message's bytes.
func BytesAt(start, end int) decode.Value {
	return decode.Value{Type: Bytes, Raw: int64(start)<<32 | int64(end)}
}

// Span returns where a value of the type [Bytes] lies in its message.
func Span(v *decode.Value) (start, end int) { return int(v.Raw >> 32), int(uint32(v.Raw)) }

// Format is one way to serialise messages. It may be used concurrently.
type Format interface {
	// Name is the format's name as a layer.
	Name() string
	// Read decodes the message at the start of the builder's data, and returns its size.
	Read(b *Builder, dir decode.Direction, into *decode.Value) (size int)
}

// Limits on one message. Defaults and shared offsets give more values than bytes.
const (
	maxDepth      = 64
	baseValues    = 4096
	valuesPerByte = 32
	maxValues     = 1 << 18
	// keptValues bounds the storage that outlasts a message.
	keptValues = 1 << 12
)

// Builder holds the message being decoded. Its first error is sticky. Positions are in bytes.
type Builder struct {
	Data []byte
	// Tree may be nil.
	Tree *decode.Tree
	// Root is the draft of the message.
	Root decode.Value
	// Name is the format's name for the message, if it has one.
	Name string
	// Known and Unknown count the fields on the wire that the schema has and lacks.
	Known, Unknown int

	// text is a copy of Data, of which all strings are parts.
	text        string
	storage     []decode.Value
	left, depth int
	err         *decode.Error
}

// Read decodes a message into Root, and returns its size. Any error is a [*decode.Error].
func (b *Builder) Read(format Format, dir decode.Direction, data []byte, tree *decode.Tree) (size int, err error) {
	storage := b.storage[:0]
	if cap(storage) > keptValues {
		storage = nil
	}
	*b = Builder{Data: data, Tree: tree, storage: storage, left: budget(data)}
	size = format.Read(b, dir, &b.Root)
	if b.err != nil {
		return 0, b.err
	}
	return size, nil
}

// OK reports whether nothing has failed.
func (b *Builder) OK() bool { return b.err == nil }

// Fail notes that a field does not decode.
func (b *Builder) Fail(field string, at int, format string, args ...any) {
	if b.err == nil {
		at = min(max(at, 0), len(b.Data))
		b.err = &decode.Error{Field: field, Bit: 8 * at, Reason: fmt.Sprintf(format, args...)}
	}
}

// QuoteField puts the field of the error in quotes, as text from the wire needs, unless it is the given one.
func (b *Builder) QuoteField(own string) {
	if b.err.Field != own {
		b.err.Field = Quoted(b.err.Field)
	}
}

// Spend counts work that is worth some values, and reports whether decoding may go on.
func (b *Builder) Spend(field string, at, values int) bool {
	b.left -= values
	if b.left < 0 {
		b.Fail(field, at, "the message has too many values for its size")
	}
	return b.err == nil
}

// SpendBytes counts a text that may be given many times, as a default or through shared offsets.
func (b *Builder) SpendBytes(field string, at, size int) bool {
	const bytesPerValue = 16
	return b.Spend(field, at, size/bytesPerValue)
}

// Items returns room for some values, each of which the caller must set, or nil after a failure.
func (b *Builder) Items(field string, at, count int) []decode.Value {
	if !b.Spend(field, at, count) {
		return nil
	}
	if count > cap(b.storage)-len(b.storage) {
		b.storage = make([]decode.Value, 0, max(count, 2*cap(b.storage), 32))
	}
	first := len(b.storage)
	b.storage = b.storage[:first+count]
	return b.storage[first : first+count : first+count]
}

// Descend counts a level of nesting, and reports whether decoding may go on. If so, Ascend must follow.
func (b *Builder) Descend(field string, at int) bool {
	if b.depth == maxDepth {
		b.Fail(field, at, "is nested more than %d deep", maxDepth)
	}
	if b.err != nil {
		return false
	}
	b.depth++
	return true
}

// Ascend ends a level of nesting.
func (b *Builder) Ascend() { b.depth-- }

// Spent returns how many values the message has cost.
func (b *Builder) Spent() int { return budget(b.Data) - b.left }

func budget(data []byte) int { return min(baseValues+valuesPerByte*len(data), maxValues) }

// Evidence returns the bits of agreement that a message of this size gives for its format.
// Bytes left over, many unknown fields and a lone number are what chance gives.
func (b *Builder) Evidence(size int) int {
	const bits = 8
	if size != len(b.Data) || size < 2 || 2*b.Unknown > b.Known || len(b.Root.Items) == 0 {
		return 0
	}
	return bits
}

// AtRoot reports whether the fields being read are those of the message itself.
func (b *Builder) AtRoot() bool { return b.depth == 1 }

// Text returns some of the message's bytes as a string.
func (b *Builder) Text(start, end int) string {
	if b.text == "" {
		b.text = string(b.Data)
	}
	return b.text[start:end]
}

// Content is a message that decodes, as a [decode.Content].
type Content struct {
	Format Format
	Dir    decode.Direction
	Data   []byte
}

// Value decodes the message again, into storage of its own.
func (c *Content) Value() decode.Value {
	var b Builder
	if _, err := b.Read(c.Format, c.Dir, c.Data, nil); err != nil {
		return decode.Value{}
	}
	b.finish(&b.Root)
	return b.Root
}

// finish turns a draft into plain content.
func (b *Builder) finish(v *decode.Value) {
	switch v.Type {
	case Bytes:
		start, end := Span(v)
		*v = decode.Text(hex.EncodeToString(b.Data[start:end])).Named(v.Key)
	case Enum:
		*v = decode.Text(v.Text).Named(v.Key)
	case decode.ValueNull:
		v.Raw = 0
	case decode.ValueObject:
		v.Items = slices.DeleteFunc(v.Items, isLeftOut)
	default:
	}
	for i := range v.Items {
		b.finish(&v.Items[i])
	}
}

func isLeftOut(v decode.Value) bool {
	mayBeAbsent := v.Type == decode.ValueNull || v.Type == decode.ValueList
	return v.Type == Case || (mayBeAbsent && v.Raw == absent)
}
