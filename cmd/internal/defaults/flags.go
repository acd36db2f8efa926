package defaults

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/spf13/pflag"

	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/internal/text/yamltext"
)

const maxEdits = 2

// Commands has the names of the flags that a file may set, by command.
type Commands map[string][]string

// Check fails on a key that no command knows, whichever command is being run.
func (f *File) Check(commands Commands) error {
	names := slices.Sorted(maps.Keys(commands))
	var all []string
	for _, name := range names {
		all = append(all, commands[name]...)
	}
	for _, key := range f.sections {
		name := yamltext.Scalar(key)
		if slices.Contains(all, name) {
			return f.errorAt(key, "%q takes what its flag takes, or a list of that", name)
		}
		if commands[name] == nil {
			return f.errorAt(key, "%q is no command that takes defaults; %s", name, suggest(name, names, "those are "+words.List(names)))
		}
	}
	for _, s := range f.settings {
		name := s.name()
		emptySection := s.section == "" && commands[name] != nil && len(s.values) == 0
		switch {
		case s.section != "" && !slices.Contains(commands[s.section], name):
			advice := suggest(name, commands[s.section], fmt.Sprintf("`tickscope %s --help` lists its flags", s.section))
			return f.errorAt(s.key, "%s has no flag %q; %s", s.section, name, advice)
		case emptySection || slices.Contains(all, name):
		case commands[name] != nil:
			return f.errorAt(s.key, "%q is a command; put its flags on indented lines beneath it", name)
		default:
			advice := suggest(name, slices.Concat(all, names, []string{"version"}), "a key is the name of a flag, without its dashes")
			return f.errorAt(s.key, "unknown key %q; %s", name, advice)
		}
	}
	return nil
}

func suggest(word string, choices []string, otherwise string) string {
	if similar := words.Closest(word, choices, maxEdits); similar != "" {
		return fmt.Sprintf("did you mean %q?", similar)
	}
	return otherwise
}

func (f *File) errorAt(node ast.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %w", f.Path, yamltext.ErrorAt(node, format, args...))
}

// Default is what a file gives one flag of a command.
type Default struct {
	Flag *pflag.Flag
	// Values go to the flag in turn.
	Values []string

	file    *File
	setting *setting
}

// For returns the defaults for those of a command's flags that have not been given.
func (f *File) For(command string, flags *pflag.FlagSet) (defaults []Default) {
	seen := map[string]bool{}
	for i := range f.settings {
		s := &f.settings[i]
		flag := flags.Lookup(s.name())
		applies := s.section == "" || s.section == command
		if !applies || flag == nil || flag.Changed || seen[flag.Name] {
			continue
		}
		// An empty setting in a section still hides the shared one.
		seen[flag.Name] = true
		if len(s.values) > 0 {
			defaults = append(defaults, Default{Flag: flag, Values: slices.Clone(s.values), file: f, setting: s})
		}
	}
	return defaults
}

// listTypes are the types of the flags that may repeat.
var listTypes = []string{"list", "stringArray", "stringSlice", "intSlice", "TYPES"}

// Set gives the flag its values, as if they were on the command line.
func (d Default) Set() error {
	name := d.Flag.Name
	if len(d.Values) > 1 && !slices.Contains(listTypes, d.Flag.Value.Type()) {
		return d.file.errorAt(d.setting.key, "%q takes one value, not a list", name)
	}
	for _, value := range d.Values {
		err := d.Flag.Value.Set(value)
		if err != nil && d.Flag.Value.Type() == "bool" {
			return d.file.errorAt(d.setting.key, "%q takes true or false, not %q", name, value)
		}
		if err != nil {
			return d.file.errorAt(d.setting.key, "%s: %q: %v", name, value, err)
		}
	}
	d.Flag.Changed = true
	return nil
}

// Resolve returns the path that a file's value stands for: one from the file's own folder.
func (f *File) Resolve(value string) string {
	rest, fromHome := strings.CutPrefix(value, "~/")
	if home, err := os.UserHomeDir(); fromHome && err == nil {
		return filepath.Join(home, rest)
	}
	if value == "-" || filepath.IsAbs(value) {
		return value
	}
	return filepath.Join(filepath.Dir(f.Path), value)
}
