package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/export/bugreport"
	"github.com/tickscope/tickscope/internal/outfile"
	"github.com/tickscope/tickscope/internal/text/words"
)

func newReportCommand(config *Config) *cobra.Command {
	var games gameFlags
	var which findingFlags
	var output string
	var options bugreport.Options
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Save a finding as one JSON file for a bug report",
		Long: "report writes the finding, its explanation, the decoded records around it, and the packets\n" +
			"needed to analyse it again. Every command opens the result as it does a capture.\n\n" +
			"Raw packets can hold passwords. --anonymize leaves them out, and replaces addresses, names\n" +
			"and chat.",
		Example: "  tickscope report match.pcapng --finding 3 -o bug.json\n  tickscope report match.pcapng --at 12s --conn 2 -o bug.json\n  tickscope bug.json",
		Args:    needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := which.check(cmd); err != nil {
				return err
			}
			if output == "" && isTerminal(cmd.OutOrStdout()) {
				return errors.New("name the file to write, as in `-o bug.json`")
			}
			in, err := which.open(cmd, args, &games)
			if err != nil {
				return err
			}
			defer in.close()
			if err := cmp.Or(refuseToReplace(output, in.paths...), outfile.Check(output, "json")); err != nil {
				return err
			}
			return saveReport(cmd, in, &which, output, options)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `FILE` (default: standard output)")
	cmd.Flags().BoolVar(&options.Anonymize, "anonymize", false, "write decoded data only, with addresses, names and chat replaced")
	which.register(cmd, "the worst finding around this time")
	games.registerForFiles(cmd, config)
	return cmd
}

func saveReport(cmd *cobra.Command, in *input, which *findingFlags, output string, options bugreport.Options) error {
	var saved *bugreport.Saved
	// Creating the output first reports a bad path before a long analysis.
	err := writeOutput(cmd, output, func(out io.Writer) error {
		loaded, _, err := in.load(cmd)
		if err != nil {
			return err
		}
		options.Finding, err = explain.Pick(loaded, which.query())
		if errors.Is(err, explain.ErrNoFinding) {
			return fmt.Errorf("%s: %w to report; to share packets, use `tickscope export --format pcapng`", in.Name, err)
		}
		if err != nil {
			return err
		}
		saved, err = bugreport.Write(in.context(cmd), loaded, out, options)
		return err
	})
	if err != nil {
		return err
	}
	if !isStdout(output) {
		holds := "decoded records only"
		if saved.Datagrams > 0 {
			holds = words.Count(saved.Datagrams, "packet")
		}
		f := options.Finding
		tell(cmd.ErrOrStderr(), fmt.Sprintf("saved finding %d (%s, conn %d at %s) to %s: %s, %s",
			f.ID, f.Kind, f.Conn, words.Clock(f.Time), output, words.Bytes(saved.Bytes), holds))
	}
	warn(cmd.ErrOrStderr(), saved.Warnings...)
	if saved.Datagrams > 0 {
		warn(cmd.ErrOrStderr(), bugreport.RawWarning)
	}
	return nil
}
