package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/capture/proxy"
)

func newProxyCommand(config *Config) *cobra.Command {
	var flags watchFlags
	var options proxy.Options
	cmd := &cobra.Command{
		Use:   "proxy --listen ADDRESS --server ADDRESS",
		Short: "Watch a game's traffic by relaying it, with no privileges",
		Long: "proxy relays UDP between any number of clients and one server. It can make the clients'\n" +
			"network worse; the capture is then what the server sees.",
		Example: "  tickscope proxy --listen 127.0.0.1:27961 --server 127.0.0.1:27960 --loss 5% --latency 40ms",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Listen == "" || options.Server == "" {
				return errors.New("proxy needs --listen, where the clients connect, and --server, where the game runs")
			}
			return flags.watch(cmd, "proxy to "+options.Server, func(recorder *capture.Recorder) (closingSource, error) {
				options.Recorder = recorder
				relay, err := proxy.Listen(options)
				if err == nil {
					tell(cmd.ErrOrStderr(), fmt.Sprintf("relaying %v to %s", relay.Addr(), options.Server))
				}
				return relay, err
			})
		},
	}
	set := cmd.Flags()
	set.StringVar(&options.Listen, "listen", "", "the `ADDRESS` for clients, as host:port")
	set.StringVar(&options.Server, "server", "", "the game server's `ADDRESS`")
	set.Var((*shareValue)(&options.Loss), "loss", "drop this share of the packets each way, such as 5%")
	set.DurationVar(&options.Latency, "latency", 0, "delay each packet by this long each way")
	set.DurationVar(&options.Jitter, "jitter", 0, "vary that delay by up to this much")
	set.Uint64Var(&options.Seed, "seed", 1, "the seed that decides loss and jitter")
	set.IntVar(&options.MaxClients, "max-clients", proxy.DefaultMaxClients, "serve at most this many clients at once")
	set.DurationVar(&options.IdleTimeout, "idle-timeout", proxy.DefaultIdleTimeout, "forget a client after this long without traffic")
	flags.register(cmd, config)
	return cmd
}
