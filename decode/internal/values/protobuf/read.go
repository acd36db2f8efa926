// Package protobuf reads protocol buffers by a schema that is loaded at run time.
//
// It walks the wire with protowire, because dynamicpb does not tell where a field
// lies, and is several times slower. The tests hold the two to the same values.
package protobuf

import (
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
)

type format struct{ roots [2]*message }

func (*format) Name() string { return "protobuf" }

func (f *format) Read(b *values.Builder, dir decode.Direction, into *decode.Value) (size int) {
	root := f.roots[dir]
	reader{b}.message(root.name, root, into, place{end: len(b.Data)})
	if !b.OK() {
		return 0
	}
	for _, oneof := range into.Items[len(root.fields):] {
		if oneof.Raw != 0 && b.Name == "" {
			b.Name = oneof.Text
		}
	}
	return len(b.Data)
}

type reader struct{ *values.Builder }

// place is where a field lies: its tag, and then its content from start to end.
type place struct{ tag, start, end int }

// message reads fields into v. If v is a message already, the two are merged.
func (r reader) message(name string, m *message, v *decode.Value, at place) {
	if v.Type != decode.ValueObject || len(v.Items) == 0 {
		*v = decode.Value{Type: decode.ValueObject, Key: v.Key, Items: r.Items(name, at.tag, len(m.blank))}
		copy(v.Items, m.blank)
		r.SpendBytes(name, at.tag, m.defaultBytes)
	}
	if !r.Descend(name, at.tag) {
		return
	}
	node := r.Open(name, at.tag)
	for pos := at.start; pos < at.end && r.OK(); {
		pos = r.field(m, v.Items, pos, at.end)
	}
	if r.Tree != nil && r.OK() {
		r.showDefaults(m, v, node, at.end)
	}
	r.Close(node, v, at.end)
	r.Ascend()
}

func (r reader) showDefaults(m *message, v *decode.Value, node, end int) {
	shown := map[string]bool{}
	for _, member := range r.Tree.Nodes[node+1:] {
		if member.Depth == r.Tree.Nodes[node].Depth+1 {
			shown[member.Name] = true
		}
	}
	for i := range m.fields {
		f, member := &m.fields[i], &v.Items[i]
		if !shown[f.name] && !f.repeated && f.message == nil && member.Type != decode.ValueNull {
			r.ShowDefault(f.name, member, end)
		}
	}
}

// field reads the field at pos, and returns where the next one starts.
func (r reader) field(m *message, members []decode.Value, pos, end int) (next int) {
	number, wire, tagSize := protowire.ConsumeTag(r.Data[pos:end])
	if tagSize < 0 || number > protowire.MaxValidNumber {
		r.Fail(m.name, pos, "no field can start with these bytes")
		return end
	}
	f := m.field(number)
	at := place{tag: pos, start: pos + tagSize}
	var raw uint64
	var content []byte
	var size int
	switch rest := r.Data[at.start:end]; wire {
	case protowire.BytesType:
		content, size = protowire.ConsumeBytes(rest)
	case protowire.StartGroupType:
		content, size = protowire.ConsumeGroup(number, rest)
	default:
		raw, size = consumeNumber(wire, rest)
	}
	if size < 0 {
		r.Fail(m.name+"."+nameOf(f, number), pos, "is cut short, or has no valid wire type")
		return end
	}
	next = at.start + size
	at.end = next
	switch wire {
	case protowire.BytesType:
		at.start = next - len(content)
	case protowire.StartGroupType:
		at.end = at.start + len(content)
	default:
	}

	switch {
	case f != nil && wire == f.wire:
		r.Known++
		r.known(m, f, members, raw, at)
	case f != nil && f.repeated && wire == protowire.BytesType && f.message == nil:
		r.Known++
		r.packed(f, &members[f.place], at)
	default:
		// As in every protobuf library, a field of another wire type is an unknown one.
		r.Unknown++
		if r.Tree != nil {
			r.Tree.Add(nameOf(nil, number), 8*pos, 8*next, "not in the schema: "+values.ShowBytes(r.Data[at.start:at.end]))
		}
	}
	return next
}

func nameOf(f *field, number protowire.Number) string {
	if f == nil {
		return "field " + strconv.Itoa(int(number))
	}
	return f.name
}

func consumeNumber(wire protowire.Type, data []byte) (raw uint64, size int) {
	switch wire {
	case protowire.VarintType:
		return protowire.ConsumeVarint(data)
	case protowire.Fixed32Type:
		narrow, size := protowire.ConsumeFixed32(data)
		return uint64(narrow), size
	case protowire.Fixed64Type:
		return protowire.ConsumeFixed64(data)
	default:
		return 0, -1
	}
}

