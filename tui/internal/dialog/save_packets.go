package dialog

import (
	"context"
	"io"

	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/outfile"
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
	form := func(name, about string, plaintext bool, conns ...int) saveForm {
		loaded, times := s.Capture, s.Selection.Times()
		write := func(ctx context.Context, path string) (warnings []string, err error) {
			format, err := capture.FormatFor(path)
			if err != nil {
				return nil, err
			}
			packets := export.PacketsOf(loaded, conns, times)
			packets.LastFrame = lastFrame
			packets.Plaintext = plaintext
			err = outfile.Write(path, func(out io.Writer) error { return packets.Write(ctx, out, format) })
			return packets.Warnings, err
		}
		return saveForm{name: name, about: about, caution: rawBytesWarning, write: write}
	}
	subject := "All UDP packets so far."
	if s.Selection.Active() {
		subject = "The UDP packets of the range " + s.Selection.String() + "."
	}
	forms := []saveForm{
		form("all connections", "and unrecognised flows", false, all...),
		form("this connection", widget.ConnectionLabel(s.Conn.Connection), false, s.Conn.Conn),
	}
	if game := s.Capture.Game(s.Conn.Conn); game != nil && game.Protocol.Traits().Encrypted {
		revealing := form("with plaintext", "this connection, with what was decrypted in the comments", true, s.Conn.Conn)
		revealing.caution = "Whoever has the file can read the comments without your keys."
		forms = append(forms, revealing)
	}
	return newSaveDialog("Save packets", subject, "tickscope.pcapng", forms...)
}
