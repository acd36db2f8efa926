package program

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

// noCase is the number of a text that no case names.
const noCase = -1

// textSelector compiles a switch on a string, which is an earlier field or is read
// on the spot. It numbers the texts of the cases. It returns nil for any other switch.
func (c *compiler) textSelector(node *source.Node) *selector {
	l := c.label("kind")
	read := func(*machine) bool { return true }
	var sym *symbol
	if node.Kind == source.Scalar {
		sym = c.scope.find(node.Text)
	}
	switch {
	case sym != nil:
		if sym.cell == nil || sym.kind != decode.KindText {
			return nil
		}
		l = c.label(node.Text)
	case node.Kind == source.Map || c.isType(node.Text):
		// Only looking must not count towards the description's size.
		size := c.size
		s := c.resolve(node)
		if s.family != familyString {
			c.size = size
			return nil
		}
		if s.repeats() || s.has("if", "from") {
			node.Fail("read it as a field, and name that here", "this must be a single string")
		}
		c.checkOperand(node, s)
		name := &source.Node{Text: "_kind", Line: node.Line, Column: node.Column}
		sym = c.within(func() { read = c.element(name, l, s) }).symbols[name.Text]
	default:
		return nil
	}
	sym.used = true

	register := sym.register
	numbers := map[string]int64{}
	return &selector{
		label: l, symbol: &symbol{cell: sym.cell},
		read: func(m *machine) (int64, bool) {
			ok := read(m)
			if number, known := numbers[m.textAt(register)]; known {
				return number, ok
			}
			return noCase, ok
		},
		parseCase: func(key *source.Node) *switchCase {
			k := &switchCase{key: key, from: [2]bool{true, true}}
			if key.Text != "else" || key.Quoted {
				number := int64(len(numbers))
				numbers[key.Text] = number
				k.spans, k.name = []span{{number, number}}, words.Printable(key.Text)
			}
			return k
		},
		show: func(m *machine, _ int64) string { return values.Quoted(m.textAt(register)) },
	}
}

// textAt returns a string's value, which is empty if it is absent.
func (m *machine) textAt(register int) string {
	if !m.set[register] {
		return ""
	}
	return m.texts[register]
}
