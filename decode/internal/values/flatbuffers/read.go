package flatbuffers

import (
	"encoding/binary"
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
)

var little = binary.LittleEndian

type format struct {
	roots      [2]*object
	identifier string
}

func (*format) Name() string { return "flatbuffers" }

func (f *format) Read(b *values.Builder, dir decode.Direction, into *decode.Value) (size int) {
	r, root := reader{b}, f.roots[dir]
	start := 0
	if r.hasSizePrefix() {
		start = offsetSize
		b.Show("size", new(decode.Int(int64(len(b.Data)-offsetSize))), 0, offsetSize)
	}
	name := shortName(root.name)
	at, ok := r.follow(name, start)
	if !ok {
		return 0
	}
	if b.Tree != nil {
		b.Show("root offset", new(decode.Int(int64(at-start))), start, start+offsetSize)
		f.showIdentifier(b, start+offsetSize)
	}
	r.table(name, root, at, into)
	return len(b.Data)
}

// showIdentifier does not insist on one, since a sender need not write it.
func (f *format) showIdentifier(b *values.Builder, at int) {
	end := at + len(f.identifier)
	if f.identifier != "" && end <= len(b.Data) && string(b.Data[at:end]) == f.identifier {
		b.Show("file identifier", new(decode.Text(f.identifier)), at, end)
	}
}

type reader struct{ *values.Builder }

// hasSizePrefix tells the two forms of a buffer apart. A root offset equals the size
// only if the root is an empty table, and then its vtable follows, which is no offset.
func (r reader) hasSizePrefix() bool {
	const least = 3 * offsetSize
	rest := uint64(len(r.Data) - offsetSize)
	return len(r.Data) >= least && uint64(little.Uint32(r.Data)) == rest && uint64(little.Uint32(r.Data[offsetSize:])) < rest
}

// has reports whether some bytes lie within the message, and fails if not.
func (r reader) has(name string, at int, size int64) bool {
	if at >= 0 && size <= int64(len(r.Data)-at) {
		return true
	}
	r.Fail(name, at, "needs %d bytes at byte %d, and the message has %d", size, at, len(r.Data))
	return false
}

// follow returns where an offset leads.
func (r reader) follow(name string, at int) (target int, ok bool) {
	if !r.has(name, at, offsetSize) {
		return 0, false
	}
	offset := little.Uint32(r.Data[at:])
	if offset < offsetSize || uint64(offset) >= uint64(len(r.Data)-at) {
		r.Fail(name, at, "has the offset %d, which does not lead on within the message", offset)
		return 0, false
	}
	return at + int(offset), true
}

// layout returns a table's vtable, where that lies, and the table's size.
func (r reader) layout(name string, at int) (vtable []byte, start, size int, ok bool) {
	if !r.has(name, at, offsetSize) {
		return nil, 0, 0, false
	}
	wide := int64(at) - int64(int32(little.Uint32(r.Data[at:])))
	if wide < 0 || wide > int64(len(r.Data)-slotOffset(0)) {
		r.Fail(name, at, "has its vtable outside the message")
		return nil, 0, 0, false
	}
	start = int(wide)
	length, size := int(little.Uint16(r.Data[start:])), int(little.Uint16(r.Data[start+2:]))
	if length < slotOffset(0) || length%2 != 0 || length > len(r.Data)-start || size < offsetSize {
		r.Fail(name, start, "has no valid vtable")
		return nil, 0, 0, false
	}
	return r.Data[start : start+length], start, size, r.has(name, at, int64(size))
}

