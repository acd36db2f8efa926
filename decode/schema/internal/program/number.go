package program

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

// number is a compiled numeric field.
type number struct {
	label          label
	register, mark int
	read           operand
	// value is nil where it is the raw number.
	value *expression
	// constant and none are compared with the raw number.
	constant, none        int64
	isConstant, hasNone   bool
	wireBits              int
	field                 decode.Field
	enum                  map[int64]string
	roles                 []effect
	roleSet               roleSet
	computed, floatOnWire bool
	difference, xor       bool
}

// number compiles a numeric field. name is nil for an operand.
func (c *compiler) number(name *source.Node, l label, s *spec) (step, *symbol) {
	prepare, read := c.wire(l, s)
	n := &number{label: l, read: read, wireBits: s.width, computed: s.family == familyComputed, floatOnWire: s.family == familyFloat}
	sym := &symbol{width: s.width}
	if s.width == 0 {
		sym.width = 64
	}
	kind := decode.KindInt
	if n.floatOnWire {
		kind = decode.KindFloat
	} else if s.width == 64 && signOf(s) == unsigned {
		kind = decode.KindUint
	}

	own := c.newOwnNames(name, s, sym, kind)
	if node := s.get("value"); node != nil {
		n.value = c.consume(c.expression(node, own.resolve), false)
		if kind, sym.width = decode.KindInt, n.value.Width; n.value.Float {
			kind = decode.KindFloat
		}
	}
	if node := s.get("wrap"); node != nil {
		sym.width = int(c.integer(node, 1, 64))
	}
	n.difference = differenceOf(s) != nil
	n.xor = s.stated("xor") != nil
	if n.difference {
		// A register of its own tells it from the same field sent whole.
		c.checkDifference(s, name != nil, kind)
		sym.cell = c.cellFor(nil, kind)
	} else {
		sym.cell = c.cellFor(name, kind)
	}
	sym.widest, n.register = max(sym.widest, sym.width), sym.register
	sym.mark = c.markFor(sym.cell)
	n.mark = sym.mark
	own.settle()

	c.describe(n, s, sym)
	c.addRoles(n, s, sym)
	sym.field = n.field
	if node := s.get("default"); node != nil {
		c.addDefault(n, node, own)
	}
	if name != nil {
		c.declare(name, sym)
		c.addColumn(name, s, sym, n.field)
	}
	if prepare != nil {
		return func(m *machine) bool { return prepare(m) && n.run(m) }, sym
	}
	return n.run, sym
}

func (n *number) run(m *machine) bool {
	start := m.Pos()
	raw, ok := n.read(m)
	if !ok {
		return false
	}
	value := raw
	if n.value != nil {
		m.registers[rawRegister] = raw
		if value = n.value.run(m); n.computed {
			raw = value
		}
	}
	absent := n.hasNone && raw == n.none
	m.registers[n.register], m.set[n.register], m.set[n.mark] = value, !absent, !absent
	if m.Tree != nil {
		m.Tree.Add(n.label.text(m), start, m.Pos(), "")
	}
	if m.Tree.WantsValues() {
		m.Tree.Describe(n.show(value, absent))
	}
	if n.isConstant {
		if raw != n.constant {
			return m.fail(n.label, start, "is %s, and must be %s", n.showRaw(raw), n.showRaw(n.constant))
		}
		m.constantBits += n.wireBits
	}
	if absent {
		m.has &^= n.roleSet
		return true
	}
	return len(n.roles) == 0 || n.apply(m, value)
}

func (n *number) apply(m *machine, value int64) bool {
	for _, effect := range n.roles {
		if !effect(m, value) {
			return false
		}
	}
	return true
}

func (n *number) showRaw(raw int64) string {
	switch {
	case n.floatOnWire:
		return fmt.Sprint(math.Float64frombits(uint64(raw)))
	case raw < 10 && n.wireBits < 64:
		return strconv.FormatInt(raw, 10)
	}
	return fmt.Sprintf("0x%X", uint64(raw))
}

func (n *number) show(value int64, absent bool) string {
	text := strconv.FormatInt(value, 10)
	if n.field.Kind == decode.KindUint {
		text = strconv.FormatUint(uint64(value), 10)
	} else if f := n.field.Number(value); n.field.Kind == decode.KindFloat && n.floatOnWire && n.wireBits == 32 && n.value == nil {
		text = strconv.FormatFloat(f, 'g', -1, 32)
	} else if n.field.Kind == decode.KindFloat {
		text = strconv.FormatFloat(f, 'g', -1, 64)
	}
	switch {
	case absent:
		return text + " (none)"
	case n.xor:
		return fmt.Sprintf("0x%X XOR the baseline", uint64(value))
	case n.difference && n.field.Kind == decode.KindFloat:
		return text + " from the baseline"
	case n.difference:
		return fmt.Sprintf("%+d from the baseline", value)
	case n.isConstant && n.value == nil:
		return n.showRaw(value)
	case n.enum[value] != "":
		return text + " (" + n.enum[value] + ")"
	case n.roleSet.holds(roleAckBits):
		return fmt.Sprintf("%0*b", n.wireBits, uint64(value))
	case n.field.Scale == 0 && n.field.Offset == 0 && n.field.BitNames == nil:
		return strings.TrimSpace(text + " " + n.field.Unit)
	}
	alone := decode.Fields{Layout: &decode.Layout{Fields: []decode.Field{n.field}}, Raw: []int64{value}}
	return text + " (" + words.Value(alone, 0) + ")"
}

