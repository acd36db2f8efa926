// Package formats picks the reader for a schema file, and bounds what it reads.
package formats

import (
	"fmt"
	"path"
	"strings"

	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/internal/values/flatbuffers"
	"github.com/tickscope/tickscope/decode/internal/values/protobuf"
)

// Limits on one schema, with all that it includes.
const (
	MaxBytes = 4 << 20
	maxFiles = 1000
)

// Kinds names the files that are schemas, for messages.
const Kinds = ".proto, .binpb, .fbs or .bfbs"

var loaders = map[string]func(values.ReadFile, string, values.Roots) (values.Format, error){
	".proto": protobuf.Compile,
	".binpb": protobuf.Load, ".pb": protobuf.Load, ".desc": protobuf.Load, ".protoset": protobuf.Load,
	".fbs": flatbuffers.Compile, ".bfbs": flatbuffers.Load,
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

// IsSchema reports whether a file has the name of a schema.
func IsSchema(name string) bool { return loaders[extension(name)] != nil }

// Load reads a schema. It asks for no file that has not the name of one.
func Load(read values.ReadFile, name string, roots values.Roots) (values.Format, error) {
	if !IsSchema(name) {
		return nil, notSchema(name)
	}
	files, bytes := map[string][]byte{}, 0
	bounded := func(name string) ([]byte, error) {
		if !IsSchema(name) {
			return nil, notSchema(name)
		}
		if data, known := files[name]; known {
			return data, nil
		}
		data, err := read(name)
		if err != nil {
			return nil, err
		}
		files[name] = data
		bytes += len(data)
		if len(files) > maxFiles || bytes > MaxBytes {
			return nil, fmt.Errorf("with %s, the schema has more than %d files or %d MiB", name, maxFiles, MaxBytes>>20)
		}
		return data, nil
	}
	return loaders[extension(name)](bounded, path.Clean(name), roots)
}

func notSchema(name string) error { return fmt.Errorf("%q is not a %s file", name, Kinds) }