func (r reader) table(name string, o *object, at int, v *decode.Value) {
	vtable, vtableStart, size, ok := r.layout(name, at)
	if !ok {
		return
	}
	*v = decode.Value{Type: decode.ValueObject, Items: r.Items(name, at, len(o.fields))}
	if !r.Descend(name, at) {
		return
	}
	node := r.Open(name, at)
	for i := 0; i < len(o.fields) && r.OK(); i++ {
		f, member := &o.fields[i], &v.Items[i]
		offset := 0
		if f.offset+2 <= len(vtable) {
			offset = int(little.Uint16(vtable[f.offset:]))
		}
		switch {
		case offset == 0:
			*member = f.blank
			if member.Text != "" {
				r.SpendBytes(f.name, at, len(member.Text))
			}
			if r.Tree != nil && f.base.isScalar() && member.Type != decode.ValueNull {
				r.ShowDefault(f.name, member, at)
			}
		case offset < offsetSize || offset >= size:
			r.Fail(f.name, vtableStart+f.offset, "lies outside its table")
		default:
			r.member(f, at+offset, member, v.Items[:i])
			member.Key = f.name
		}
	}
	if r.Tree != nil {
		r.Tree.Add("(vtable)", 8*vtableStart, 8*(vtableStart+len(vtable)), shortName(o.name))
	}
	r.Close(node, v, at+size)
	r.Ascend()
}

// member reads a field that a table has. The last of the earlier ones gives a union its type.
func (r reader) member(f *field, at int, v *decode.Value, earlier []decode.Value) {
	var types decode.Value
	isUnion := f.base == baseUnion || (f.base == baseVector && f.item.base == baseUnion)
	if isUnion && len(earlier) > 0 {
		types = earlier[len(earlier)-1]
	}
	switch {
	case f.base == baseUnion:
		r.union(f.name, f.enum, types.Raw, at, v)
	case isUnion:
		r.vector(f.name, f.item, at, v, types.Items)
	case f.nested != nil:
		r.nested(f, at, v)
	default:
		r.value(f.name, &f.valueType, at, v)
	}
}

// value reads what stands at a place, or what the offset there leads to.
func (r reader) value(name string, t *valueType, at int, v *decode.Value) {
	switch {
	case t.base.isScalar():
		r.scalar(name, t, at, v)
	case t.base == baseString:
		r.text(name, at, v)
	case t.base == baseVector:
		r.vector(name, t.item, at, v, nil)
	case t.base == baseArray:
		r.items(name, t.item, span{at, at, t.length}, v, nil)
	case t.isStruct():
		r.structure(name, t.object, at, v)
	case t.base == baseObject:
		if target, ok := r.follow(name, at); ok {
			r.table(name, t.object, target, v)
		}
	default:
		*v = decode.Value{}
	}
}

func (r reader) scalar(name string, t *valueType, at int, v *decode.Value) {
	size := scalarSizes[t.base]
	if !r.has(name, at, int64(size)) {
		return
	}
	var raw int64
	switch data := r.Data[at:]; t.base {
	case baseInt8:
		raw = int64(int8(data[0]))
	case baseInt16:
		raw = int64(int16(little.Uint16(data)))
	case baseUint16:
		raw = int64(little.Uint16(data))
	case baseInt32:
		raw = int64(int32(little.Uint32(data)))
	case baseUint32:
		raw = int64(little.Uint32(data))
	case baseFloat32:
		raw = decode.RawFloat(float64(math.Float32frombits(little.Uint32(data))))
	case baseInt64, baseUint64, baseFloat64:
		raw = int64(little.Uint64(data))
	default:
		raw = int64(data[0])
	}
	t.setScalar(v, raw)
	if t.enum != nil {
		r.SpendBytes(name, at, len(v.Text))
	}
	r.Show(name, v, at, at+size)
}

func (r reader) structure(name string, o *object, at int, v *decode.Value) {
	if !r.has(name, at, int64(o.size)) {
		return
	}
	*v = decode.Value{Type: decode.ValueObject, Items: r.Items(name, at, len(o.fields))}
	if !r.Descend(name, at) {
		return
	}
	node := r.Open(name, at)
	for i := 0; i < len(o.fields) && r.OK(); i++ {
		f := &o.fields[i]
		r.value(f.name, &f.valueType, at+f.offset, &v.Items[i])
		v.Items[i].Key = f.name
	}
	r.Close(node, v, at+o.size)
	r.Ascend()
}

