package yamltext

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/tickscope/tickscope/internal/text/textfile"
)

// These leave room for the most entity templates, and bound the parser's work.
const (
	// MaxSize is the most bytes that [Parse] takes.
	MaxSize     = 64 << 10
	maxBrackets = 512
)

// ErrEmpty is wrapped by the error for a file that has only comments, or nothing.
var ErrEmpty = errors.New("it is empty")

// plainSpaces undoes the line ends of Windows, and the no-break spaces of text copied from a web page.
var plainSpaces = strings.NewReplacer("\r\n", "\n", "\u00a0", " ")

// Parse returns the one document of a small file. Errors call the file by its kind, such as "templates file".
func Parse(data []byte, kind string) (ast.Node, error) {
	text := textfile.Decode(data)
	brackets := bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	if len(data) > MaxSize || brackets > maxBrackets {
		return nil, fmt.Errorf("this is too large for a %s, which has at most %d KiB and %d brackets", kind, MaxSize>>10, maxBrackets)
	}
	// Without a final newline, the lexer drops a tag at the end.
	tokens := lexer.Tokenize(plainSpaces.Replace(string(text)) + "\n")
	if at, err := Check(tokens); err != nil {
		return nil, fmt.Errorf("line %d: %w", at.Position.Line, err)
	}
	for _, t := range tokens {
		if t.Type == token.TagType {
			return nil, fmt.Errorf("line %d: YAML takes ! for the start of a tag, so put the value in quotes", t.Position.Line)
		}
	}
	file, err := parser.Parse(tokens, 0)
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return nil, fmt.Errorf("line %d: not valid YAML or JSON: %q", located.GetToken().Position.Line, located.GetMessage())
	}
	if err != nil {
		return nil, fmt.Errorf("not valid YAML or JSON: %w", err)
	}
	documents := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool { return doc.Body == nil })
	if len(documents) == 0 {
		return nil, fmt.Errorf("%w, and a %s holds one YAML document", ErrEmpty, kind)
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("a %s holds one YAML document, and this holds %d", kind, len(documents))
	}
	return documents[0].Body, nil
}

// Scalar returns the text of a string, a number or a boolean, and otherwise "".
func Scalar(node ast.Node) string {
	switch node := node.(type) {
	case *ast.LiteralNode:
		return strings.TrimSpace(node.Value.Value)
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return node.GetToken().Value
	}
	return ""
}

// ErrorAt returns an error that gives the line of a node.
func ErrorAt(node ast.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.GetToken().Position.Line, fmt.Sprintf(format, args...))
}
