package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/inspect"
)

// exportPackets writes the selected datagrams as a capture file. With a filter
// or --type, those are the frames that the matching records name.
func exportPackets(cmd *cobra.Command, in *input, selected *selection, named typeFlag, chosen format, output string) error {
	if !in.HasBytes() {
		return fmt.Errorf("%s holds no packets that can be written; export its records instead", in.Name)
	}
	if isStdout(output) && isTerminal(cmd.OutOrStdout()) {
		return errors.New("a capture is binary; write it to a file with -o, or pipe it on")
	}
	source, frames, err := selectPackets(cmd, in, selected, named)
	if err != nil {
		return err
	}
	ctx := in.context(cmd)
	return writeOutput(cmd, output, func(out io.Writer) error {
		writer, err := capture.NewWriter(out, capture.FormatFor("."+string(chosen)))
		var datagram decode.Datagram
		for err == nil {
			if err = errors.Join(source.Next(&datagram), ctx.Err()); err != nil {
				break
			}
			if at := record.Seconds(datagram.Elapsed); selected.Range().Holds(at) && (frames == nil || frames[datagram.Frame]) {
				err = writer.Write(&datagram)
			}
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
		if source == in.Source {
			in.warn(cmd.ErrOrStderr(), in.Warnings())
		}
		return writer.Flush()
	})
}

// selectPackets returns the datagrams of the selected connections, and which of
// their frames are selected; nil means all.
func selectPackets(cmd *cobra.Command, in *input, selected *selection, named typeFlag) (dissect.Source, map[int64]bool, error) {
	byRecords := selected.Filter != nil || len(named) > 0
	if !byRecords && len(selected.Conns) == 0 {
		return in.Source, nil, nil
	}
	types, err := selected.types(named)
	if err != nil {
		return nil, nil, err
	}
	loaded, overview, err := in.load(cmd)
	if err != nil {
		return nil, nil, err
	}
	var conns []int
	for _, c := range overview.Connections {
		if selected.InScope(c) {
			conns = append(conns, c.Conn)
		}
	}
	var frames map[int64]bool
	if byRecords {
		frames = map[int64]bool{}
		err = markFrames(cmd.Context(), loaded, overview, selected, types, frames)
	}
	return loaded.Datagrams(conns, 0), frames, errors.Join(err, selected.checkAgainst(overview))
}

// markFrames notes the frames that the selected records name. A connection
// names all of its own.
func markFrames(ctx context.Context, loaded *inspect.Capture, overview *inspect.Overview, selected *selection, types []record.Type, frames map[int64]bool) error {
	wanted := func(rec record.Record) bool { return slices.Contains(types, rec.RecordType()) && selected.Matches(rec) }
	for _, f := range overview.Findings {
		if wanted(f) {
			for _, frame := range f.Frames {
				frames[frame] = true
			}
		}
	}
	for _, c := range overview.Connections {
		if !selected.InScope(c) {
			continue
		}
		whole, made := wanted(c), types
		if whole {
			made = []record.Type{record.TypeDatagram}
		}
		err := loaded.Analyse(ctx, c.Conn, made, func(rec record.Record) error {
			if whole || wanted(rec) {
				for _, frame := range framesOf(rec) {
					frames[frame] = true
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// framesOf lists the frames that carry a record's subject.
func framesOf(rec record.Record) []int64 {
	switch rec := rec.(type) {
	case *record.Finding, *record.Connection:
		// Only the first pass has their final form.
	case *record.Event:
		return rec.Frames
	case *record.Packet:
		if rec.Captured {
			return []int64{rec.Frame}
		}
	case record.Located:
		return []int64{rec.Head().Frame}
	}
	return nil
}
