package variant

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

const (
	// maxDepth is Godot's own limit on nesting.
	maxDepth = 1024
	// maxShown bounds the nested values that one value adds to a field tree.
	maxShown = 200

	flagWide = 1 << 16
	topBit   = 1 << 31
)

// Read checks one value of a message, and shows it as a group with this name.
func (d *Dialect) Read(r *decode.Reader, name string) Encoded {
	rest := r.Rest()
	start := r.Pos()
	v := reader{Reader: r, dialect: d}
	e := Encoded{dialect: d}
	r.Open(name)
	defer r.Close()
	if d.compact && len(rest) > 0 && isCompact(rest[0]) {
		e.framing = compactHeader
		e.Type = v.compact()
	} else {
		e.Type, _ = v.full()
	}
	if !r.OK() {
		return Encoded{}
	}
	e.data = rest[:(r.Pos()-start)/8]
	e.Count = v.count
	if r.Showing() {
		r.Tree.Summarize(e.String())
	}
	return e
}

// ReadBare takes all that is left as a PackedByteArray with no header, as a
// Godot 4 call sends one that is its only argument.
func ReadBare(r *decode.Reader, name string) Encoded {
	r.Open(name)
	defer r.Close()
	e := Encoded{Type: &Godot4.types[typeBytes], Count: 1, framing: noHeader, data: r.Bytes("value", r.Left()/8)}
	if r.Showing() {
		r.Tree.Summarize(e.String())
	}
	return e
}

func isCompact(first byte) bool { return first&0x3F == typeBool || first&0x3F == typeInt }

// reader reads one value and all that it holds. Its methods return a
// [decode.Value] that is whole only if build is set.
type reader struct {
	*decode.Reader
	dialect *Dialect
	build   bool
	depth   int
	// count is the number of values and numbers so far, and shown that of the nested values in the tree.
	count, shown int
}

func (v *reader) compact() *Type {
	first := v.Little("type", 8)
	t := &v.dialect.types[first&0x3F]
	v.describe(t.Name)
	v.count++
	if t.form == formNumber {
		v.numbers(1, 1<<(first>>6))
	}
	return t
}

func (v *reader) describe(text string) {
	if v.Showing() {
		v.Tree.Describe(text)
	}
}

func (v *reader) full() (*Type, decode.Value) {
	header := v.Little("type", 32)
	if int(header&0xFF) >= len(v.dialect.types) {
		v.Reject("Godot has no type %d", header&0xFF)
	}
	if !v.OK() {
		return nil, decode.Value{}
	}
	t := &v.dialect.types[header&0xFF]
	v.describe(t.Name)
	v.count++
	body := v.body(t, header)
	// What JSON has no form for is an object that names the type.
	if v.build && t.form > formString && t.form != formArray {
		body = decode.Object(body.Named(t.Name))
	}
	return t, body
}

func (v *reader) body(t *Type, header uint64) decode.Value {
	wide := header&flagWide != 0
	switch t.form {
	case formBool:
		return decode.Bool(v.Little("value", 32) != 0)
	case formNumber:
		return numberValue(v.numbers(1, t.number.size(wide)), t.number)
	case formString, formName:
		return decode.Text(v.text("value"))
	case formTuple:
		return v.list(v.numbers(len(t.Parts), t.number.size(wide)), t.number, wide)
	case formNodePath:
		return decode.Text(v.nodePath())
	case formID:
		return decode.Int(int64(v.Little("id", 64)))
	case formObject:
		return v.object(wide)
	case formSignal:
		name := v.text("name")
		return decode.List(decode.Text(name), decode.Int(int64(v.Little("object id", 64))))
	case formDictionary:
		return v.dictionary(header)
	case formArray:
		return v.array(header)
	case formBytes:
		return v.byteArray()
	case formStrings:
		return v.stringArray()
	case formPacked:
		return v.packed(t, wide)
	default:
		return decode.Value{}
	}
}

func (v *reader) numbers(count, size int) []byte {
	v.count += count
	return v.Bytes("value", count*size)
}

func (v *reader) list(data []byte, n number, wide bool) decode.Value {
	if !v.build {
		return decode.Value{}
	}
	size := n.size(wide)
	items := make([]decode.Value, len(data)/size)
	for i := range items {
		items[i] = numberValue(data[i*size:][:size], n)
	}
	return decode.List(items...)
}

// length reads a count of things that take at least leastSize bytes each.
func (v *reader) length(name string, leastSize int) int {
	count := int(v.Little(name, 32) &^ topBit)
	if left := v.Left() / 8; count > left/leastSize {
		v.Reject("is %d, which the %d bytes that are left cannot hold", count, left)
		return 0
	}
	return count
}

