package flatbuffers

import (
	"math"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

// Limits that the format itself sets, or that no real schema comes near.
const (
	maxSlot       = math.MaxUint16/2 - 2
	maxStructSize = math.MaxUint16
	maxAlign      = 256
	maxNesting    = 64
)

var builtIn = map[string]base{
	"bool": baseBool, "string": baseString,
	"byte": baseInt8, "int8": baseInt8, "ubyte": baseUint8, "uint8": baseUint8,
	"short": baseInt16, "int16": baseInt16, "ushort": baseUint16, "uint16": baseUint16,
	"int": baseInt32, "int32": baseInt32, "uint": baseUint32, "uint32": baseUint32,
	"long": baseInt64, "int64": baseInt64, "ulong": baseUint64, "uint64": baseUint64,
	"float": baseFloat32, "float32": baseFloat32, "double": baseFloat64, "float64": baseFloat64,
}

// layoutState finds the struct that contains itself.
type layoutState uint8

const (
	notLaidOut layoutState = iota
	beingLaidOut
	laidOut
)

// resolve turns the declarations into types, once all are known.
func (p *parser) resolve() *schema {
	s := &schema{identifier: p.identifier}
	for _, d := range p.declarations {
		if d.enum != nil {
			d.enum.base = storedAs(d)
		}
	}
	for _, d := range p.declarations {
		if d.enum != nil {
			p.resolveEnum(d)
		}
	}
	for _, d := range p.declarations {
		switch d.keyword {
		case "struct":
			p.layOut(d, 0)
		case "table":
			p.resolveTable(d)
		default:
			continue
		}
		s.objects = append(s.objects, d.object)
	}
	if p.root.kind != tokenEnd {
		s.root = p.table(p.root, p.rootNamespace)
	}
	return s
}

// lookUp tries a name in its namespace, and then in each one around that.
func (p *parser) lookUp(name token, namespace string) *declaration {
	for {
		if d := p.byName[qualified(namespace, name.text)]; d != nil {
			return d
		}
		if namespace == "" {
			name.fail("the type %s is not declared", name)
		}
		namespace = namespace[:max(strings.LastIndexByte(namespace, '.'), 0)]
	}
}

func (p *parser) table(name token, namespace string) *object {
	d := p.lookUp(name, namespace)
	if d.keyword != "table" {
		name.fail("a root must be a table, and %s is not", name)
	}
	return d.object
}

func (p *parser) namedType(name token, namespace string) valueType {
	if b, ok := builtIn[name.text]; ok {
		return valueType{base: b}
	}
	switch d := p.lookUp(name, namespace); d.keyword {
	case "enum":
		return valueType{base: d.enum.base, enum: d.enum}
	case "union":
		return valueType{base: baseUnion, enum: d.enum}
	default:
		return valueType{base: baseObject, object: d.object}
	}
}

func (p *parser) fieldType(it *item, namespace string) valueType {
	t := p.namedType(it.typeName, namespace)
	switch {
	case it.length.kind != tokenEnd:
		return valueType{base: baseArray, item: &t, length: bounded(it.length, 1, maxStructSize)}
	case it.isList:
		return valueType{base: baseVector, item: &t}
	}
	return t
}

func storedAs(d *declaration) base {
	if d.stored.kind == tokenEnd && d.enum.isUnion {
		return baseUnionType
	}
	if d.stored.kind == tokenEnd {
		d.name.fail(`an enum needs an integer type, as in "enum %s : ubyte"`, d.name.text)
	}
	if !builtIn[d.stored.text].isInteger() {
		d.stored.fail("%s is not an integer type", d.stored)
	}
	return builtIn[d.stored.text]
}

func (p *parser) resolveEnum(d *declaration) {
	e, next := d.enum, int64(0)
	d.valueOf = map[string]int64{}
	if e.isUnion {
		e.members = append(e.members, member{name: "NONE"})
		next = 1
	}
	for _, it := range d.items {
		if it.value.kind != tokenEnd {
			next = integer(it.value)
		}
		m := member{name: strings.ReplaceAll(it.name.text, ".", "_"), value: next}
		next++
		if e.isFlags {
			if m.value < 0 || m.value >= int64(8*scalarSizes[e.base]) {
				it.name.fail("the type has no bit %d", m.value)
			}
			m.value = 1 << m.value
		}
		if e.isUnion {
			m.holds = p.namedType(it.typeName, d.namespace)
			if m.holds.base != baseObject && m.holds.base != baseString {
				it.typeName.fail("a union holds tables, structs and strings, and %s is none", it.typeName)
			}
		}
		if _, taken := d.valueOf[m.name]; taken {
			it.name.fail("there is already a member named %s", it.name)
		}
		d.valueOf[m.name] = m.value
		e.members = append(e.members, m)
	}
	e.sortMembers()
}

// layOut places a struct's fields. depth counts the structs that wait for it.
func (p *parser) layOut(d *declaration, depth int) {
	if d.layout == laidOut {
		return
	}
	if d.layout == beingLaidOut || depth > maxNesting {
		d.name.fail("the struct %s contains itself, or is nested more than %d deep", d.name, maxNesting)
	}
	d.layout = beingLaidOut
	o := d.object
	o.align = 1
	checkNames(d)
	for _, it := range d.items {
		f := field{name: it.name.text, valueType: p.fieldType(&it, d.namespace)}
		inner := &f.valueType
		if f.base == baseArray {
			inner = f.item
		}
		align := scalarSizes[inner.base]
		if inner.isStruct() {
			p.layOut(p.byName[inner.object.name], depth+1)
			align = inner.object.align
		}
		if align == 0 {
			it.typeName.fail("a struct holds only scalars, enums, structs and arrays of them")
		}
		f.offset = roundUp(o.size, align)
		if int64(f.offset)+int64(max(f.length, 1))*int64(inner.size()) > maxStructSize {
			it.name.fail("with this field, the struct has more than %d bytes", maxStructSize)
		}
		o.size = f.offset + f.size()
		o.align = max(o.align, align)
		o.fields = append(o.fields, f)
	}
	if d.attributes.has("force_align") {
		o.align = bounded(d.attributes["force_align"], o.align, maxAlign)
	}
	o.size = roundUp(o.size, o.align)
	d.layout = laidOut
}

func roundUp(size, align int) int { return (size + align - 1) / align * align }

func checkNames(d *declaration) {
	seen := map[string]bool{}
	for _, it := range d.items {
		if seen[it.name.text] {
			it.name.fail("there is already a field named %s", it.name)
		}
		seen[it.name.text] = true
	}
}

func (p *parser) resolveTable(d *declaration) {
	checkNames(d)
	o, slot := d.object, -1
	taken := map[int]bool{}
	add := func(f field, it *item, slot int) {
		if slot < 0 || slot > maxSlot || taken[slot] {
			it.name.fail("the field %s cannot have the id %d; each needs its own, and a union the one before too", it.name, slot)
		}
		taken[slot] = true
		f.offset = slotOffset(slot)
		o.fields = append(o.fields, f)
	}
	for _, it := range d.items {
		f := p.tableField(&it, d.namespace)
		types, isUnion := typesOf(&f)
		switch {
		case it.attributes.has("id") != d.items[0].attributes.has("id"):
			it.name.fail("either all fields of a table have an id, or none")
		case it.attributes.has("id"):
			slot = bounded(it.attributes["id"], 0, maxSlot)
		case isUnion:
			slot += 2
		default:
			slot++
		}
		if isUnion {
			add(types, &it, slot-1)
		}
		add(f, &it, slot)
	}
	o.sortFields()
}

func (p *parser) tableField(it *item, namespace string) field {
	f := field{name: it.name.text, valueType: p.fieldType(it, namespace), deprecated: it.attributes.has("deprecated")}
	if f.base == baseArray {
		it.length.fail("an array of fixed length can stand only in a struct")
	}
	if it.attributes.has("offset64") || it.attributes.has("vector64") {
		it.name.fail("offsets of 64 bits are not supported")
	}
	if it.attributes.has("nested_flatbuffer") {
		if f.base != baseVector || f.item.base != baseUint8 {
			it.name.fail("only a [ubyte] can be a nested_flatbuffer")
		}
		f.nested = p.table(it.attributes["nested_flatbuffer"], namespace)
	}
	optional := it.value.kind == tokenWord && it.value.text == "null"
	var raw int64
	if it.value.kind != tokenEnd && f.base.isScalar() && !optional {
		raw = p.defaultOf(&f.valueType, it.value)
	}
	f.setBlank(raw, optional)
	if f.base == baseString && it.value.kind == tokenString {
		f.blank = decode.Text(it.value.text).Named(f.name)
	}
	return f
}

// typesOf returns the hidden field that tells which member a union holds.
func typesOf(f *field) (types field, isUnion bool) {
	types = field{name: f.name + "_type", deprecated: f.deprecated}
	switch {
	case f.base == baseUnion:
		types.valueType = valueType{base: f.enum.base, enum: f.enum}
	case f.base == baseVector && f.item.base == baseUnion:
		types.valueType = valueType{base: baseVector, item: &valueType{base: f.item.enum.base, enum: f.item.enum}}
	default:
		return types, false
	}
	types.setBlank(0, false)
	return types, true
}

// defaultOf returns a default in the form of [decode.Value.Raw].
func (p *parser) defaultOf(t *valueType, value token) int64 {
	if t.base.isFloat() {
		f, err := strconv.ParseFloat(value.text, 64)
		if whole, ok := parseInteger(value.text); err != nil && ok {
			f = float64(whole)
		} else if err != nil && strings.TrimLeft(value.text, "+-") == "nan" {
			f = math.NaN()
		} else if err != nil {
			value.fail("%s is not a number", value)
		}
		return floatDefault(t.base, f)
	}
	if n, ok := parseInteger(value.text); ok {
		return n
	}
	if t.enum == nil {
		if value.text != "true" && value.text != "false" {
			value.fail("%s is not a whole number", value)
		}
		return decode.Bool(value.text == "true").Raw
	}
	var raw int64
	for name := range strings.FieldsSeq(value.text) {
		n, known := p.byName[t.enum.name].valueOf[shortName(name)]
		if !known {
			value.fail("%s has no member %q", t.enum.name, name)
		}
		raw |= n
	}
	return raw
}

// floatDefault rounds a default as the sender's code does.
func floatDefault(b base, f float64) int64 {
	if b == baseFloat32 {
		f = float64(float32(f))
	}
	return decode.RawFloat(f)
}

// parseInteger reads decimal or hex. A leading zero does not mean octal.
func parseInteger(text string) (int64, bool) {
	digits, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	radix := 10
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "0x"); ok {
		digits, radix = hex, 16
	}
	n, err := strconv.ParseUint(digits, radix, 64)
	if negative {
		n = -n
	}
	return int64(n), err == nil
}

func integer(t token) int64 {
	n, ok := parseInteger(t.text)
	if !ok {
		t.fail("%s is not a whole number", t)
	}
	return n
}

func bounded(t token, least, most int) int {
	n := integer(t)
	if n < int64(least) || n > int64(most) {
		t.fail("this must be a whole number from %d to %d", least, most)
	}
	return int(n)
}
