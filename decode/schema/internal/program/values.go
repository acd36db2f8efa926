package program

import (
	"encoding/hex"
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// Above a payload format, fields take their values from the message's content
// instead of reading bits. All that follows the reading is shared.

var (
	valueKeys = []string{"at", "bytes_at", "where", "optional"}
	wireKeys  = []string{
		"align", "length", "length_bits", "terminator", "encoding", "char_bits", "sign", "width", "group_bits", "more_bit",
		"bit_order", "byte_order",
	}
)

const bytesHint = `to lay fields over bytes, put them in a group with "bytes_at"`

// checkSource refuses the keys that do not go with where a field's value comes from.
func (c *compiler) checkSource(s *spec) {
	for _, p := range s.keys {
		switch key := p.Key.Text; {
		case slices.Contains(valueKeys, key) && !c.overValues:
			p.Key.Fail(`name the format of the messages with the like of "payload: godot4"`, "%q needs a payload format", key)
		case slices.Contains(valueKeys, key) && !c.inValue:
			p.Key.Fail(`inside "bytes_at", fields follow each other; use "if" for a condition`, "%q does not apply to a field that is read from bytes", key)
		case key == "at" && s.has("bytes_at"):
			p.Key.Fail(`give the whole path in "bytes_at"`, `a field cannot have both "at" and "bytes_at"`)
		case slices.Contains(wireKeys, key) && c.selects(s):
			p.Key.Fail(bytesHint, "%q does not apply to a value that the payload format has decoded", key)
		}
	}
	if s.family == familyBytes && c.selects(s) && c.wrapper == nil {
		s.at.Fail(bytesHint, "bytes have no value of their own")
	}
}

// selects reports whether a field takes a value of the content.
func (c *compiler) selects(s *spec) bool { return c.inValue && !s.has("bytes_at") }

// impliedType returns the type of a selected field that states neither a type nor fields.
func impliedType(s *spec) primitive {
	roles := rolesOf(s)
	onlyFlags := !slices.ContainsFunc(roles.list(), func(r role) bool { return roleRules[r].on != flag })
	switch {
	case s.has("value") && !s.has("at"), roles&recordRoles&^(1<<roleInput) != 0:
		return s.primitive
	case roles == 0 && s.has("optional", "default"):
		return primitive{family: familyInteger, width: 64, signed: true}
	case (onlyFlags || roles.holds(roleInput)) && !s.has("at", "history", "repeat", "scale", "unit", "enum", "bits"):
		return s.primitive
	case roles&positionRoles != 0:
		return primitive{family: familyFloat, width: 64}
	case roles&(1<<roleText|1<<rolePlayerName|1<<roleMap|1<<roleEventName) != 0 && !s.has("enum"):
		return primitive{family: familyString}
	}
	return primitive{family: familyInteger, width: 64, signed: true}
}

// pathOf returns where a field's value lies. Without "at", a group stays at the
// value around it, and any other field takes the member of its own name.
func (c *compiler) pathOf(l label, s *spec) path {
	switch {
	case s.has("at"):
		return c.valuePath(s.get("at"))
	case s.has("bytes_at"):
		return c.valuePath(s.get("bytes_at"))
	case s.family&(familyGroup|familyComputed|familyRest) != 0 && !s.repeats():
		return nil
	}
	return path{stepTo(l.name)}
}

// isOptional reports whether a selected field may be absent.
func isOptional(s *spec) bool {
	return s.get("optional").True() || (s.has("default") && s.family != familyComputed)
}

// present is the condition of an optional field.
func (c *compiler) present(l label, s *spec) operand {
	p := c.pathOf(l, s)
	return func(m *machine) (int64, bool) {
		if m.find(p) == nil {
			return 0, true
		}
		return 1, true
	}
}

// selected compiles a field's body where its value, or its list, is at hand.
func (c *compiler) selected(l label, s *spec, compile func() step) step {
	p := c.pathOf(l, s)
	switch {
	case s.has("bytes_at"):
		c.inValue = false
		defer func() { c.inValue = true }()
		return overBytes(l, p, c.program.complete, compile())
	case s.repeats():
		return overList(l, p, compile())
	case s.family != familyGroup || len(p) == 0:
		return compile()
	}
	body := compile()
	return func(m *machine) bool {
		v := m.need(l, p)
		return v != nil && m.with(v, body)
	}
}

func (m *machine) with(v *decode.Value, body step) bool {
	outer := m.value
	m.value = v
	ok := body(m)
	m.value = outer
	return ok
}

// overList gives a repeat its items. Its count and key still come from the value around it.
func overList(l label, p path, repeat step) step {
	return func(m *machine) bool {
		v := m.need(l, p)
		if v == nil {
			return false
		}
		outer := m.items
		switch list := m.listIn(v); list.Type {
		case decode.ValueList:
			m.items = list.Items
		case values.Bytes:
			m.items = m.numbersOf(list)
		case decode.ValueObject:
			if m.draft == nil {
				return m.fail(l, 0, "%s is an object, not a list", p)
			}
			m.items = m.pairsOf(list)
		default:
			return m.fail(l, 0, "%s is %s, not a list", p, shapeOf(v))
		}
		ok := repeat(m)
		m.items = outer
		return ok
	}
}

// nextItem runs one pass of a repeat on the next item of its list.
func nextItem(l label, body step) step {
	return func(m *machine) bool {
		if len(m.items) == 0 {
			return m.fail(l, 0, "the list has too few items")
		}
		item := &m.items[0]
		m.items = m.items[1:]
		return m.with(item, body)
	}
}

// overBytes reads fields from a value that holds bytes, which content has in hex.
func overBytes(l label, p path, strict bool, body step) step {
	name := p.String()
	return func(m *machine) bool {
		v := m.need(l, p)
		if v == nil {
			return false
		}
		digits := unwrapped(v)
		if m.draft != nil {
			return m.overDraftBytes(l, p, digits, strict, body)
		}
		m.work += len(digits.Text) / 8
		if m.work > maxWork {
			return m.fail(l, 0, tooManyItems)
		}
		var err error
		m.bytes, err = hex.AppendDecode(m.bytes[:0], []byte(digits.Text))
		if digits.Type != decode.ValueText || err != nil {
			return m.fail(l, 0, "%s is %s, not bytes", p, shapeOf(v))
		}
		outer := m.Reader
		m.Reader = decode.NewReader(m.bytes, outer.Tree)
		m.Buffer = name
		if !body(m) || !m.finishPart(l, strict) {
			return false
		}
		m.Reader = outer
		return true
	}
}

// leafPath is the path of a number or a string, which for a list's item is empty.
func (c *compiler) leafPath(l label, s *spec) path {
	if s.repeats() {
		return nil
	}
	return c.pathOf(l, s)
}

// selectNumber compiles the taking of a number. Its type says what the value may be.
func (c *compiler) selectNumber(l label, s *spec) operand {
	p := c.leafPath(l, s)
	float, width, signed := s.family == familyFloat, s.width, s.signed
	return func(m *machine) (int64, bool) {
		v := m.need(l, p)
		if v == nil {
			return 0, false
		}
		m.selectedBits += width
		number := unwrapped(v)
		raw := number.Raw
		switch number.Type {
		case decode.ValueFloat:
			f := math.Float64frombits(uint64(raw))
			if float {
				return raw, true
			}
			if f != math.Trunc(f) || math.Abs(f) >= 1<<63 {
				return 0, m.fail(l, 0, `%s is %s, not a whole number; give the field "type: f64"`, p, shapeOf(v))
			}
			raw = int64(f)
		case decode.ValueUint:
			if float {
				return decode.RawFloat(float64(uint64(raw))), true
			}
		case decode.ValueInt, decode.ValueBool, values.Enum, values.Case:
			if float {
				return decode.RawFloat(float64(raw)), true
			}
		default:
			return 0, m.fail(l, 0, "%s is %s, not a number", p, shapeOf(v))
		}
		return raw, fitsIn(raw, width, signed) || m.fail(l, 0, "%s is %d, which the field's type cannot hold", p, raw)
	}
}

func fitsIn(n int64, width int, signed bool) bool {
	switch {
	case width == 0 || width == 64:
		return true
	case signed:
		return n == twosComplement.apply(uint64(n), width)
	}
	return uint64(n) <= lowBits(width)
}

// selectText returns the step that takes a string.
func (t *text) selectText(p path) step {
	return func(m *machine) bool {
		v := m.need(t.label, p)
		if v == nil {
			return false
		}
		text := unwrapped(v)
		if t.register == 0 {
			data, ok := m.bytesOf(t.label, p, text)
			return ok && t.take(m, data, 0)
		}
		if text.Type != decode.ValueText && text.Type != values.Enum && text.Type != values.Case {
			return m.fail(t.label, 0, "%s is %s, not a string", p, shapeOf(v))
		}
		m.work += len(text.Text) / 8
		m.buffer = append(m.buffer[:0], text.Text...)
		return t.take(m, m.buffer, 0)
	}
}

// checkOperand refuses a count, key or condition that would have nowhere to come from.
func (c *compiler) checkOperand(node *source.Node, s *spec) {
	if s.has("bytes_at", "where", "optional") {
		node.Fail("make it a field, and name that here", "this must be a single value that is always there")
	}
	if c.inValue && s.family != familyComputed && !s.has("at") {
		node.Fail("write {at: PATH}, or name an earlier field", "nothing says where this value lies")
	}
}
