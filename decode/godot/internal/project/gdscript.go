package project

import "strings"

var gdScript = language{
	comment: func(text string) int {
		if text[0] == '#' {
			return lineLength(text)
		}
		return 0
	},
	quoted: func(text string) int {
		for _, quote := range []string{`"""`, `'''`, `"`, `'`} {
			if strings.HasPrefix(text, quote) {
				return quotedLength(text, quote)
			}
		}
		return 0
	},
}

// parseGDScript returns a file's own class, followed by those inside it.
func parseGDScript(path, text string) []*class {
	outer := &class{path: path}
	classes := []*class{outer}
	current := outer
	marked := false
	for t := gdScript.tokenize(text); len(t) > 0; {
		// A class inside the file's own reaches as far as its lines are indented.
		if !t[0].indented && !t.is(0, "extends") && !t.is(0, ":") {
			current = outer
		}
		rest := t.from(1)
		switch {
		case t.is(0, "@") && t.is(1, "rpc"):
			marked = true
		case t.is(0, "class_name"):
			outer.name = strings.Clone(t.at(1).text)
		case t.is(0, "class") && t.at(1).kind == wordToken:
			current = &class{name: strings.Clone(t.at(1).text), inner: true, path: path}
			classes = append(classes, current)
			rest = t.from(2)
		case t.is(0, "extends"):
			rest = current.readBase(rest)
		case t.is(0, "func") && t.at(1).kind == wordToken && t.is(2, "("):
			var parameters []tokens
			parameters, rest = t.from(2).group("([{", ")]}")
			if marked {
				current.methods = append(current.methods, gdMethod(t[1].text, parameters))
			}
			marked = false
		case t.is(0, "rpc_config") && t.is(1, "("):
			current.configure(t.from(2))
		}
		t = rest
	}
	return classes
}

// readBase reads what follows "extends", and returns the rest.
func (c *class) readBase(t tokens) tokens {
	if t.at(0).kind == stringToken && !t.is(1, ".") {
		c.basePath = strings.Clone(t[0].text)
	} else {
		c.baseName = t.lastOfDotted()
	}
	for t.is(1, ".") {
		t = t.from(2)
	}
	return t.from(1)
}

func gdMethod(name string, parameters []tokens) Method {
	method := Method{Name: strings.Clone(name)}
	for _, parameter := range parameters {
		if parameter[0].kind == wordToken {
			method.Parameters = append(method.Parameters, strings.Clone(parameter[0].text))
		}
	}
	return method
}

// configure takes the arguments of a call to rpc_config, if they spell out the method's name.
func (c *class) configure(t tokens) {
	switch {
	case t.is(0, "&"):
		t = t.from(1)
	case t.is(0, "nameof"):
		t = t.from(2)
	}
	c.configured = append(c.configured, t.lastOfDotted())
}
