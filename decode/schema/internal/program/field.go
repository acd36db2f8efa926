package program

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

// field compiles a named field. From the outside in, its keys take effect in
// the order: where, if, optional, from, at, repeat, length, align.
func (c *compiler) field(name *source.Node, s *spec) step {
	defer c.descend(name)()
	l := c.label(name.Text)
	if node := s.get("where"); node != nil {
		return c.where(node, func() step { return c.conditioned(name, l, s) })
	}
	return c.conditioned(name, l, s)
}

func (c *compiler) conditioned(name *source.Node, l label, s *spec) step {
	sent := func() step { return c.sent(name, l, s) }
	compile := sent
	if c.inValue && isOptional(s) {
		compile = func() step { return c.choice(c.present(l, s), sent, nil) }
	}
	node := s.get("if")
	if node == nil {
		return compile()
	}
	test, _ := c.operand(node, l.part("present"))
	return c.choice(test, compile, nil)
}

func (c *compiler) label(name string) label {
	if c.path == "" {
		return label{name: name, path: name}
	}
	return label{name: name, path: c.path + "." + name}
}

func (c *compiler) sent(name *source.Node, l label, s *spec) step {
	compile := func() step {
		if s.repeats() {
			return c.repeat(name, l, s)
		}
		return c.element(name, l, s)
	}
	var body step
	if c.inValue {
		body = c.selected(l, s, compile)
	} else {
		body = compile()
	}
	if node := s.get("from"); node != nil {
		return c.onlyFrom(senderOf(node), l, body)
	}
	return body
}

func senderOf(node *source.Node) decode.Direction {
	return decode.Direction(node.OneOf("sender", "client", "server"))
}

func (c *compiler) onlyFrom(dir decode.Direction, l label, body step) step {
	c.program.directed = true
	if c.program.overPayload {
		// An engine may relay a client's call to the others.
		return func(m *machine) bool { return m.dir != dir || body(m) }
	}
	return func(m *machine) bool {
		if m.dir != dir {
			return m.fail(l, m.Pos(), "only the %s sends this", words.Sender(dir))
		}
		return body(m)
	}
}

// element compiles a field that is read once, or one item of a list.
func (c *compiler) element(name *source.Node, l label, s *spec) step {
	defer c.setOrders(s)()
	switch s.family {
	case familyGroup:
		return c.capturing(name, s, inGroup(l, c.group(name, l, s)))
	case familyString, familyBytes:
		return c.text(name, l, s)
	case familyRest:
		return c.aligned(l, s, c.withGroupRoles(s, func(m *machine) bool { return m.finishPart(l, false) }))
	default:
		read, _ := c.number(name, l, s)
		return c.aligned(l, s, c.capturing(name, s, read))
	}
}

func (c *compiler) alignment(node *source.Node) int {
	if node == nil {
		return 1
	}
	return int(c.integer(node, 1, 1024))
}

func (c *compiler) aligned(l label, s *spec, body step) step {
	bits := c.alignment(s.get("align"))
	if bits == 1 {
		return body
	}
	return func(m *machine) bool { return m.align(l, bits) && body(m) }
}

// group compiles a group. With no name it is the whole layout or a case, and
// unless it is a record its fields then belong to the group around it.
func (c *compiler) group(name *source.Node, l label, s *spec) step {
	bound := c.bound(l, s)
	outer := c.context
	c.expanding = append(slices.Clip(c.expanding), s.via...)
	if l != wholeMessage {
		c.path = l.path
	}
	if node := s.get("prefix"); node != nil {
		checkName(node, node.Word())
		c.inputPrefix += node.Text + "."
	}
	w := c.openWrapper(l, s)
	rec := c.openRecord(l, s)
	if name != nil && rec == nil && !s.has("history") {
		c.prefix += name.Text + "."
	}
	firstColumn, defaults := c.columnCount(), len(c.defaults)

	var body step
	members := func() { body = c.members(l, s) }
	switch {
	case name != nil:
		c.declare(name, &symbol{members: c.within(members)})
	case rec != nil || s.has("max_depth"):
		c.within(members)
	default:
		members()
	}
	if w == nil {
		body = bound(c.aligned(l, s, body))
	}
	c.markPosition(s, firstColumn)
	if rec != nil {
		body, c.defaults = c.closeRecord(rec, body), c.defaults[:defaults]
	}
	if w != nil {
		// A fragment that completes nothing makes no record.
		body = bound(c.aligned(l, s, w.around(body)))
	}
	c.context = outer
	return c.withGroupRoles(s, body)
}

// bound compiles a group's length, and returns what confines its fields to it.
func (c *compiler) bound(l label, s *spec) func(step) step {
	node, unit := s.get("length"), 8
	if bits := s.get("length_bits"); bits != nil && node != nil {
		bits.Fail("remove one of them", `a group cannot have both "length" and "length_bits"`)
	} else if bits != nil {
		node, unit = bits, 1
	}
	if node == nil {
		return func(body step) step { return body }
	}
	length, alignment := c.length(node, l, unit), c.alignment(s.get("align"))
	// A group without fields is there to be skipped.
	strict := c.program.complete && s.has("fields")
	return func(body step) step {
		return func(m *machine) bool {
			n, ok := length(m)
			if !ok || !m.align(l, alignment) {
				return false
			}
			if left := int64(m.Left() / unit); n < 0 || n > left {
				return m.fail(l, m.Pos(), "has a length of %d, and there is room for %d", n, left)
			}
			exact := m.exact
			m.exact = unit == 1
			end := m.Limit(m.Pos() + int(n)*unit)
			ok = body(m) && m.finishPart(l, strict)
			m.Limit(end)
			m.exact = exact
			return ok
		}
	}
}
