package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
)

// summaryRows is as long as a list gets without --all.
const summaryRows = 40

type summaryFlags struct {
	json, all bool
}

func newSummaryCommand() *cobra.Command {
	var games gameFlags
	var selection selectionFlags
	var flags summaryFlags
	cmd := &cobra.Command{
		Use:   "summary FILE...",
		Short: "List the connections and rank the findings",
		Args:  needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			selected, err := selection.compile()
			if err != nil {
				return err
			}
			in, err := openInput(cmd, args, &games)
			if err != nil {
				return err
			}
			defer in.close()
			return summarize(cmd, in, selected, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "write one JSON object")
	cmd.Flags().BoolVar(&flags.all, "all", false, "list every connection and finding, not only the worst")
	games.register(cmd)
	selection.register(cmd)
	return cmd
}

func summarize(cmd *cobra.Command, in *input, selected *selection, flags summaryFlags) error {
	collected, err := collect(cmd, in, selected)
	if err != nil {
		return err
	}
	summary := export.Summary{Capture: in.Record(), Connections: collected.Connections, Findings: collected.Findings}
	if !flags.all {
		summary.MaxRows = summaryRows
	}
	return writeOutput(cmd, "", func(out io.Writer) error {
		if flags.json {
			return summary.WriteJSON(out)
		}
		if !flags.all && len(summary.Connections) > summaryRows {
			slices.SortFunc(summary.Connections, inspect.CompareConnections)
		}
		return summary.WriteText(out)
	})
}

// collect gathers the selected connections and findings.
func collect(cmd *cobra.Command, in *input, selected *selection) (*inspect.Summary, error) {
	var summary inspect.Summary
	err := in.stream(cmd, dissect.Options{Types: inspect.SummaryTypes()}, func(rec record.Record) error {
		if !selected.matches(rec) {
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
