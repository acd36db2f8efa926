package flatbuffers

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tickscope/tickscope/decode/internal/values"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	// tokenWord is a name, which may have dots, or a number.
	tokenWord
	tokenString
	tokenMark
)

// token is one word of a schema, and its place.
type token struct {
	kind         tokenKind
	text         string
	file         string
	line, column int
}

// fail stops reading the schema. [catch] returns the error, which spares the parser a check after every step.
func (t token) fail(format string, args ...any) {
	panic(&values.SchemaError{File: t.file, Line: t.line, Column: t.column, Message: fmt.Sprintf(format, args...)})
}

func catch(read func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault, ours := cause.(*values.SchemaError)
			if !ours {
				panic(cause)
			}
			err = fault
		}
	}()
	read()
	return nil
}

func (t token) String() string {
	if t.kind == tokenEnd {
		return "the end of the file"
	}
	return values.Quoted(t.text)
}

var (
	// A sign may stand first in a number, and after its exponent's letter.
	wordStart   = regexp.MustCompile(`^(?:[-+]?(?:0[xX][\w.]*[pP]|[\d.]+[eE])[-+]\d+|[-+]?[\w.]+)`)
	stringStart = regexp.MustCompile(`^(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')`)
)

// scanner cuts one file into tokens. next is the one that has not been taken yet.
type scanner struct {
	rest string
	// at holds the place of rest.
	at, next token
}

func newScanner(file, text string) *scanner {
	s := &scanner{rest: text, at: token{file: file, line: 1, column: 1}}
	s.take()
	return s
}

// take returns the next token, and moves past it.
func (s *scanner) take() token {
	taken := s.next
	s.skipSpace()
	s.next = s.at
	switch word := wordStart.FindString(s.rest); {
	case s.rest == "":
	case word != "":
		s.next.kind, s.next.text = tokenWord, word
		s.skip(len(word))
	case s.rest[0] == '"' || s.rest[0] == '\'':
		quoted := stringStart.FindString(s.rest)
		if quoted == "" {
			s.at.fail("this string does not end")
		}
		s.next.kind, s.next.text = tokenString, strings.ReplaceAll(quoted[1:len(quoted)-1], `\\`, `\`)
		s.skip(len(quoted))
	case strings.IndexByte("{}()[]:;,=", s.rest[0]) >= 0:
		s.next.kind, s.next.text = tokenMark, s.rest[:1]
		s.skip(1)
	default:
		r, _ := utf8.DecodeRuneInString(s.rest)
		s.at.fail("the character %q cannot stand here", r)
	}
	return taken
}

func (s *scanner) skipSpace() {
	for {
		s.skip(len(s.rest) - len(strings.TrimLeft(s.rest, " \t\n\f\v\u00a0\ufeff\x1a")))
		switch {
		case strings.HasPrefix(s.rest, "//"):
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.skip(len(comment))
		case strings.HasPrefix(s.rest, "/*"):
			comment, _, ends := strings.Cut(s.rest[2:], "*/")
			if !ends {
				s.at.fail("this comment does not end")
			}
			s.skip(len("/*") + len(comment) + len("*/"))
		default:
			return
		}
	}
}

func (s *scanner) skip(size int) {
	for _, r := range s.rest[:size] {
		s.at.column++
		if r == '\n' {
			s.at.line++
			s.at.column = 1
		}
	}
	s.rest = s.rest[size:]
}

// accept takes a mark if it comes next, and reports whether it did.
func (s *scanner) accept(mark string) bool {
	if s.next.kind != tokenMark || s.next.text != mark {
		return false
	}
	s.take()
	return true
}

func (s *scanner) expect(mark string) {
	if !s.accept(mark) {
		s.next.fail("expected %q, and found %s", mark, s.next)
	}
}

const maxName = 256

var dottedName = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)

// name takes a name, which may have dots. what says what it is for.
func (s *scanner) name(what string) token {
	if s.next.kind != tokenWord || len(s.next.text) > maxName || !dottedName.MatchString(s.next.text) {
		s.next.fail("expected %s, and found %s", what, s.next)
	}
	return s.take()
}

func (s *scanner) text(what string) token {
	if s.next.kind != tokenString {
		s.next.fail("expected %s in quotes, and found %s", what, s.next)
	}
	return s.take()
}

// value takes a number, a name or a string.
func (s *scanner) value() token {
	if s.next.kind != tokenWord && s.next.kind != tokenString {
		s.next.fail("expected a value, and found %s", s.next)
	}
	return s.take()
}
