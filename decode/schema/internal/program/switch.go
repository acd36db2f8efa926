package program

import (
	"math"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// span is a range of values, both ends included.
type span struct{ low, high int64 }

// switchCase is one branch of a switch.
type switchCase struct {
	key  *source.Node
	name string
	// spans is empty for the else case.
	spans []span
	// from tells which directions have the case.
	from [2]bool
	body step
}

func (k *switchCase) covers(value int64) bool {
	for _, s := range k.spans {
		if value >= s.low && value <= s.high {
			return true
		}
	}
	return false
}

// selector is what a switch goes by.
type selector struct {
	label     label
	symbol    *symbol
	read      operand
	parseCase func(key *source.Node) *switchCase
	// show words a value that has no case.
	show func(m *machine, value int64) string
}

func (c *compiler) switchStatement(by, node *source.Node) step {
	sel := c.textSelector(by)
	if sel == nil {
		sel = c.numberSelector(by)
	}
	sym := sel.symbol
	if len(node.Pairs) == 0 {
		node.Fail(`write the like of "1 input: ..." on each line`, "cases are a map from values to layouts")
	}
	// A switch that only routes leaves the naming to the switches inside it.
	routes := sym.cell == nil && (by.Text == "sender" || by.Text == "channel")
	c.program.directed = c.program.directed || routes

	var cases []*switchCase
	var scopes []*scope
	outer, defaults := c.context, len(c.defaults)
	for _, p := range node.Pairs {
		k, s := sel.parseCase(p.Key), c.resolve(p.Value)
		if from := s.get("from"); from != nil {
			k.from[senderOf(from).Reverse()], c.program.directed = false, true
		}
		checkOverlap(k, cases)
		c.conditional = false
		if sym.roles.holds(roleEntityKind) {
			c.variant = c.addVariant(k)
		}
		scopes = append(scopes, c.branch(func() { k.body = c.caseBody(k, s, routes) }))
		c.context, cases = outer, append(cases, k)
	}
	c.defaults = c.defaults[:defaults]
	c.join(scopes...)
	for _, k := range cases {
		if _, taken := sym.names[k.name]; !taken && sym.names != nil && k.name != "" && len(k.spans) == 1 {
			sym.names[k.name] = k.spans[0].low
		}
	}
	return sel.dispatch(cases)
}

func (c *compiler) numberSelector(node *source.Node) *selector {
	l, read, sym := c.switchOperand(node)
	return &selector{
		label: l, symbol: sym, read: read,
		parseCase: func(key *source.Node) *switchCase { return parseCase(key, sym) },
		show:      func(_ *machine, value int64) string { return strconv.FormatInt(value, 10) },
	}
}

func (c *compiler) switchOperand(node *source.Node) (label, operand, *symbol) {
	l, named := c.label("kind"), c.scope.lookup(node.Text) != nil
	if named {
		l = c.label(node.Text)
	}
	inEntity := c.record != nil && c.record.role == roleEntity
	if inEntity && !named && node.Text == roleEntityKind.String() {
		return l, (*machine).entityKind, &symbol{roles: 1 << roleEntityKind}
	}
	read, sym := c.operand(node, l)
	if inEntity && named && sym.roles.holds(roleEntityKind) {
		read = (*machine).entityKind
	}
	return l, read, sym
}

func (sel *selector) dispatch(cases []*switchCase) step {
	return func(m *machine) bool {
		start := m.Pos()
		value, ok := sel.read(m)
		if !ok {
			return false
		}
		var fallback *switchCase
		for _, k := range cases {
			switch covers := k.covers(value); {
			case covers && k.from[m.dir]:
				return k.body(m)
			case len(k.spans) == 0 && k.from[m.dir], covers && fallback == nil:
				// A case of the other direction fails with the better message.
				fallback = k
			}
		}
		if fallback == nil {
			return m.fail(sel.label, start, "there is no case for %s", sel.show(m, value))
		}
		return fallback.body(m)
	}
}

// parseCase reads a key: numbers, ranges and enum names, then perhaps a new name.
func parseCase(key *source.Node, sym *symbol) *switchCase {
	k := &switchCase{key: key, from: [2]bool{true, true}}
	parts := strings.Fields(strings.ReplaceAll(key.Text, ",", " "))
	if len(parts) == 0 {
		key.Fail("", "a case needs a value")
	}
	for i, part := range parts {
		s, isNumber := parseSpan(part)
		value, isName := sym.names[part]
		switch {
		case part == "else" && i == 0:
		case isNumber && parts[0] != "else":
			k.spans = append(k.spans, s)
		case isName && (i == 0 || strings.Contains(key.Text, ",") && k.name != ""):
			k.spans, k.name = append(k.spans, span{value, value}), parts[0]
		case i > 0 && i == len(parts)-1:
			checkName(key, part)
			k.name = part
		case len(sym.names) > 0:
			key.Fail(source.Choices(part, append(source.Keys(sym.names), "else")), "%q is not a value of this switch", part)
		default:
			key.Fail(`write a number and a name, such as "3 `+part+`", or "else"`, "%q is not a value of this switch", part)
		}
	}
	if k.name == "" && len(k.spans) == 1 {
		for _, name := range source.Keys(sym.names) {
			if k.spans[0] == (span{sym.names[name], sym.names[name]}) {
				k.name = name
			}
		}
	}
	return k
}

func parseSpan(text string) (span, bool) {
	if digit, ok := map[string]string{"false": "0", "true": "1"}[strings.ToLower(text)]; ok {
		text = digit
	}
	first, last, isRange := strings.Cut(text, "..")
	if !isRange {
		last = first
	}
	low, lowOK := formula.ParseInteger(first)
	high, highOK := formula.ParseInteger(last)
	return span{low, high}, lowOK && highOK && low <= high
}

func checkOverlap(k *switchCase, earlier []*switchCase) {
	for _, other := range earlier {
		clash := len(k.spans) == 0 && len(other.spans) == 0
		for _, a := range k.spans {
			for _, b := range other.spans {
				clash = clash || a.low <= b.high && b.low <= a.high
			}
		}
		if clash && (k.from[0] && other.from[0] || k.from[1] && other.from[1]) {
			k.key.Fail(`if each end has its own, give both a "from"`, "this case overlaps the one on line %d", other.key.Line)
		}
	}
}

func (c *compiler) caseBody(k *switchCase, s *spec, routes bool) step {
	name := *k.key
	if name.Text = k.name; k.name == "" {
		name.Text = "other"
		if len(k.spans) > 0 {
			name.Text = "case_" + strconv.FormatInt(k.spans[0].low, 10)
		}
	}
	namesEvent := !routes && !c.namedEvent && c.record != nil && c.record.role == roleEvent
	namesMessage := !routes && !c.namedMessage && c.record == nil
	c.namedEvent, c.namedMessage = c.namedEvent || namesEvent, c.namedMessage || namesMessage

	var body step
	if l := c.label(name.Text); s.family != familyGroup || s.repeats() || s.has("if") || s.has(valueKeys...) {
		body = c.field(&name, s)
	} else {
		defer c.setOrders(s)()
		if body = inGroup(l, c.group(nil, l, s)); !k.from[decode.ClientToServer] || !k.from[decode.ServerToClient] {
			body = c.onlyFrom(senderOf(s.get("from")), l, body)
		}
	}
	switch {
	case namesEvent:
		return func(m *machine) bool {
			if m.eventName == "" {
				m.eventName = name.Text
			}
			return body(m)
		}
	case namesMessage:
		return asMessage(name.Text, body)
	}
	return body
}

func asMessage(name string, body step) step {
	return func(m *machine) bool {
		m.addKind(name)
		return body(m)
	}
}

// anyKind covers every value.
var anyKind = []span{{math.MinInt64, math.MaxInt64}}
