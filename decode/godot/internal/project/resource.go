package project

import (
	"strconv"
	"strings"
)

// section is one bracketed heading of a .tscn, .tres or project.godot file, and
// the properties after it. Values are kept as they are written.
type section struct {
	tag        string
	attributes map[string]string
	properties map[string]string
}

// attribute returns a heading's value, without its quotes.
func (s *section) attribute(key string) string { return firstString(s.attributes[key]) }

// parseSections reads as much as it can, since one odd line should not cost a whole scene.
func parseSections(text string) []section {
	// Properties before any heading go to a section with no tag.
	sections := []section{{properties: map[string]string{}}}
	for {
		text = strings.TrimLeft(text, " \t\r\n")
		if text == "" {
			return sections
		}
		if text[0] == '[' {
			var heading section
			heading, text = parseHeading(text[1:])
			sections = append(sections, heading)
			continue
		}
		end := strings.IndexAny(text, "=\n")
		if text[0] == ';' || text[0] == '#' || end < 0 || text[end] != '=' {
			text = text[lineLength(text):]
			continue
		}
		key := strings.Trim(text[:end], " \t\"")
		sections[len(sections)-1].properties[key], text = cutValue(text[end+1:], "\n;")
	}
}

func parseHeading(text string) (heading section, rest string) {
	heading = section{attributes: map[string]string{}, properties: map[string]string{}}
	heading.tag, text = cutValue(text, " \t\r\n]")
	for {
		var key string
		key, text = cutValue(text, "=]\n")
		if !strings.HasPrefix(text, "=") {
			return heading, strings.TrimPrefix(text, "]")
		}
		heading.attributes[key], text = cutValue(text[1:], " \t\r\n]")
	}
}

// cutValue splits text at the first of the stop characters that is outside all strings and brackets.
func cutValue(text, stops string) (value, rest string) {
	text = strings.TrimLeft(text, " \t")
	depth := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case depth == 0 && strings.IndexByte(stops, c) >= 0:
			return strings.TrimSpace(text[:i]), text[i:]
		case c == '"':
			i += quotedLength(text[i:], `"`) - 1
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth = max(depth-1, 0)
		}
	}
	return strings.TrimSpace(text), ""
}

// quotedLength returns the length of the string that text starts with, quotes included.
func quotedLength(text, quote string) int {
	for i := len(quote); i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
	}
	return len(text)
}

// stringsIn returns the strings within a value such as PackedStringArray("a", "b").
func stringsIn(value string) (all []string) {
	for {
		start := strings.IndexByte(value, '"')
		if start < 0 {
			return all
		}
		end := start + quotedLength(value[start:], `"`)
		all = append(all, unescape(strings.TrimSuffix(value[start+1:end], `"`)))
		value = value[end:]
	}
}

// firstString returns the string in a value such as NodePath("a"). A bare word is itself.
func firstString(value string) string {
	if all := stringsIn(value); len(all) > 0 {
		return all[0]
	}
	return strings.Clone(value)
}

func unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		char, _, rest, err := strconv.UnquoteChar(text[len(before):], '"')
		if err != nil {
			text = after
			continue
		}
		out.WriteRune(char)
		text = rest
	}
}

// referenceIn reads a value such as ExtResource("1_abc") or SubResource( 2 ).
func referenceIn(value string) (kind, id string) {
	kind, id, _ = strings.Cut(value, "(")
	return strings.TrimSpace(kind), strings.Trim(id, " \t\")")
}
