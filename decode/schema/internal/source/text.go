package source

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxSize is the most bytes that a description may have.
const MaxSize = 512 << 10

var start = &Node{Line: 1, Column: 1}

// PlainText undoes what editors add: UTF-16, a byte order mark and CR.
func PlainText(data []byte) string {
	if len(data) > MaxSize {
		start.Fail("check that this is the YAML description", "the file is larger than %d KiB", MaxSize>>10)
	}
	text := string(data)
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		text = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		text = fromUTF16(data, binary.BigEndian)
	case !utf8.Valid(data):
		text = fromLatin1(data)
	}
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

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// fromLatin1 reads a file in a Windows code page. Only comments and units such
// as ° go beyond ASCII, so the punctuation that Latin-1 lacks can be let go.
func fromLatin1(data []byte) string {
	runes := make([]rune, len(data))
	for i, b := range data {
		if runes[i] = rune(b); b >= 0x80 && b < 0xA0 {
			runes[i] = unicode.ReplacementChar
		}
	}
	return string(runes)
}
