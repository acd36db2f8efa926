// Package formula compiles the small expressions of a description to closures
// over a slice of registers. They need bit operators, 64-bit integers and no
// allocation, and they cannot fail at run time.
package formula

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

const maxLength = 500

// Value is a compiled expression.
type Value struct {
	// Eval returns the integer, or the bits of the float64.
	Eval            func(registers []int64) int64
	Float, Constant bool
	// Width is the number of bits at which the value wraps, or 0 for a number
	// that does not affect the wrapping of what it is added to.
	Width int
	// Counts marks a sequence, tick or id, or a step from one.
	Counts bool
	// Names are those that the value can be compared with.
	Names map[string]int64

	// unknown is set in place of the rest for a word that names no field. It
	// may yet turn out to be among the Names of the other side of a comparison.
	unknown string
	at      *source.Node
}

// Scope gives the meaning of names.
type Scope interface {
	Resolve(name string, at *source.Node) (Value, bool)
	// Hint suggests what was meant by a name that does not resolve.
	Hint(name string) string
}

// Register returns the value that one register holds.
func Register(i int) Value { return Value{Eval: func(r []int64) int64 { return r[i] }} }

// Integer returns a constant.
func Integer(n int64) Value { return Value{Eval: func([]int64) int64 { return n }, Constant: true} }

// AsFloat returns the value as a float.
func (v Value) AsFloat() Value {
	if v.Float {
		return v
	}
	return Value{Float: true, Constant: v.Constant, Eval: func(r []int64) int64 { return fromFloat(float64(v.Eval(r))) }}
}

// Number returns a constant as a float64.
func (v Value) Number() float64 { return toFloat(v.AsFloat().Eval(nil)) }

func fromFloat(f float64) int64 { return int64(math.Float64bits(f)) }
func toFloat(n int64) float64   { return math.Float64frombits(uint64(n)) }

var tokenPattern = regexp.MustCompile(`0[xXbB]\w+|(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[\pL_][\pL\d_.]*|<<|>>|//|&&|\|\||[<>=!]=|\S`)

type parser struct {
	node   *source.Node
	scope  Scope
	tokens [][]int
}

// Compile compiles the expression that a node holds.
func Compile(node *source.Node, scope Scope) Value {
	if len(node.Word()) > maxLength {
		node.Fail("compute parts of it in fields of their own", "the expression is longer than %d characters", maxLength)
	}
	p := parser{node: node, scope: scope, tokens: tokenPattern.FindAllStringIndex(node.Text, -1)}
	value := p.choice()
	if p.peek() == "=" {
		p.place().Fail(`did you mean "=="?`, `unexpected "="`)
	} else if p.peek() != "" {
		p.place().Fail("an operator is needed between two values", "unexpected %q", p.peek())
	}
	return value
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.node.Text[p.tokens[0][0]:p.tokens[0][1]]
}

func (p *parser) place() *source.Node {
	if len(p.tokens) == 0 {
		return p.node.Within(len(p.node.Text))
	}
	return p.node.Within(p.tokens[0][0])
}

func (p *parser) take(token string) bool {
	found := p.peek() == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.place().Fail("inside {...}, an expression with a comma or a colon needs quotes", "%q is missing", token)
	}
}

// choice reads "a ? b : c", or anything that binds more tightly.
func (p *parser) choice() Value {
	at := p.place()
	test := p.known(p.binary(1))
	if !p.take("?") {
		return test
	}
	yes := p.choice()
	p.expect(":")
	return choose(whole(test, at), yes, p.choice())
}

func (p *parser) binary(least int) Value {
	var left Value
	if at := p.place(); p.take("not") {
		left = unary("!", p.known(p.binary(comparing)), at)
	} else {
		left = p.operand()
	}
	for {
		symbol, at := p.peek(), p.place()
		op, ok := operators[symbol]
		if !ok || op.precedence < least {
			return left
		}
		p.take(symbol)
		right := p.binary(op.precedence + 1)
		if op.precedence == comparing {
			left, right = named(left, right), named(right, left)
		}
		left = binary(symbol, p.known(left), p.known(right), at)
	}
}

// named looks an unknown word up among the names of the other side.
func named(v, other Value) Value {
	if v.unknown == "" || len(other.Names) == 0 {
		return v
	}
	n, ok := other.Names[v.unknown]
	if !ok {
		v.at.Fail(source.Choices(v.unknown, source.Keys(other.Names)), "unknown name %q", v.unknown)
	}
	return Integer(n)
}

func (p *parser) known(v Value) Value {
	if v.unknown != "" {
		v.at.Fail(p.scope.Hint(v.unknown), "unknown name %q", v.unknown)
	}
	return v
}

func (p *parser) operand() Value {
	token, at := p.peek(), p.place()
	if token == "" {
		at.Fail("", "the expression ends too soon")
	}
	p.take(token)
	switch {
	case token == "-" || token == "!" || token == "~":
		return unary(token, p.known(p.operand()), at)
	case token == "(":
		inner := p.choice()
		p.expect(")")
		return inner
	case strings.EqualFold(token, "true") || strings.EqualFold(token, "false"):
		return Integer(truth(strings.EqualFold(token, "true")))
	case strings.ContainsAny(token[:1], "0123456789."):
		return literal(token, at)
	case len(token) <= 2 && strings.ContainsAny(token, "+*/%&|^<>=!?:,)[]{}\"'$#@"):
		at.Fail("a number or a name is needed here", "unexpected %q", token)
	case p.take("("):
		arguments := []Value{p.choice()}
		for p.take(",") {
			arguments = append(arguments, p.choice())
		}
		p.expect(")")
		return call(token, arguments, at)
	}
	if value, ok := p.scope.Resolve(token, at); ok {
		return value
	}
	return Value{unknown: token, at: at}
}

// ParseInteger reads a decimal, 0x or 0b number. One above the range of an
// int64 keeps its bits.
func ParseInteger(text string) (int64, bool) {
	digits, negative := strings.CutPrefix(strings.ReplaceAll(text, "_", ""), "-")
	base := 10
	if len(digits) > 1 && strings.ContainsAny(digits[1:2], "xXbB") {
		base = 0
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if negative {
		n = -n
	}
	return int64(n), err == nil && !strings.HasPrefix(text, "_")
}

func literal(token string, at *source.Node) Value {
	if n, ok := ParseInteger(token); ok {
		return Integer(n)
	}
	f, err := strconv.ParseFloat(token, 64)
	if err != nil || !strings.ContainsAny(token, ".eE") {
		at.Fail("", "%q is not a number of at most 64 bits", token)
	}
	value := Integer(fromFloat(f))
	value.Float = true
	return value
}
