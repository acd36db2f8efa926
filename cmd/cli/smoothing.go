package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// smoothingDetails is how many connections the text shows one by one.
	smoothingDetails = 8
	longestDelay     = 5 * time.Second
)

type smoothingFlags struct {
	delay time.Duration
	rtt   timeValue
	json  bool
}

func newSmoothingCommand(config *Config) *cobra.Command {
	var games gameFlags
	var selection selectionFlags
	var flags smoothingFlags
	cmd := &cobra.Command{
		Use:   "smoothing FILE...",
		Short: "Compare interpolation and extrapolation on a capture",
		Long: "smoothing rebuilds where each client would have drawn the other entities, under\n" +
			"interpolation and under extrapolation, and measures both against the server's positions.",
		Example: "  tickscope smoothing match.pcapng\n  tickscope smoothing match.pcapng --conn 2 --delay 50ms --json",
		Args:    needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			selected, err := selection.compile()
			if err := errors.Join(err, flags.check(&selection)); err != nil {
				return err
			}
			in, err := selected.open(cmd, args, &games)
			if err != nil {
				return err
			}
			defer in.close()
			return compareSmoothing(cmd, in, selected, &flags)
		},
	}
	cmd.Flags().DurationVar(&flags.delay, "delay", smoothing.DefaultDelay*1000*time.Millisecond, "how far interpolation runs behind the snapshots")
	cmd.Flags().Var(&flags.rtt, "rtt", "take this as the round trip, such as 80ms (default: as measured)")
	cmd.Flags().BoolVar(&flags.json, "json", false, "write one JSON object")
	games.registerForFiles(cmd, config)
	selection.register(cmd)
	_ = cmd.Flags().MarkHidden("filter")
	return cmd
}

func (f *smoothingFlags) check(selection *selectionFlags) error {
	switch {
	case f.delay < 0 || f.delay > longestDelay:
		return fmt.Errorf("--delay %v is not between 0 and %v", f.delay, longestDelay)
	case f.rtt.Duration < 0 || f.rtt.Duration > longestDelay:
		return fmt.Errorf("--rtt %v is not between 0 and %v; give a unit, as in 80ms", f.rtt.Duration, longestDelay)
	case selection.expression != "":
		return errors.New("smoothing needs every snapshot, so it takes no --filter; use --conn, --from and --to")
	}
	return nil
}

func (f *smoothingFlags) options(selected *selection) smoothing.Options {
	return smoothing.Options{Delay: f.delay.Seconds(), Covers: selected.Range().Holds, RoundTrip: f.rtt.optional()}
}

func compareSmoothing(cmd *cobra.Command, in *input, selected *selection, flags *smoothingFlags) error {
	// Replay has no bearing on positions or fates.
	in.Games = slices.Clone(in.Games)
	for i := range in.Games {
		in.Games[i].NewSimulation = nil
	}
	report := smoothing.NewReport(flags.options(selected))
	loaded, overview, err := selected.load(cmd, in, report)
	if err != nil {
		return err
	}
	conns, err := selected.games(in, overview)
	if err != nil {
		return err
	}
	ctx := in.context(cmd)
	err = report.Measure(conns, func(conn int, visit func(*record.Snapshot)) error { return loaded.Snapshots(ctx, conn, visit) })
	if err != nil {
		return err
	}
	if report.Measured() == 0 {
		return nothingToCompare(in, selected, report.Connections)
	}
	return writeOutput(cmd, "", func(out io.Writer) error {
		if !flags.json {
			return report.WriteText(out, max(smoothingDetails, len(selected.Conns)))
		}
		_, err := out.Write(append(export.AppendValue(nil, report), '\n'))
		return err
	})
}

func nothingToCompare(in *input, selected *selection, skipped []*smoothing.Result) error {
	reason := skipped[0].Skipped
	if errors.Is(skipped[0].Err(), smoothing.ErrNoRoundTrip) {
		reason += "; give it with --rtt"
	}
	if len(skipped) > 1 {
		reason += fmt.Sprintf(" (nor can the %s)", words.Count(len(skipped)-1, "other"))
	}
	return fmt.Errorf("%s: connection %d cannot be measured%s: %s", in.Name, skipped[0].Conn, selected.inRange(), reason)
}
