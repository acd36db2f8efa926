// Package filter selects records by an expression over their JSON members.
//
// The syntax and the parser are those of expr-lang/expr. Its checker and its
// machine are not used: they know one shape of input and stop at a missing
// value, while here each type of record has its own members, and a comparison
// with one that is absent is merely false. So the tree is checked, and turned
// into closures, once for each type.
package filter

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const maxLength = 16 << 10

// Filter is a compiled expression. It is safe for concurrent use.
type Filter struct {
	expr  string
	types []record.Type
	tests map[reflect.Type]func(scope) value
	watch watch
}

// Error says what is wrong with an expression, and where.
type Error struct {
	Expr string
	// Offset is the place of the fault in Expr, in bytes.
	Offset  int
	Message string
}

// Error returns the message, and under it the expression with a caret.
func (e *Error) Error() string { return e.Message + "\n" + e.Caret() }

// Caret returns two lines: the expression, and a caret under the fault.
func (e *Error) Caret() string {
	flat := strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(e.Expr)
	return "  " + words.Printable(flat) + "\n  " + strings.Repeat(" ", ansi.StringWidth(words.Printable(flat[:e.Offset]))) + "^"
}

// errorAt takes the parser's kind of offset, which counts characters.
func errorAt(expr string, characters int, message string) *Error {
	offset := 0
	for ; characters > 0 && offset < len(expr); characters-- {
		_, size := utf8.DecodeRuneInString(expr[offset:])
		offset += size
	}
	return &Error{Expr: expr, Offset: offset, Message: words.Printable(message)}
}

// Compile checks an expression. An empty one matches every record. The error is an [*Error].
func Compile(expr string) (*Filter, error) {
	source := expr
	if strings.TrimSpace(expr) == "" {
		source = "true"
	}
	root, bitwise, err := parse(source)
	if err != nil {
		return nil, err
	}

	// The first pass goes by `type` alone, so that the second can hold the
	// members against the types that are meant.
	lenient := newCompiler(bitwise, true)
	meant := slices.DeleteFunc(record.Types(), func(t record.Type) bool { return lenient.root(root, t).never() })
	strict := newCompiler(bitwise, false)
	f := &Filter{expr: expr, tests: map[reflect.Type]func(scope) value{}}
	for _, t := range meant {
		if test := strict.root(root, t); !test.never() {
			f.types, f.tests[reflect.TypeOf(record.New(t))] = append(f.types, t), test.eval
		}
	}
	if at, message, found := strict.firstProblem(meant); found {
		return nil, errorAt(expr, at, message)
	}
	if len(f.types) == 0 {
		return nil, errorAt(expr, 0, "no record can match: no one type of record meets all of these conditions")
	}
	f.watch.start(strict.names)
	return f, nil
}

// parse also returns where & and | stand. The parser lacks them, so it is given
// % and +, which bind as they do in Go.
func parse(expr string) (root ast.Node, bitwise map[int]string, err error) {
	if len(expr) > maxLength {
		return nil, nil, &Error{Message: fmt.Sprintf("the filter is longer than %d bytes", maxLength)}
	}
	characters := []rune(expr)
	tokens, _ := lexer.Lex(file.NewSource(string(characters))) // The parser reports the same error.
	bitwise = map[int]string{}
	large := largeLiterals{}
	for _, token := range tokens {
		if token.Kind == lexer.Number {
			if err := large.hide(token, characters); err != nil {
				return nil, nil, errorAt(expr, token.From, err.Error())
			}
		}
		if token.Kind != lexer.Operator {
			continue
		}
		switch token.Value {
		case "&":
			characters[token.From], bitwise[token.From] = '%', token.Value
		case "|":
			characters[token.From], bitwise[token.From] = '+', token.Value
		case "=":
			return nil, nil, errorAt(expr, token.From, "write == to compare")
		}
	}
	tree, err := parser.Parse(string(characters))
	if located, ok := errors.AsType[*file.Error](err); ok {
		if strings.HasSuffix(located.Message, "token EOF") {
			return nil, nil, errorAt(expr, len(characters), "the filter ends too soon")
		}
		return nil, nil, errorAt(expr, located.From, located.Message)
	} else if err != nil {
		return nil, nil, errorAt(expr, 0, err.Error())
	}
	ast.Walk(&tree.Node, large)
	return tree.Node, bitwise, nil
}

// String returns the expression.
func (f *Filter) String() string { return f.expr }

// Types returns the types of record that can match.
func (f *Filter) Types() []record.Type { return slices.Clone(f.types) }

// Match reports whether the expression is true of a record.
func (f *Filter) Match(rec record.Record) bool {
	test := f.tests[reflect.TypeOf(rec)]
	if test == nil {
		return false
	}
	f.watch.see(rec)
	return test(scope{record: reflect.ValueOf(rec).Elem()}).isTrue()
}

// Unseen returns an [*Error] for the first of the protocol's own names in the
// expression that no record given to Match has had, or nil: a field, a key or a
// kind of packet. Only a capture can show those to be misspelt.
func (f *Filter) Unseen() error {
	if at, message, found := f.watch.firstUnseen(); found {
		return errorAt(f.expr, at, message)
	}
	return nil
}
