package values

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/internal/text/textfile"
	"github.com/tickscope/tickscope/internal/text/words"
)

// ReadFile returns the content of a schema file, whose path has forward slashes.
type ReadFile func(name string) ([]byte, error)

// Roots names the type of the messages in each direction. An empty name is the schema's own choice.
type Roots [2]string

// SchemaError is a fault in a schema file.
type SchemaError struct {
	File string
	// Line and Column count from 1, and are 0 for a fault that has no place.
	Line, Column int
	Message      string
}

func (e *SchemaError) Error() string {
	if e.Line == 0 {
		return words.Printable(e.File + ": " + e.Message)
	}
	return words.Printable(fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message))
}

// SchemaText returns a file as UTF-8 with plain line ends.
func SchemaText(data []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(textfile.Decode(data)))
}

// Include finds a file that a schema names. Build systems give compilers a folder
// to start from, which is mostly that of the schema or one a little above it.
func Include(read ReadFile, name string, folders ...string) (found string, data []byte, err error) {
	const mostLevels = 4
	name = strings.ReplaceAll(name, `\`, "/")
	for level := range mostLevels + 1 {
		for _, folder := range folders {
			found = path.Join(folder, strings.Repeat("../", level), name)
			data, err = read(found)
			if !errors.Is(err, fs.ErrNotExist) {
				return found, data, err
			}
		}
	}
	return "", nil, fmt.Errorf("%q is neither beside the schema nor in a folder above it", name)
}

// PickRoot returns the one of some dotted names that is the wanted name, or ends with it.
func PickRoot(wanted string, names []string) (string, error) {
	wanted = strings.TrimPrefix(wanted, ".")
	if slices.Contains(names, wanted) {
		return wanted, nil
	}
	matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix(name, "."+wanted) })
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("there is no type %q for the root; choose from %s", wanted, Some(names))
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("the root %q could be any of %s", wanted, Some(matches))
}

// NoRoot is the error for a schema that leaves open which type a message has.
func NoRoot(candidates []string) error {
	if len(candidates) == 0 {
		return errors.New("it declares no type that a message could have")
	}
	return fmt.Errorf(`it does not say which type a message has; name one with --root, or "root" in a description: %s`, Some(candidates))
}

// Some lists the first of some names.
func Some(names []string) string {
	const most = 20
	names = slices.Sorted(slices.Values(names))
	if len(names) > most {
		names = append(names[:most], "…")
	}
	return strings.Join(names, ", ")
}
