package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tickscope/tickscope/cmd/internal/defaults"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/outfile"
)

// noDefaults is the value of --config that reads no file.
const noDefaults = "none"

// needsTrust says what the flags do that a file may set only if --config names it.
// A file that was merely found may have come with a stranger's captures.
var needsTrust = map[string]string{
	"sim":       "start a program",
	"output":    "choose a file to write",
	"write":     "choose a file to write",
	"plaintext": "let decrypted data out",
}

// rivals lists, for a flag, those that cannot go with it.
var rivals = map[string][]string{
	"at":         {"finding"},
	"finding":    {"at"},
	"each":       {"bandwidth", "other-end"},
	"bandwidth":  {"each"},
	"other-end":  {"each"},
	"same-clock": {"each"},
}

// overruled reports whether the command line rules a default out, without giving that flag itself.
func overruled(cmd *cobra.Command, name string) bool {
	flags := cmd.Flags()
	switch name {
	case "format":
		output := flags.Lookup("output")
		return output != nil && outfile.Format(output.Value.String()) != ""
	case "other-end", "same-clock":
		if cmd.Name() == "compare" {
			return true
		}
	}
	return slices.ContainsFunc(rivals[name], func(rival string) bool {
		return flags.Changed(rival) && flags.Lookup(rival).Value.String() != "false"
	})
}

// usedDefaults is what a command took from a file. The zero value is nothing.
type usedDefaults struct {
	export.Defaults
	// reported says that the command's own output has mentioned the file.
	reported bool
}

type defaultsKey struct{}

func defaultsOf(ctx context.Context) *usedDefaults {
	if used, ok := ctx.Value(defaultsKey{}).(*usedDefaults); ok {
		return used
	}
	return &usedDefaults{}
}

func (u *usedDefaults) gave(flag string) bool { return slices.Contains(u.Flags, flag) }

// folderOf returns the folder to which a flag's paths are relative, or "" for the working one.
func (u *usedDefaults) folderOf(flag string) string {
	if !u.gave(flag) {
		return ""
	}
	return filepath.Dir(u.Path)
}

// takeDefaults adds --config to the commands that read the user's own traffic.
func takeDefaults(root *cobra.Command, config *Config) {
	commands := defaults.Commands{}
	for _, cmd := range append(root.Commands(), root) {
		readsTraffic := cmd.Flags().Lookup("port") != nil || cmd.Flags().Lookup("protocol") != nil
		if !readsTraffic || cmd.Name() == demoName {
			continue
		}
		if cmd != root {
			cmd.Flags().VisitAll(func(flag *pflag.Flag) { commands[cmd.Name()] = append(commands[cmd.Name()], flag.Name) })
		}
		path := cmd.Flags().String("config", "", "take the flags' defaults from this `FILE`, or from none (default: the nearest "+defaults.Name+")")
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			used, err := applyDefaults(cmd, *path, commands, config)
			if err != nil {
				return err
			}
			cmd.SetContext(context.WithValue(cmd.Context(), defaultsKey{}, used))
			err = run(cmd, args)
			if len(used.Flags) > 0 && !used.reported {
				tell(cmd.ErrOrStderr(), used.String())
			}
			return err
		}
	}
}

// applyDefaults sets the flags that were not given, from the named file or else the nearest.
func applyDefaults(cmd *cobra.Command, named string, commands defaults.Commands, config *Config) (*usedDefaults, error) {
	used := &usedDefaults{}
	used.Path = cmp.Or(named, defaults.Find())
	if used.Path == "" || named == noDefaults {
		return &usedDefaults{}, nil
	}
	file, err := defaults.Read(used.Path)
	if err != nil {
		return nil, err
	}
	if err := file.Check(commands); err != nil {
		return nil, err
	}
	applicable := slices.DeleteFunc(file.For(cmd.Name(), cmd.Flags()), func(d defaults.Default) bool { return overruled(cmd, d.Flag.Name) })
	for _, given := range applicable {
		name := given.Flag.Name
		if act := needsTrust[name]; act != "" && named == "" {
			why := fmt.Sprintf("%s sets %s, but a file that was only found may not %s; to allow it, pass --config %[1]s", file.Path, name, act)
			if name == "sim" && cmd.Name() == "check" {
				// Passing would claim a replay that did not happen.
				return nil, fmt.Errorf("%s, or --config %s to check without the file", why, noDefaults)
			}
			warn(cmd.ErrOrStderr(), why)
			continue
		}
		for i, value := range given.Values {
			if isPath(given.Flag, value, file, config) {
				given.Values[i] = file.Resolve(value)
			}
		}
		if err := given.Set(); err != nil {
			return nil, err
		}
		used.Flags = append(used.Flags, name)
	}
	for _, name := range []string{"output", "write"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && err == nil {
			err = refuseToReplace(flag.Value.String(), file.Path)
		}
	}
	return used, err
}

// isPath reports whether a flag's value names a file or a folder.
func isPath(flag *pflag.Flag, value string, file *defaults.File, config *Config) bool {
	if flag.Name != "protocol" {
		kind, _ := pflag.UnquoteUsage(flag)
		return kind == "FILE" || kind == "DIR"
	}
	if slices.Contains(config.protocolNames(), value) {
		return false
	}
	info, err := os.Stat(file.Resolve(value))
	exists := err == nil && !info.IsDir()
	return exists || strings.ContainsAny(value, `./\`)
}

// forReport returns the flags without those defaults that are meant for captures.
// A bug report holds only the traffic that it needs.
func (f *gameFlags) forReport(used *usedDefaults) *gameFlags {
	own := *f
	if used.gave("host") {
		own.traffic.Hosts = nil
	}
	if used.gave("port") {
		own.traffic.Ports = nil
	}
	if used.gave("other-end") {
		own.otherEnd = otherEndFlags{}
	}
	return &own
}
