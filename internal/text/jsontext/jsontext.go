// Package jsontext appends JSON strings and numbers that are safe to print on a
// terminal, whatever a capture put into them.
package jsontext

import (
	"unicode"
	"unicode/utf8"
)

const hexDigits = "0123456789abcdef"

// plain is true for the bytes that stand for themselves.
var plain = func() (table [256]bool) {
	for c := ' '; c < 0x7f; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// AppendString appends text in quotes. Beyond what JSON demands, it escapes the
// characters that a terminal would act on. Bytes that are not UTF-8 become
// U+FFFD.
func AppendString(out []byte, text string) []byte {
	out = append(out, '"')
	plainFrom := 0
	for i := 0; i < len(text); {
		if plain[text[i]] {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < utf8.RuneSelf || r == utf8.RuneError || Steers(r) {
			out = appendEscape(append(out, text[plainFrom:i]...), r)
			plainFrom = i + size
		}
		i += size
	}
	return append(append(out, text[plainFrom:]...), '"')
}

// Steers reports whether r moves the cursor, starts an escape sequence or
// reorders the text around it.
func Steers(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func appendEscape(out []byte, r rune) []byte {
	switch r {
	case '"', '\\':
		return append(out, '\\', byte(r))
	case '\n':
		return append(out, '\\', 'n')
	case '\t':
		return append(out, '\\', 't')
	}
	return append(out, '\\', 'u', hexDigits[r>>12&15], hexDigits[r>>8&15], hexDigits[r>>4&15], hexDigits[r&15])
}
