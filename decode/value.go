package decode

import (
	"math"
	"strconv"

	"github.com/tickscope/tickscope/internal/text/jsontext"
)

// Value is the content of a message that describes itself, as a tree with the
// shape of JSON. Every such format shares it, so that filters, descriptions and
// views need to know none of them. The zero value is null.
type Value struct {
	Type ValueType
	// Key is its name, if it is a member of an object.
	Key string
	// Raw holds a number as [Fields.Raw] does, or 1 for true.
	Raw  int64
	Text string
	// Items holds a list's items, or an object's members in order.
	Items []Value
}

// ValueType tells what a [Value] holds.
type ValueType uint8

// The types of value.
const (
	ValueNull ValueType = iota
	ValueBool
	ValueInt
	ValueUint
	ValueFloat
	ValueText
	ValueList
	ValueObject
)

// Content gives the value of a message. A message decoder sets it in
// [Carried.Content], and need not build the value until it is asked.
type Content interface {
	// Value is called, if at all, before the next datagram is decoded. The caller keeps the result.
	Value() Value
}

// Bool returns true or false as a value.
func Bool(b bool) Value {
	if b {
		return Value{Type: ValueBool, Raw: 1}
	}
	return Value{Type: ValueBool}
}

// Int returns a signed number as a value.
func Int(n int64) Value { return Value{Type: ValueInt, Raw: n} }

// Uint returns an unsigned number as a value.
func Uint(n uint64) Value { return Value{Type: ValueUint, Raw: int64(n)} }

// Float returns a float as a value.
func Float(f float64) Value { return Value{Type: ValueFloat, Raw: RawFloat(f)} }

// Text returns a string as a value.
func Text(text string) Value { return Value{Type: ValueText, Text: text} }

// List returns a list of values.
func List(items ...Value) Value { return Value{Type: ValueList, Items: items} }

// Object returns an object of members, each made with [Value.Named].
func Object(members ...Value) Value { return Value{Type: ValueObject, Items: members} }

// Named returns the value as a member of an object.
func (v Value) Named(key string) Value {
	v.Key = key
	return v
}

// Member returns an object's first member with this key, or nil.
func (v *Value) Member(key string) *Value {
	if v.Type != ValueObject {
		return nil
	}
	for i := range v.Items {
		if v.Items[i].Key == key {
			return &v.Items[i]
		}
	}
	return nil
}

// AppendJSON appends the value. A float that JSON cannot hold becomes a string, as in [Fields].
func (v *Value) AppendJSON(out []byte) []byte {
	switch v.Type {
	case ValueBool:
		return strconv.AppendBool(out, v.Raw != 0)
	case ValueInt:
		return jsontext.AppendInt(out, v.Raw)
	case ValueUint:
		return jsontext.AppendUint(out, uint64(v.Raw))
	case ValueFloat:
		return jsontext.AppendFloat(out, math.Float64frombits(uint64(v.Raw)))
	case ValueText:
		return jsontext.AppendString(out, v.Text)
	case ValueList:
		return append(v.appendItems(append(out, '[')), ']')
	case ValueObject:
		return append(v.appendItems(append(out, '{')), '}')
	default:
		return append(out, "null"...)
	}
}

func (v *Value) appendItems(out []byte) []byte {
	for i := range v.Items {
		if i > 0 {
			out = append(out, ',')
		}
		item := &v.Items[i]
		if v.Type == ValueObject {
			out = append(jsontext.AppendString(out, item.Key), ':')
		}
		out = item.AppendJSON(out)
	}
	return out
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }
