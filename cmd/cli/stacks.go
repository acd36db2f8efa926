package cli

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
)

// stackOf returns a game's layers as --protocol takes them, such as "kcp2k+mirror".
func stackOf(game dissect.Game) string { return strings.Join(decode.Layers(game.Protocol), "+") }

// gamesWithStack returns the games whose layers are those that a stack names.
func gamesWithStack(games []dissect.Game, stack string) []dissect.Game {
	return slices.DeleteFunc(slices.Clone(games), func(game dissect.Game) bool { return stackOf(game) != stack })
}

// stackNames lists the stacks that have more than one layer.
func stackNames(games []dissect.Game) (names []string) {
	for _, game := range games {
		if len(decode.Layers(game.Protocol)) > 1 {
			names = append(names, stackOf(game))
		}
	}
	return names
}
