package filter

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

func (c *compiler) unary(node *ast.UnaryNode) term {
	switch node.Operator {
	case "-", "+":
		return c.arithmetic(node, node.Operator, constant(numberShape, integer(0)), c.compile(node.Node))
	}
	// The parser turns `a not in b` into a `not` that stands where the `in` does.
	if inner, ok := node.Node.(*ast.BinaryNode); ok && inner.Location() == node.Location() {
		return c.binary(inner, true)
	}
	operand := c.condition(node.Node)
	return derived(boolShape, func(in scope) value { return boolean(!operand.eval(in).isTrue()) }, operand)
}

func (c *compiler) binary(node *ast.BinaryNode, negated bool) term {
	switch operator := cmp.Or(c.bitwise[node.Location().From], node.Operator); operator {
	case "&&", "and":
		return either(c.condition(node.Left), c.condition(node.Right), false)
	case "||", "or":
		return either(c.condition(node.Left), c.condition(node.Right), true)
	case "==", "!=", "<", "<=", ">", ">=":
		return c.comparison(node)
	case "in":
		return c.membership(node, negated)
	case "contains", "startsWith", "endsWith", "matches":
		return c.search(node, negated)
	case "??":
		return c.fallback(node)
	case "..":
		c.check(node, false, "a range can stand only after `in`")
		return nothing
	default:
		return c.arithmetic(node, operator, c.compile(node.Left), c.compile(node.Right))
	}
}

// either is || if decisive is true, and && if it is false.
func either(left, right term, decisive bool) term {
	decides := term.never
	if decisive {
		decides = term.always
	}
	if decides(left) || decides(right) {
		return truth(decisive)
	}
	return derived(boolShape, func(in scope) value {
		if left.eval(in).isTrue() == decisive {
			return boolean(decisive)
		}
		return boolean(right.eval(in).isTrue())
	}, left, right)
}

func (t term) canBe(k kind) bool {
	return t.shape.kind == k || t.shape.kind == kindContent || (t.shape.kind == kindField && (k == kindNumber || k == kindText))
}

func alike(a, b term) bool {
	return slices.ContainsFunc([]kind{kindBool, kindNumber, kindText}, func(k kind) bool { return a.canBe(k) && b.canBe(k) })
}

func (c *compiler) arithmetic(node ast.Node, operator string, left, right term) term {
	if left.absent() || right.absent() || !c.check(node, left.canBe(kindNumber) && right.canBe(kindNumber),
		"%s takes numbers, not %s and %s", operator, left.shape.kind, right.shape.kind) {
		return nothing
	}
	t := derived(numberShape, func(in scope) value { return calculate(operator, left.eval(in), right.eval(in)) }, left, right)
	t.bitTest = operator == "&" || operator == "bitand"
	return t
}

func (c *compiler) fallback(node *ast.BinaryNode) term {
	left, right := c.compile(node.Left), c.compile(node.Right)
	switch {
	case left.absent() && c.lenient:
		return nothing
	case left.absent():
		return right
	case right.absent():
		return left
	case !c.check(node, alike(left, right), "%s cannot stand in for %s", right.shape.kind, left.shape.kind):
		return nothing
	}
	gives := &shape{kind: left.shape.kind}
	if left.shape.kind == kindContent {
		gives = contentShape
	}
	return derived(gives, func(in scope) value {
		if v := left.eval(in); v.kind != kindAbsent {
			return v
		}
		return right.eval(in)
	}, left, right)
}

func (c *compiler) presence(operand term, wanted bool) term {
	if operand.absent() {
		return c.failed(!wanted)
	}
	return derived(boolShape, func(in scope) value { return boolean((operand.eval(in).kind != kindAbsent) == wanted) }, operand)
}

