package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/game/sim"
)

// ruleFlags are the reference server's settings, for `generate` and `serve`.
type ruleFlags struct {
	tickRate, snapshotRate int
	templatesPath          string
	authority              game.Authority
}

func (f *ruleFlags) register(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.tickRate, "tick-rate", game.DefaultTickRate, "ticks a second")
	cmd.Flags().IntVar(&f.snapshotRate, "snapshot-rate", 0, "snapshots a second (default: one each tick)")
	cmd.Flags().StringVar(&f.templatesPath, "templates", "", "run a customised game with the entity templates in this `FILE`")
	cmd.Flags().StringVar((*string)(&f.authority), "authority", "", "whose word counts for a player's state: server or client (default server)")
	choices(cmd, "authority", game.AuthorityServer, game.AuthorityClient)
}

func registerView(cmd *cobra.Command, view *game.View) {
	cmd.Flags().StringVar((*string)(view), "view", string(game.ViewInterpolate), "how clients draw other players: interpolate or extrapolate")
	choices(cmd, "view", game.ViewInterpolate, game.ViewExtrapolate)
}

// templates returns nil for the stock game.
func (f *ruleFlags) templates() (sim.Templates, error) {
	if f.templatesPath == "" {
		return nil, nil
	}
	return game.LoadTemplates(f.templatesPath)
}

// refuseZero fails on the flags that were set to 0, which the game would read as "the default".
func refuseZero(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		isZero := flag.Value.String() == "0" || flag.Value.String() == "0s"
		if flag.Changed && isZero {
			return fmt.Errorf("--%s must be above 0", name)
		}
	}
	return nil
}
