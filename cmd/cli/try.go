package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/cmd/internal/trial"
	"github.com/tickscope/tickscope/dissect"
)

func newTryCommand(config *Config) *cobra.Command {
	var frame int64
	games := &gameFlags{config: config}
	cmd := &cobra.Command{
		Use:   "try DESCRIPTION [FILE...]",
		Short: "Try a protocol description on a capture",
		Long: "try shows which analyses a YAML description turns on, how much of the capture it decodes,\n" +
			"and the first datagram that does not fit, with the fields read up to there. Without a\n" +
			"capture it only checks the description.\n\n" +
			"It exits with 1 if a datagram does not decode, or too little of the capture does.",
		Example: "  tickscope try game.yaml game.pcap\n  tickscope try game.yaml game.pcap --frame 120",
		Args: func(cmd *cobra.Command, args []string) error {
			frameWithoutCapture := frame != 0 && len(args) == 1
			if len(args) == 0 || frameWithoutCapture {
				return fmt.Errorf("try needs a description and a capture, as in `%s game.yaml game.pcap`", cmd.CommandPath())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return tryDescription(cmd, games, args[0], expandPatterns(args[1:]), frame)
		},
	}
	cmd.Flags().Int64Var(&frame, "frame", 0, "show every field of the datagram in frame `N`")
	games.registerNames(cmd)
	registerTraffic(cmd, &games.traffic)
	return cmd
}

func tryDescription(cmd *cobra.Command, games *gameFlags, path string, captures []string, frame int64) error {
	in := newInput(games.config, sourceName(captures))
	defer in.close()
	if err := games.loadEngines(in); err != nil {
		return err
	}
	description, err := in.readDescription(path)
	if err != nil {
		return err
	}
	if len(captures) == 0 {
		_, err := io.WriteString(cmd.OutOrStdout(), trial.Analyses(description))
		return err
	}
	reader, err := openCapture(cmd.Context(), captures)
	if err != nil {
		return err
	}
	reader.Only(games.traffic)
	in.setSource(reader)

	t := trial.New(description, frame)
	in.Games = []dissect.Game{t.Game()}
	if err := runTrial(cmd, in, t); err != nil {
		return err
	}
	report, fits, err := t.Report()
	if err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), report); err != nil {
		return err
	}
	if !fits {
		return errFound
	}
	return nil
}

// runTrial ends at once on a signal, since an unfinished description can be slow,
// and part of a file gives no report. For a pipe, a signal is the normal end.
func runTrial(cmd *cobra.Command, in *input, t *trial.Trial) error {
	run := func() (struct{}, error) { return struct{}{}, in.stream(cmd, t.Options(), t.Take) }
	var err error
	if in.hasKnownSize() {
		_, err = unlessCancelled(cmd.Context(), run)
	} else {
		_, err = run()
	}
	return err
}
