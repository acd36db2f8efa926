// Package export writes records as JSON, JSON Lines, CSV and text.
package export

import (
	"encoding"
	"fmt"
	"io"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/jsontext"
)

// encoder appends an addressable value as JSON. It follows the record types'
// tags as encoding/json does, but several times faster, since that package
// parses again whatever a MarshalJSON method returns, and it escapes everything
// that a terminal would act on.
type encoder func(out []byte, value reflect.Value) []byte

var recordEncoders = sync.OnceValue(func() map[reflect.Type]encoder {
	encoders := map[reflect.Type]encoder{}
	for _, t := range record.Types() {
		pointer := reflect.TypeOf(record.New(t))
		encoders[pointer] = encoderFor(pointer)
	}
	return encoders
})

// AppendJSON appends a record as one line of JSON, without the newline.
func AppendJSON(out []byte, rec record.Record) []byte {
	value := reflect.ValueOf(rec)
	return recordEncoders()[value.Type()](out, value)
}

// Lines returns a function that writes a record as a line of JSON at once.
// [NewJSONLines] is faster, for records that are not needed afterwards.
func Lines(out io.Writer) func(record.Record) error {
	var line []byte
	return func(rec record.Record) error {
		line = append(AppendJSON(line[:0], rec), '\n')
		_, err := out.Write(line)
		return err
	}
}

// AppendValue is like AppendJSON for what is not a record, and is written once.
func AppendValue[T any](out []byte, value *T) []byte {
	return encoderFor(reflect.TypeFor[*T]())(out, reflect.ValueOf(value))
}

// member is a struct field as JSON sees it.
type member struct {
	name     string
	index    []int
	optional bool
	kind     reflect.Type
}

func membersOf(t reflect.Type) []member {
	var members []member
	for _, field := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			members = append(members, member{name, field.Index, options == "omitzero", field.Type})
		}
	}
	return members
}

// in returns the member's value in a struct, unless it is left out.
func (m *member) in(parent reflect.Value) (value reflect.Value, present bool) {
	value, err := parent.FieldByIndexErr(m.index)
	if err != nil {
		// It is a member of an embedded struct that is nil.
		return value, false
	}
	if m.optional && m.kind == fieldsType {
		return value, !pointerTo[decode.Fields](value).IsZero()
	}
	return value, !m.optional || !value.IsZero()
}

var (
	fieldsType    = reflect.TypeFor[decode.Fields]()
	valueType     = reflect.TypeFor[decode.Value]()
	addressType   = reflect.TypeFor[netip.AddrPort]()
	entitiesType  = reflect.TypeFor[[]record.Entity]()
	directionType = reflect.TypeFor[decode.Direction]()
	textType      = reflect.TypeFor[encoding.TextMarshaler]()
)

func pointerTo[T any](value reflect.Value) *T {
	pointer, _ := reflect.TypeAssert[*T](value.Addr())
	return pointer
}

func encoderFor(t reflect.Type) encoder {
	switch {
	case t == fieldsType:
		return func(out []byte, v reflect.Value) []byte { return pointerTo[decode.Fields](v).AppendJSON(out) }
	case t == valueType:
		return func(out []byte, v reflect.Value) []byte { return pointerTo[decode.Value](v).AppendJSON(out) }
	case t == entitiesType:
		return func(out []byte, v reflect.Value) []byte { return appendEntities(out, *pointerTo[[]record.Entity](v)) }
	case t == addressType:
		return func(out []byte, v reflect.Value) []byte {
			return append(pointerTo[netip.AddrPort](v).AppendTo(append(out, '"')), '"')
		}
	case t.Kind() == reflect.Pointer:
		element := encoderFor(t.Elem())
		return func(out []byte, v reflect.Value) []byte { return element(out, v.Elem()) }
	case t == directionType:
		return func(out []byte, v reflect.Value) []byte {
			return jsontext.AppendString(out, decode.Direction(v.Uint()).String())
		}
	case t.Implements(textType):
		return appendText
	case t.Kind() == reflect.Struct:
		return structEncoder(t)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return listEncoder(encoderFor(t.Elem()))
	}
	return scalarEncoder(t)
}

// appendEntities is spelt out because entities are most of an export.
func appendEntities(out []byte, entities []record.Entity) []byte {
	out = append(out, '[')
	for i := range entities {
		if i > 0 {
			out = append(out, ',')
		}
		entity := &entities[i]
		out = jsontext.AppendInt(append(out, `{"id":`...), entity.ID)
		if pos := entity.Pos; pos != nil {
			out = jsontext.AppendFloat(append(out, `,"pos":[`...), pos[0])
			out = jsontext.AppendFloat(append(out, ','), pos[1])
			out = append(jsontext.AppendFloat(append(out, ','), pos[2]), ']')
		}
		out = append(entity.Fields.AppendJSON(append(out, `,"fields":`...)), '}')
	}
	return append(out, ']')
}

func appendText(out []byte, v reflect.Value) []byte {
	marshaler, _ := reflect.TypeAssert[encoding.TextMarshaler](v)
	text, err := marshaler.MarshalText()
	if err != nil {
		// A damaged capture can hold a year that RFC 3339 has no digits for.
		return append(out, "null"...)
	}
	return jsontext.AppendString(out, string(text))
}

func scalarEncoder(t reflect.Type) encoder {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return func(out []byte, v reflect.Value) []byte { return jsontext.AppendString(out, v.String()) }
	case t.Kind() == reflect.Bool:
		return func(out []byte, v reflect.Value) []byte { return strconv.AppendBool(out, v.Bool()) }
	case zero.CanInt():
		return func(out []byte, v reflect.Value) []byte { return jsontext.AppendInt(out, v.Int()) }
	case zero.CanUint():
		return func(out []byte, v reflect.Value) []byte { return jsontext.AppendUint(out, v.Uint()) }
	case zero.CanFloat():
		return func(out []byte, v reflect.Value) []byte { return jsontext.AppendFloat(out, v.Float()) }
	}
	panic(fmt.Sprintf("export: a record has a member of type %v", t))
}

func structEncoder(t reflect.Type) encoder {
	members := membersOf(t)
	keys, encoders := make([]string, len(members)), make([]encoder, len(members))
	for i, m := range members {
		keys[i], encoders[i] = `"`+m.name+`":`, encoderFor(m.kind)
	}
	return func(out []byte, v reflect.Value) []byte {
		out = append(out, '{')
		empty := len(out)
		for i := range members {
			value, present := members[i].in(v)
			if !present {
				continue
			}
			if len(out) > empty {
				out = append(out, ',')
			}
			out = encoders[i](append(out, keys[i]...), value)
		}
		return append(out, '}')
	}
}

func listEncoder(element encoder) encoder {
	return func(out []byte, v reflect.Value) []byte {
		out = append(out, '[')
		for i := range v.Len() {
			if i > 0 {
				out = append(out, ',')
			}
			out = element(out, v.Index(i))
		}
		return append(out, ']')
	}
}
