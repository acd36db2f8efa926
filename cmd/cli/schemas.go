package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/payload"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// schemaFlags show payloads by a schema, with no description.
type schemaFlags struct{ file, root string }

func (f *schemaFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "schema", "", "show the messages by the .proto, .binpb, .fbs or .bfbs schema in `FILE`")
	_ = cmd.MarkFlagFilename("schema", "proto", "binpb", "fbs", "bfbs")
	cmd.Flags().StringVar(&f.root, "root", "", "the schema's `TYPE` of the messages, or CLIENT,SERVER if each end has its own")
}

// choose sets the input's games if there is a schema, or if --protocol is a stack
// that ends in a payload format. It reports whether it did.
func (f *schemaFlags) choose(in *input, protocol string) (chosen bool, err error) {
	if f.file == "" && f.root != "" {
		return false, errors.New("--root names a type of a schema, so it needs --schema FILE")
	}
	format := payload.MessagePack()
	if f.file != "" {
		format, err = payload.Load(in.schemaReader(""), filepath.ToSlash(f.file), f.root)
		if err != nil {
			return false, fmt.Errorf("--schema: %w", err)
		}
	}
	name := decode.Layers(format)[0]
	beneath, namesFormat := strings.CutSuffix("+"+protocol, "+"+name)
	beneath = strings.TrimPrefix(beneath, "+")
	switch last := beneath[strings.LastIndex(beneath, "+")+1:]; {
	case f.file == "" && (last == "protobuf" || last == "flatbuffers"):
		return false, fmt.Errorf("--protocol %s needs the game's schema: add --schema FILE", protocol)
	case f.file == "" && !namesFormat:
		return false, nil
	case beneath == "":
		if f.file != "" {
			format = in.watchUse(format, f.file)
		}
		if namesFormat {
			in.Games = nil
		}
		in.Games = append(in.carrying(format), in.Games...)
		return true, nil
	}

	var names []string
	for _, transport := range in.config.transports(in.keys) {
		if transport.Name() == beneath {
			in.Games = []dissect.Game{{Protocol: transport.Carry(trusted{format})}}
			return true, nil
		}
		names = append(names, transport.Name())
	}
	if f.file == "" {
		return false, nil
	}
	return false, fmt.Errorf("with --schema, --protocol names what carries the %s messages: %s. A description names its own schema",
		name, words.Join(names))
}

// carrying returns a game for each way that messages of a format may travel.
func (in *input) carrying(format decode.Payloads) (games []dissect.Game) {
	for _, transport := range in.config.transports(in.keys) {
		games = append(games, dissect.Game{Protocol: transport.Carry(format)})
	}
	return append(games, dissect.Game{Protocol: payload.OverUDP(format)})
}

// watched notes whether a format recognised any flow.
type watched struct {
	trusted
	used *atomic.Bool
}

func (w watched) Recognize(messages []decode.Message) decode.Recognition {
	verdict := w.Payloads.(decode.Recognizer).Recognize(messages)
	if verdict == decode.Recognized {
		w.used.Store(true)
	}
	return verdict
}

// watchUse makes the input tell the user if a schema fits nothing.
func (in *input) watchUse(format decode.Payloads, file string) decode.Payloads {
	w := watched{trusted{format}, new(atomic.Bool)}
	in.doubts = append(in.doubts, func() string {
		if w.used.Load() {
			return ""
		}
		return fmt.Sprintf("no flow has the messages of %s. Check --root and --keys; "+
			"if a header or a cipher of the game's own comes first, write a description", file)
	})
	return w
}

// schemaReader reads the schema files of a folder, and keeps them for a bug report.
func (in *input) schemaReader(folder string) func(name string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		path := filepath.FromSlash(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		data, err := readSchemaFile(path)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(in.paths, path) {
			in.paths = append(in.paths, path)
		}
		if in.Schemas == nil {
			in.Schemas = map[string][]byte{}
		}
		in.Schemas[name] = data
		return data, nil
	}
}

func readSchemaFile(path string) ([]byte, error) {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, payload.MaxSchemaSize+1))
}

// storedSchemas reads the files that a bug report holds. Its description is a
// stranger's, and never gets to read one of the user's.
func storedSchemas(files map[string][]byte) func(name string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		data, ok := files[name]
		if !ok {
			return nil, fmt.Errorf("the report lacks %q: %w", name, fs.ErrNotExist)
		}
		return data, nil
	}
}
