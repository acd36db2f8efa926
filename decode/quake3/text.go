package quake3

import (
	"strconv"
	"strings"
)

// cutWord splits text at its first space or control character.
func cutWord(text string) (word, rest string) {
	for i := range len(text) {
		if text[i] <= ' ' {
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// quoted returns what lies between the first quote and the last.
func quoted(text string) string {
	_, text, _ = strings.Cut(text, `"`)
	if end := strings.LastIndexByte(text, '"'); end >= 0 {
		return text[:end]
	}
	return text
}

// infoValue looks a key up in a string of the form \key\value\key\value.
func infoValue(info, key string) string {
	for info = strings.TrimPrefix(info, `\`); info != ""; {
		var name, value string
		name, info, _ = strings.Cut(info, `\`)
		value, info, _ = strings.Cut(info, `\`)
		if strings.EqualFold(name, key) {
			return value
		}
	}
	return ""
}

func parseNumber(text string) (int32, bool) {
	number, err := strconv.ParseInt(text, 10, 32)
	return int32(number), err == nil
}

// isColour reports whether a character after a caret selects a colour.
func isColour(c byte) bool {
	return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')
}

func withoutColours(text string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '^' && i+1 < len(text) && isColour(text[i+1]) {
			i++
			continue
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// withoutPassword hides the arguments of a remote console command.
func withoutPassword(text string) string {
	if word, _ := cutWord(text); strings.EqualFold(word, "rcon") {
		return word + " (password and command hidden)"
	}
	return text
}
