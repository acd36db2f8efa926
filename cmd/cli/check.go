package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/check"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/export/verdict"
	"github.com/tickscope/tickscope/internal/text/words"
)

// failOnNothing is the value of --fail-on that leaves the verdict to the budgets.
const failOnNothing = "none"

var checkFormats = map[string]func(*verdict.Report, io.Writer) error{
	"text": (*verdict.Report).WriteText, "json": (*verdict.Report).WriteJSON, "junit": (*verdict.Report).WriteJUnit,
}

type checkFlags struct {
	games     gameFlags
	selection selectionFlags
	failOn    []string
	budgets   []string
	format    string
}

func newCheckCommand(config *Config) *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Fail if a capture has findings or breaks a budget, for a game's CI",
		Long: "check exits with 1 if the capture has a finding that --fail-on names, or a connection that\n" +
			"breaks a --budget, and with 0 if not. It exits with 2 if it could not check: when most of\n" +
			"the game's packets are cut short or unreadable, when the --sim program failed, when\n" +
			"--fail-on names a kind of finding whose analysis did not run on every connection, or when\n" +
			"the capture cannot tell whether a budget holds. It always says what was not checked.",
		Example: "  tickscope check soak.pcapng\n  tickscope check soak.pcapng --fail-on error,misprediction\n" +
			"  tickscope check soak.pcapng --budget 's2c.kbit_per_s < 64' --budget 'rtt.p95_ms < 80' --format junit",
		Args: needFiles,
		RunE: flags.run,
	}
	cmd.Flags().StringSliceVar(&flags.failOn, "fail-on", []string{string(record.SeverityError)},
		"fail on these `KINDS` of finding; a severity stands for itself and all worse ones, and none leaves it to --budget")
	choices(cmd, "fail-on", append(check.Rules(), failOnNothing)...)
	cmd.Flags().StringArrayVar(&flags.budgets, "budget", nil,
		"fail unless this `EXPRESSION` holds for every connection, such as 'c2s.loss_percent <= 2'; may repeat")
	cmd.Flags().StringVar(&flags.format, "format", "text", "write the verdict in this `FORMAT`: text, json or junit")
	choices(cmd, "format", slices.Sorted(maps.Keys(checkFormats))...)
	flags.games.registerForFiles(cmd, config)
	flags.selection.register(cmd)
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, args []string) error {
	write := checkFormats[f.format]
	if write == nil {
		return fmt.Errorf("--format %q is not one of text, json, junit", f.format)
	}
	selected, err := f.selection.compile()
	if err != nil {
		return err
	}
	if err := refuseFilterAsBudget(selected); err != nil {
		return err
	}
	gate, err := f.gate(cmd, selected)
	if err != nil {
		return err
	}
	in, err := selected.open(cmd, args, &f.games)
	if err != nil {
		return err
	}
	defer in.close()
	summary, err := collectInRange(cmd, in, selected)
	if err != nil {
		return err
	}
	gate.SimulationBroke = in.failure() != nil
	result := check.Judge(summary, gate)
	report := verdict.Report{Capture: in.Record(), Gate: gate, Result: result, Findings: summary.Findings, Incomplete: whyUnchecked(result, selected)}
	// The verdict stands even if nobody reads it.
	if err := write(&report, cmd.OutOrStdout()); err != nil && !isClosedPipe(err) {
		return err
	}
	switch {
	case result.Verdict == check.Failed:
		return errFound
	case report.Incomplete != "":
		return fmt.Errorf("%s: %s", in.Name, report.Incomplete)
	}
	return nil
}

func (f *checkFlags) gate(cmd *cobra.Command, selected *selection) (gate check.Gate, err error) {
	gate.Simulated = cmd.Flags().Changed("sim")
	for _, expr := range f.budgets {
		limit, err := parseBudget(expr, selected)
		if err != nil {
			return gate, fmt.Errorf("--budget: %w", err)
		}
		gate.Budgets = append(gate.Budgets, limit)
	}
	onlyBudgets := slices.Equal(f.failOn, []string{failOnNothing})
	if onlyBudgets && len(f.budgets) == 0 {
		return gate, errors.New("--fail-on none needs a --budget, or every capture would pass")
	}
	// Whoever names a protocol, a simulation or findings expects a game to be recognised.
	wantsFindings := cmd.Flags().Changed("fail-on") && !onlyBudgets
	gate.AnyProtocol = f.games.protocol == "" && !gate.Simulated && !wantsFindings
	if !onlyBudgets {
		gate.Rules, err = parseRules(f.failOn)
	}
	return gate, err
}

func parseBudget(expr string, selected *selection) (*filter.Limit, error) {
	limit, err := filter.CompileLimit(expr, record.TypeConnection)
	if err != nil {
		return nil, err
	}
	for _, name := range limit.Names() {
		if selected.Times != nil && !figures.WindowGives(name) {
			return nil, fmt.Errorf("%s is known only for a whole connection, and not between --from and --to", name)
		}
	}
	return limit, nil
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

// refuseFilterAsBudget fails on a filter that reads as a limit, since it would enforce none.
func refuseFilterAsBudget(selected *selection) error {
	if !slices.Contains(selected.compiled.Types(), record.TypeConnection) {
		return nil
	}
	for _, member := range selected.compiled.Members(record.TypeConnection) {
		if !slices.Contains(identifying, member) {
			return fmt.Errorf("-Y only chooses what to check, so a condition on %s would never fail a capture; "+
				"give the condition that must hold as --budget instead", member)
		}
	}
	return nil
}

// whyUnchecked returns "" if the capture passed or failed.
func whyUnchecked(result check.Result, selected *selection) string {
	switch result.Verdict {
	case check.NoGameTraffic:
		if selected.Narrows() {
			return "no game traffic lies within --conn, --from, --to and -Y, so nothing was checked"
		}
		return "no game traffic was recognised, so nothing was checked; see `tickscope summary`, or pass --protocol"
	case check.SimulationBroke:
		return "the check is incomplete, for the reason above"
	case check.Unreadable:
		lack := result.Lacks[0]
		return fmt.Sprintf("too little of the game could be read to check it: on conn %d, %s; `tickscope summary` says more", lack.Conns[0], lack.Reason)
	case check.NotAnalysed:
		text := "the check is incomplete"
		for _, lack := range result.Lacks {
			text += fmt.Sprintf("\n  %s cannot be ruled out%s: %s", lack.Kind, verdict.OnSome(lack.Conns, result.Games), lack.Reason)
		}
		if slices.ContainsFunc(result.Lacks, func(lack check.Lack) bool { return len(lack.Conns) < len(result.Games) }) {
			text += "\n  --conn checks only the connections that it names"
		}
		return text
	case check.NotMeasured:
		return "the check is incomplete, since the capture cannot tell whether every budget holds; --conn or -Y leaves connections out"
	case check.TooMany:
		return "the check is incomplete, since there are too many connections to hold them all against the budgets; --conn or -Y chooses some"
	case check.Passed, check.Failed:
	}
	return ""
}
