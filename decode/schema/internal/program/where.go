package program

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

const (
	// meWord stands, in a pattern, for what identifies this client's player.
	meWord     = "$me"
	maxPattern = 300
)

// condition holds if the value at a path fits any of the patterns.
type condition struct {
	path     path
	patterns []pattern
}

// pattern is one value that a condition accepts.
type pattern struct {
	text     string
	number   int64
	isNumber bool
	// wild is set if the text has * or $me. Its group is $me.
	wild *regexp.Regexp
}

// where compiles a field that is read only if the value around it meets some conditions.
func (c *compiler) where(node *source.Node, compile func() step) step {
	if len(node.Pairs) == 0 {
		node.Fail("write the like of {name: send_input}", `"where" is a map from paths to the values that they must have`)
	}
	var conditions []condition
	for _, p := range node.Pairs {
		cond := condition{path: c.valuePath(p.Key)}
		for _, item := range p.Value.Each() {
			cond.patterns = append(cond.patterns, c.pattern(item))
		}
		conditions = append(conditions, cond)
	}

	// As with a case, another message gives none of these fields their defaults.
	var body step
	conditional, defaults := c.conditional, len(c.defaults)
	c.conditional = false
	c.join(c.branch(func() { body = compile() }))
	c.conditional = conditional
	c.defaults = c.defaults[:defaults]
	return func(m *machine) bool { return !m.meets(conditions) || body(m) }
}

func (c *compiler) pattern(node *source.Node) pattern {
	c.spend(node)
	p := pattern{text: node.Word()}
	if len(p.text) > maxPattern {
		node.Fail("use * for the part that does not matter", "this is longer than %d characters", maxPattern)
	}
	p.number, p.isNumber = formula.ParseInteger(p.text)
	if strings.Count(p.text, meWord) > 1 {
		node.Fail("use * for the others", "%s can stand only once in a value", meWord)
	}
	if strings.Contains(p.text, meWord) || strings.Contains(p.text, "*") {
		c.size += len(p.text) / 16
		expression := strings.NewReplacer(`\*`, `.*`, `\`+meWord, `([^/]+)`).Replace(regexp.QuoteMeta(p.text))
		var err error
		if p.wild, err = regexp.Compile(`(?s)^` + expression + `$`); err != nil {
			node.Fail("", "this cannot be a pattern")
		}
	}
	return p
}

// meets reports whether all conditions hold. If so, a client's message has said what $me is.
func (m *machine) meets(conditions []condition) bool {
	me := m.state.me
	for _, cond := range conditions {
		v := m.find(cond.path)
		if v == nil || !slices.ContainsFunc(cond.patterns, func(p pattern) bool { return m.fits(&p, unwrapped(v), &me) }) {
			return false
		}
	}
	if me != m.state.me {
		m.state.me = strings.Clone(me)
	}
	return true
}

func (m *machine) fits(p *pattern, v *decode.Value, me *string) bool {
	if p.isNumber && (v.Type == decode.ValueInt || v.Type == decode.ValueUint || v.Type == values.Enum || v.Type == values.Case) {
		return v.Raw == p.number
	}
	text := plainText(v)
	if p.wild == nil {
		return text == p.text
	}
	m.work += len(text) * (1 + len(p.text)/8)
	if m.work > maxWork {
		return false
	}
	match := p.wild.FindStringSubmatch(text)
	switch {
	case len(match) < 2:
		return match != nil
	case m.dir == decode.ClientToServer:
		*me = match[1]
	}
	return match[1] == *me
}
