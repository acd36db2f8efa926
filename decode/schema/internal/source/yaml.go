package source

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/tickscope/tickscope/internal/text/yamltext"
)

// maxTokens bounds the parser's memory, together with the limits of [yamltext.Check].
const maxTokens = 60000

const syntaxHint = `check the indentation and brackets; put quotes around a value that holds ": " or a comma, or starts with a symbol`

// Read returns the one YAML document in a file. An alias shares its anchor's
// node, so it costs nothing here and cannot form a cycle.
func Read(text string) *Node {
	var root *Node
	anchors := converter{}
	for _, document := range parse(text).Docs {
		if _, directive := document.Body.(*ast.DirectiveNode); directive || document.Body == nil {
			continue
		}
		node := anchors.convert(document.Body, start)
		if root != nil {
			node.Fail("remove the --- before it", "a second YAML document starts here")
		}
		root = node
	}
	if root == nil {
		start.Fail(`a description starts with "version: 1" and has a "layout"`, "the file is empty")
	}
	return root
}

func parse(text string) *ast.File {
	defer func() {
		cause := recover()
		if fault, ours := cause.(*Error); ours {
			panic(fault)
		} else if cause != nil {
			start.Fail(syntaxHint, "invalid YAML")
		}
	}()
	// The lexer drops some last tokens unless a line end follows.
	tokens := lexer.Tokenize(text + "\n")
	checkSize(tokens)
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		hint := syntaxHint
		if strings.Contains(syntax.GetMessage(), "already defined") {
			hint = "remove or rename one of the two"
		}
		placeOf(syntax.GetToken(), start).Fail(hint, "invalid YAML: %s", syntax.GetMessage())
	} else if err != nil {
		start.Fail(syntaxHint, "invalid YAML: %v", err)
	}
	return file
}

func checkSize(tokens token.Tokens) {
	if len(tokens) > maxTokens {
		start.Fail("name repeated parts under types", "the description has more than %d YAML tokens", maxTokens)
	}
	for _, t := range tokens {
		if t.Type == token.TagType {
			placeOf(t, start).Fail(`to negate a condition, write "not"`, "YAML takes ! for the start of a tag")
		}
	}
	if at, err := yamltext.Check(tokens); errors.Is(err, yamltext.ErrTooDeep) {
		placeOf(at, start).Fail("name inner parts under types", "%v", err)
	} else if err != nil {
		placeOf(at, start).Fail("shorten it", "%v", err)
	}
}

func placeOf(t *token.Token, fallback *Node) *Node {
	if t == nil || t.Position == nil {
		return &Node{Line: fallback.Line, Column: fallback.Column}
	}
	return &Node{Line: max(t.Position.Line, 1), Column: max(t.Position.Column, 1)}
}

// converter holds the anchors met so far.
type converter map[string]*Node

// convert turns the library's node into ours. An empty one lies at near.
func (c converter) convert(from ast.Node, near *Node) *Node {
	if from == nil || from.Type() == ast.NullType {
		return placeOf(nil, near)
	}
	node := placeOf(from.GetToken(), near)
	switch from := from.(type) {
	case *ast.MappingNode:
		c.fillMap(node, from.Values)
	case *ast.MappingValueNode:
		c.fillMap(node, []*ast.MappingValueNode{from})
	case *ast.SequenceNode:
		node.Kind = List
		for _, item := range from.Values {
			node.Items = append(node.Items, c.convert(item, node))
		}
	case *ast.AnchorNode:
		name := c.convert(from.Name, node).Text
		node = c.convert(from.Value, node)
		c[name] = node
	case *ast.AliasNode:
		name := c.convert(from.Value, node).Text
		if c[name] == nil {
			node.Fail("an alias comes after the whole of its anchor", "unknown alias %q", name)
		}
		return c[name]
	case *ast.MergeKeyNode:
		node.Fail(`name the shared part under types, and write {type: NAME, ...}`, "merge keys are not supported")
	case *ast.LiteralNode:
		node.Kind, node.Text = Scalar, strings.TrimSpace(from.Value.Value)
	case *ast.StringNode:
		node.Kind, node.Text = Scalar, from.Value
		node.Quoted = from.Token.Type == token.DoubleQuoteType || from.Token.Type == token.SingleQuoteType
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		node.Kind, node.Text = Scalar, from.GetToken().Value
	default:
		node.Fail(syntaxHint, "this kind of YAML is not supported")
	}
	return node
}

func (c converter) fillMap(node *Node, entries []*ast.MappingValueNode) {
	node.Kind = Map
	for _, entry := range entries {
		key := c.convert(entry.Key, node)
		if key.Kind != Scalar {
			key.Fail("put quotes around it", "a key must be a word or a number")
		}
		node.Pairs = append(node.Pairs, Pair{key, c.convert(entry.Value, key)})
	}
	if len(node.Pairs) > 0 {
		node.Line, node.Column = node.Pairs[0].Key.Line, node.Pairs[0].Key.Column
	}
}
