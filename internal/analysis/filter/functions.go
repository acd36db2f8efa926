package filter

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/tickscope/tickscope/internal/text/words"
)

// maxPredicates bounds their nesting, which multiplies the work for a record.
const maxPredicates = 2

// quantifiers give a result from how many of a list's elements pass a test.
var quantifiers = map[string]func(passed, all int) value{
	"any":   func(passed, _ int) value { return boolean(passed > 0) },
	"all":   func(passed, all int) value { return boolean(passed == all) },
	"none":  func(passed, _ int) value { return boolean(passed == 0) },
	"one":   func(passed, _ int) value { return boolean(passed == 1) },
	"count": func(passed, _ int) value { return integer(int64(passed)) },
}

var (
	numberFunctions = map[string]func(float64) float64{"abs": math.Abs, "floor": math.Floor, "ceil": math.Ceil, "round": math.Round}
	textFunctions   = map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper}
	bitFunctions    = []string{"bitand", "bitor", "bitxor", "bitshl", "bitshr"}

	functionNames = slices.Concat([]string{"has", "len", "hex"}, slices.Sorted(maps.Keys(quantifiers)),
		slices.Sorted(maps.Keys(numberFunctions)), slices.Sorted(maps.Keys(textFunctions)), bitFunctions)
)

func (c *compiler) call(node ast.Node, function string, arguments []ast.Node) term {
	wanted := 1
	if quantifiers[function] != nil || slices.Contains(bitFunctions, function) {
		wanted = 2
	}
	if !slices.Contains(functionNames, function) {
		c.choose(node, function, functionNames, "there is no function "+function)
		return nothing
	}
	if len(arguments) != wanted {
		c.check(node, false, "%s takes %s", function, words.Count(wanted, "argument"))
		return nothing
	}
	operand := c.compile(arguments[0])
	switch {
	case function == "has":
		if _, quoted := arguments[0].(*ast.StringNode); !c.check(node, !quoted, "write the member without quotes, as in has(tick)") {
			return nothing
		}
		return c.presence(operand, true)
	case quantifiers[function] != nil:
		return c.quantify(node, function, operand, arguments[1])
	case wanted == 2:
		return c.arithmetic(node, function, operand, c.compile(arguments[1]))
	case operand.absent():
		return nothing
	case function == "hex":
		return c.hexBytes(node, operand)
	case function == "len" && operand.shape.kind == kindContent:
		return contentLength(operand)
	case function == "len" && operand.shape.kind == kindList:
		return c.apply(node, function, operand, kindList, numberShape, func(v value) value { return integer(int64(v.ref.Len())) })
	case function == "len":
		return c.apply(node, function, operand, kindText, numberShape, textLength)
	case textFunctions[function] != nil:
		change := textFunctions[function]
		return c.apply(node, function, operand, kindText, textShape, func(v value) value { return text(change(v.text)) })
	}
	change := numberFunctions[function]
	return c.apply(node, function, operand, kindNumber, numberShape, func(v value) value { return float(change(v.number)) })
}

func textLength(v value) value { return integer(int64(utf8.RuneCountInString(v.text))) }

func (c *compiler) apply(node ast.Node, function string, operand term, takes kind, gives *shape, do func(value) value) term {
	if !c.check(node, operand.canBe(takes), "%s does not take %s", function, operand.shape.kind) {
		return nothing
	}
	return derived(gives, func(in scope) value {
		if v := operand.eval(in); v.kind == takes {
			return do(v)
		}
		return value{}
	}, operand)
}

func (c *compiler) quantify(node ast.Node, function string, list term, predicate ast.Node) term {
	if wrapped, ok := predicate.(*ast.PredicateNode); ok {
		predicate = wrapped.Node
	}
	if len(c.elements) == maxPredicates {
		c.check(node, false, "tests of a list's elements nest at most %d deep", maxPredicates)
		return nothing
	}
	element := absentShape
	if !list.absent() && c.check(node, list.canBe(kindList), "%s takes a list, not %s", function, list.shape.kind) {
		element = list.shape.element
	}
	c.elements = append(c.elements, element)
	test := c.condition(predicate)
	c.elements = c.elements[:len(c.elements)-1]
	if element == absentShape {
		return nothing
	}

	result, gives := quantifiers[function], boolShape
	if function == "count" {
		gives = numberShape
	}
	return term{shape: gives, eval: func(in scope) value {
		all := list.eval(in)
		if !all.hasItems() {
			return value{}
		}
		passed := 0
		for i := range all.ref.Len() {
			if test.eval(scope{record: in.record, element: all.ref.Index(i)}).isTrue() {
				passed++
			}
		}
		return result(passed, all.ref.Len())
	}}
}
