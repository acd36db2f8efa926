package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/game"
)

func newBotsCommand() *cobra.Command {
	var options game.BotOptions
	var server string
	var duration time.Duration
	cmd := &cobra.Command{
		Use:     "bots",
		Short:   "Run reference clients against a reference server",
		Example: "  tickscope bots --clients 8 --duration 30s",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			address, err := resolve("server", server)
			if err != nil {
				return err
			}
			if err := cmp.Or(refuseZero(cmd, "clients", "depth"), checkDuration(duration)); err != nil {
				return err
			}
			ctx, cancel := withDuration(cmd.Context(), duration)
			defer cancel()
			return game.RunBots(ctx, address, options)
		},
	}
	cmd.Flags().StringVar(&server, "server", defaultServerAddress, "the server's `ADDRESS`")
	cmd.Flags().IntVar(&options.Clients, "clients", game.DefaultClients, "how many play")
	cmd.Flags().IntVar(&options.Depth, "depth", game.DefaultDepth, "ticks in each input history, from 1 to 64")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "the seed that decides how they play")
	registerView(cmd, &options.View)
	registerDuration(cmd, &duration)
	return cmd
}
