package game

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

	"github.com/tickscope/tickscope/internal/text/textfile"
	"github.com/tickscope/tickscope/internal/text/yamltext"
)

// These leave room for the most templates, and bound the YAML parser's work.
const (
	maxTemplatesFile = 64 << 10
	maxBrackets      = 512
)

// plainSpaces undoes the line ends of Windows, and the no-break spaces of text copied from a web page.
var plainSpaces = strings.NewReplacer("\r\n", "\n", "\u00a0", " ")

func parseYAML(data []byte) (ast.Node, error) {
	text := textfile.Decode(data)
	brackets := bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	if len(data) > maxTemplatesFile || brackets > maxBrackets {
		return nil, fmt.Errorf("this is too large for a templates file, which has at most %d KiB and %d brackets", maxTemplatesFile>>10, maxBrackets)
	}
	tokens := lexer.Tokenize(plainSpaces.Replace(string(text)))
	if at, err := yamltext.Check(tokens); err != nil {
		return nil, fmt.Errorf("line %d: %w", at.Position.Line, err)
	}
	file, err := parser.Parse(tokens, 0)
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return nil, fmt.Errorf("line %d: not valid YAML or JSON: %q", located.GetToken().Position.Line, located.GetMessage())
	}
	if err != nil {
		return nil, fmt.Errorf("not valid YAML or JSON: %w", err)
	}
	documents := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool { return doc.Body == nil })
	if len(documents) != 1 {
		return nil, fmt.Errorf("a templates file holds one YAML document, and this holds %d", len(documents))
	}
	return documents[0].Body, nil
}

// members is a YAML mapping whose entries are taken one by one.
type members struct {
	left []*ast.MappingValueNode
}

func membersOf(node ast.Node, what string) (*members, error) {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return nil, errorAt(node, "%s must be a mapping of names to values", what)
	}
	return &members{left: slices.Clone(mapping.Values)}, nil
}

// take returns a member's value, or nil.
func (m *members) take(name string) ast.Node {
	for i, member := range m.left {
		if scalar(member.Key) == name {
			m.left = slices.Delete(m.left, i, i+1)
			return member.Value
		}
	}
	return nil
}

// finish fails if a member was never taken.
func (m *members) finish(known string) error {
	if len(m.left) == 0 {
		return nil
	}
	return errorAt(m.left[0].Key, "%q is not known here; the members are %s", scalar(m.left[0].Key), known)
}

// scalar returns the text of a string, a number or a boolean, and otherwise "".
func scalar(node ast.Node) string {
	switch node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return node.GetToken().Value
	}
	return ""
}

func errorAt(node ast.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.GetToken().Position.Line, fmt.Sprintf(format, args...))
}
