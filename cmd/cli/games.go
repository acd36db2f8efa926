package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/godot"
	"github.com/tickscope/tickscope/decode/mirror"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/text/words"
)

// gameFlags choose the protocols and the simulation.
type gameFlags struct {
	config     *Config
	protocol   string
	project    string
	signatures string
	keyFiles   []string
	schema     schemaFlags
	sim        simFlags
	otherEnd   otherEndFlags
	traffic    capture.Traffic
}

func (f *gameFlags) register(cmd *cobra.Command, config *Config) {
	f.config = config
	cmd.Flags().StringVar(&f.protocol, "protocol", "",
		"decode only this `PROTOCOL`: "+words.Join(f.config.protocolNames())+", or the path of a YAML description (default: detect)")
	_ = cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions(f.config.protocolNames(), cobra.ShellCompDirectiveDefault))
	f.registerNames(cmd)
	f.schema.register(cmd)
	f.sim.register(cmd)
}

// registerForFiles is for a command that reads captures, and not live traffic.
func (f *gameFlags) registerForFiles(cmd *cobra.Command, config *Config) {
	f.register(cmd, config)
	f.otherEnd.register(cmd)
	registerTraffic(cmd, &f.traffic)
}

// registerNames adds the flags that give names to an engine's calls, and the keys.
func (f *gameFlags) registerNames(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.project, "project", "", "name a Godot 4 game's calls and properties from the project in `DIR`, which is only read")
	_ = cmd.MarkFlagDirname("project")
	cmd.Flags().StringVar(&f.signatures, "signatures", "", "name a Mirror game's commands, RPCs and messages from the list in `FILE`")
	cmd.Flags().StringArrayVar(&f.keyFiles, "keys", nil, "decrypt with the keys, connect token or TLS key log in `FILE`; may repeat")
}

// apply sets the input's games, and adds to it what must be closed afterwards.
func (f *gameFlags) apply(in *input) error {
	if err := f.chooseGames(in); err != nil {
		return err
	}
	return f.sim.apply(in)
}

// loadEngines gives the input the built-in games and payload formats, with the names that the flags supply.
func (f *gameFlags) loadEngines(in *input) error {
	if err := f.loadKeys(in); err != nil {
		return err
	}
	project, err := f.loadProject()
	if err != nil {
		return err
	}
	signatures, err := f.loadSignatures(in)
	if err != nil {
		return fmt.Errorf("--signatures: %w", err)
	}
	in.Games = f.config.games(project, signatures, in.keys)
	in.payloads = []decode.Payloads{godot.Version4(project), godot.Version3(), mirror.New(signatures)}
	return nil
}

func (f *gameFlags) chooseGames(in *input) error {
	if err := f.loadEngines(in); err != nil {
		return err
	}
	if chosen, err := f.schema.choose(in, f.protocol); chosen || err != nil {
		return err
	}
	for _, payloads := range in.payloads {
		// Godot has only one transport.
		if strings.HasPrefix(f.protocol, "godot") && decode.Layers(payloads)[0] == f.protocol {
			in.Games = []dissect.Game{{Protocol: enet.Transport().Carry(trusted{payloads})}}
			return nil
		}
	}
	if in.chooseEncrypted(f.protocol) {
		return nil
	}
	names := f.config.protocolNames()
	if slices.Contains(names, f.protocol) {
		in.Games = slices.DeleteFunc(in.Games, func(game dissect.Game) bool { return flagNameOf(game) != f.protocol })
		return nil
	}
	if f.protocol == "" {
		return nil
	}
	if games := gamesWithStack(in.Games, f.protocol); len(games) > 0 {
		in.Games = games
		return nil
	}
	if strings.Contains(f.protocol, "+") {
		names = append(names, stackNames(in.Games)...)
	}
	_, err := in.readDescription(f.protocol)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--protocol %s is neither a file nor one of %s", f.protocol, words.Join(names))
	}
	return err
}

// trusted hides that payloads are a [decode.Recognizer]. The user's word then does
// for a connection whose first messages show too little, as in an idle lobby.
type trusted struct{ decode.Payloads }

func (t trusted) Layers() []string { return decode.Layers(t.Payloads) }

var looksLikeKey = regexp.MustCompile(`[[:xdigit:]]{32}`)

func (f *gameFlags) loadKeys(in *input) error {
	for _, path := range f.keyFiles {
		err := in.keys.AddFile(path)
		if errors.Is(err, fs.ErrNotExist) && looksLikeKey.MatchString(path) {
			// The usual error would print the key.
			return errors.New("--keys takes the name of a file that holds the key, not the key itself")
		}
		if err != nil {
			return fmt.Errorf("--keys: %w", err)
		}
		in.paths = append(in.paths, path)
	}
	return nil
}

// loadProject returns nil without --project.
func (f *gameFlags) loadProject() (project *godot.Project, err error) {
	if f.project != "" {
		project, err = godot.LoadProject(f.project)
	}
	if err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	}
	return project, nil
}

// loadSignatures returns nil without --signatures.
func (f *gameFlags) loadSignatures(in *input) (signatures *mirror.Signatures, err error) {
	if f.signatures == "" {
		return signatures, nil
	}
	file, err := os.Open(f.signatures)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in.paths = append(in.paths, f.signatures)
	return mirror.ReadSignatures(f.signatures, file)
}

// readDescription makes the protocol that a file describes the input's only game.
func (in *input) readDescription(path string) (*schema.Description, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, schema.MaxSize+1))
	if err != nil {
		return nil, err
	}
	in.paths = append(in.paths, path)
	return in.describe(path, text, in.schemaReader(filepath.Dir(path)))
}

// describe makes a described protocol the input's only game.
func (in *input) describe(name string, text []byte, readSchema func(string) ([]byte, error)) (*schema.Description, error) {
	layers := schema.Layers{Transports: in.config.transports(in.keys), Payloads: in.payloads, ReadFile: readSchema, Keys: in.keys}
	description, err := layers.Parse(name, text)
	if err != nil {
		return nil, err
	}
	in.Games = []dissect.Game{{Protocol: description}}
	in.Description = description.Text()
	return description, nil
}
