package filter

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
)

// Number is a compiled expression that gives a number, such as fields.yaw or
// 8 * size. It is safe for concurrent use.
type Number struct {
	expr   string
	types  []record.Type
	values map[record.Type]func(scope) value
	watch  watch
}

// CompileNumber checks an expression against the records that stand for a moment
// or a second of a connection. The error is an [*Error].
func CompileNumber(expr string) (*Number, error) {
	if strings.TrimSpace(expr) == "" {
		return nil, &Error{Message: "the expression is empty"}
	}
	root, bitwise, err := parse(expr)
	if err != nil {
		return nil, err
	}
	timed := slices.DeleteFunc(record.Types(), func(t record.Type) bool {
		return t == record.TypeCapture || t == record.TypeConnection || t == record.TypeFinding
	})
	c := newCompiler(bitwise, false)
	n := &Number{expr: expr, values: map[record.Type]func(scope) value{}}
	for _, t := range timed {
		c.recordType = t
		term := c.compile(root)
		if term.constant {
			continue
		}
		kind := term.shape.kind
		if c.check(usage{root}, kind == kindNumber || kind == kindField || kind == kindContent, "this is %s, not a number", kind) {
			n.types = append(n.types, t)
			n.values[t] = term.eval
		}
	}
	if at, message, found := c.firstProblem(timed); found {
		return nil, errorAt(expr, at, message)
	}
	if len(n.types) == 0 {
		return nil, errorAt(expr, 0, "this does not depend on the members of any one type of record")
	}
	n.watch.start(c.names)
	return n, nil
}

// String returns the expression.
func (n *Number) String() string { return n.expr }

// Types returns the types of record that can have the number.
func (n *Number) Types() []record.Type { return slices.Clone(n.types) }

// Of returns a record's number, if it has one.
func (n *Number) Of(rec record.Record) (number float64, known bool) {
	eval := n.values[rec.RecordType()]
	if eval == nil {
		return 0, false
	}
	n.watch.see(rec)
	v := eval(scopeOf(rec))
	return v.number, v.kind == kindNumber
}

// Unseen is like [Filter.Unseen], for the records given to [Number.Of].
func (n *Number) Unseen() error {
	if at, message, found := n.watch.firstUnseen(); found {
		return errorAt(n.expr, at, message)
	}
	return nil
}
