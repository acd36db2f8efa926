// Package textfile turns the text that users and their programs write into UTF-8.
// Windows editors and shells often start it with a byte order mark, which may
// also announce UTF-16.
package textfile

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader reads text by its byte order mark, and unchanged if it has none.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode is like [NewReader], for a whole file.
func Decode(data []byte) []byte { return DecodeWith(data, encoding.Nop) }

// DecodeWith is like [Decode], with the encoding of a file that has no mark.
func DecodeWith(data []byte, unmarked encoding.Encoding) []byte {
	// A decoder does not fail: it writes U+FFFD for what it cannot read.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data)
	// That includes the one-byte newline which a Unix tool appends to UTF-16.
	return bytes.TrimSuffix(text, []byte("\uFFFD"))
}
