package view

import (
	"fmt"
	"math"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const replayBoxWidth = 40

// hasPositions reports whether there is anything to set beside the server's positions.
func hasPositions(index *timeline.Index) bool { return index.HasReplay || index.HasPrediction }

// drawReplayBox compares the client, the server and the replay at the cursor.
func drawReplayBox(s *session.Session, area screen.Area) {
	title := screen.Bold.Line("replay")
	if r := s.Conn.Index.ReplayAt(s.Column()); r != nil && r.Status() != "" {
		title = append(title, replaySymbol(r.Status()).Style.Textf(" %s", r.Status()))
	}
	widget.DrawFacts(area, title, replayLines(s))
}

func replayLines(s *session.Session) []screen.Line {
	r := s.Conn.Index.ReplayAt(s.Column())
	switch {
	case r == nil && s.Conn.Ended():
		return []screen.Line{screen.Dim.Line("No snapshot covers this tick.")}
	case r == nil:
		return []screen.Line{screen.Dim.Line("Not checked so far.")}
	}
	lines := []screen.Line{
		positionLine(screen.Client.Text("client"), r.Client, r.Server),
		positionLine(screen.Server.Text("server"), r.Server, r.Server),
		positionLine(screen.Replay.Text("replay"), r.Replayed, r.Server),
	}
	if r.Correction > 0 {
		lines = append(lines, correctionLine(r, s.Conn.Index.Unit))
	}
	if r.Reason != "" {
		lines = append(lines, screen.Dim.Linef("Unverified: %s.", r.Reason))
	}
	return lines
}

// positionLine stars each coordinate that differs from the server's.
func positionLine(name screen.Span, pos, server *record.Position) screen.Line {
	if pos == nil {
		return screen.Line{name, screen.Faint.Text("  not known for this tick")}
	}
	line := screen.Line{name}
	indent := " "
	for axis, value := range pos {
		if server != nil && value != server[axis] {
			line = append(line, (screen.Error | screen.Bold).Text(indent+coordinate(value)+"*"))
		} else {
			line = append(line, screen.Plain.Text(indent+coordinate(value)+" "))
		}
		indent = ""
	}
	return line
}

// coordinate rounds halves away from zero, as the fields and the explanations beside it do.
func coordinate(value float64) string {
	if math.Abs(value) >= 100 {
		return fmt.Sprintf("%7.1f", value)
	}
	return fmt.Sprintf("%7.3f", math.Round(value*1000)/1000)
}

func correctionLine(r *timeline.Replay, unit string) screen.Line {
	text := "The client was off by " + words.Quantity(r.Correction, unit)
	cheated := r.Tamper != nil && len(r.Tamper.Failed) > 0
	switch {
	case !r.Explained:
		return screen.Warning.Line(text + ".")
	case cheated:
		return screen.Dim.Line(text + ".")
	}
	return screen.Dim.Line(text + ", through an event that it had not yet seen.")
}