// describe takes in the keys that say what a number means.
func (c *compiler) describe(n *number, s *spec, sym *symbol) {
	n.field = decode.Field{Kind: sym.kind}
	if node := s.get("range"); node != nil {
		n.field.Scale, n.field.Offset = c.quantised(node, s)
	}
	if node := s.get("scale"); node != nil {
		if n.field.Scale = c.finite(node); n.field.Scale == 0 {
			node.Fail("", "the scale cannot be 0")
		}
	}
	if node := s.get("offset"); node != nil {
		n.field.Offset = c.finite(node)
	}
	if node := s.get("unit"); node != nil {
		n.field.Unit = words.Printable(node.Word())
	}
	n.enum, sym.names = c.numberedNames(s.get("enum"), math.MinInt64, math.MaxInt64)
	bitNames, _ := c.numberedNames(s.get("bits"), 0, int64(max(sym.width, 1)-1))
	for bit, name := range bitNames {
		sym.bits = append(sym.bits, make([]string, max(0, int(bit)+1-len(sym.bits)))...)
		sym.bits[bit] = name
	}
	n.field.BitNames = sym.bits
	if node := s.get("const"); node != nil {
		n.constant, n.isConstant = c.rawConstant(node, s), true
	}
	if node := s.get("none"); node != nil {
		n.none, n.hasNone = c.rawConstant(node, s), true
	}
}

func (c *compiler) finite(node *source.Node) float64 {
	f := c.constant(node).Number()
	if math.IsNaN(f) || math.IsInf(f, 0) {
		node.Fail("", "this is not a finite number")
	}
	return f
}

// rawConstant returns a constant that the field's type can hold.
func (c *compiler) rawConstant(node *source.Node, s *spec) int64 {
	switch {
	case s.family == familyFloat:
		return decode.RawFloat(c.finite(node))
	case s.width == 0 || s.width == 64:
		return c.integer(node, math.MinInt64, math.MaxInt64)
	case signOf(s) == unsigned:
		return c.integer(node, 0, int64(lowBits(s.width)))
	}
	return c.integer(node, -1<<(s.width-1), 1<<(s.width-1)-1)
}

func (c *compiler) quantised(node *source.Node, s *spec) (scale, offset float64) {
	if len(node.Items) != 2 {
		node.Fail("write range: [lowest, highest]", "a range has two numbers")
	}
	if s.width == 0 || signOf(s) != unsigned || s.has("scale", "offset", "value") {
		node.Fail(`use "scale" and "offset" instead`, `"range" needs an unsigned type of fixed width, and no "scale", "offset" or "value"`)
	}
	low, high := c.finite(node.Items[0]), c.finite(node.Items[1])
	if low == high {
		node.Fail("", "the range is empty")
	}
	return (high - low) / float64(lowBits(s.width)), low
}

// numberedNames reads names as a list from 0, or as a map from their numbers.
func (c *compiler) numberedNames(node *source.Node, least, most int64) (byNumber map[int64]string, byName map[string]int64) {
	byName = map[string]int64{}
	if node == nil {
		return nil, byName
	}
	if node.Kind != source.List && node.Kind != source.Map {
		node.Fail("write [first, second] or {0: first, 4: second}", "names are a list, or a map from numbers")
	}
	byNumber = map[int64]string{}
	add := func(n int64, name *source.Node) {
		if c.spend(name); n < least || n > most {
			name.Fail("widen the type, or remove the name", "%q would be number %d, and the last is %d", name.Text, n, most)
		}
		if name.Kind != source.Empty {
			byNumber[n], byName[name.Text] = words.Printable(name.Word()), n
		}
	}
	for i, item := range node.Items {
		add(int64(i), item)
	}
	for _, p := range node.Pairs {
		n, ok := formula.ParseInteger(p.Key.Text)
		if !ok {
			p.Key.Fail("the number comes first: {4: "+p.Key.Text+"}", "%q is not a number", p.Key.Text)
		}
		add(n, p.Value)
	}
	return byNumber, byName
}

// addDefault notes what the field becomes when a condition around it fails.
func (c *compiler) addDefault(n *number, node *source.Node, own *ownNames) {
	if !c.conditional {
		node.Fail(`add "if", or put the field under an "if" or a "mask"`, "a field that is always sent has no use for a default")
	}
	var e *expression
	if value, named := own.symbol.names[node.Text]; named {
		e = &expression{Value: formula.Integer(value)}
	} else {
		e = c.expression(node, own.resolveInDefault)
	}
	if n.field.Kind == decode.KindFloat {
		e.Value = e.AsFloat()
	} else if e.Float {
		node.Fail("a default is in the terms of the value, before any scale", "the default must be a whole number")
	}
	c.defaults = append(c.defaults, func(m *machine) bool {
		if m.set[n.register] {
			return true
		}
		value := e.run(m)
		m.registers[n.register], m.set[n.register], m.set[n.mark] = value, true, true
		if m.Tree != nil {
			m.Tree.Add(n.label.text(m), m.Pos(), m.Pos(), n.show(value, false)+", by default")
		}
		return n.apply(m, value)
	})
}
