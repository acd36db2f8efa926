package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
)

// findingFlags pick one finding.
type findingFlags struct {
	id       int
	connName connValue
	when     whenValue
	// conn and at are set once the input is loaded. at is nil without --at.
	conn int
	at   *time.Duration
}

func (f *findingFlags) register(cmd *cobra.Command, atUsage string) {
	cmd.Flags().Var(&f.when, "at", atUsage+", "+timeUsage)
	cmd.Flags().IntVar(&f.id, "finding", 0, "the finding with this `ID`, as summary lists it (default: the worst)")
	cmd.Flags().Var(&f.connName, "conn", "only this `CONNECTION`, "+connUsage)
}

func (f *findingFlags) check(cmd *cobra.Command) error {
	if f.when.set && cmd.Flags().Changed("finding") {
		return errors.New("give --at or --finding, not both")
	}
	if cmd.Flags().Changed("finding") && f.id < 1 {
		return errors.New("--finding and --conn count from 1")
	}
	return nil
}

// open opens the files of a command line, in which loading then finds --conn and --at.
func (f *findingFlags) open(cmd *cobra.Command, paths []string, games *gameFlags) (*input, error) {
	in, err := openInput(cmd, paths, games)
	if err == nil {
		in.locate = f.locate
	}
	return in, err
}

func (f *findingFlags) locate(overview *inspect.Overview) (err error) {
	start := overview.Capture.Start
	if err := f.when.Within(start, overview.Length(), 0, 0); err != nil {
		return fmt.Errorf("--at %w", err)
	}
	if f.when.set {
		f.at = new(f.when.Since(start))
	}
	f.conn, err = findConn(inspect.ConnName(f.connName), overview)
	return err
}

func (f *findingFlags) query() explain.Query {
	return explain.Query{ID: f.id, Conn: f.conn, At: f.at}
}

func newExplainCommand(config *Config) *cobra.Command {
	var games gameFlags
	var which findingFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain FILE...",
		Short: "Tell what happened at a time, or what led to a finding",
		Long: "explain gives the chain of causes in plain sentences, with frame numbers. Each step is\n" +
			"marked as observed in the capture, inferred, or a mere coincidence. With neither --at nor\n" +
			"--finding it explains the worst finding, or the one that a bug report is about.",
		Example: "  tickscope explain match.pcapng --at 12s\n  tickscope explain match.pcapng --finding 3 --json",
		Args:    needFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := which.check(cmd); err != nil {
				return err
			}
			in, err := which.open(cmd, args, &games)
			if err != nil {
				return err
			}
			defer in.close()
			explanation, err := explainInput(cmd, in, &which)
			if err != nil {
				return err
			}
			return writeOutput(cmd, "", func(out io.Writer) error {
				if asJSON {
					encoder := json.NewEncoder(out)
					encoder.SetEscapeHTML(false)
					return encoder.Encode(explanation)
				}
				_, err := io.WriteString(out, explanation.Text(textWidth(cmd.OutOrStdout())))
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write one JSON object")
	which.register(cmd, "what happened around this time")
	games.registerForFiles(cmd, config)
	return cmd
}

func explainInput(cmd *cobra.Command, in *input, which *findingFlags) (*explain.Explanation, error) {
	loaded, overview, err := in.load(cmd)
	if err != nil {
		return nil, err
	}
	games := inspect.Recognised(overview.Connections)
	if len(games) == 0 {
		return nil, fmt.Errorf("%s: no game traffic was recognised, so there is nothing to explain; see `tickscope summary`, or pass --protocol", in.Name)
	}
	if which.at != nil {
		explanation, err := explain.At(in.context(cmd), loaded, which.conn, *which.at)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in.Name, err)
		}
		return explanation, nil
	}
	found, err := explain.Pick(loaded, which.query())
	if errors.Is(err, explain.ErrNoFinding) {
		if which.conn != 0 {
			games = slices.DeleteFunc(games, func(c *record.Connection) bool { return c.Conn != which.conn })
		}
		return &explain.Explanation{
			Title: "There is no finding to explain; " + export.Verification(games) + ". To see what happened at a time, pass --at.",
			Steps: []explain.Step{},
		}, nil
	}
	if err != nil {
		return nil, err
	}
	return explain.Finding(in.context(cmd), loaded, found)
}

// textWidth returns the width at which to wrap prose, or 0 for a pipe, where
// whole lines suit grep.
func textWidth(out io.Writer) int {
	const widest = 120
	return min(terminalWidth(out), widest)
}
