package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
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
			failing, err := failingKinds(failOn)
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
			return judge(cmd, in, selected, summary, failing, slices.Contains(failOn, string(record.KindDesync)))
		},
	}
	cmd.Flags().StringSliceVar(&failOn, "fail-on", []string{string(record.SeverityError)},
		"fail on these `KINDS` of finding; a severity stands for itself and all worse ones")
	choices(cmd, "fail-on", failOnNames()...)
	games.register(cmd, config)
	selection.register(cmd)
	return cmd
}

func failOnNames() []string {
	names := []string{string(record.SeverityError), string(record.SeverityWarning), string(record.SeverityInfo)}
	for _, kind := range record.Kinds() {
		names = append(names, string(kind))
	}
	return names
}

func failingKinds(names []string) ([]record.Kind, error) {
	if len(names) == 0 {
		names = []string{""}
	}
	var failing []record.Kind
	for _, name := range names {
		if !slices.Contains(failOnNames(), name) {
			return nil, fmt.Errorf("--fail-on %q is neither a severity nor a kind of finding; choose from %s", name, strings.Join(failOnNames(), ", "))
		}
		least := record.Severity(name).Weight()
		for _, kind := range record.Kinds() {
			if string(kind) == name || least > 0 && kind.Severity().Weight() >= least {
				failing = append(failing, kind)
			}
		}
	}
	return failing, nil
}

func judge(cmd *cobra.Command, in *input, selected *selection, summary *inspect.Summary, failing []record.Kind, needsReplay bool) error {
	found := slices.DeleteFunc(slices.Clone(summary.Findings), func(f *record.Finding) bool { return !slices.Contains(failing, f.Kind) })
	games := slices.DeleteFunc(summary.Connections, func(c *record.Connection) bool {
		unread := c.C2S.Truncated + c.S2C.Truncated + c.C2S.Malformed + c.S2C.Malformed
		return c.Protocol == record.UnknownProtocol || unread == c.Packets
	})
	switch {
	case len(found) > 0:
	case len(games) == 0 && selected.Narrows():
		return fmt.Errorf("%s: no game traffic lies within --conn, --from, --to and -Y, so nothing was checked", in.Name)
	case len(games) == 0:
		return fmt.Errorf("%s: no game traffic was recognised, so nothing was checked; see `tickscope summary`, or pass --protocol", in.Name)
	case in.failure() != nil:
		return fmt.Errorf("%s: the check is incomplete, for the reason above", in.Name)
	case needsReplay && !slices.ContainsFunc(games, func(c *record.Connection) bool { return c.VerifiedTicks > 0 }):
		return fmt.Errorf("%s: replay verified no tick, so desyncs were not checked; `tickscope summary` says why", in.Name)
	}

	var text strings.Builder
	export.WriteFindings(&text, found, 0)
	verdict, result := "passed", error(nil)
	if len(found) > 0 {
		verdict, result = "failed on "+words.Count(len(found), "finding"), errFound
	}
	fmt.Fprintf(&text, "%s %s: %s with %s; %s\n", words.Printable(in.Name), verdict,
		words.Count(len(games), "connection"), export.CountFindings(summary.Findings), export.Verification(games))
	// The verdict stands even if nobody reads it.
	if _, err := io.WriteString(cmd.OutOrStdout(), text.String()); err != nil && !isClosedPipe(err) {
		return err
	}
	return result
}
