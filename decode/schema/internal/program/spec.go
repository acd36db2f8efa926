package program

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// family is the broad kind of a field.
type family uint8

const (
	familyGroup family = 1 << iota
	familyInteger
	familyVarint
	familyFloat
	familyComputed
	familyString
	familyBytes
	familyRest

	whole   = familyInteger | familyVarint | familyComputed
	numeric = whole | familyFloat
	anyType = 0xFF
	onWire  = anyType &^ familyComputed
)

// fieldKeys gives the families that each key of a field applies to.
var fieldKeys = map[string]family{
	"type": anyType, "fields": familyGroup, "role": anyType, "if": anyType, "from": anyType,
	"repeat": anyType, "while": anyType, "until": anyType, "history": familyGroup | numeric,
	"align": onWire, "bit_order": onWire, "byte_order": onWire,
	"length": familyGroup | familyString | familyBytes, "length_bits": familyGroup, "kind": familyGroup, "prefix": familyGroup,
	"max_depth": familyGroup, "at": onWire, "bytes_at": onWire, "where": anyType, "optional": onWire,
	"decrypt": familyGroup, "fragments": familyGroup, "payload": familyGroup,
	"const": numeric | familyString | familyBytes, "keep": numeric | familyString,
	"value": numeric, "default": numeric, "starts_at": numeric, "initial": numeric,
	"scale": numeric, "offset": numeric, "unit": numeric, "range": familyInteger,
	"enum": whole, "bits": whole, "none": whole, "wrap": whole, "difference": numeric, "xor": numeric,
	"width": familyInteger, "sign": familyInteger | familyVarint,
	"group_bits": familyVarint, "more_bit": familyVarint,
	"ack_order": whole, "includes_ack": whole,
	"terminator": familyString | familyBytes, "encoding": familyString, "char_bits": familyString,
}

var familyNames = map[family]string{
	familyGroup: "a group", familyInteger: "an integer", familyVarint: "a varint", familyFloat: "a float",
	familyComputed: "a computed field", familyString: "a string", familyBytes: "bytes", familyRest: "the rest",
}

// primitive is a built-in type.
type primitive struct {
	family family
	// width is 0 where the field states it.
	width          int
	signed, zigzag bool
	// suffix is "le", "be" or empty.
	suffix string
}

var (
	primitives = map[string]primitive{
		"bool": {family: familyInteger, width: 1},
		"uint": {family: familyInteger}, "int": {family: familyInteger, signed: true},
		"varint": {family: familyVarint}, "varintbe": {family: familyVarint, suffix: "be"},
		"zigzag": {family: familyVarint, zigzag: true},
		"string": {family: familyString}, "bytes": {family: familyBytes}, "rest": {family: familyRest},
	}
	sizedType = regexp.MustCompile(`^([uif])([1-9][0-9]?)(le|be)?$`)
	// foreignType matches what C, C# and others call a number.
	foreignType = regexp.MustCompile(`^(u|s|i|f)(?:int|nt|loat)?(\d+)(?:_t)?$`)
	foreignName = map[string]string{
		"float": "f32", "double": "f64", "half": "f16", "byte": "u8", "char": "u8", "short": "i16", "ushort": "u16",
		"long": "i64", "ulong": "u64", "bit": "bool", "flag": "bool", "str": "string", "uvarint": "varint", "leb128": "varint",
	}
)

func primitiveNamed(name string) (primitive, bool) {
	match := sizedType.FindStringSubmatch(name)
	if match == nil {
		p, ok := primitives[name]
		return p, ok
	}
	p := primitive{family: familyInteger, signed: match[1] == "i", suffix: match[3]}
	p.width, _ = strconv.Atoi(match[2])
	if match[1] == "f" {
		p.family = familyFloat
		return p, p.width == 16 || p.width == 32 || p.width == 64
	}
	return p, p.width <= 64 && (p.suffix == "" || p.width%8 == 0)
}

// spec is what a field says about itself, with its named types merged in.
type spec struct {
	primitive
	at   *source.Node
	keys []source.Pair
	// via lists the uses of named types that it was made from.
	via []*source.Node
}

func (s *spec) get(key string) *source.Node {
	return (&source.Node{Pairs: s.keys}).Get(key)
}

func (s *spec) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return s.get(key) != nil })
}

func (s *spec) repeats() bool { return s.has("repeat", "while", "until", "history") }

func pair(key string, value *source.Node) source.Pair {
	return source.Pair{Key: &source.Node{Kind: source.Scalar, Text: key, Line: value.Line, Column: value.Column}, Value: value}
}

