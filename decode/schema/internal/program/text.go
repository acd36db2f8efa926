package program

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

type encoding uint8

const (
	encodingUTF8 encoding = iota
	encodingLatin1
	encodingUTF16
)

// text is a compiled string, or a run of bytes.
type text struct {
	label    label
	order    orders
	encoding encoding
	// unitBits is the size of what length counts and terminator is compared with.
	unitBits int
	// length is nil to read up to the terminator, or with none, to the end.
	length     operand
	terminator int64
	alignment  int
	constant   []byte
	// register is 0 for bytes, which have no value.
	register, mark int
	roles          []func(*machine, string)
	capture        *capture
}

func (c *compiler) text(name *source.Node, l label, s *spec) step {
	t := &text{label: l, order: c.orders, unitBits: 8, terminator: -1, alignment: c.alignment(s.get("align"))}
	if t.encoding = encoding(s.get("encoding").OneOf("encoding", "utf8", "latin1", "utf16")); t.encoding == encodingUTF16 {
		t.unitBits = 16
	}
	if node := s.get("char_bits"); node != nil {
		t.unitBits = int(c.integer(node, 1, int64(t.unitBits)))
	}
	if node := s.get("terminator"); node != nil {
		t.terminator = c.integer(node, 0, int64(lowBits(t.unitBits)))
	}
	if node := s.get("const"); node != nil {
		t.constant = c.constantBytes(node)
	}
	switch node := s.get("length"); {
	case node != nil:
		t.length = c.length(node, l, t.unitBits)
	case t.terminator >= 0 || c.inValue:
	case t.constant != nil:
		t.length = func(*machine) (int64, bool) { return int64(len(t.constant)), true }
	default:
		s.at.Fail(`add the like of "length: u8", "length: to_end" or "terminator: 0"`, "nothing says where %q ends", l.name)
	}

	t.capture = c.captureFor(name)
	sym := &symbol{capture: t.capture}
	if s.family == familyString {
		sym.cell = c.cellFor(name, decode.KindText)
		sym.mark = c.markFor(sym.cell)
		t.register, t.mark, c.program.texts = sym.register, sym.mark, c.program.registers
		c.addColumn(name, s, sym, decode.Field{Kind: decode.KindText})
	}
	t.roles = c.textRoles(s)
	c.declare(name, sym)
	if c.inValue {
		return t.selectText(c.leafPath(l, s))
	}
	return t.run
}

// length compiles a count of units, which may be all that are left.
func (c *compiler) length(node *source.Node, l label, unitBits int) operand {
	if node.Text == toEnd {
		return func(m *machine) (int64, bool) { return int64(m.Left() / unitBits), true }
	}
	length, _ := c.operand(node, l.part("length"))
	return length
}

func (c *compiler) constantBytes(node *source.Node) []byte {
	if node.Kind != source.List {
		c.size += len(node.Text) / 16
		return []byte(node.Word())
	}
	constant := []byte{}
	for _, item := range node.Items {
		c.spend(item)
		constant = append(constant, byte(c.integer(item, 0, 255)))
	}
	return constant
}

func (t *text) run(m *machine) bool {
	length, ok := int64(0), true
	if t.length != nil {
		length, ok = t.length(m)
	}
	if !ok || !m.align(t.label, t.alignment) {
		return false
	}
	start, left := m.Pos(), int64((m.Left())/t.unitBits)
	if length < 0 || length > left {
		return m.fail(t.label, start, "has a length of %d, and there is room for %d", length, left)
	}
	if t.length == nil {
		length = left
	}
	content, ended := t.content(m, int(length))
	if t.length != nil {
		m.Seek(start + int(length)*t.unitBits)
	} else if !ended {
		m.Seek(start)
		return m.fail(t.label, start, "has no terminator")
	}
	return t.take(m, content, start)
}

// take makes what was read from a bit on the field's value.
func (t *text) take(m *machine, content []byte, start int) bool {
	if m.Tree != nil {
		m.Tree.Add(t.label.text(m), start, m.Pos(), t.show(content))
	}
	if t.capture != nil {
		m.keep(t.capture, content)
	}
	if t.constant != nil {
		if !bytes.Equal(content, t.constant) {
			return m.fail(t.label, start, "is %s, and must be %s", t.show(content), t.show(t.constant))
		}
		m.constantBits += m.Pos() - start
	}
	if t.register != 0 {
		m.texts[t.register], m.set[t.register], m.set[t.mark] = m.intern(content), true, true
		for _, role := range t.roles {
			role(m, m.texts[t.register])
		}
	}
	return true
}

// content reads up to most units, or through the terminator, and returns UTF-8.
func (t *text) content(m *machine, most int) (content []byte, ended bool) {
	if t.unitBits == 8 && t.encoding == encodingUTF8 && m.Pos()%8 == 0 {
		content = m.Rest()[:most]
		if t.terminator >= 0 {
			content, _, ended = bytes.Cut(content, []byte{byte(t.terminator)})
			m.Skip(8 * (len(content) + 1))
		}
		return content, ended
	}
	m.buffer = m.buffer[:0]
	var high rune
	for range most {
		unit := rune(t.order.read(m, t.unitBits))
		switch {
		case int64(unit) == t.terminator:
			return m.buffer, true
		case t.encoding == encodingUTF8:
			m.buffer = append(m.buffer, byte(unit))
		case !utf16.IsSurrogate(unit):
			m.buffer, high = utf8.AppendRune(m.buffer, unit), 0
		case high == 0:
			high = unit
		default:
			m.buffer, high = utf8.AppendRune(m.buffer, utf16.DecodeRune(high, unit)), 0
		}
	}
	return m.buffer, false
}

func (t *text) show(content []byte) string {
	if t.register != 0 {
		return values.Quoted(string(content))
	}
	return values.ShowBytes(content)
}
