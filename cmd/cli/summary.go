package cli

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/bandwidth"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
)

// summaryRows is as long as a list gets without --all.
const summaryRows = 40

type summaryFlags struct {
	json, all, bandwidth, each bool
}

func newSummaryCommand(config *Config) *cobra.Command {
	var games gameFlags
	var selection selectionFlags
	var flags summaryFlags
	cmd := &cobra.Command{
		Use:   "summary FILE...",
		Short: "List the connections and rank the findings",
		Args:  needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.each {
				return summarizeEach(cmd, args, &games, &selection, flags)
			}
			selected, err := selection.compile()
			if err != nil {
				return err
			}
			in, err := selected.open(cmd, args, &games)
			if err != nil {
				return err
			}
			defer in.close()
			return summarize(cmd, in, selected, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "write one JSON object")
	cmd.Flags().BoolVar(&flags.all, "all", false, "list every connection and finding, not only the worst")
	cmd.Flags().BoolVar(&flags.bandwidth, "bandwidth", false, "also break the bytes down by call, message, field and entity")
	cmd.Flags().BoolVar(&flags.each, "each", false, "give one row for each capture, the worst first; a folder stands for the captures in it")
	games.registerForFiles(cmd, config)
	selection.register(cmd)
	return cmd
}

func summarize(cmd *cobra.Command, in *input, selected *selection, flags summaryFlags) error {
	var collected *inspect.Summary
	var usage *bandwidth.Usage
	var window *figures.Window
	if !flags.json {
		window = newWindow(selected)
	}
	var err error
	if flags.bandwidth {
		collected, usage, err = collectWithBandwidth(cmd, in, selected, window)
	} else {
		collected, err = collect(cmd, in, selected, window)
	}
	if err != nil {
		return err
	}
	summary := export.Summary{
		Capture: in.Record(), Connections: collected.Connections, Findings: collected.Findings, LeftOut: collected.LeftOut,
		Incidents: incident.Find(collected.Connections, collected.Findings), Bandwidth: usage, Window: window, OtherEnd: in.OtherEnd,
	}
	used := defaultsOf(cmd.Context())
	summary.Defaults = used.Defaults
	used.reported = true
	return writeOutput(cmd, "", func(out io.Writer) error {
		if flags.json {
			return summary.WriteJSON(out)
		}
		if !flags.all {
			summary.MaxRows = summaryRows
			if len(summary.Connections) > summaryRows {
				// Only the first are listed, so those should be the worst.
				slices.SortFunc(summary.Connections, inspect.CompareConnections)
			}
		}
		summary.Width = terminalWidth(cmd.OutOrStdout())
		return summary.WriteText(out)
	})
}

// newWindow returns nil if neither --from nor --to is given.
func newWindow(selected *selection) *figures.Window {
	if selected.Times == nil {
		return nil
	}
	return figures.NewWindow(*selected.Times)
}

// collect gathers the selected connections and findings in one pass, and fills the window unless it is nil.
func collect(cmd *cobra.Command, in *input, selected *selection, window *figures.Window) (*inspect.Summary, error) {
	if err := selected.forSummary(); err != nil {
		return nil, err
	}
	var summary inspect.Summary
	types := inspect.SummaryTypes()
	if window != nil {
		types = figures.WindowTypes()
	}
	err := in.stream(cmd, dissect.Options{Types: types, Conns: selected.Conns}, func(rec record.Record) error {
		selected.see(rec)
		if window != nil {
			window.Add(rec)
		}
		if !slices.Contains(inspect.SummaryTypes(), rec.RecordType()) || !selected.MatchesInSummary(rec) {
			return nil
		}
		return summary.Add(rec)
	})
	if err != nil {
		return nil, err
	}
	summary.Sort()
	warn(cmd.ErrOrStderr(), summary.Warnings()...)
	return &summary, selected.check()
}

// collectInRange is like collect, and gives the connections the figures of --from and --to.
func collectInRange(cmd *cobra.Command, in *input, selected *selection) (*inspect.Summary, error) {
	window := newWindow(selected)
	summary, err := collect(cmd, in, selected, window)
	if err != nil || window == nil {
		return summary, err
	}
	for i, c := range summary.Connections {
		summary.Connections[i] = window.Narrow(c)
	}
	return summary, nil
}

// collectWithBandwidth keeps the datagrams, to decode them again field by field.
func collectWithBandwidth(cmd *cobra.Command, in *input, selected *selection, window *figures.Window) (*inspect.Summary, *bandwidth.Usage, error) {
	if err := selected.oneConn("--bandwidth"); err != nil {
		return nil, nil, err
	}
	if err := selected.forSummary(); err != nil {
		return nil, nil, err
	}
	// As in the terminal interface, a limit of 0 is no limit here.
	measurement := bandwidth.Begin(inspect.OptionalRange(selected.from, selected.to))
	loaded, overview, err := selected.load(cmd, in, measurement)
	if err != nil {
		return nil, nil, err
	}
	summary := overview.Summary
	summary.Connections = inspect.Where(summary.Connections, selected.MatchesInSummary)
	summary.Findings = inspect.Where(summary.Findings, selected.MatchesInSummary)
	if err := selected.checkAgainst(overview); err != nil {
		return nil, nil, err
	}
	if window != nil {
		if err := fillWindow(in.context(cmd), window, loaded, overview, summary.Connections); err != nil {
			return nil, nil, err
		}
	}
	usage, err := measurement.Finish(in.context(cmd), loaded, selected.Conns)
	return &summary, usage, err
}

// fillWindow analyses the connections of a loaded capture again, for their records.
func fillWindow(ctx context.Context, window *figures.Window, loaded *inspect.Capture, overview *inspect.Overview, connections []*record.Connection) error {
	for _, f := range overview.Findings {
		window.Add(f)
	}
	types := slices.DeleteFunc(figures.WindowTypes(), func(t record.Type) bool { return t == record.TypeFinding })
	for _, c := range connections {
		err := loaded.Analyse(ctx, c.Conn, types, func(rec record.Record) error {
			window.Add(rec)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
