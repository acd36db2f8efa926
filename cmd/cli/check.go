package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/check"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/text/words"
)

func newCheckCommand(config *Config) *cobra.Command {
	var games gameFlags
	var selection selectionFlags
	var failOn []string
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Fail if a capture has findings, for a game's CI",
		Long: "check exits with 1 if the capture has a finding that --fail-on names, and with 0 if not.\n" +
			"It exits with 2 if it could not check: when it decoded no game packet, when the --sim\n" +
			"program failed, or when --fail-on names desync and replay verified no tick.",
		Example: "  tickscope check soak.pcapng\n  tickscope check soak.pcapng --fail-on error,misprediction",
		Args:    needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			selected, err := selection.compile()
			if err != nil {
				return err
			}
			rules, err := parseRules(failOn)
			if err != nil {
				return err
			}
			in, err := openInput(cmd, args, &games)
			if err != nil {
				return err
			}
			defer in.close()
			summary, err := collect(cmd, in, selected)
			if err != nil {
				return err
			}
			result := check.Judge(summary, rules, in.failure() != nil)
			if err := whyUnchecked(result.Verdict, selected); err != nil {
				return fmt.Errorf("%s: %w", in.Name, err)
			}
			return writeVerdict(cmd.OutOrStdout(), in.Name, result, summary.Findings)
		},
	}
	cmd.Flags().StringSliceVar(&failOn, "fail-on", []string{string(record.SeverityError)},
		"fail on these `KINDS` of finding; a severity stands for itself and all worse ones")
	choices(cmd, "fail-on", check.Rules()...)
	games.register(cmd, config)
	selection.register(cmd)
	return cmd
}

func parseRules(names []string) ([]check.Rule, error) {
	if len(names) == 0 {
		// An empty --fail-on would let every capture pass.
		names = []string{""}
	}
	var rules []check.Rule
	for _, name := range names {
		rule := check.Rule(name)
		if !slices.Contains(check.Rules(), rule) {
			return nil, fmt.Errorf("--fail-on %q is neither a severity nor a kind of finding; choose from %s", name, words.Join(check.Rules()))
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// whyUnchecked returns nil if the capture passed or failed.
func whyUnchecked(verdict check.Verdict, selected *selection) error {
	switch verdict {
	case check.NoGameTraffic:
		if selected.Narrows() {
			return errors.New("no game traffic lies within --conn, --from, --to and -Y, so nothing was checked")
		}
		return errors.New("no game traffic was recognised, so nothing was checked; see `tickscope summary`, or pass --protocol")
	case check.SimulationBroke:
		return errors.New("the check is incomplete, for the reason above")
	case check.NothingVerified:
		return errors.New("replay verified no tick, so desyncs were not checked; `tickscope summary` says why")
	case check.Passed, check.Failed:
	}
	return nil
}

// writeVerdict returns errFound if the capture failed.
func writeVerdict(out io.Writer, name string, result check.Result, all []*record.Finding) error {
	verdict := "passed"
	if result.Verdict == check.Failed {
		verdict = "failed on " + words.Count(len(result.Failing), "finding")
	}
	var text strings.Builder
	export.WriteFindings(&text, result.Failing, 0)
	fmt.Fprintf(&text, "%s %s: %s with %s; %s\n", words.Printable(name), verdict,
		words.Count(len(result.Games), "connection"), export.CountFindings(all), export.Verification(result.Games))
	// The verdict stands even if nobody reads it.
	if _, err := io.WriteString(out, text.String()); err != nil && !isClosedPipe(err) {
		return err
	}
	if result.Verdict == check.Failed {
		return errFound
	}
	return nil
}