func (r reader) known(m *message, f *field, members []decode.Value, raw uint64, at place) {
	v, name := &members[f.place], f.name
	if f.oneof != 0 {
		chosen := &members[f.oneof]
		if old := m.field(protowire.Number(chosen.Raw)); old != nil && old != f {
			members[old.place] = m.blank[old.place]
		}
		chosen.Raw, chosen.Text = int64(f.number), f.name
	}
	if f.isMap {
		r.entry(f, v, at)
		return
	}
	if f.repeated {
		if r.Tree != nil {
			name += "[" + strconv.Itoa(len(v.Items)) + "]"
		}
		v = r.push(f, v, at.tag)
	}
	switch {
	case v == nil:
		return
	case f.message != nil:
		r.message(name, f.message, v, at)
		return
	case f.kind == protoreflect.StringKind:
		v.Type, v.Text = decode.ValueText, r.Text(at.start, at.end)
	case f.kind == protoreflect.BytesKind:
		*v = values.BytesAt(at.start, at.end).Named(v.Key)
	default:
		f.setNumber(v, raw)
	}
	r.Show(name, v, at.tag, at.end)
}

// push adds an item to a list, and returns it, or nil after a failure.
func (r reader) push(f *field, list *decode.Value, at int) *decode.Value {
	count := len(list.Items)
	if count == cap(list.Items) {
		larger := r.Items(f.name, at, max(2*count, 4))
		if larger == nil {
			return nil
		}
		list.Items = larger[:copy(larger, list.Items)]
	}
	list.Items = list.Items[:count+1]
	list.Items[count] = decode.Value{}
	return &list.Items[count]
}

// entry reads one pair of a map, which becomes a member of an object.
func (r reader) entry(f *field, object *decode.Value, at place) {
	var pair decode.Value
	r.message(f.name, f.message, &pair, at)
	if value := f.message.field(2); r.OK() && value.message != nil && pair.Items[1].Type == decode.ValueNull {
		r.message(value.name, value.message, &pair.Items[1], place{at.end, at.end, at.end})
	}
	// Looking for an earlier pair with the same key is cheap beside making a value.
	const keysPerValue = 32
	if !r.Spend(f.name, at.tag, len(object.Items)/keysPerValue) {
		return
	}
	key := pair.Items[0].Text
	if pair.Items[0].Type != decode.ValueText {
		key = string(pair.Items[0].AppendJSON(nil))
	}
	member := object.Member(key)
	if member == nil {
		member = r.push(f, object, at.tag)
	}
	if member != nil {
		*member = pair.Items[1].Named(key)
	}
}

func (r reader) packed(f *field, list *decode.Value, at place) {
	first := len(list.Items)
	node := r.Open(f.name, at.tag)
	for pos := at.start; pos < at.end; {
		raw, size := consumeNumber(f.wire, r.Data[pos:at.end])
		if size < 0 {
			r.Fail(f.name, pos, "the last number of the list is cut short")
			break
		}
		item := r.push(f, list, pos)
		if item == nil {
			break
		}
		f.setNumber(item, raw)
		r.Show(f.name, item, pos, pos+size)
		pos += size
	}
	if r.Tree != nil {
		r.Close(node, new(decode.List(list.Items[first:]...)), at.end)
	}
}

func (f *field) setNumber(v *decode.Value, raw uint64) {
	v.Type = decode.ValueInt
	switch f.kind {
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		v.Type, v.Raw = decode.ValueUint, int64(uint32(raw))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		v.Type, v.Raw = decode.ValueUint, int64(raw)
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		v.Raw = int64(int32(raw))
	case protoreflect.Sint32Kind:
		v.Raw = protowire.DecodeZigZag(uint64(uint32(raw)))
	case protoreflect.Sint64Kind:
		v.Raw = protowire.DecodeZigZag(raw)
	case protoreflect.FloatKind:
		v.Type, v.Raw = decode.ValueFloat, decode.RawFloat(float64(math.Float32frombits(uint32(raw))))
	case protoreflect.DoubleKind:
		v.Type, v.Raw = decode.ValueFloat, int64(raw)
	case protoreflect.BoolKind:
		*v = decode.Bool(raw != 0).Named(v.Key)
	case protoreflect.EnumKind:
		*v = f.enumValue(int64(int32(raw))).Named(v.Key)
	default:
		v.Raw = int64(raw)
	}
}
