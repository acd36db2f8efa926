package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/analysis/compare"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
)

type compareFlags struct {
	games     gameFlags
	selection selectionFlags
	json, all bool
}

func newCompareCommand(config *Config) *cobra.Command {
	var flags compareFlags
	cmd := &cobra.Command{
		Use:   "compare BEFORE AFTER",
		Short: "Say what changed between two captures",
		Long: "compare sets two captures side by side: bandwidth by message and field, loss, round trip,\n" +
			"input margin, corrections and findings, each per player and second. It calls a difference\n" +
			"a change only if it stands out from how much each run varies, and says where the runs are\n" +
			"too short to tell. The flags apply to both captures.",
		Example: "  tickscope compare main.pcapng branch.pcapng\n  tickscope compare main.pcapng branch.pcapng --from 5s --json",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("compare needs two captures, as in `%s before.pcapng after.pcapng`", cmd.CommandPath())
			}
			return nil
		},
		RunE: flags.run,
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "write one JSON object")
	cmd.Flags().BoolVar(&flags.all, "all", false, "list every message and field, not only the largest changes")
	flags.games.registerForFiles(cmd, config)
	flags.selection.register(cmd)
	_ = cmd.Flags().MarkHidden("other-end")
	_ = cmd.Flags().MarkHidden("same-clock")
	return cmd
}

func (f *compareFlags) run(cmd *cobra.Command, args []string) error {
	if f.games.otherEnd.path != "" {
		return errors.New("--other-end belongs to one capture, and compare reads two")
	}
	if args[0] == "-" && args[1] == "-" {
		return errors.New("only one of the two captures can be standard input")
	}
	before, err := f.measure(cmd, args[0])
	if err != nil {
		return err
	}
	after, err := f.measure(cmd, args[1])
	if err != nil {
		return err
	}
	comparison := export.Comparison{Comparison: compare.Runs(before, after), All: f.all}
	return writeOutput(cmd, "", func(out io.Writer) error {
		if f.json {
			return comparison.WriteJSON(out)
		}
		return comparison.WriteText(out)
	})
}

// measure closes the capture again, so that only one is held at a time.
func (f *compareFlags) measure(cmd *cobra.Command, path string) (*compare.Run, error) {
	selected, err := f.selection.compile()
	if err != nil {
		return nil, err
	}
	if err := selected.forSummary(); err != nil {
		return nil, err
	}
	in, err := selected.open(cmd, []string{path}, &f.games)
	if err != nil {
		return nil, err
	}
	defer in.close()
	recorder := compare.NewRecorder(selected.Range())
	loaded, overview, err := in.load(cmd, recorder)
	if err == nil {
		err = selected.checkAgainst(overview)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	connections := inspect.Where(overview.Connections, selected.MatchesInSummary)
	findings := inspect.Where(overview.Findings, selected.MatchesInSummary)
	run, err := recorder.Finish(in.context(cmd), loaded, connections, findings)
	if errors.Is(err, compare.ErrNoPlayers) && !loaded.HasBytes() {
		return nil, fmt.Errorf("%s has only stored records, and compare needs the packets", in.Name)
	}
	if errors.Is(err, compare.ErrNoPlayers) {
		return nil, fmt.Errorf("%s: %w%s; `tickscope summary` shows what it holds", in.Name, err, selected.inRange())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	return run, nil
}
