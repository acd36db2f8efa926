package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/capture/proxy"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui"
)

// view shows an input in the terminal interface, or prints its summary if the
// output is not a terminal that can show it.
func view(cmd *cobra.Command, in *input, flags *selectionFlags) error {
	selected, err := flags.compile()
	if err != nil {
		return err
	}
	if err := selected.bind(cmd, in); err != nil {
		return err
	}
	if !canRedraw(cmd.OutOrStdout()) {
		return summarize(cmd, in, selected, summaryFlags{})
	}
	if err := selected.oneConn("the terminal interface"); err != nil {
		return err
	}
	loaded, err := inspect.Load(in.context(cmd), &in.Input)
	if err != nil {
		return err
	}
	defer loaded.Close()

	options := tui.Options{
		Filter: flags.expression, From: selected.from, To: selected.to,
		StdinIsData: slices.Contains(in.paths, "-"),
		Checker:     in,
	}
	if relay, ok := in.Source.(*proxy.Proxy); ok {
		options.Advice = fmt.Sprintf("Point the game's clients at %v.", relay.Addr())
	}
	if selected.byName {
		options.ConnName = string(flags.conns[0])
	} else if len(selected.Conns) > 0 {
		options.Conn = selected.Conns[0]
	}
	placeGiven := len(selected.Conns) > 0 || options.From != 0 || options.To != 0
	if in.Report != nil && !placeGiven {
		options.Finding = in.Report.Finding
	}
	err = tui.Run(cmd.Context(), loaded, options)
	if source, ok := in.Source.(io.Closer); ok && in.Live {
		// What the kernel still holds belongs in the recording.
		_ = source.Close()
		_ = loaded.Wait() // The overview has its error.
	}
	overview := loaded.Overview()
	in.warn(cmd.ErrOrStderr(), overview.Warnings)
	return errors.Join(err, overview.Err)
}
