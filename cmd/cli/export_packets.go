package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
)

// packetFile is the capture file to write.
type packetFile struct {
	path   string
	format capture.Format
	// plaintext lets what was decrypted into the comments.
	plaintext bool
}

// exportPackets writes the selected datagrams as a capture file. With a filter
// or --type, those are the frames that the matching records name.
func exportPackets(cmd *cobra.Command, in *input, selected *selection, named typeFlag, file packetFile) error {
	if !in.HasBytes() {
		return fmt.Errorf("%s holds no packets that can be written; export its records instead", in.Name)
	}
	if isStdout(file.path) && isTerminal(cmd.OutOrStdout()) {
		return errors.New("a capture is binary; write it to a file with -o, or pipe it on")
	}
	write := func(packets *export.Packets) error {
		packets.Plaintext = file.plaintext
		err := writeOutput(cmd, file.path, func(out io.Writer) error {
			err := packets.Write(in.context(cmd), out, file.format)
			selected.length = max(selected.length, packets.Latest)
			return cmp.Or(err, selected.checkTimes())
		})
		warn(cmd.ErrOrStderr(), packets.Warnings...)
		return err
	}

	byRecords := selected.Filter != nil || len(named) > 0
	byTime := !byRecords && len(selected.Conns) == 0
	// Findings are known only later, and whoever reads the pipe may be watching live traffic.
	pipeToPipe := !in.hasKnownSize() && in.Report == nil && isStdout(file.path)
	if byTime && (file.format == capture.Pcap || pipeToPipe) {
		// Without summaries and findings there is no analysis, so the input streams through.
		packets := export.PacketsDuring(in.Source, selected.Range())
		packets.StopsEarly = selected.mayStopEarly(in)
		if err := write(packets); err != nil {
			return err
		}
		in.warn(cmd.ErrOrStderr(), in.Warnings())
		return nil
	}

	types, err := selected.types(named)
	if err != nil {
		return err
	}
	in.KeepsEveryFlow = byTime
	loaded, overview, err := in.load(cmd)
	if err != nil {
		return err
	}
	var packets *export.Packets
	switch {
	case byTime:
		packets = export.PacketsOf(loaded, loaded.Kept(), selected.Range())
	case byRecords:
		packets, err = export.PacketsOfRecords(cmd.Context(), loaded, selected.Selection, types)
	default:
		packets = export.PacketsInScope(loaded, selected.Selection)
	}
	if err := errors.Join(err, selected.checkAgainst(overview)); err != nil {
		return err
	}
	return write(packets)
}
