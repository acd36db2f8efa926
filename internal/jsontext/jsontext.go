// Package jsontext appends JSON strings and numbers that are safe to print on a
// terminal, whatever a capture put into them.
package jsontext

import (
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"
)

const hexDigits = "0123456789abcdef"

// AppendString appends text in quotes. Beyond what JSON demands, it escapes the
// characters that a terminal would act on. Bytes that are not UTF-8 become
// U+FFFD.
func AppendString(out []byte, text string) []byte {
	out = append(out, '"')
	plainFrom := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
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

// AppendFloat appends the shortest number that reads back as f. JSON has no
// NaN or infinity, so those become the strings "NaN", "+Inf" and "-Inf".
func AppendFloat(out []byte, f float64) []byte {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(strconv.AppendFloat(append(out, '"'), f, 'g', -1, 64), '"')
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(out, f, 'e', -1, 64)
	default:
		return strconv.AppendFloat(out, f, 'f', -1, 64)
	}
}
