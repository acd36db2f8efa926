package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
)

// builtInGames lists the protocols that are detected, the surest first.
func builtInGames() []dissect.Game {
	return []dissect.Game{
		{Protocol: reference.New(), NewSimulation: simulation.New},
		{Protocol: quake3.New()},
		{Protocol: enet.New()},
	}
}

// gameFlags choose the protocols and the simulation.
type gameFlags struct {
	protocol string
	sim      simFlags
}

func (f *gameFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.protocol, "protocol", "",
		"decode only this `PROTOCOL`: "+strings.Join(protocolNames(), ", ")+", or the path of a YAML description (default: detect)")
	_ = cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions(protocolNames(), cobra.ShellCompDirectiveDefault))
	f.sim.register(cmd)
}

func protocolNames() (names []string) {
	for _, game := range builtInGames() {
		names = append(names, game.Protocol.Traits().Name)
	}
	return names
}

// apply sets the input's games, and adds to it what must be closed afterwards.
func (f *gameFlags) apply(in *input) error {
	in.Games = builtInGames()
	if i := slices.Index(protocolNames(), f.protocol); i >= 0 {
		in.Games = in.Games[i : i+1]
	} else if f.protocol != "" {
		if _, err := in.readDescription(f.protocol); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("--protocol %s is neither a file nor one of %s", f.protocol, strings.Join(protocolNames(), ", "))
		} else if err != nil {
			return err
		}
	}
	return f.sim.apply(in)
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
	description, err := schema.Parse(name, text, enet.Transport())
	if err != nil {
		return nil, err
	}
	in.Games, in.Description = []dissect.Game{{Protocol: description}}, description.Text()
	return description, nil
}
