package project

import (
	"slices"
	"strings"
)

var cSharp = language{
	comment: func(text string) int {
		switch {
		case strings.HasPrefix(text, "//") || text[0] == '#':
			return lineLength(text)
		case strings.HasPrefix(text, "/*"):
			return lengthThrough(text, 2, "*/")
		}
		return 0
	},
	quoted: func(text string) int {
		switch {
		case strings.HasPrefix(text, `"""`):
			return lengthThrough(text, 3, `"""`)
		case strings.HasPrefix(text, `@"`):
			return verbatimLength(text, 2)
		case strings.HasPrefix(text, `@$"`):
			return verbatimLength(text, 3)
		case text[0] == '"' || text[0] == '\'':
			return quotedLength(text, text[:1])
		}
		return 0
	},
}

// verbatimLength measures a string in which a backslash is itself, and two quotes are one.
func verbatimLength(text string, opening int) int {
	end := lengthThrough(text, opening, `"`)
	for strings.HasPrefix(text[end:], `"`) {
		end = lengthThrough(text, end+1, `"`)
	}
	return end
}

// parseCSharp returns the classes of a file. Each may be one part of a partial class.
func parseCSharp(path, text string) (classes []*class) {
	// blocks has the class that each open brace lies in, which is nil outside any.
	blocks := []*class{nil}
	var declared *class
	var namespace string
	for t := cSharp.tokenize(text); len(t) > 0; {
		within := blocks[len(blocks)-1]
		rest := t.from(1)
		switch {
		case t.is(0, "namespace"):
			namespace = rest.lastOfDotted()
		case t.is(0, "class") && t.at(1).kind == wordToken && !t.is(1, "where"):
			declared = cSharpClass(path, namespace, rest)
			classes = append(classes, declared)
		case t.is(0, "{") && declared != nil:
			blocks = append(blocks, declared)
			declared = nil
		case t.is(0, "{"):
			blocks = append(blocks, within)
		case t.is(0, "}") && len(blocks) > 1:
			blocks = blocks[:len(blocks)-1]
		case within == nil:
		case t.is(0, "RpcConfig") && t.is(1, "("):
			within.configure(t.from(2))
		case t.is(0, "["):
			var attributes []tokens
			attributes, rest = t.group("([{", ")]}")
			if slices.ContainsFunc(attributes, isRPCAttribute) {
				rest = within.readCSharpMethod(rest)
			}
		}
		t = rest
	}
	return classes
}

func cSharpClass(path, namespace string, t tokens) *class {
	c := &class{path: path, name: strings.Clone(t[0].text), namespace: namespace, cSharp: true}
	t = t.from(1)
	if t.is(0, "<") {
		// The bound keeps an unclosed bracket from costing a pass over the file.
		const longest = 100
		_, t = t[:min(len(t), longest)].group("<", ">")
	}
	if t.is(0, ":") {
		c.baseName = t.from(1).lastOfDotted()
	}
	return c
}

func isRPCAttribute(attribute tokens) bool {
	return slices.Contains([]string{"Rpc", "RpcAttribute", "RPC"}, attribute.lastOfDotted())
}

// readCSharpMethod reads the declaration that follows an attribute, and returns what follows that.
func (c *class) readCSharpMethod(t tokens) tokens {
	for len(t) > 0 && (t[0].kind != wordToken || !t.is(1, "(")) {
		if t.is(0, "[") {
			_, t = t.group("([{", ")]}")
		} else {
			t = t[1:]
		}
	}
	if len(t) == 0 {
		return nil
	}
	method := Method{Name: strings.Clone(t[0].text)}
	parameters, rest := t[1:].group("([{<", ")]}>")
	for _, parameter := range parameters {
		end := slices.IndexFunc(parameter, func(tok token) bool { return tok.kind == symbolToken && tok.text == "=" })
		if end < 1 {
			end = len(parameter)
		}
		method.Parameters = append(method.Parameters, strings.Clone(parameter[end-1].text))
	}
	c.methods = append(c.methods, method)
	return rest
}
