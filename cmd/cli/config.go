package cli

import (
	"runtime/debug"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/godot"
	"github.com/tickscope/tickscope/decode/kcp"
	"github.com/tickscope/tickscope/decode/kcp2k"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/decode/litenetlib"
	"github.com/tickscope/tickscope/decode/mirror"
	"github.com/tickscope/tickscope/decode/payload"
	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/decode/raknet"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/decode/reliable"
	"github.com/tickscope/tickscope/dissect"
)

// Config is what a program adds to tickscope. The zero value adds nothing.
type Config struct {
	// Games are tried before the built-in protocols, and --protocol takes their
	// names. One that has the name of a built-in protocol replaces it.
	Games []dissect.Game
	// Transports are those that a description may name, besides the built-in ones.
	Transports []decode.Transport
	// Version is shown by --version and written into records. If it is empty,
	// the version of the main module is used.
	Version string
}

// builtInGames lists the protocols that are detected, the surest first.
func builtInGames(project *godot.Project, signatures *mirror.Signatures, ring *keys.Ring) []dissect.Game {
	plain := []dissect.Game{
		{Protocol: reference.New(), NewSimulation: simulation.New},
		{Protocol: quake3.New()},
		{Protocol: enet.Transport().Carry(godot.Version4(project))},
		{Protocol: enet.Transport().Carry(godot.Version3())},
		{Protocol: enet.Transport().Carry(mirror.New(signatures))},
		{Protocol: enet.Transport().Carry(payload.MessagePack())},
		{Protocol: enet.New()},
		{Protocol: raknet.Transport().Carry(payload.MessagePack())},
		{Protocol: raknet.New()},
		{Protocol: kcp2k.Transport().Carry(mirror.New(signatures))},
		{Protocol: kcp2k.Transport().Carry(payload.MessagePack())},
		{Protocol: kcp2k.New()},
		{Protocol: kcp.Transport().Carry(payload.MessagePack())},
		{Protocol: kcp.New()},
		{Protocol: litenetlib.Transport().Carry(mirror.New(signatures))},
		{Protocol: litenetlib.Transport().Carry(payload.MessagePack())},
		{Protocol: litenetlib.New()},
		{Protocol: payload.OverUDP(payload.MessagePack())},
	}
	return slices.Concat(plain, encryptedGames(ring, project), []dissect.Game{{Protocol: reliable.New()}})
}

// games returns a list that the caller may change. Any argument may be nil.
func (c *Config) games(project *godot.Project, signatures *mirror.Signatures, ring *keys.Ring) []dissect.Game {
	games := slices.Clone(c.Games)
	for _, builtIn := range builtInGames(project, signatures, ring) {
		replaces := func(own dissect.Game) bool { return nameOf(own) == nameOf(builtIn) }
		if !slices.ContainsFunc(c.Games, replaces) {
			games = append(games, builtIn)
		}
	}
	return games
}

func nameOf(game dissect.Game) string { return game.Protocol.Traits().Name }

func (c *Config) protocolNames() (names []string) {
	for _, game := range c.games(nil, nil, nil) {
		if name := flagNameOf(game); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// flagNameOf returns the name by which --protocol picks a game. One that has the
// name of its transport goes by its innermost layer instead.
func flagNameOf(game dissect.Game) string {
	layers := decode.Layers(game.Protocol)
	if len(layers) > 1 && layers[0] == nameOf(game) {
		return layers[len(layers)-1]
	}
	return nameOf(game)
}

func (c *Config) transports(ring *keys.Ring) []decode.Transport {
	plain := []decode.Transport{enet.Transport(), kcp.Transport(), kcp2k.Transport(), litenetlib.Transport(), raknet.Transport()}
	return slices.Concat(c.Transports, plain, encryptedTransports(ring), []decode.Transport{reliable.Transport()})
}

func (c *Config) version() string {
	if c.Version != "" {
		return c.Version
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return "devel"
	}
	return info.Main.Version
}
