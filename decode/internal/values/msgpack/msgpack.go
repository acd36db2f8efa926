// Package msgpack reads MessagePack.
package msgpack

import (
	"encoding/hex"
	"errors"
	"strconv"
	"time"
	"unique"

	"github.com/tinylib/msgp/msgp"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
)

// Name is the format's name as a layer.
const Name = "msgpack"

// Format implements [values.Format].
type Format struct{}

// Name implements [values.Format].
func (Format) Name() string { return Name }

// Read implements [values.Format].
func (Format) Read(b *values.Builder, _ decode.Direction, into *decode.Value) (size int) {
	r := reader{Builder: b, rest: b.Data}
	r.value(rootName, into)
	if !b.OK() {
		b.QuoteField(rootName)
		return 0
	}
	b.Name = nameOf(into)
	return r.pos()
}

// nameOf returns the text under one of the keys by which games tell their messages apart.
func nameOf(message *decode.Value) string {
	const longest = 40
	for _, key := range [...]string{"type", "op", "cmd"} {
		if member := message.Member(key); member != nil && member.Type == decode.ValueText && len(member.Text) <= longest {
			// The name is kept for long, and must not hold on to the whole message.
			return unique.Make(member.Text).Value()
		}
	}
	return ""
}

const rootName = "message"

type reader struct {
	*values.Builder
	rest []byte
}

func (r *reader) pos() int { return len(r.Data) - len(r.rest) }

func (r *reader) value(name string, v *decode.Value) {
	start := r.pos()
	switch kind := r.nextType(); kind {
	case msgp.MapType:
		r.object(name, v)
	case msgp.ArrayType:
		r.list(name, v)
	default:
		r.scalar(name, kind, v)
		if r.Tree != nil && r.OK() {
			r.Show(fieldName(name), v, start, r.pos())
		}
	}
}

func (r *reader) nextType() msgp.Type {
	// The library looks beyond the first byte only to give some extensions meanings of its own.
	return msgp.NextType(r.rest[:min(len(r.rest), 1)])
}

func (r *reader) scalar(name string, kind msgp.Type, v *decode.Value) {
	var rest []byte
	var err error
	*v = decode.Value{}
	switch kind {
	case msgp.IntType:
		v.Type = decode.ValueInt
		v.Raw, rest, err = msgp.ReadInt64Bytes(r.rest)
	case msgp.UintType:
		var n uint64
		n, rest, err = msgp.ReadUint64Bytes(r.rest)
		v.Type, v.Raw = decode.ValueUint, int64(n)
	case msgp.Float32Type, msgp.Float64Type:
		var f float64
		f, rest, err = msgp.ReadFloat64Bytes(r.rest)
		v.Type, v.Raw = decode.ValueFloat, decode.RawFloat(f)
	case msgp.BoolType:
		var holds bool
		holds, rest, err = msgp.ReadBoolBytes(r.rest)
		*v = decode.Bool(holds)
	case msgp.NilType:
		rest, err = msgp.ReadNilBytes(r.rest)
	case msgp.StrType:
		var text []byte
		text, rest, err = msgp.ReadStringZC(r.rest)
		end := len(r.Data) - len(rest)
		v.Type, v.Text = decode.ValueText, r.Text(end-len(text), end)
	case msgp.BinType:
		var data []byte
		data, rest, err = msgp.ReadBytesZC(r.rest)
		end := len(r.Data) - len(rest)
		*v = values.BytesAt(end-len(data), end)
	case msgp.ExtensionType:
		rest, err = r.extension(name, v)
	default:
		err = errNoType
	}
	r.advance(name, rest, err)
}

var errNoType = errors.New("no such type")

// advance moves on to the bytes that the library left, and reports whether it read a value.
func (r *reader) advance(name string, rest []byte, err error) bool {
	switch {
	case err == nil:
		r.rest = rest
	case len(r.rest) == 0 || errors.Is(err, msgp.ErrShortBytes):
		r.Fail(name, r.pos(), "is cut short")
	default:
		r.Fail(name, r.pos(), "is not a MessagePack value")
	}
	return err == nil
}

