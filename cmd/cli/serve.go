package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/game"
)

const defaultServerAddress = "127.0.0.1:27500"

func newServeCommand() *cobra.Command {
	var options game.ServeOptions
	var rules ruleFlags
	var listen, recording string
	var duration time.Duration
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the reference server",
		Example: "  tickscope serve --duration 30s -w match.pcapng",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.TickRate = rules.tickRate
			options.SnapshotRate = rules.snapshotRate
			options.Authority = rules.authority
			options.Templates, err = rules.templates()
			if err != nil {
				return err
			}
			err = cmp.Or(
				refuseZero(cmd, "tick-rate", "snapshot-rate", "max-clients"),
				options.Validate(),
				checkDuration(duration),
				refuseToReplace(recording, rules.templatesPath),
			)
			if err != nil {
				return err
			}
			ctx, cancel := withDuration(cmd.Context(), duration)
			defer cancel()
			options.Log = func(line string) { tell(cmd.ErrOrStderr(), line) }
			return serve(ctx, listen, recording, options)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", defaultServerAddress, "the `ADDRESS`; without a host it is loopback, and 0.0.0.0 opens it to the network")
	cmd.Flags().IntVar(&options.MaxClients, "max-clients", game.DefaultMaxClients, "refuse players beyond this many")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "the seed that decides the arena")
	rules.register(cmd)
	registerRecording(cmd, &recording)
	registerDuration(cmd, &duration)
	return cmd
}

func withDuration(ctx context.Context, duration time.Duration) (context.Context, context.CancelFunc) {
	if duration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, duration)
}

// resolve reads host:port, with loopback for a host that is left out.
func resolve(flag, text string) (netip.AddrPort, error) {
	host, port, err := net.SplitHostPort(text)
	var address *net.UDPAddr
	if err == nil {
		address, err = net.ResolveUDPAddr("udp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	}
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("--%s: %w; write host:port, such as %s", flag, err, defaultServerAddress)
	}
	return netip.AddrPortFrom(address.AddrPort().Addr().Unmap(), address.AddrPort().Port()), nil
}

func serve(ctx context.Context, listen, recording string, options game.ServeOptions) error {
	address, err := resolve("listen", listen)
	if err != nil {
		return err
	}
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(address))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer socket.Close()

	tap, finishRecording, err := startRecorded(recording, capture.NewTap)
	if err != nil {
		return err
	}
	if recording != "" {
		options.Observe = func(datagram *decode.Datagram) error {
			_, err := tap.Observe(datagram.Src, datagram.Dst, datagram.Payload)
			return err
		}
	}
	options.Log(fmt.Sprintf("serving on %v", socket.LocalAddr()))
	return cmp.Or(game.Serve(ctx, socket, options), finishRecording())
}
