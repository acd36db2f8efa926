package dialog

import (
	"context"
	"errors"
	"io"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/atomicfile"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// SavePackets saves the datagrams of the range, or all so far, as a capture
// file. If there are none, it says so and returns nil.
func SavePackets(s *session.Session) Dialog {
	if !s.HasBytes() {
		s.Say(widget.NoBytes)
		return nil
	}
	all := make([]int, len(s.Survey.Connections))
	var lastFrame int64
	for i, c := range s.Survey.Connections {
		all[i] = c.Conn
		lastFrame = max(lastFrame, c.LastFrame)
	}
	form := func(name, about string, conns ...int) saveForm {
		part := packetSelection{s.Capture, conns, s.Selection, lastFrame}
		return saveForm{name: name, about: about, sensitive: true, write: part.write}
	}
	subject := "All UDP packets so far."
	if s.Selection.Active() {
		subject = "The UDP packets of the range " + s.Selection.String() + "."
	}
	return newSaveDialog("Save packets", subject, "tickscope.pcapng", [2]saveForm{
		form("all connections", "and unrecognised flows", all...),
		form("this connection", widget.ConnectionLabel(s.Conn.Connection), s.Conn.Conn),
	})
}

type packetSelection struct {
	capture *inspect.Capture
	conns   []int
	times   session.Selection
	// lastFrame ends the file, however fast a live capture grows.
	lastFrame int64
}

func (p packetSelection) write(ctx context.Context, path string) (warnings []string, err error) {
	return nil, atomicfile.Write(path, func(out io.Writer) error {
		writer, err := capture.NewWriter(out, capture.FormatFor(path))
		if err != nil {
			return err
		}
		return p.copyTo(ctx, writer)
	})
}

func (p packetSelection) copyTo(ctx context.Context, writer *capture.Writer) error {
	from, to := p.times.Durations()
	source := p.capture.Datagrams(p.conns, 0)
	var datagram decode.Datagram
	for {
		err := errors.Join(source.Next(&datagram), ctx.Err())
		if errors.Is(err, io.EOF) || (err == nil && datagram.Frame > p.lastFrame) {
			return writer.Flush()
		}
		if err != nil {
			return err
		}
		inRange := (from == 0 || datagram.Elapsed >= from) && (to == 0 || datagram.Elapsed <= to)
		if !inRange {
			continue
		}
		if err := writer.Write(&datagram); err != nil {
			return err
		}
	}
}