// extension reads a time as RFC 3339 text, and any other extension as its type and data.
func (r *reader) extension(name string, v *decode.Value) (rest []byte, err error) {
	const timeType = -1
	rest, err = msgp.Skip(r.rest)
	if err != nil {
		return nil, err
	}
	// The type follows the first byte and the length, which only ext 8, 16 and 32 state.
	const ext8, ext32 = 0xc7, 0xc9
	header := 2
	if first := r.rest[0]; first >= ext8 && first <= ext32 {
		header += 1 << (first - ext8)
	}
	kind := int8(r.rest[header-1])
	if kind == timeType {
		if at, _, err := msgp.ReadTimeUTCBytes(r.rest); err == nil {
			*v = decode.Text(at.UTC().Format(time.RFC3339Nano))
			return rest, nil
		}
	}
	data := hex.EncodeToString(r.rest[header : len(r.rest)-len(rest)])
	r.Spend(name, r.pos(), 2)
	*v = decode.Object(decode.Int(int64(kind)).Named("extension"), decode.Text(data).Named("data"))
	return rest, nil
}

// open reads the header of a map or an array. It returns false if no items may follow.
func (r *reader) open(name string, v *decode.Value, kind decode.ValueType, header func([]byte) (uint32, []byte, error)) bool {
	start := r.pos()
	*v = decode.Value{Type: kind}
	count, rest, err := header(r.rest)
	if !r.advance(name, rest, err) {
		return false
	}
	if uint64(count) > uint64(len(rest)) {
		r.Fail(name, start, "has %d items, and %d bytes are left", count, len(rest))
		return false
	}
	v.Items = r.Items(name, start, int(count))
	return r.Descend(name, start)
}

func (r *reader) openGroup(name string, start int) (node int) {
	if r.Tree == nil {
		return 0
	}
	return r.Open(fieldName(name), start)
}

func (r *reader) list(name string, v *decode.Value) {
	start := r.pos()
	if !r.open(name, v, decode.ValueList, msgp.ReadArrayHeaderBytes) {
		return
	}
	node := r.openGroup(name, start)
	for i := 0; i < len(v.Items) && r.OK(); i++ {
		r.value(name, &v.Items[i])
	}
	r.Close(node, v, r.pos())
	r.Ascend()
}

func (r *reader) object(name string, v *decode.Value) {
	start := r.pos()
	if !r.open(name, v, decode.ValueObject, msgp.ReadMapHeaderBytes) {
		return
	}
	node := r.openGroup(name, start)
	for i := 0; i < len(v.Items) && r.OK(); i++ {
		r.member(name, &v.Items[i])
	}
	r.Close(node, v, r.pos())
	r.Ascend()
}

func (r *reader) member(object string, v *decode.Value) {
	start := r.pos()
	key := r.key(object, v)
	if !r.OK() {
		return
	}
	if r.Tree == nil {
		r.value(key, v)
	} else {
		node := len(r.Tree.Nodes)
		r.value(key, v)
		if node < len(r.Tree.Nodes) {
			// The key is part of what a member costs.
			r.Tree.Nodes[node].Start = 8 * start
		}
	}
	v.Key = key
}

// key reads a key of any type as text, and uses scratch to do so.
func (r *reader) key(object string, scratch *decode.Value) string {
	if text, rest, err := msgp.ReadStringZC(r.rest); err == nil {
		r.rest = rest
		return r.Text(r.pos()-len(text), r.pos())
	}
	start, tree := r.pos(), r.Tree
	r.Tree = nil
	r.value(object, scratch)
	r.Tree = tree
	switch scratch.Type {
	case values.Bytes:
		from, to := values.Span(scratch)
		return hex.EncodeToString(r.Data[from:to])
	case decode.ValueList, decode.ValueObject:
		return hex.EncodeToString(r.Data[start:r.pos()])
	case decode.ValueText:
		return scratch.Text
	default:
		return string(scratch.AppendJSON(nil))
	}
}

// fieldName puts a key in quotes unless it is a plain word, since it is text from the wire.
func fieldName(key string) string {
	const longest = 40
	if len(key) > longest {
		return strconv.Quote(key[:longest]) + "…"
	}
	for i := range len(key) {
		if c := key[i]; c <= ' ' || c > '~' {
			return strconv.Quote(key)
		}
	}
	if key == "" {
		return `""`
	}
	return key
}
