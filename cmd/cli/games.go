package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// gameFlags choose the protocols and the simulation.
type gameFlags struct {
	config   *Config
	protocol string
	sim      simFlags
}

func (f *gameFlags) register(cmd *cobra.Command, config *Config) {
	f.config = config
	cmd.Flags().StringVar(&f.protocol, "protocol", "",
		"decode only this `PROTOCOL`: "+words.Join(f.config.protocolNames())+", or the path of a YAML description (default: detect)")
	_ = cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions(f.config.protocolNames(), cobra.ShellCompDirectiveDefault))
	f.sim.register(cmd)
}

// apply sets the input's games, and adds to it what must be closed afterwards.
func (f *gameFlags) apply(in *input) error {
	if err := f.chooseGames(in); err != nil {
		return err
	}
	return f.sim.apply(in)
}

func (f *gameFlags) chooseGames(in *input) error {
	in.Games = f.config.games()
	names := f.config.protocolNames()
	if i := slices.Index(names, f.protocol); i >= 0 {
		in.Games = in.Games[i : i+1]
		return nil
	}
	if f.protocol == "" {
		return nil
	}
	_, err := in.readDescription(f.protocol)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--protocol %s is neither a file nor one of %s", f.protocol, words.Join(names))
	}
	return err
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
	return in.describe(path, text)
}

// describe makes a described protocol the input's only game.
func (in *input) describe(name string, text []byte) (*schema.Description, error) {
	description, err := schema.Parse(name, text, in.config.transports()...)
	if err != nil {
		return nil, err
	}
	in.Games = []dissect.Game{{Protocol: description}}
	in.Description = description.Text()
	return description, nil
}