// padded reads bytes that follow their length and fill a multiple of four.
func (v *reader) padded(name string) []byte {
	size := v.length("length", 1)
	data := v.Bytes(name, (size+3)&^3)
	return data[:min(size, len(data))]
}

func (v *reader) text(name string) string {
	// Godot ends a string at its first zero, which the length counts in a packed array.
	data, _, _ := bytes.Cut(v.padded(name), []byte{0})
	if v.Showing() {
		v.describe(strconv.Quote(shorten(string(data))))
	}
	if !v.build {
		return ""
	}
	return string(data)
}

func (v *reader) nodePath() string {
	names := v.length("names", 4)
	subnames := v.length("subnames", 4)
	var path strings.Builder
	if v.Little("absolute", 32)&1 != 0 && v.build {
		path.WriteByte('/')
	}
	v.each(names+subnames, func(i int) {
		name := v.text("name")
		switch {
		case !v.build:
		case i >= names:
			path.WriteByte(':')
		case i > 0:
			path.WriteByte('/')
		}
		path.WriteString(name)
	})
	return path.String()
}

func (v *reader) object(byID bool) decode.Value {
	if byID {
		return decode.Int(int64(v.Little("id", 64)))
	}
	isNull := bytes.HasPrefix(v.Rest(), []byte{0, 0, 0, 0})
	class := v.text("class")
	if isNull {
		return decode.Value{}
	}
	var properties []decode.Value
	v.each(v.length("count", 8), func(int) {
		name := v.text("name")
		v.keep(&properties, v.nested("property").Named(name))
	})
	return decode.Object(decode.Text(class).Named("class"), decode.Object(properties...).Named("properties"))
}

// elementType reads what two bits of a typed container's header announce.
func (v *reader) elementType(name string, bits uint64) {
	const untyped, builtIn = 0, 1
	switch {
	case !v.dialect.typed || bits&3 == untyped:
	case bits&3 == builtIn:
		v.Little(name, 32)
	default:
		v.text(name)
	}
}

func (v *reader) array(header uint64) decode.Value {
	v.elementType("element type", header>>16)
	var items []decode.Value
	v.each(v.length("count", 4), func(int) { v.keep(&items, v.nested("element")) })
	return decode.List(items...)
}

func (v *reader) dictionary(header uint64) decode.Value {
	v.elementType("key type", header>>16)
	v.elementType("value type", header>>18)
	var pairs []decode.Value
	v.each(v.length("count", 8), func(int) {
		key := v.nested("key")
		value := v.nested("value")
		if v.build {
			pairs = append(pairs, decode.List(key, value))
		}
	})
	return decode.List(pairs...)
}

func (v *reader) byteArray() decode.Value {
	data := v.padded("value")
	if !v.build {
		return decode.Value{}
	}
	return decode.Text(hex.EncodeToString(data))
}

func (v *reader) stringArray() decode.Value {
	var items []decode.Value
	v.each(v.length("count", 4), func(int) { v.keep(&items, decode.Text(v.text("element"))) })
	return decode.List(items...)
}

func (v *reader) packed(t *Type, wide bool) decode.Value {
	size := t.number.size(wide)
	width := max(len(t.Parts), 1)
	count := v.length("count", width*size)
	all := v.list(v.numbers(count*width, size), t.number, wide)
	if !v.build || width == 1 {
		return all
	}
	tuples := make([]decode.Value, count)
	for i := range tuples {
		tuples[i] = decode.List(all.Items[i*width : (i+1)*width : (i+1)*width]...)
	}
	return decode.List(tuples...)
}

func (v *reader) keep(items *[]decode.Value, item decode.Value) {
	if v.build {
		*items = append(*items, item)
	}
}

// each reads the elements of a container. Once the tree has enough, the rest are one field.
func (v *reader) each(count int, read func(i int)) {
	tree := v.Tree
	hiddenFrom := 0
	for i := 0; i < count && v.OK(); i++ {
		v.count++
		v.shown++
		if v.Tree != nil && v.shown > maxShown {
			v.Tree = nil
			hiddenFrom = v.Pos()
		}
		read(i)
	}
	if v.Tree != tree {
		v.Tree = tree
		tree.Add("further elements", hiddenFrom, v.Pos(), "")
	}
}

func (v *reader) nested(name string) decode.Value {
	if v.depth == maxDepth {
		v.Fail(name, v.Pos(), "is nested more than %d deep, which Godot refuses", maxDepth)
		return decode.Value{}
	}
	v.depth++
	v.Open(name)
	rest := v.Rest()
	start := v.Pos()
	t, value := v.full()
	if v.Showing() {
		summary := t.Name
		if t.form <= formTuple {
			summary = Encoded{Type: t, dialect: v.dialect, data: rest[:(v.Pos()-start)/8]}.String()
		}
		v.Tree.Summarize(summary)
	}
	v.Close()
	v.depth--
	return value
}
