package protobuf

import (
	"encoding/hex"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
)

// message is a descriptor, in the form that is quick to read by.
type message struct {
	name   string
	fields []field
	// blank holds the members before any is read: one for each field, then one for each oneof.
	blank []decode.Value
	// defaultBytes is the size of its texts.
	defaultBytes int
	// low finds most fields by their number, and high the others.
	low  [32]*field
	high map[protowire.Number]*field
}

type field struct {
	name   string
	number protowire.Number
	kind   protoreflect.Kind
	wire   protowire.Type
	// place is that of its member, and oneof that of its oneof's, or 0.
	place, oneof    int
	repeated, isMap bool
	message         *message
	enum            map[int64]string
}

func (m *message) field(number protowire.Number) *field {
	if int(number) < len(m.low) {
		return m.low[number]
	}
	return m.high[number]
}

// planner holds the messages and enums so far, since they may refer to each other.
type planner struct {
	messages map[protoreflect.FullName]*message
	enums    map[protoreflect.FullName]map[int64]string
}

func (p *planner) plan(d protoreflect.MessageDescriptor) *message {
	if p.messages == nil {
		p.messages = map[protoreflect.FullName]*message{}
		p.enums = map[protoreflect.FullName]map[int64]string{}
	}
	if known := p.messages[d.FullName()]; known != nil {
		return known
	}
	count := d.Fields().Len()
	m := &message{name: string(d.Name()), fields: make([]field, count), high: map[protowire.Number]*field{}}
	p.messages[d.FullName()] = m
	for i := range count {
		f := &m.fields[i]
		*f = p.field(d.Fields().Get(i))
		m.blank = append(m.blank, f.blank(d.Fields().Get(i)).Named(f.name))
		m.defaultBytes += len(m.blank[i].Text)
		if int(f.number) < len(m.low) {
			m.low[f.number] = f
		} else {
			m.high[f.number] = f
		}
	}
	for i := range d.Oneofs().Len() {
		oneof := d.Oneofs().Get(i)
		if oneof.IsSynthetic() {
			continue
		}
		for j := range oneof.Fields().Len() {
			m.fields[oneof.Fields().Get(j).Index()].oneof = len(m.blank)
		}
		m.blank = append(m.blank, decode.Value{Type: values.Case, Key: string(oneof.Name()), Text: "NONE"})
	}
	return m
}

func (p *planner) field(d protoreflect.FieldDescriptor) field {
	f := field{
		name: string(d.Name()), number: d.Number(), kind: d.Kind(), wire: wireType(d.Kind()), place: d.Index(),
		repeated: d.Cardinality() == protoreflect.Repeated, isMap: d.IsMap(),
	}
	if d.Message() != nil {
		f.message = p.plan(d.Message())
	}
	if d.Enum() != nil {
		f.enum = p.enum(d.Enum())
	}
	return f
}

func (p *planner) enum(d protoreflect.EnumDescriptor) map[int64]string {
	names := p.enums[d.FullName()]
	if names == nil {
		names = map[int64]string{}
		// Of several names for one number, the first counts.
		for i := d.Values().Len() - 1; i >= 0; i-- {
			names[int64(d.Values().Get(i).Number())] = string(d.Values().Get(i).Name())
		}
		p.enums[d.FullName()] = names
	}
	return names
}

// blank returns the field's value while it is absent from the wire.
func (f *field) blank(d protoreflect.FieldDescriptor) decode.Value {
	// An optional field of proto2 reads as its default, while one of proto3 is unset.
	unset := d.ContainingOneof() != nil || f.message != nil
	switch {
	case f.isMap:
		return decode.Object()
	case f.repeated:
		return decode.List()
	case unset:
		return values.Absent(false)
	}
	switch value := d.Default().Interface().(type) {
	case bool:
		return decode.Bool(value)
	case int32, int64:
		return decode.Int(d.Default().Int())
	case uint32, uint64:
		return decode.Uint(d.Default().Uint())
	case float32, float64:
		return decode.Float(d.Default().Float())
	case protoreflect.EnumNumber:
		return f.enumValue(int64(value))
	case []byte:
		return decode.Text(hex.EncodeToString(value))
	default:
		return decode.Text(d.Default().String())
	}
}

func (f *field) enumValue(number int64) decode.Value {
	if name, known := f.enum[number]; known {
		return decode.Value{Type: values.Enum, Raw: number, Text: name}
	}
	return decode.Int(number)
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	default:
		return protowire.VarintType
	}
}
