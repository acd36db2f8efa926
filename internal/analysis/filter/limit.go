package filter

import (
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tickscope/tickscope/dissect/record"
)

// Limit is a condition that one type of record must meet. A [Filter] takes a
// comparison with an absent number to be false, so its negation is true. A limit
// takes both to be undecided, and also allows for numbers that are only bounds.
type Limit struct {
	expr      string
	root      condition
	numbers   []number
	threshold *float64
}

// number is a numeric member that a limit names.
type number struct {
	name string
	term term
}

// Truth is the outcome of a limit. The order makes && a minimum and || a maximum.
type Truth int8

// The outcomes.
const (
	False Truth = iota - 1
	Undecided
	True
)

// facts are what a limit is judged on.
type facts struct {
	scope  scope
	ranges map[string]Range
}

type (
	condition func(facts) Truth
	quantity  func(facts) Range
)

// CompileLimit checks an expression against one type of record. The error is an [*Error].
func CompileLimit(expr string, t record.Type) (*Limit, error) {
	if strings.TrimSpace(expr) == "" {
		return nil, &Error{Message: "the expression is empty"}
	}
	root, bitwise, err := parse(expr)
	if err != nil {
		return nil, err
	}
	c := limitCompiler{newCompiler(bitwise, false)}
	whole := c.root(root, t)
	if at, message, found := c.firstProblem([]record.Type{t}); found {
		return nil, errorAt(expr, at, message)
	}
	numbers := c.numbersIn(root)
	if whole.constant || len(numbers) == 0 {
		return nil, errorAt(expr, 0, "this does not depend on any figure")
	}
	return &Limit{expr: expr, root: c.condition(root), numbers: numbers, threshold: c.threshold(root)}, nil
}

// String returns the expression.
func (l *Limit) String() string { return l.expr }

// Names lists the numeric members that the expression names, such as "rtt.p95_ms".
func (l *Limit) Names() (names []string) {
	for _, n := range l.numbers {
		names = append(names, n.name)
	}
	return names
}

// Threshold returns the number with which the whole expression compares, or nil
// if it is not one such comparison.
func (l *Limit) Threshold() *float64 { return l.threshold }

// Stated returns a record's value for one of [Limit.Names], or nil if it is absent.
func (l *Limit) Stated(rec record.Record, name string) *float64 {
	i := slices.IndexFunc(l.numbers, func(n number) bool { return n.name == name })
	if v := l.numbers[i].term.eval(scopeOf(rec)); v.kind == kindNumber {
		return &v.number
	}
	return nil
}

// Judge takes each of [Limit.Names] to lie within its range, and one that has no range to be unknown.
func (l *Limit) Judge(rec record.Record, ranges map[string]Range) Truth {
	return l.root(facts{scopeOf(rec), ranges})
}

func scopeOf(rec record.Record) scope { return scope{record: reflect.ValueOf(rec).Elem()} }

// limitCompiler goes through an expression that has been found free of faults.
type limitCompiler struct{ *compiler }

func (c limitCompiler) condition(node ast.Node) condition {
	switch node := node.(type) {
	case *ast.UnaryNode:
		if node.Operator == "!" || node.Operator == "not" {
			operand := c.condition(node.Node)
			return func(f facts) Truth { return -operand(f) }
		}
	case *ast.BinaryNode:
		if test := c.binaryCondition(node); test != nil {
			return test
		}
	}
	test, exact := c.compile(node), c.allExact(node)
	return func(f facts) Truth {
		switch {
		case !exact(f):
			return Undecided
		case test.eval(f.scope).isTrue():
			return True
		}
		return False
	}
}

// binaryCondition returns nil unless the node is logic, or a comparison of numbers.
func (c limitCompiler) binaryCondition(node *ast.BinaryNode) condition {
	switch node.Operator {
	case "&&", "and":
		left, right := c.condition(node.Left), c.condition(node.Right)
		return func(f facts) Truth { return min(left(f), right(f)) }
	case "||", "or":
		left, right := c.condition(node.Left), c.condition(node.Right)
		return func(f facts) Truth { return max(left(f), right(f)) }
	}
	results, isComparison := orders[node.Operator]
	if !isComparison || !c.isNumber(node.Left) || !c.isNumber(node.Right) {
		return nil
	}
	left, right := c.quantity(node.Left), c.quantity(node.Right)
	return func(f facts) Truth { return left(f).compare(right(f), results) }
}

func (c limitCompiler) isNumber(node ast.Node) bool { return c.compile(node).shape.kind == kindNumber }

func (c limitCompiler) quantity(node ast.Node) quantity {
	if name := pathOf(node); name != "" {
		return func(f facts) Range {
			if r, known := f.ranges[name]; known {
				return r
			}
			return anyNumber
		}
	}
	if binary, ok := node.(*ast.BinaryNode); ok && c.bitwise[node.Location().From] == "" {
		if result := c.binaryQuantity(binary); result != nil {
			return result
		}
	}
	t, exact := c.compile(node), c.allExact(node)
	return func(f facts) Range {
		if v := t.eval(f.scope); v.kind == kindNumber && exact(f) {
			return Range{v.number, v.number}
		}
		return anyNumber
	}
}

// binaryQuantity returns nil for an operator that cannot work on ranges.
func (c limitCompiler) binaryQuantity(node *ast.BinaryNode) quantity {
	operation := rangeOperations[node.Operator]
	if operation == nil {
		return nil
	}
	left, right := c.quantity(node.Left), c.quantity(node.Right)
	return func(f facts) Range { return operation(left(f), right(f)) }
}

// allExact returns a test of whether the record states exactly every number that a node needs.
func (c limitCompiler) allExact(node ast.Node) func(facts) bool {
	var needed []number
	if !asksForPresence(node) {
		needed = c.numbersIn(node)
	}
	return func(f facts) bool {
		return !slices.ContainsFunc(needed, func(n number) bool {
			stated := n.term.eval(f.scope)
			r, known := f.ranges[n.name]
			return !known || stated.kind != kindNumber || r != Range{stated.number, stated.number}
		})
	}
}

// asksForPresence recognises has(x) and x == nil.
func asksForPresence(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.CallNode:
		return node.Callee.String() == "has"
	case *ast.BinaryNode:
		_, leftNil := node.Left.(*ast.NilNode)
		_, rightNil := node.Right.(*ast.NilNode)
		return leftNil || rightNil
	}
	return false
}

func (c limitCompiler) threshold(root ast.Node) *float64 {
	comparison, ok := root.(*ast.BinaryNode)
	if !ok {
		return nil
	}
	for _, side := range []ast.Node{comparison.Right, comparison.Left} {
		if t := c.compile(side); t.constant && t.shape.kind == kindNumber {
			return new(t.eval(scope{}).number)
		}
	}
	return nil
}

func (c limitCompiler) numbersIn(node ast.Node) (numbers []number) {
	ast.Find(node, func(part ast.Node) bool {
		name := pathOf(part)
		listed := slices.ContainsFunc(numbers, func(n number) bool { return n.name == name })
		if name != "" && !listed && c.isNumber(part) {
			numbers = append(numbers, number{name, c.compile(part)})
		}
		return false
	})
	return numbers
}

// pathOf returns the like of "rtt.p95_ms", or "" if the node is not a member.
func pathOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return node.Value
	case *ast.ChainNode:
		return pathOf(node.Node)
	case *ast.MemberNode:
		parent := pathOf(node.Node)
		if name, ok := node.Property.(*ast.StringNode); ok && parent != "" {
			return parent + "." + name.Value
		}
	}
	return ""
}
