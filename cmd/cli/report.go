package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/export/bugreport"
	"github.com/tickscope/tickscope/internal/outfile"
	"github.com/tickscope/tickscope/internal/text/words"
)

func newReportCommand(config *Config) *cobra.Command {
	var games gameFlags
	var which findingFlags
	var output, formatName string
	var options bugreport.Options
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Save a finding as a web page, as Markdown, or as JSON that opens again",
		Long: "report writes the finding, its explanation, the decoded records around it, and the packets\n" +
			"needed to analyse it again. Every command opens the result as it does a capture.\n\n" +
			"For a reader who has no tickscope, a name that ends in .html gets one page with the timeline,\n" +
			"graphs, paths and packets, and .md gets a text to paste into an issue.\n\n" +
			"Raw packets can hold passwords. --anonymize leaves them out, and replaces addresses, names\n" +
			"and chat.",
		Example: "  tickscope report match.pcapng --finding 3 -o bug.json\n  tickscope report match.pcapng --at 12s --conn 2 --anonymize -o bug.html\n  tickscope bug.json",
		Args:    needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := which.check(cmd); err != nil {
				return err
			}
			readable := bugreport.Format(formatName) == bugreport.Markdown
			if output == "" && !readable && isTerminal(cmd.OutOrStdout()) {
				return errors.New("name the file to write, as in `-o bug.json` or `-o bug.html`")
			}
			in, err := which.open(cmd, args, &games)
			if err != nil {
				return err
			}
			defer in.close()
			if err := refuseToReplace(output, in.paths...); err != nil {
				return err
			}
			options.Format, err = reportFormat(formatName, output)
			if err != nil {
				return err
			}
			return saveReport(cmd, in, &which, output, options)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `FILE` (default: standard output)")
	cmd.Flags().StringVar(&formatName, "format", "", "`FORMAT`: "+words.Join(bugreport.Formats())+" (default: by the output's extension, or else json)")
	choices(cmd, "format", bugreport.Formats()...)
	cmd.Flags().BoolVar(&options.Anonymize, "anonymize", false, "write decoded data only, with addresses, names and chat replaced")
	which.register(cmd, "the worst finding around this time")
	games.registerForFiles(cmd, config)
	return cmd
}

func reportFormat(name, output string) (bugreport.Format, error) {
	named := bugreport.Format(name)
	switch {
	case name == "":
		return bugreport.FormatFor(output)
	case !slices.Contains(bugreport.Formats(), named):
		return "", fmt.Errorf("--format %q is not one of %s", name, words.Join(bugreport.Formats()))
	}
	return named, outfile.Check(output, named)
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
		holds := words.Bytes(saved.Bytes)
		switch {
		case saved.Datagrams > 0:
			holds += ", " + words.Count(saved.Datagrams, "packet")
		case options.Format == bugreport.JSON:
			holds += ", decoded records only"
		}
		f := options.Finding
		tell(cmd.ErrOrStderr(), fmt.Sprintf("saved finding %d (%s, conn %d at %s) to %s: %s",
			f.ID, f.Kind, f.Conn, words.Clock(f.Time), output, holds))
	}
	warn(cmd.ErrOrStderr(), saved.Warnings...)
	if saved.Datagrams > 0 {
		warn(cmd.ErrOrStderr(), bugreport.RawWarning)
	}
	if saved.HasNames {
		warn(cmd.ErrOrStderr(), bugreport.NamesWarning)
	}
	return nil
}
