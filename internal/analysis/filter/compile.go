package filter

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"github.com/tickscope/tickscope/dissect/record"
)

// term is part of an expression, compiled for one type of record.
type term struct {
	shape *shape
	eval  func(scope) value
	// constant says that eval does not look at its scope.
	constant bool
	// bitTest marks a number that can stand as a condition.
	bitTest bool
	// fields and field are set for a protocol's own value.
	fields *term
	field  string
}

func constant(s *shape, v value) term {
	return term{shape: s, eval: func(scope) value { return v }, constant: true}
}

func truth(b bool) term { return constant(boolShape, boolean(b)) }

var nothing = constant(absentShape, value{})

func (t term) absent() bool { return t.shape.kind == kindAbsent }
func (t term) never() bool  { return t.constant && !t.eval(scope{}).isTrue() }
func (t term) always() bool { return t.constant && t.eval(scope{}).isTrue() }

// derived returns a term that is computed from others, and at once if they are constant.
func derived(s *shape, eval func(scope) value, from ...term) term {
	if slices.ContainsFunc(from, func(t term) bool { return !t.constant }) {
		return term{shape: s, eval: eval}
	}
	return constant(s, eval(scope{}))
}

// problem is why a node does not fit some type of record.
type problem struct {
	at      int
	message string
	// word is what may be misspelt, and choices what it could be in any type.
	word    string
	choices []string
	// member says that word should have been a record's own member.
	member bool
}

// verdict is how a node has fared over the types. It is an error only if it fits none.
type verdict struct {
	problem *problem
	fits    bool
	// fitsLoosely says that it fits a member that can hold any of a protocol's names.
	fitsLoosely bool
}

type compiler struct {
	bitwise map[int]string
	// lenient makes everything but `type` unknown rather than absent.
	lenient  bool
	verdicts map[ast.Node]*verdict
	names    map[ast.Node]name

	recordType record.Type
	// elements holds the shape of # in each enclosing predicate.
	elements []*shape
}

func newCompiler(bitwise map[int]string, lenient bool) *compiler {
	return &compiler{bitwise: bitwise, lenient: lenient, verdicts: map[ast.Node]*verdict{}, names: map[ast.Node]name{}}
}

func (c *compiler) root(node ast.Node, t record.Type) term {
	c.recordType = t
	return c.condition(node)
}

func (c *compiler) verdict(node ast.Node) *verdict {
	if c.verdicts[node] == nil {
		c.verdicts[node] = &verdict{}
	}
	return c.verdicts[node]
}

// check notes whether a node fits, and returns ok.
func (c *compiler) check(node ast.Node, ok bool, format string, args ...any) bool {
	if v := c.verdict(node); ok {
		v.fits = true
	} else if v.problem == nil {
		v.problem = &problem{at: node.Location().From, message: fmt.Sprintf(format, args...)}
	}
	return ok
}

// usage is a key under which to check how a node is used, apart from the node itself.
type usage struct{ ast.Node }

// choose notes whether a word is among the choices.
func (c *compiler) choose(node ast.Node, word string, choices []string, message string) bool {
	if c.check(node, slices.Contains(choices, word), "%s", message) {
		return true
	}
	p := c.verdict(node).problem
	p.word = word
	for _, choice := range choices {
		if !slices.Contains(p.choices, choice) {
			p.choices = append(p.choices, choice)
		}
	}
	return false
}

// firstProblem returns the leftmost node that fits none of the types meant.
func (c *compiler) firstProblem(meant []record.Type) (at int, message string, found bool) {
	var problems []*problem
	for v := range maps.Values(c.verdicts) {
		if p := v.problem; p != nil && !v.fits && (!v.fitsLoosely || closest(p.word, p.choices) != "") {
			problems = append(problems, p)
		}
	}
	if len(problems) == 0 {
		return 0, "", false
	}
	p := slices.MinFunc(problems, func(a, b *problem) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.message, b.message)) })
	return p.at, p.message + p.advice(meant), true
}

// condition compiles a node that must be true or false.
func (c *compiler) condition(node ast.Node) term {
	t := c.compile(node)
	if content := t; t.shape.kind == kindContent {
		t = term{shape: boolShape, eval: func(in scope) value { return boolean(equal(content.eval(in), boolean(true))) }}
	}
	hint := "compare it with something"
	if !t.constant && t.shape.kind != kindBool {
		hint += ", or test that it is there with has(...)"
	}
	if !t.absent() && c.check(usage{node}, t.shape.kind == kindBool || t.bitTest, "this is %s, not a condition; %s", t.shape.kind, hint) {
		return t
	}
	if _, isNil := node.(*ast.NilNode); isNil {
		c.check(usage{node}, false, "nil is not a condition")
	}
	return c.failed(false)
}

// failed is the result of a test that cannot apply to this type of record.
func (c *compiler) failed(result bool) term {
	t := truth(result)
	t.constant = !c.lenient
	return t
}

