// Package flatbuffers reads FlatBuffers by a schema that is loaded at run time,
// from its text (.fbs) or its compiled form (.bfbs).
package flatbuffers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
)

// base is the kind of a type. The numbers are those of compiled schemas.
type base uint8

const (
	baseNone base = iota
	baseUnionType
	baseBool
	baseInt8
	baseUint8
	baseInt16
	baseUint16
	baseInt32
	baseUint32
	baseInt64
	baseUint64
	baseFloat32
	baseFloat64
	baseString
	baseVector
	baseObject
	baseUnion
	baseArray
	baseCount
)

const offsetSize = 4

var scalarSizes = [baseCount]int{
	baseUnionType: 1, baseBool: 1, baseInt8: 1, baseUint8: 1, baseInt16: 2, baseUint16: 2,
	baseInt32: 4, baseUint32: 4, baseInt64: 8, baseUint64: 8, baseFloat32: 4, baseFloat64: 8,
}

func (b base) isScalar() bool  { return scalarSizes[b] > 0 }
func (b base) isFloat() bool   { return b == baseFloat32 || b == baseFloat64 }
func (b base) isInteger() bool { return b >= baseInt8 && b <= baseUint64 }
func (b base) isSigned() bool {
	return b == baseInt8 || b == baseInt16 || b == baseInt32 || b == baseInt64
}

// valueType is the type of a field, of an item, or of a union's member.
type valueType struct {
	base base
	// item is that of a vector or an array, and length that of an array.
	item   *valueType
	length int
	object *object
	// enum is set for an enum, a union and a union's type.
	enum *enum
}

// size returns the bytes that a value takes where it stands.
func (t *valueType) size() int {
	switch {
	case t.base.isScalar():
		return scalarSizes[t.base]
	case t.base == baseArray:
		return t.length * t.item.size()
	case t.isStruct():
		return t.object.size
	}
	return offsetSize
}

func (t *valueType) isStruct() bool { return t.base == baseObject && t.object.isStruct }

// object is a table or a struct.
type object struct {
	// name has its namespace.
	name     string
	isStruct bool
	fields   []field
	// size and align are those of a struct.
	size, align int
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

type field struct {
	name string
	valueType
	// offset is its place in a struct, or that of its slot in a vtable.
	offset int
	// blank is its value where a table lacks it.
	blank      decode.Value
	deprecated bool
	// nested is the root of the buffer that its bytes hold, if any.
	nested *object
}

// slotOffset returns where a slot lies in a vtable, after the two sizes.
func slotOffset(slot int) int { return 4 + 2*slot }

// sortFields puts the type of a union just before the union, where the reader looks for it.
func (o *object) sortFields() {
	slices.SortStableFunc(o.fields, func(a, b field) int { return cmp.Compare(a.offset, b.offset) })
}

// setBlank gives a field its default, in the form of [decode.Value.Raw].
func (f *field) setBlank(raw int64, optional bool) {
	if f.base.isScalar() && !optional && !f.deprecated {
		f.setScalar(&f.blank, raw)
	} else {
		f.blank = values.Absent(f.base == baseVector)
	}
	f.blank.Key = f.name
}

// enum is an enum or a union.
type enum struct {
	name string
	base base
	// members are sorted by value.
	members          []member
	isUnion, isFlags bool
}

type member struct {
	name  string
	value int64
	// holds is the type of a union's member.
	holds valueType
}

func (e *enum) sortMembers() {
	slices.SortStableFunc(e.members, func(a, b member) int { return cmp.Compare(a.value, b.value) })
}

func (e *enum) member(value int64) *member {
	if uint64(value) < uint64(len(e.members)) && e.members[value].value == value {
		return &e.members[value]
	}
	i, found := slices.BinarySearchFunc(e.members, value, func(m member, value int64) int { return cmp.Compare(m.value, value) })
	if !found {
		return nil
	}
	return &e.members[i]
}

// nameOf returns the name of a value, or those of its flags, or "".
func (e *enum) nameOf(value int64) string {
	if m := e.member(value); m != nil {
		return m.name
	}
	if !e.isFlags {
		return ""
	}
	var names []string
	for left := value; left != 0; left &= left - 1 {
		flag := e.member(left & -left)
		if flag == nil {
			return ""
		}
		names = append(names, flag.name)
	}
	return strings.Join(names, " ")
}

// setScalar makes v a value of the type, from a number in the form of [decode.Value.Raw].
func (t *valueType) setScalar(v *decode.Value, raw int64) {
	*v = decode.Value{Type: decode.ValueUint, Raw: raw}
	switch {
	case t.base.isFloat():
		v.Type = decode.ValueFloat
	case t.base == baseBool:
		*v = decode.Bool(raw != 0)
	case t.base.isSigned():
		v.Type = decode.ValueInt
	}
	if t.enum != nil {
		if name := t.enum.nameOf(raw); name != "" {
			v.Type, v.Text = values.Enum, name
		}
	}
}

// schema is what both forms of a schema give.
type schema struct {
	objects []*object
	// root is nil if the schema names none.
	root       *object
	identifier string
}

// format picks the roots of a schema, which was read from the named file.
func (s *schema) format(file string, roots values.Roots) (values.Format, error) {
	tables := map[string]*object{}
	var names []string
	for _, o := range s.objects {
		if !o.isStruct {
			tables[o.name] = o
			names = append(names, o.name)
		}
	}
	f := &format{identifier: s.identifier}
	for dir, wanted := range roots {
		f.roots[dir] = s.root
		var err error
		if wanted != "" {
			wanted, err = values.PickRoot(wanted, names)
			f.roots[dir] = tables[wanted]
		} else if s.root == nil {
			err = values.NoRoot(names)
		}
		if err != nil {
			return nil, &values.SchemaError{File: file, Message: err.Error()}
		}
	}
	return f, nil
}
