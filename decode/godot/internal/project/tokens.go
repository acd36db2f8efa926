package project

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word, a string or one other character of a script.
type token struct {
	text string
	kind tokenKind
	// indented says that its line starts with a space or a tab.
	indented bool
}

type tokenKind uint8

const (
	symbolToken tokenKind = iota
	wordToken
	stringToken
)

// tokens is what is left of a script. Reading beyond its end gives empty tokens.
type tokens []token

func (t tokens) at(i int) token {
	if i < len(t) {
		return t[i]
	}
	return token{}
}

// is reports whether the token at i is this word or symbol.
func (t tokens) is(i int, text string) bool {
	return t.at(i).kind != stringToken && t.at(i).text == text
}

func (t tokens) from(i int) tokens { return t[min(i, len(t)):] }

// group splits the bracketed list that t starts with at its commas, and returns what follows it.
func (t tokens) group(opening, closing string) (items []tokens, rest tokens) {
	depth := 0
	start := 1
	for i, tok := range t {
		switch {
		case tok.kind != symbolToken:
		case strings.Contains(opening, tok.text):
			depth++
		case strings.Contains(closing, tok.text):
			depth--
		}
		ends := depth <= 0
		if ends || (depth == 1 && t.is(i, ",")) {
			if i > start {
				items = append(items, t[start:i])
			}
			start = i + 1
		}
		if ends {
			return items, t[i+1:]
		}
	}
	return items, nil
}

// lastOfDotted returns the last word of the name, such as Game.Actor, that t starts with.
func (t tokens) lastOfDotted() string {
	for t.is(1, ".") {
		t = t.from(2)
	}
	return strings.Clone(t.at(0).text)
}

// language tells a script's comments and strings from its code. Each function
// returns the length of the one that text starts with, or 0.
type language struct {
	comment, quoted func(text string) int
}

func (l language) tokenize(text string) (all tokens) {
	indented := false
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		comment, quoted := l.comment(text), l.quoted(text)
		switch {
		case char == '\n':
			indented = strings.HasPrefix(text[1:], " ") || strings.HasPrefix(text[1:], "\t")
		case unicode.IsSpace(char) || char == '\\':
		case comment > 0:
			size = comment
		case quoted > 0:
			size = quoted
			all = append(all, token{strings.Trim(text[:size], `"'`), stringToken, indented})
		case isInWord(char):
			size = len(text) - len(strings.TrimLeftFunc(text, isInWord))
			all = append(all, token{text[:size], wordToken, indented})
		default:
			all = append(all, token{text[:size], symbolToken, indented})
		}
		text = text[size:]
	}
	return all
}

func isInWord(char rune) bool {
	return char == '_' || unicode.In(char, unicode.Letter, unicode.Digit, unicode.Mark)
}

// lengthThrough returns the length of text up to the first end after skip bytes, that included.
func lengthThrough(text string, skip int, end string) int {
	if i := strings.Index(text[skip:], end); i >= 0 {
		return skip + i + len(end)
	}
	return len(text)
}

// lineLength leaves out the newline.
func lineLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}