func (c *compiler) compile(node ast.Node) term {
	switch node := node.(type) {
	case *ast.NilNode:
		return nothing
	case *ast.BoolNode:
		return truth(node.Value)
	case *ast.IntegerNode:
		return constant(numberShape, integer(int64(node.Value)))
	case *ast.ConstantNode:
		large, _ := node.Value.(uint64)
		return constant(numberShape, unsigned(large))
	case *ast.FloatNode:
		return constant(numberShape, float(node.Value))
	case *ast.StringNode:
		return constant(textShape, text(node.Value))
	case *ast.IdentifierNode:
		return c.identifier(node)
	case *ast.PointerNode:
		return c.pointer(node)
	case *ast.ChainNode:
		return c.compile(node.Node)
	case *ast.MemberNode:
		return c.access(node)
	case *ast.UnaryNode:
		return c.unary(node)
	case *ast.BinaryNode:
		return c.binary(node, false)
	case *ast.BuiltinNode:
		return c.call(node, node.Name, node.Arguments)
	case *ast.CallNode:
		return c.call(node, node.Callee.String(), node.Arguments)
	case *ast.ArrayNode:
		c.check(node, false, "a list can stand only after `in`")
	default:
		c.check(node, false, "filters do not have this kind of expression")
	}
	return nothing
}

func (c *compiler) identifier(node *ast.IdentifierNode) term {
	s := recordShapes()[c.recordType]
	if !c.choose(node, node.Value, s.memberNames(), "there is no member "+node.Value) {
		c.verdict(node).problem.member = true
		return nothing
	}
	m := s.member(node.Value)
	if node.Value == "type" {
		return constant(m.shape, text(string(c.recordType)))
	}
	return term{shape: m.shape, eval: func(in scope) value { return m.of(in.record) }}
}

func (c *compiler) pointer(node *ast.PointerNode) term {
	if !c.check(node, node.Name == "" && len(c.elements) > 0, "write # for the element, or .name for one of its members") {
		return nothing
	}
	s := c.elements[len(c.elements)-1]
	if s.kind == kindAbsent {
		return nothing
	}
	return term{shape: s, eval: func(in scope) value { return s.read(in.element) }}
}

// access compiles a.b, a["b"] and a[0].
func (c *compiler) access(node *ast.MemberNode) term {
	parent, key := c.compile(node.Node), c.compile(node.Property)
	if parent.absent() || !c.check(usage{node.Property}, key.constant && !key.absent(), "an index must be a fixed number or name") {
		return nothing
	}
	index := key.eval(scope{})
	switch s := parent.shape; {
	case s.kind == kindContent:
		c.check(node, true, "")
		return contentPart(parent, index)
	case s.kind == kindFields && index.kind == kindText:
		return c.field(node, parent, index.text)
	case parent.fields != nil:
		// A protocol's name can look like a path, as pos.trBase[0] does.
		suffix := "." + index.text
		if index.kind != kindText {
			suffix = "[" + strconv.FormatInt(index.bits, 10) + "]"
		}
		at := c.names[node.Node].at
		delete(c.names, node.Node)
		t := c.field(node, *parent.fields, parent.field+suffix)
		c.names[node] = name{at: at, vocabulary: fieldNames, word: t.field}
		return t
	case s.kind == kindObject && index.kind == kindText:
		if !c.choose(node, index.text, s.memberNames(), fmt.Sprintf("%s has no member %s", describe(node.Node), index.text)) {
			return nothing
		}
		m := s.member(index.text)
		return within(parent, m.shape, m.of)
	case s.kind == kindList && index.whole:
		if !c.check(node, s.length == 0 || index.bits >= -int64(s.length) && index.bits < int64(s.length), "%s has only %d elements, from [0]", describe(node.Node), s.length) {
			return nothing
		}
		return within(parent, s.element, func(list reflect.Value) value { return element(list, s.element, index.bits) })
	case s.kind == kindList:
		c.check(node, false, "%s is a list; pick an element with [0], or test each with any(%[1]s, ...)", describe(node.Node))
	default:
		c.check(node, false, "%s is %s, and has no such part", describe(node.Node), s.kind)
	}
	return nothing
}

func describe(node ast.Node) string {
	if _, ok := node.(*ast.PointerNode); ok {
		return "the element"
	}
	return node.String()
}

func (c *compiler) field(node *ast.MemberNode, fields term, field string) term {
	c.check(node, true, "")
	c.names[node] = name{at: node.Property.Location().From, vocabulary: fieldNames, word: field}
	return term{shape: fieldShape, fields: &fields, field: field, eval: func(in scope) value { return fields.eval(in).field(field) }}
}

func within(parent term, s *shape, pick func(reflect.Value) value) term {
	return term{shape: s, eval: func(in scope) value {
		if v := parent.eval(in); v.kind != kindAbsent {
			return pick(v.ref)
		}
		return value{}
	}}
}

// element counts a negative index from the end.
func element(list reflect.Value, s *shape, index int64) value {
	if index < 0 {
		index += int64(list.Len())
	}
	if index < 0 || index >= int64(list.Len()) {
		return value{}
	}
	return s.read(list.Index(int(index)))
}