// orders holds each comparison's result for less, equal and greater.
var orders = map[string][3]bool{
	"==": {false, true, false}, "!=": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

func (c *compiler) comparison(node *ast.BinaryNode) term {
	left, right := c.compile(node.Left), c.compile(node.Right)
	equality := node.Operator == "==" || node.Operator == "!="
	if _, isNil := node.Right.(*ast.NilNode); isNil && equality {
		return c.presence(left, node.Operator == "!=")
	}
	if _, isNil := node.Left.(*ast.NilNode); isNil && equality {
		return c.presence(right, node.Operator == "!=")
	}
	if left.absent() || right.absent() {
		return c.failed(false)
	}
	switch {
	case left.shape.kind == kindList:
		c.check(node, false, "%s is a list; write `value in %[1]s`, or pick an element with [0]", describe(node.Left))
		return c.failed(false)
	case !equality && (left.shape.values != nil || right.shape.values != nil):
		c.check(node, false, "these names have no order; list the ones meant, as in `in [\"a\", \"b\"]`")
		return c.failed(false)
	case !c.check(node, alike(left, right), "cannot compare %s with %s", left.shape.kind, right.shape.kind):
		return c.failed(false)
	}
	if equality {
		leftCan, rightCan := c.canHold(left.shape, node.Left, node.Right), c.canHold(right.shape, node.Right, node.Left)
		if node.Operator == "==" && (!leftCan || !rightCan) {
			return c.failed(false)
		}
	}
	results := orders[node.Operator]
	return derived(boolShape, func(in scope) value {
		order, ok := compare(left.eval(in), right.eval(in))
		return boolean(ok && results[order+1])
	}, left, right)
}

// canHold checks text in the expression against the member that it is compared with.
func (c *compiler) canHold(s *shape, member, other ast.Node) bool {
	literal, ok := other.(*ast.StringNode)
	switch {
	case !ok:
		return true
	case s.values != nil:
		return c.choose(literal, literal.Value, s.values, fmt.Sprintf("%s is never %q", describe(member), literal.Value))
	case s.address:
		_, err := netip.ParseAddrPort(literal.Value)
		return c.check(literal, err == nil, "%s is an address with a port; for any port write `%[1]s startsWith \"192.0.2.1:\"`", describe(member))
	case s.vocabulary != noVocabulary:
		c.verdict(literal).fitsLoosely = true
		c.names[literal] = name{at: literal.Location().From, vocabulary: s.vocabulary, word: literal.Value}
		return true
	}
	return c.check(literal, true, "")
}

func (c *compiler) membership(node *ast.BinaryNode, negated bool) term {
	item := c.compile(node.Left)
	if list, ok := node.Right.(*ast.ArrayNode); ok {
		return c.oneOf(node, item, list, negated)
	}
	if bounds, ok := node.Right.(*ast.BinaryNode); ok && bounds.Operator == ".." {
		return c.between(node, item, bounds, negated)
	}
	list := c.compile(node.Right)
	if item.absent() || list.absent() {
		return c.failed(false)
	}
	if !list.canBe(kindList) {
		c.check(node, false, "%s is %s, not a list; search text with `contains`, and test for a member with has(...)", describe(node.Right), list.shape.kind)
		return c.failed(false)
	}
	element := list.shape.element
	if !c.check(node, alike(item, term{shape: element}), "cannot look for %s in a list whose elements are each %s", item.shape.kind, element.kind) ||
		!c.canHold(element, node.Right, node.Left) && !negated {
		return c.failed(false)
	}
	return term{shape: boolShape, eval: func(in scope) value {
		wanted, all := item.eval(in), list.eval(in)
		if wanted.kind == kindAbsent || !all.hasItems() {
			return boolean(false)
		}
		for i := range all.ref.Len() {
			if equal(wanted, element.read(all.ref.Index(i))) {
				return boolean(!negated)
			}
		}
		return boolean(negated)
	}}
}

func (c *compiler) oneOf(node *ast.BinaryNode, item term, list *ast.ArrayNode, negated bool) term {
	var choices []term
	complete := true
	for _, choice := range list.Nodes {
		t := c.compile(choice)
		if !item.absent() && !t.absent() && c.check(usage{choice}, alike(item, t), "cannot compare %s with %s", item.shape.kind, t.shape.kind) &&
			c.canHold(item.shape, node.Left, choice) {
			choices = append(choices, t)
		} else {
			complete = false
		}
	}
	if item.absent() || len(choices) == 0 && !negated {
		return c.failed(false)
	}
	t := derived(boolShape, func(in scope) value {
		v := item.eval(in)
		return boolean(v.kind != kindAbsent && slices.ContainsFunc(choices, func(choice term) bool { return equal(v, choice.eval(in)) }) != negated)
	}, append([]term{item}, choices...)...)
	// A misspelt type must live to be reported.
	t.constant = t.constant && (complete || !c.lenient)
	return t
}

func (c *compiler) between(node *ast.BinaryNode, item term, bounds *ast.BinaryNode, negated bool) term {
	low, high := c.compile(bounds.Left), c.compile(bounds.Right)
	if item.absent() || low.absent() || high.absent() ||
		!c.check(node, item.canBe(kindNumber) && low.canBe(kindNumber) && high.canBe(kindNumber), "a range takes numbers") {
		return c.failed(false)
	}
	return derived(boolShape, func(in scope) value {
		v := item.eval(in)
		fromLow, lowOK := compare(v, low.eval(in))
		fromHigh, highOK := compare(v, high.eval(in))
		return boolean(lowOK && highOK && (fromLow >= 0 && fromHigh <= 0) != negated)
	}, item, low, high)
}

func (c *compiler) search(node *ast.BinaryNode, negated bool) term {
	left, right := c.compile(node.Left), c.compile(node.Right)
	if left.absent() || right.absent() {
		return c.failed(false)
	}
	hint := ""
	if left.shape.kind == kindList {
		hint = "; for a list write `value in " + describe(node.Left) + "`"
	}
	if !c.check(node, left.canBe(kindText) && right.canBe(kindText), "%s takes text, not %s and %s%s", node.Operator, left.shape.kind, right.shape.kind, hint) {
		return c.failed(false)
	}
	test := map[string]func(a, b string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix}[node.Operator]
	if test == nil {
		if !c.check(usage{node.Right}, right.constant, "the pattern must be fixed text") {
			return c.failed(false)
		}
		pattern, err := regexp.Compile(right.eval(scope{}).text)
		if !c.check(node.Right, err == nil, "%v", err) {
			return c.failed(false)
		}
		test = func(a, _ string) bool { return pattern.MatchString(a) }
	}
	return derived(boolShape, func(in scope) value {
		a, b := left.eval(in), right.eval(in)
		if (a.kind != kindText && !a.hasItems()) || b.kind != kindText {
			return boolean(false)
		}
		return boolean(a.anyText(func(text string) bool { return test(text, b.text) }) != negated)
	}, left, right)
}
