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
	"github.com/tickscope/tickscope/internal/analysis/figures"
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
			"It exits with 2 if it could not check: when most of the game's packets are cut short or\n" +
			"unreadable, when the --sim program failed, or when --fail-on names a kind of finding\n" +
			"whose analysis did not run on every connection. It always says what was not checked.",
		Example: "  tickscope check soak.pcapng\n  tickscope check soak.pcapng --fail-on error,misprediction",
		Args:    needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			selected, err := selection.compile()
			if err != nil {
				return err
			}
			if err := refuseBudget(selected); err != nil {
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
			window := newWindow(selected)
			summary, err := collect(cmd, in, selected, window)
			if err != nil {
				return err
			}
			if window != nil {
				for i, c := range summary.Connections {
					summary.Connections[i] = window.Narrow(c)
				}
			}
			gate := check.Gate{Rules: rules, Simulated: cmd.Flags().Changed("sim"), SimulationBroke: in.failure() != nil}
			result := check.Judge(summary, gate)
			if err := writeVerdict(cmd.OutOrStdout(), in.Name, gate, result, summary.Findings); err != nil {
				return err
			}
			if result.Verdict == check.Failed {
				return errFound
			}
			if err := whyUnchecked(result, selected); err != nil {
				return fmt.Errorf("%s: %w", in.Name, err)
			}
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&failOn, "fail-on", []string{string(record.SeverityError)},
		"fail on these `KINDS` of finding; a severity stands for itself and all worse ones")
	choices(cmd, "fail-on", check.Rules()...)
	games.registerForFiles(cmd, config)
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

// identifying are the members of a connection that say which one it is. The others measure it.
var identifying = []string{
	"type", "conn", "client", "server", "later_ports", "same_as", "roles_guessed", "protocol", "layers",
	"player", "map", "tick_rate", "frame", "last_frame", "time", "end_time",
}

// refuseBudget fails on a filter that reads as a limit, since it would enforce none.
func refuseBudget(selected *selection) error {
	if !slices.Contains(selected.compiled.Types(), record.TypeConnection) {
		return nil
	}
	for _, member := range selected.compiled.Members(record.TypeConnection) {
		if !slices.Contains(identifying, member) {
			return fmt.Errorf("-Y only chooses what to check, so a condition on %s would never fail a capture; "+
				"a limit needs --budget, which this version lacks, so test the output of `tickscope summary --json` instead", member)
		}
	}
	return nil
}

// whyUnchecked returns nil if the capture passed or failed.
func whyUnchecked(result check.Result, selected *selection) error {
	switch result.Verdict {
	case check.NoGameTraffic:
		if selected.Narrows() {
			return errors.New("no game traffic lies within --conn, --from, --to and -Y, so nothing was checked")
		}
		return errors.New("no game traffic was recognised, so nothing was checked; see `tickscope summary`, or pass --protocol")
	case check.SimulationBroke:
		return errors.New("the check is incomplete, for the reason above")
	case check.Unreadable:
		lack := result.Lacks[0]
		return fmt.Errorf("too little of the game could be read to check it: on conn %d, %s; `tickscope summary` says more", lack.Conns[0], lack.Reason)
	case check.NotAnalysed:
		text := "the check is incomplete"
		for _, lack := range result.Lacks {
			text += fmt.Sprintf("\n  %s cannot be ruled out%s: %s", lack.Kind, onSome(lack.Conns, result.Games), lack.Reason)
		}
		if slices.ContainsFunc(result.Lacks, func(lack check.Lack) bool { return len(lack.Conns) < len(result.Games) }) {
			text += "\n  --conn checks only the connections that it names"
		}
		return errors.New(text)
	case check.Passed, check.Failed:
	}
	return nil
}

// onSome names some connections, unless they are all of the games.
func onSome(conns []int, games []*record.Connection) string {
	const maxNamed = 6
	if len(conns) == len(games) {
		return ""
	}
	return " on conn " + words.ShortList(words.Strings(conns...), maxNamed)
}

// writeVerdict lists the failing findings. If the capture passed or failed, it
// goes on to what was not checked, and ends with the verdict.
func writeVerdict(out io.Writer, name string, gate check.Gate, result check.Result, all []*record.Finding) error {
	var text strings.Builder
	export.WriteFindings(&text, result.Failing, 0)
	if result.Verdict == check.Passed || result.Verdict == check.Failed {
		verdict := "passed"
		if result.Verdict == check.Failed {
			verdict = "failed on " + words.Count(len(result.Failing), "finding")
		}
		for _, status := range []record.AnalysisStatus{record.AnalysisRan, record.AnalysisPartial, record.AnalysisInsufficient, record.AnalysisOff} {
			writeKinds(&text, status, gate, result.Games)
		}
		fmt.Fprintf(&text, "%s %s: %s with %s; %s\n", words.Printable(name), verdict,
			words.Count(len(result.Games), "connection"), export.CountFindings(all), export.Verification(result.Games))
	}
	// The verdict stands even if nobody reads it.
	if _, err := io.WriteString(out, text.String()); err != nil && !isClosedPipe(err) {
		return err
	}
	return nil
}

// writeKinds lists those of the gate's kinds whose analysis has a status on some connection.
func writeKinds(text *strings.Builder, status record.AnalysisStatus, gate check.Gate, games []*record.Connection) {
	var kinds []string
	for _, kind := range record.Kinds() {
		var conns []int
		for _, c := range games {
			if gate.FailsOn(kind) && c.AnalysisOf(kind).Status == status && !figures.CannotArise(c, kind) {
				conns = append(conns, c.Conn)
			}
		}
		if where := onSome(conns, games); len(conns) > 0 && where != "" {
			kinds = append(kinds, fmt.Sprintf("%s (%s)", kind, strings.TrimSpace(where)))
		} else if len(conns) > 0 {
			kinds = append(kinds, string(kind))
		}
	}
	if len(kinds) > 0 {
		fmt.Fprintf(text, "%s %s.\n", figures.CheckedFor(status), words.Join(kinds))
	}
}
