package filter

import (
	"github.com/expr-lang/expr/ast"

	"github.com/tickscope/tickscope/dissect/record"
)

// Members returns the top-level members of a type of record that the expression names.
func (f *Filter) Members(t record.Type) []string {
	root, _, err := parse(f.expr)
	if err != nil {
		// Only the empty filter compiles and does not parse.
		return nil
	}
	named := memberList{shape: recordShapes()[t]}
	ast.Walk(&root, &named)
	return named.names
}

type memberList struct {
	shape *shape
	names []string
}

func (l *memberList) Visit(node *ast.Node) {
	if identifier, ok := (*node).(*ast.IdentifierNode); ok && l.shape.member(identifier.Value) != nil {
		l.names = append(l.names, identifier.Value)
	}
}
