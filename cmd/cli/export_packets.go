package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
)

// exportPackets writes the selected datagrams as a capture file. With a filter
// or --type, those are the frames that the matching records name.
func exportPackets(cmd *cobra.Command, in *input, selected *selection, named typeFlag, chosen capture.Format, output string) error {
	if !in.HasBytes() {
		return fmt.Errorf("%s holds no packets that can be written; export its records instead", in.Name)
	}
	if isStdout(output) && isTerminal(cmd.OutOrStdout()) {
		return errors.New("a capture is binary; write it to a file with -o, or pipe it on")
	}
	write := func(packets *export.Packets) error {
		return writeOutput(cmd, output, func(out io.Writer) error { return packets.Write(in.context(cmd), out, chosen) })
	}

	byRecords := selected.Filter != nil || len(named) > 0
	if !byRecords && len(selected.Conns) == 0 {
		// Time alone needs no analysis, so the input streams through.
		if err := write(export.PacketsDuring(in.Source, selected.Range())); err != nil {
			return err
		}
		in.warn(cmd.ErrOrStderr(), in.Warnings())
		return nil
	}

	types, err := selected.types(named)
	if err != nil {
		return err
	}
	loaded, overview, err := in.load(cmd)
	if err != nil {
		return err
	}
	var packets *export.Packets
	if byRecords {
		packets, err = export.PacketsOfRecords(cmd.Context(), loaded, selected.Selection, types)
	} else {
		packets = export.PacketsInScope(loaded, selected.Selection)
	}
	if err := errors.Join(err, selected.checkAgainst(overview)); err != nil {
		return err
	}
	return write(packets)
}
