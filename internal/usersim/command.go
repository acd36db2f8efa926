package usersim

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// splitCommand cuts a command into words as a shell would, but expands only a
// leading ~/. On Windows a backslash is part of a path and escapes nothing.
func splitCommand(command string, windows bool) ([]string, error) {
	var args []string
	var word strings.Builder
	var quote byte
	inWord := false
	for i := 0; i < len(command); i++ {
		c := command[i]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && !windows && i+1 < len(command) && escapes(quote, command[i+1]):
			i++
			word.WriteByte(command[i])
		case quote != 0:
			word.WriteByte(c)
		case strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				args = append(args, word.String())
			}
			word.Reset()
			inWord = false
			continue
		case c == '"', c == '\'' && (!windows || !inWord):
			quote = c
		case strings.IndexByte("|&;<>", c) >= 0:
			return nil, fmt.Errorf("%q needs a shell, and none is run; put the command in a script, or quote the character", c)
		case !inWord && strings.HasPrefix(command[i:], "~/"):
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, err
			}
			word.WriteString(home)
		default:
			word.WriteByte(c)
		}
		inWord = true
	}
	if inWord {
		args = append(args, word.String())
	}
	switch {
	case quote != 0:
		return nil, fmt.Errorf("a %c quote is never closed", quote)
	case len(args) == 0 || args[0] == "":
		return nil, errors.New("the command is empty")
	}
	return args, nil
}

// escapes reports whether a backslash, within the given quotes, escapes the next byte.
func escapes(quote, next byte) bool {
	return quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", next) >= 0
}
