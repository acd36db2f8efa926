package export

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/spool"
)

// A source is well past a time once so many datagrams in a row are so many seconds
// later. A few may have wrong timestamps, or come from another interface's buffer.
const (
	pastDatagrams = 1000
	pastSeconds   = 10
)

// Packets are the datagrams to write as a capture file.
type Packets struct {
	// LastFrame, unless it is 0, ends the file however fast a live capture grows.
	LastFrame int64
	// Plaintext lets what was decrypted into the comments.
	Plaintext bool
	// Warnings are for the user, once the file is written.
	Warnings []string
	// StopsEarly says to read no further once the source is well past the chosen times.
	StopsEarly bool
	// Latest is the latest time that Write has read, whether it was chosen or not.
	Latest time.Duration

	source dissect.Source
	// loaded and merged, which is the source, are nil if there was no analysis.
	loaded *inspect.Capture
	merged *spool.Merged
	times  inspect.TimeRange
	// past counts the datagrams in a row that are pastSeconds beyond those times.
	past int
	// frames is nil if every frame is wanted.
	frames frameSet
}

// PacketsDuring chooses by time alone, which needs no analysis. The comments then
// give nothing but the frame.
func PacketsDuring(source dissect.Source, times inspect.TimeRange) *Packets {
	return &Packets{source: source, times: times}
}

// PacketsOf chooses the datagrams of some connections, by time.
func PacketsOf(loaded *inspect.Capture, conns []int, times inspect.TimeRange) *Packets {
	merged := loaded.Datagrams(conns, 0)
	return &Packets{source: merged, merged: merged, loaded: loaded, times: times}
}

// PacketsInScope chooses the datagrams of the selected connections and times.
func PacketsInScope(loaded *inspect.Capture, selected inspect.Selection) *Packets {
	var conns []int
	for _, c := range inspect.Where(loaded.Overview().Connections, selected.InScope) {
		conns = append(conns, c.Conn)
	}
	return PacketsOf(loaded, conns, selected.Range())
}

// PacketsOfRecords is like [PacketsInScope], but keeps only the frames that the
// selected records of the given types name. A connection names all of its own.
func PacketsOfRecords(ctx context.Context, loaded *inspect.Capture, selected inspect.Selection, types []record.Type) (*Packets, error) {
	wanted := func(rec record.Record) bool { return slices.Contains(types, rec.RecordType()) && selected.Matches(rec) }
	frames := frameSet{}
	addWanted := func(rec record.Record) error {
		if !wanted(rec) {
			return nil
		}
		return frames.addRecord(rec)
	}

	overview := loaded.Overview()
	for _, f := range inspect.Where(overview.Findings, wanted) {
		frames.add(f.Frames...)
	}
	for _, c := range inspect.Where(overview.Connections, selected.InScope) {
		var err error
		if wanted(c) {
			err = loaded.Analyse(ctx, c.Conn, []record.Type{record.TypeDatagram}, frames.addRecord)
		} else {
			err = loaded.Analyse(ctx, c.Conn, types, addWanted)
		}
		if err != nil {
			return nil, err
		}
	}
	packets := PacketsInScope(loaded, selected)
	packets.frames = frames
	return packets, nil
}

// Write writes the capture file. It uses up the source. In a pcapng, each packet
// has its original frame, its summary and its findings as comments.
func (p *Packets) Write(ctx context.Context, out io.Writer, format capture.Format) error {
	writer, err := capture.NewWriter(out, format)
	if err != nil {
		return err
	}
	var analysed *commenter
	if p.loaded != nil && format == capture.Pcapng {
		analysed = newCommenter(p.loaded, p.Plaintext)
	}
	var datagram decode.Datagram
	for {
		err := errors.Join(p.source.Next(&datagram), ctx.Err())
		pastEnd := err == nil && p.LastFrame != 0 && datagram.Frame > p.LastFrame
		if pastEnd || p.past >= pastDatagrams || errors.Is(err, io.EOF) {
			if analysed != nil && analysed.revealed {
				p.Warnings = append(p.Warnings, PlaintextComments)
			}
			return writer.Flush()
		}
		if err != nil {
			return err
		}
		p.noteTime(datagram.Elapsed)
		var comments []string
		if analysed != nil {
			comments = analysed.read(p.merged.Conn, p.merged.Dir, &datagram)
		} else if format == capture.Pcapng {
			comments = []string{string(appendFrame(nil, datagram.Frame))}
		}
		if !p.wants(&datagram) {
			continue
		}
		if err := writer.WriteCommented(&datagram, comments); err != nil {
			return err
		}
	}
}

func (p *Packets) noteTime(at time.Duration) {
	p.Latest = max(p.Latest, at)
	if p.StopsEarly && record.Seconds(at) > p.times.To+pastSeconds {
		p.past++
	} else {
		p.past = 0
	}
}

func (p *Packets) wants(datagram *decode.Datagram) bool {
	named := p.frames == nil || p.frames[datagram.Frame]
	return named && p.times.Holds(record.Seconds(datagram.Elapsed))
}

type frameSet map[int64]bool

func (s frameSet) add(frames ...int64) {
	for _, frame := range frames {
		s[frame] = true
	}
}

// addRecord adds the frames that carry a record's subject. It is a [dissect.Sink].
func (s frameSet) addRecord(rec record.Record) error {
	switch rec := rec.(type) {
	case *record.Finding, *record.Connection:
		// Only the first pass has their final form, so they come from the overview.
	case *record.Event:
		s.add(rec.Frames...)
	case *record.Packet:
		if rec.Captured {
			s.add(rec.Frame)
		}
	case record.Located:
		s.add(rec.Head().Frame)
	}
	return nil
}