// span is a run of items: where its length stands, where its first item does, and their number.
type span struct{ start, first, count int }

// counted follows an offset to a length, and to that many items of a size.
func (r reader) counted(name string, at, itemSize int) (s span, ok bool) {
	start, ok := r.follow(name, at)
	if !ok || !r.has(name, start, offsetSize) {
		return s, false
	}
	count := int64(little.Uint32(r.Data[start:]))
	ok = r.has(name, start+offsetSize, count*int64(max(itemSize, 1)))
	return span{start, start + offsetSize, int(count)}, ok
}

func (r reader) text(name string, at int, v *decode.Value) {
	s, ok := r.counted(name, at, 1)
	if !ok || !r.SpendBytes(name, at, s.count) {
		return
	}
	end := s.first + s.count
	if end == len(r.Data) || r.Data[end] != 0 {
		r.Fail(name, s.start, "is a string that does not end in a zero")
		return
	}
	*v = decode.Text(r.Text(s.first, end))
	r.Show(name, v, s.start, end+1)
}

// vector reads a vector. types are those of its items, if these are unions.
func (r reader) vector(name string, item *valueType, at int, v *decode.Value, types []decode.Value) {
	s, ok := r.counted(name, at, item.size())
	switch {
	case !ok:
	case item.base == baseUint8 && item.enum == nil:
		r.SpendBytes(name, at, s.count)
		*v = values.BytesAt(s.first, s.first+s.count)
		r.Show(name, v, s.start, s.first+s.count)
	case item.base == baseUnion && len(types) != s.count:
		r.Fail(name, s.start, "has %d members and %d types", s.count, len(types))
	default:
		r.items(name, item, s, v, types)
	}
}

func (r reader) items(name string, item *valueType, s span, v *decode.Value, types []decode.Value) {
	size := item.size()
	if !r.has(name, s.first, int64(s.count)*int64(size)) {
		return
	}
	*v = decode.Value{Type: decode.ValueList, Items: r.Items(name, s.start, s.count)}
	if !r.Descend(name, s.start) {
		return
	}
	node := r.Open(name, s.start)
	for i := 0; i < s.count && r.OK(); i++ {
		if item.base == baseUnion {
			r.union(name, item.enum, types[i].Raw, s.first+i*size, &v.Items[i])
		} else {
			r.value(name, item, s.first+i*size, &v.Items[i])
		}
	}
	r.Close(node, v, s.first+s.count*size)
	r.Ascend()
}

func (r reader) union(name string, u *enum, chosen int64, at int, v *decode.Value) {
	m := u.member(chosen)
	if m == nil || m.holds.base == baseNone {
		// A newer schema may have more members.
		*v = values.Absent(false)
		if r.has(name, at, offsetSize) {
			r.Show(name, v, at, at+offsetSize)
		}
		return
	}
	if r.AtRoot() && r.Name == "" {
		r.Name = m.name
	}
	node := 0
	if r.Tree != nil {
		node = len(r.Tree.Nodes)
	}
	if !m.holds.isStruct() {
		r.value(name, &m.holds, at, v)
	} else if target, ok := r.follow(name, at); ok {
		r.structure(name, m.holds.object, target, v)
	}
	if r.Tree != nil && r.OK() {
		// Bandwidth keeps the members' fields apart by this name.
		r.Tree.Nodes[node].Name += " (" + m.name + ")"
	}
}

// nested reads bytes that are a buffer of their own.
func (r reader) nested(f *field, at int, v *decode.Value) {
	s, ok := r.counted(f.name, at, 1)
	if ok && s.count == 0 {
		*v = values.Absent(false)
		return
	}
	if ok {
		at, ok = r.follow(f.name, s.first)
	}
	if ok {
		r.table(f.name, f.nested, at, v)
	}
}
