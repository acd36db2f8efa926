package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/outfile"
	"github.com/tickscope/tickscope/internal/text/words"
)

func newGenerateCommand() *cobra.Command {
	var config game.Config
	var rules ruleFlags
	var output, truth string
	long := "generate plays the reference game over a virtual network, faster than real time.\n" +
		"The same flags give the same bytes. The scenarios, whose victim is the first client:\n"
	var names []string
	for _, scenario := range game.Scenarios() {
		long += fmt.Sprintf("\n  %-10s %s", scenario.Name, scenario.Summary)
		names = append(names, scenario.Name)
	}
	cmd := &cobra.Command{
		Use:     "generate -o FILE",
		Short:   "Make a capture of the reference game whose truth is known",
		Long:    long,
		Example: "  tickscope generate --scenario outage -o outage.pcapng --truth outage.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if output == "" || (output == "-" && isTerminal(cmd.OutOrStdout())) {
				return errors.New("name the capture to write with -o")
			}
			if truth == "-" && output == "-" {
				return errors.New("the capture and the truth log cannot both go to standard output")
			}
			config.TickRate = rules.tickRate
			config.SnapshotRate = rules.snapshotRate
			config.Authority = rules.authority
			config.Templates, err = rules.templates()
			if err != nil {
				return err
			}
			err = cmp.Or(
				refuseZero(cmd, "clients", "duration", "depth", "tick-rate", "snapshot-rate", "watch"),
				refuseToReplace(output, rules.templatesPath, truth),
				refuseToReplace(truth, rules.templatesPath),
				outfile.Check(truth, "jsonl", "json"),
			)
			if err != nil {
				return err
			}
			return generate(cmd, config, output, truth)
		},
	}
	set := cmd.Flags()
	set.StringVarP(&output, "output", "o", "", "write the capture to this `FILE`, as pcapng or, if so named, pcap")
	set.StringVar(&truth, "truth", "", "write what the endpoints really did to this `FILE`, as JSON Lines")
	set.StringVar(&config.Scenario, "scenario", "clean", "the `SCENARIO`: "+words.Join(names))
	set.Uint64Var(&config.Seed, "seed", 1, "the seed that decides everything")
	set.IntVar(&config.Clients, "clients", 0, fmt.Sprintf("how many play (default %d)", game.DefaultClients))
	set.DurationVar(&config.Duration, "duration", 0, fmt.Sprintf("how long they play (default %v)", game.DefaultDuration))
	set.StringVar((*string)(&config.Tap), "tap", string(game.TapServer), "capture at the server or at a client")
	set.IntVar(&config.Watch, "watch", 1, "the client at which --tap client captures")
	set.IntVar(&config.Depth, "depth", game.DefaultDepth, "ticks in each input history, from 1 to 64")
	rules.register(cmd)
	registerView(cmd, &config.View)
	registerNetwork(cmd, &config.Network)
	choices(cmd, "scenario", names...)
	choices(cmd, "tap", game.TapServer, game.TapClient)
	return cmd
}

func registerNetwork(cmd *cobra.Command, network *game.Network) {
	set := cmd.Flags()
	set.Var((*shareValue)(&network.Loss), "loss", "lose this share of the packets each way, such as 5%")
	set.IntVar(&network.Burst, "burst", 0, "lose them in bursts of this many packets on average")
	set.DurationVar(&network.Latency, "latency", 0, "delay each packet by this long each way")
	set.DurationVar(&network.Jitter, "jitter", 0, "delay each packet by up to this much more")
	set.Var((*shareValue)(&network.Duplicate), "duplicate", "deliver this share of the packets twice")
	set.Var((*shareValue)(&network.Reorder), "reorder", "deliver this share of the packets after later ones")
	set.Var((*outagesValue)(&network.Outages), "outage", "cut every client off, as in 10s+2s, 10s+2s,up or 10s+2s,down; may be repeated")
}

// outagesValue is a flag that adds an outage each time it is given.
type outagesValue []game.Outage

func (v *outagesValue) Type() string { return "START+LENGTH" }

func (v *outagesValue) String() string { return "" }

func (v *outagesValue) Set(text string) error {
	times, wayName, _ := strings.Cut(text, ",")
	startText, lengthText, _ := strings.Cut(times, "+")
	start, startErr := words.ParseTime(startText)
	length, lengthErr := time.ParseDuration(lengthText)
	ways := map[string]game.Way{"": game.BothWays, "up": game.Uplink, "down": game.Downlink}
	way, known := ways[wayName]
	if startErr != nil || lengthErr != nil || !known {
		return errors.New("write a start, a length and perhaps a direction, as in 10s+2s or 10s+2s,up")
	}
	*v = append(*v, game.Outage{Start: start, Length: length, Way: way})
	return nil
}

func generate(cmd *cobra.Command, config game.Config, output, truthPath string) error {
	format, err := capture.FormatFor(output)
	if err != nil {
		return err
	}
	return writeOutput(cmd, output, func(out io.Writer) error {
		writer, err := capture.NewWriter(out, format)
		if err != nil {
			return err
		}
		play := func(truth func(record.Record) error) error {
			emit := func(datagram *decode.Datagram) error { return cmp.Or(cmd.Context().Err(), writer.Write(datagram)) }
			return cmp.Or(game.Generate(config, emit, truth), writer.Flush())
		}
		if truthPath == "" {
			return play(nil)
		}
		return writeOutput(cmd, truthPath, func(out io.Writer) error { return play(export.Lines(out)) })
	})
}