// keysOf spells out the short forms: a type's name, and a list of fields.
func keysOf(node *source.Node) []source.Pair {
	switch node.Kind {
	case source.Scalar:
		return []source.Pair{pair("type", node)}
	case source.List:
		return []source.Pair{pair("fields", node)}
	case source.Map:
		for _, p := range node.Pairs {
			if statementKeys[p.Key.Text] != nil && fieldKeys[p.Key.Text] == 0 {
				p.Key.Fail(`write it as an item in a list of fields: "- `+p.Key.Text+`: ..."`, "a field has no key %q", p.Key.Text)
			}
		}
		if first := node.Pairs; len(first) > 0 && fieldKeys[first[0].Key.Text] == 0 {
			if _, isType := primitiveNamed(first[0].Value.Text); isType && source.Closest(first[0].Key.Text, fieldKeyNames) == "" {
				node.Fail(`start each with "- "`, "the fields of a group are a list")
			}
		}
		node.Allow("a field", fieldKeyNames...)
		if node.Get("type") != nil && node.Get("fields") != nil {
			node.Fail("remove one of them", `a field cannot have both "type" and "fields"`)
		}
	default:
	}
	return node.Pairs
}

var fieldKeyNames = source.Keys(fieldKeys)

func (c *compiler) resolve(node *source.Node) *spec {
	s := &spec{at: node, primitive: primitive{family: familyGroup}}
	for next := node; next != nil; {
		c.spend(node)
		next = c.mergeKeys(s, keysOf(next))
	}
	if s.family == familyGroup && !s.has("fields") && !s.has(wrapKeys...) && c.selects(s) {
		s.primitive = impliedType(s)
	}
	c.checkSource(s)
	if s.family == familyGroup && !s.has("fields") && s.has("value") {
		s.family = familyComputed
	}
	for _, p := range s.keys {
		if fieldKeys[p.Key.Text]&s.family != 0 {
			continue
		}
		hint := "remove it, or change the type"
		if s.family == familyGroup && !s.has("fields") {
			hint = `give the field a "type"`
		}
		p.Key.Fail(hint, "%q does not apply to %s", p.Key.Text, familyNames[s.family])
	}
	s.readFloatAsBits()
	return s
}

// mergeKeys adds the keys that s lacks, and returns the named type they refer to.
func (c *compiler) mergeKeys(s *spec, keys []source.Pair) (named *source.Node) {
	inner := spec{keys: keys}
	if len(s.via) > 0 && (s.repeats() && (inner.repeats() || inner.has("if")) || s.has("if") && inner.has("if")) {
		// A list of lists, or two conditions: the outer must not replace the inner.
		use := s.via[len(s.via)-1]
		s.via = s.via[:len(s.via)-1]
		item := &source.Node{Kind: source.Map, Line: use.Line, Column: use.Column, Pairs: []source.Pair{pair("item", use)}}
		s.keys = append(s.keys, pair("fields", &source.Node{Kind: source.List, Line: use.Line, Column: use.Column, Items: []*source.Node{item}}))
		return nil
	}
	for _, p := range keys {
		if p.Key.Text != "type" && !s.has(p.Key.Text) {
			s.keys = append(s.keys, p)
		}
	}
	use := inner.get("type")
	if use == nil {
		return nil
	}
	if p, ok := primitiveNamed(use.Word()); ok {
		s.primitive = p
		return nil
	}
	if named = c.types.Get(use.Text); named == nil {
		use.Fail(c.typeHint(use.Text), "unknown type %q", use.Text)
	}
	sameType := func(other *source.Node) bool { return other.Text == use.Text }
	if slices.ContainsFunc(s.via, sameType) || slices.ContainsFunc(c.expanding, sameType) {
		use.Fail(`give its definition a limit: {max_depth: 8, fields: [...]}`, "type %q contains itself", use.Text)
	}
	s.via = append(s.via, use)
	return named
}

func (c *compiler) isType(name string) bool {
	_, builtIn := primitiveNamed(name)
	return builtIn || c.types.Get(name) != nil
}

func (c *compiler) typeHint(name string) string {
	meant := foreignName[strings.ToLower(name)]
	if match := foreignType.FindStringSubmatch(strings.ToLower(name)); match != nil {
		meant = strings.Replace(match[1], "s", "i", 1) + match[2]
	}
	if _, ok := primitiveNamed(meant); ok {
		return source.Choices(meant, []string{meant})
	}
	if meant != "" || sizedType.MatchString(name) {
		return "integers have 1 to 64 bits, floats 16, 32 or 64, and le or be needs whole bytes"
	}
	var names []string
	for _, p := range c.types.Pairs {
		names = append(names, p.Key.Text)
	}
	return source.Choices(name, slices.Concat(names, []string{"u8", "u16", "u32", "i8", "i16", "i32", "f32"}, source.Keys(primitives)))
}
