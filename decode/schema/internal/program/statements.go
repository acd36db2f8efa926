package program

import (
	"slices"

	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// statementKeys gives the further keys of each item that is not a field.
var statementKeys = map[string][]string{
	"if": {"then", "else"}, "switch": {"cases"}, "mask": {"fields", "first_bit"},
	"align": {}, "skip": {}, "check": {},
}

const itemHint = `write "- name: type" or "- name: {type: ..., ...}"`

// list compiles a list of fields. node may be nil.
func (c *compiler) list(node *source.Node) step {
	var steps []step
	for _, item := range itemsOf(node) {
		steps = append(steps, c.item(item))
	}
	return sequenceOf(steps)
}

func itemsOf(node *source.Node) []*source.Node {
	if node == nil {
		return nil
	}
	if node.Kind != source.List && node.Kind != source.Empty {
		node.Fail(itemHint, "a list of fields is needed here")
	}
	return node.Items
}

func (c *compiler) item(item *source.Node) step {
	defer c.descend(item)()
	if len(item.Pairs) == 0 {
		item.Fail(itemHint+", with a space after the colon", "this is not a field")
	}
	name, value := item.Pairs[0].Key, item.Pairs[0].Value
	keyword := statementOf(item)
	if keyword == "" {
		if checkName(name, name.Text); value.Kind == source.Empty {
			name.Fail(itemHint, "field %q has no type", name.Text)
		}
		return c.field(name, c.resolve(value))
	}
	item.Allow("this "+keyword, append([]string{keyword}, statementKeys[keyword]...)...)
	if needs := statementKeys[keyword]; len(needs) > 0 && item.Get(needs[0]) == nil {
		item.Fail(`add it, indented as far as "`+keyword+`"`, "this %s has no %q", keyword, needs[0])
	}
	value, l := item.Get(keyword), c.label(keyword)
	if len(item.Pairs) == 1 && (value.Kind != source.Scalar || c.isType(value.Text) && c.scope.lookup(value.Text) == nil) && value.Kind != source.Empty {
		name.Fail("if this is a field, give it another name", "%q starts a statement, and takes an expression", keyword)
	}
	if c.inValue && (keyword == "align" || keyword == "skip") {
		name.Fail(bytesHint, "there are no bits to %s in a value that the payload format has decoded", keyword)
	}
	switch keyword {
	case "if":
		return c.ifStatement(item)
	case "switch":
		return c.switchStatement(value, item.Get("cases"))
	case "mask":
		return c.maskStatement(item)
	case "align":
		bits := c.alignment(value)
		return func(m *machine) bool { return m.align(l, bits) }
	case "skip":
		return c.skipStatement(value, l)
	}
	test := c.wholeExpression(value)
	return func(m *machine) bool { return test.run(m) != 0 || m.fail(l, m.Pos(), "%q does not hold", value.Text) }
}

// statementOf returns the keyword of an item, or "" if it is a field.
func statementOf(item *source.Node) string {
	first := item.Pairs[0].Key
	if len(item.Pairs) == 1 {
		// Games often have a field of this name.
		if first.Text == "mask" || statementKeys[first.Text] == nil {
			return ""
		}
		return first.Text
	}
	for _, p := range item.Pairs {
		if len(statementKeys[p.Key.Text]) > 0 && (p.Key == first || slices.Contains(statementKeys[p.Key.Text], first.Text)) {
			return p.Key.Text
		}
	}
	if keywords := source.Keys(statementKeys); source.Closest(first.Text, keywords) != "" && len(first.Text) > 3 {
		first.Fail(source.Choices(first.Text, keywords), "unknown statement %q", first.Text)
	}
	second := item.Pairs[1].Key
	hint := `start it with "- " if it is the next field`
	if fieldKeys[second.Text] != 0 {
		hint = "write " + first.Text + ": {type: ..., " + second.Text + ": ...}, or indent the keys further than the name"
	}
	second.Fail(hint, "%q stands beside the field %q", second.Text, first.Text)
	return ""
}

func (c *compiler) ifStatement(item *source.Node) step {
	test, _ := c.operand(item.Get("if"), c.label("flag"))
	return c.choice(test, func() step { return c.list(item.Get("then")) }, func() step { return c.list(item.Get("else")) })
}

// choice compiles two branches, of which the second may be nil. The fields of
// the one not taken get their defaults.
func (c *compiler) choice(test operand, compileYes, compileNo func() step) step {
	var bodies, defaults [2]step
	var scopes []*scope
	was := c.conditional
	c.conditional = true
	for i, compile := range []func() step{compileYes, compileNo} {
		first := len(c.defaults)
		if compile != nil {
			scopes = append(scopes, c.branch(func() { bodies[i] = compile() }))
		}
		if len(c.defaults) > first {
			defaults[i] = sequenceOf(slices.Clone(c.defaults[first:]))
		}
	}
	c.conditional = was
	c.join(scopes...)
	return func(m *machine) bool {
		holds, ok := test(m)
		body, rest := bodies[0], defaults[1]
		if holds == 0 {
			body, rest = bodies[1], defaults[0]
		}
		return ok && (body == nil || body(m)) && (rest == nil || rest(m))
	}
}

func (c *compiler) maskStatement(item *source.Node) step {
	node, fields := item.Get("mask"), itemsOf(item.Get("fields"))
	read, sym := c.operand(node, c.label("mask"))
	highest := item.Get("first_bit").OneOf("bit", "lowest", "highest") == 1
	width := sym.width
	if width == 0 {
		width = 64
	}
	if len(fields) > width {
		node.Fail("widen the mask, or put fields that share a bit in a group", "a mask of %d bits cannot cover %d fields", width, len(fields))
	}
	register := c.newRegister()
	steps := []step{func(m *machine) (ok bool) {
		m.registers[register], ok = read(m)
		return ok
	}}
	for bit, field := range fields {
		if highest {
			bit = width - 1 - bit
		}
		test := func(m *machine) (int64, bool) { return m.registers[register] >> bit & 1, true }
		steps = append(steps, c.choice(test, func() step { return c.item(field) }, nil))
	}
	return sequenceOf(steps)
}

func (c *compiler) skipStatement(node *source.Node, l label) step {
	size, _ := c.operand(node, l)
	return func(m *machine) bool {
		bits, ok := size(m)
		if !ok {
			return false
		}
		if bits < 0 || bits > int64(m.Left()) {
			return m.tooShort(l, int(bits))
		}
		m.skipTo(m.Pos()+int(bits), "skipped")
		return true
	}
}
