package source

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/tickscope/tickscope/internal/text/textfile"
)

// MaxSize is the most bytes that a description may have.
const MaxSize = 512 << 10

var start = &Node{Line: 1, Column: 1}

// PlainText undoes what editors add: other encodings, byte order marks and CR.
func PlainText(data []byte) string {
	if len(data) > MaxSize {
		start.Fail("check that this is the YAML description", "the file is larger than %d KiB", MaxSize>>10)
	}
	text := string(textfile.DecodeWith(data, guessEncoding(data)))
	text = strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n", "\u00A0", " ").Replace(text)

	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = plainLine(line, i+1)
	}
	return strings.Join(lines, "\n")
}

func plainLine(line string, number int) string {
	const ctrlZ = "\x1a"
	line = strings.TrimRight(line, " \t"+ctrlZ)
	content := strings.TrimLeft(line, " \t")
	if tab := strings.IndexByte(line[:len(line)-len(content)], '\t'); tab >= 0 && !strings.HasPrefix(content, "#") {
		(&Node{Line: number, Column: tab + 1}).Fail("indent with spaces", "YAML does not allow a tab here")
	}
	if strings.HasPrefix(line, "```") {
		(&Node{Line: number, Column: 1}).Fail("remove the line", "this is a Markdown fence, and not YAML")
	}
	for column, r := range []rune(line) {
		if unicode.IsControl(r) && r != '\t' {
			(&Node{Line: number, Column: column + 1}).Fail("check that this is the YAML description", "the file is not text: it holds the character %U", r)
		}
	}
	return strings.ReplaceAll(line, "\t", " ")
}

// guessEncoding returns the encoding of a description without a byte order mark.
// One starts with an ASCII character, of which UTF-16 makes one byte zero.
func guessEncoding(data []byte) encoding.Encoding {
	switch {
	case len(data) > 1 && data[0] != 0 && data[1] == 0:
		return textunicode.UTF16(textunicode.LittleEndian, textunicode.IgnoreBOM)
	case len(data) > 1 && data[0] == 0 && data[1] != 0:
		return textunicode.UTF16(textunicode.BigEndian, textunicode.IgnoreBOM)
	case !utf8.Valid(data):
		// Latin-1, as Windows writes it.
		return charmap.Windows1252
	}
	return encoding.Nop
}
