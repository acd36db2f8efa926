package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/refsim"
)

// builtInGames lists the protocols that are detected, the surest first.
func builtInGames() []dissect.Game {
	return []dissect.Game{
		{Protocol: reference.New(), NewSimulation: refsim.New},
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
		"decode as this protocol only: "+strings.Join(protocolNames(), ", ")+", or a description in a YAML `FILE` (default: detect)")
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
		// PLACE: read the description, set in.Games and in.Description, and add the file to in.paths.
		return fmt.Errorf("--protocol %s is neither a file nor one of %s", f.protocol, strings.Join(protocolNames(), ", "))
	}
	return f.sim.apply(in)
}
