package formula

import (
	"math"
	"math/bits"

	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// Bit operators bind more tightly than comparisons, so that "mask & 4 == 0"
// means what it seems to.
const (
	either = iota + 1
	both
	comparing
	bitOr
	bitXor
	bitAnd
	shifting
	adding
	multiplying
)

// operator has a form for integers, for floats or for both.
type operator struct {
	precedence int
	integer    func(a, b int64) int64
	float      func(a, b float64) int64
}

var operators = map[string]operator{
	"or":  {either, or, nil},
	"||":  {either, or, nil},
	"and": {both, and, nil},
	"&&":  {both, and, nil},
	"==":  {comparing, func(a, b int64) int64 { return truth(a == b) }, func(a, b float64) int64 { return truth(a == b) }},
	"!=":  {comparing, func(a, b int64) int64 { return truth(a != b) }, func(a, b float64) int64 { return truth(a != b) }},
	"<":   {comparing, func(a, b int64) int64 { return truth(a < b) }, func(a, b float64) int64 { return truth(a < b) }},
	"<=":  {comparing, func(a, b int64) int64 { return truth(a <= b) }, func(a, b float64) int64 { return truth(a <= b) }},
	">":   {comparing, func(a, b int64) int64 { return truth(a > b) }, func(a, b float64) int64 { return truth(a > b) }},
	">=":  {comparing, func(a, b int64) int64 { return truth(a >= b) }, func(a, b float64) int64 { return truth(a >= b) }},
	"|":   {bitOr, func(a, b int64) int64 { return a | b }, nil},
	"^":   {bitXor, func(a, b int64) int64 { return a ^ b }, nil},
	"&":   {bitAnd, func(a, b int64) int64 { return a & b }, nil},
	"<<":  {shifting, func(a, b int64) int64 { return a << uint64(b) }, nil},
	">>":  {shifting, func(a, b int64) int64 { return a >> uint64(b) }, nil},
	"+":   {adding, func(a, b int64) int64 { return a + b }, func(a, b float64) int64 { return fromFloat(a + b) }},
	"-":   {adding, func(a, b int64) int64 { return a - b }, func(a, b float64) int64 { return fromFloat(a - b) }},
	"*":   {multiplying, func(a, b int64) int64 { return a * b }, func(a, b float64) int64 { return fromFloat(a * b) }},
	"/":   {multiplying, nil, func(a, b float64) int64 { return fromFloat(a / b) }},
	"//":  {multiplying, quotient, nil},
	"%":   {multiplying, remainder, nil},
}

func or(a, b int64) int64  { return truth(a != 0 || b != 0) }
func and(a, b int64) int64 { return truth(a != 0 && b != 0) }

func quotient(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return a / b
}

func remainder(a, b int64) int64 { return a - quotient(a, b)*b }

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func binary(symbol string, left, right Value, at *source.Node) Value {
	result := operators[symbol].apply(left, right, at)
	result.Width, result.Counts = widthOf(symbol, left, right)
	return result
}

func (op operator) apply(left, right Value, at *source.Node) Value {
	result := Value{Constant: left.Constant && right.Constant, Width: max(left.Width, right.Width)}
	if op.integer == nil || op.float != nil && (left.Float || right.Float) {
		a, b := left.AsFloat().Eval, right.AsFloat().Eval
		result.Float = op.precedence != comparing
		result.Eval = func(r []int64) int64 { return op.float(toFloat(a(r)), toFloat(b(r))) }
		return result
	}
	a, b := whole(left, at).Eval, whole(right, at).Eval
	result.Eval = func(r []int64) int64 { return op.integer(a(r), b(r)) }
	return result
}

// WholeHint is the advice for a float where an integer is needed.
const WholeHint = `"//" divides whole numbers, and round(x) makes one`

func whole(v Value, at *source.Node) Value {
	if v.Float {
		at.Fail(WholeHint, "this needs a whole number")
	}
	return v
}

func unary(symbol string, v Value, at *source.Node) Value {
	switch symbol {
	case "-":
		return binary("-", Integer(0), v, at)
	case "~":
		return binary("^", Integer(-1), v, at)
	}
	return binary("==", Integer(0), v, at)
}

func choose(test, yes, no Value) Value {
	if yes.Float || no.Float {
		yes, no = yes.AsFloat(), no.AsFloat()
	}
	return Value{
		Float: yes.Float, Constant: test.Constant && yes.Constant && no.Constant, Width: max(yes.Width, no.Width),
		Eval: func(r []int64) int64 {
			if test.Eval(r) != 0 {
				return yes.Eval(r)
			}
			return no.Eval(r)
		},
	}
}

var (
	ofTwo = map[string]operator{
		"min": {adding, func(a, b int64) int64 { return min(a, b) }, func(a, b float64) int64 { return fromFloat(min(a, b)) }},
		"max": {adding, func(a, b int64) int64 { return max(a, b) }, func(a, b float64) int64 { return fromFloat(max(a, b)) }},
	}
	ofOne = map[string]func(int64) int64{
		"bit_count": func(n int64) int64 { return int64(bits.OnesCount64(uint64(n))) },
		"round": func(n int64) int64 {
			// Processors disagree on what does not fit.
			if f := math.Round(toFloat(n)); math.Abs(f) < 1<<63 {
				return int64(f)
			}
			return 0
		},
	}
)

func call(name string, arguments []Value, at *source.Node) Value {
	if op, ok := ofTwo[name]; ok {
		if len(arguments) != 2 {
			at.Fail("", "%s takes two values", name)
		}
		return op.apply(arguments[0], arguments[1], at)
	}
	function := ofOne[name]
	if function == nil {
		at.Fail(source.Choices(name, append(source.Keys(ofOne), source.Keys(ofTwo)...)), "unknown function %q", name)
	}
	if len(arguments) != 1 {
		at.Fail("", "%s takes one value", name)
	}
	argument := arguments[0].AsFloat()
	if name != "round" {
		argument = whole(arguments[0], at)
	}
	return Value{Constant: argument.Constant, Width: 64, Eval: func(r []int64) int64 { return function(argument.Eval(r)) }}
}
