package program

import (
	"maps"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// names is the [formula.Scope] at one point of a description.
type names struct {
	*compiler
	// own gives raw and previous, inside the field that they belong to.
	own func(name string, at *source.Node) formula.Value
	// symbol is the last field resolved.
	symbol        *symbol
	cells         []*cell
	usesRemaining bool
}

var senders = map[string]int64{"client": int64(decode.ClientToServer), "server": int64(decode.ServerToClient)}

func (n *names) Resolve(path string, at *source.Node) (formula.Value, bool) {
	n.spend(at)
	parts := strings.Split(path, ".")
	sym := n.scope.lookup(parts[0])
	if sym == nil {
		return n.builtIn(path, at)
	}
	for i, part := range parts[1:] {
		if bit := slices.Index(sym.bits, part); bit >= 0 && part != "" && i == len(parts)-2 {
			register := sym.register
			n.cells = append(n.cells, sym.cell)
			return formula.Value{Eval: func(r []int64) int64 { return r[register] >> bit & 1 }}, true
		}
		choices := slices.DeleteFunc(slices.Clone(sym.bits), func(name string) bool { return name == "" })
		if sym.members != nil {
			choices = source.Keys(sym.members.symbols)
		}
		if sym.members == nil || sym.members.symbols[part] == nil {
			at.Fail(source.Choices(part, choices), "%q has no member or bit %q", parts[i], part)
		}
		sym = sym.members.symbols[part]
	}
	if sym.cell != nil && sym.kind == decode.KindText {
		at.Fail(`to choose by a string, write "switch: `+path+`"`, "%q is not a single number", path)
	}
	if sym.cell == nil {
		at.Fail("a member of a group is written group.member", "%q is not a single number", path)
	}
	n.cells, n.symbol = append(n.cells, sym.cell), sym
	value := formula.Register(sym.register)
	value.Float, value.Width, value.Names = sym.kind == decode.KindFloat, sym.width, sym.names
	value.Counts = sym.roles&countingRoles != 0
	return value, true
}

func (n *names) builtIn(name string, at *source.Node) (formula.Value, bool) {
	switch name {
	case "raw", "previous":
		if n.own == nil {
			at.Fail(`use it in a field's "value" or "default"`, "%q means nothing here", name)
		}
		return n.own(name, at), true
	case "index":
		return formula.Register(n.innermostLoop(name, at).index), true
	case "sender":
		value := formula.Register(senderRegister)
		value.Names = maps.Clone(senders)
		return value, true
	case "channel":
		if !n.program.carried {
			at.Fail(`declare a field of that name, or set "transport"`, "only a transport has a channel")
		}
		return formula.Register(channelRegister), true
	case "remaining":
		n.usesRemaining = true
		return formula.Register(remainingRegister), true
	}
	return formula.Value{}, false
}

func (n *names) Hint(name string) string {
	choices := []string{"raw", "previous", "index", "sender", "remaining", "to_end"}
	for s := n.scope; s != nil; s = s.parent {
		choices = append(source.Keys(s.symbols), choices...)
	}
	switch {
	case n.isType(name):
		return "a type cannot be part of an expression; write {type: " + name + ", value: raw ...}"
	case source.Closest(name, choices) != "":
		return source.Choices(name, choices)
	case foreignType.MatchString(name) || foreignName[name] != "":
		return n.typeHint(name)
	}
	return "an expression can use the fields before it, in its own group and the groups around it"
}

// expression is a formula that is ready to run on a machine.
type expression struct {
	formula.Value
	usesRemaining bool
	// symbol is set if the expression is just the name of a field.
	symbol *symbol
	cells  []*cell
}

// consume notes that the fields it names are no values of their record: all of
// them if it steers the layout, or else those of the records being read.
func (c *compiler) consume(e *expression, steers bool) *expression {
	for _, cell := range e.cells {
		cell.used = cell.used || steers
		for rec := c.record; rec != nil; rec = rec.parent {
			cell.used = cell.used || cell.record == rec
		}
	}
	return e
}

func (e *expression) run(m *machine) int64 {
	if e.usesRemaining {
		m.registers[remainingRegister] = int64(m.Left()) / 8
	}
	return e.Eval(m.registers)
}

func (c *compiler) expression(node *source.Node, own func(string, *source.Node) formula.Value) *expression {
	scope := &names{compiler: c, own: own}
	e := &expression{Value: formula.Compile(node, scope), usesRemaining: scope.usesRemaining, cells: scope.cells}
	// A long expression weighs as much as several fields.
	c.size += len(node.Text) / 16
	if validName.MatchString(strings.ReplaceAll(node.Text, ".", "")) {
		e.symbol = scope.symbol
	}
	return e
}

func (c *compiler) constant(node *source.Node) formula.Value {
	e := c.expression(node, nil)
	if !e.Constant {
		node.Fail("write a number, or arithmetic such as 1/256", "this cannot depend on a field")
	}
	return e.Value
}

// integer returns a constant that must lie in a range.
func (c *compiler) integer(node *source.Node, least, most int64) int64 {
	value := c.constant(node)
	if value.Float || value.Eval(nil) < least || value.Eval(nil) > most {
		node.Fail("", "this must be a whole number from %d to %d", least, most)
	}
	return value.Eval(nil)
}

func (c *compiler) wholeExpression(node *source.Node) *expression {
	e := c.expression(node, nil)
	if e.Float {
		node.Fail(formula.WholeHint, "this must be a whole number")
	}
	return e
}

// operand compiles what gives a count, length or condition: a type, which is
// read on the spot, or an expression. The symbol tells what is known about it.
func (c *compiler) operand(node *source.Node, l label) (operand, *symbol) {
	if node.Kind != source.Map && (c.scope.lookup(node.Word()) != nil || !c.isType(node.Text)) {
		e := c.consume(c.wholeExpression(node), true)
		if e.symbol == nil {
			e.symbol = &symbol{width: e.Width, names: e.Names}
		}
		return func(m *machine) (int64, bool) { return e.run(m), true }, e.symbol
	}
	defer c.descend(node)()
	s := c.resolve(node)
	if s.family&whole == 0 || s.repeats() || s.has("if", "from", "default") {
		node.Fail("use an integer type, or the name of an earlier field", "this must be a single whole number")
	}
	c.checkOperand(node, s)
	defer c.setOrders(s)()
	read, sym := c.number(nil, l, s)
	if sym.kind == decode.KindFloat {
		node.Fail(formula.WholeHint, "this must be a whole number")
	}
	read, register := c.aligned(l, s, read), sym.register
	return func(m *machine) (int64, bool) {
		ok := read(m)
		return m.registers[register], ok
	}, sym
}
