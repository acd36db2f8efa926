package view

import (
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// View is one tab. All but Connections and Findings are only used while there is a connection.
type View interface {
	Title() string
	// prepare starts the jobs whose results draw needs.
	Prepare(s *session.Session)
	Draw(s *session.Session, area screen.Area)
	// act reports whether the view had a use for the action.
	Act(s *session.Session, a keymap.Action) bool
	Hints(s *session.Session) []keymap.Hint
	// selected returns the text to copy.
	Selected(s *session.Session) string
}

// drawAbsence says why a view has nothing to show.
func drawAbsence(s *session.Session, area screen.Area, what, why string) {
	lines := []screen.Line{{screen.Bold.Textf("No %s.", what)}, nil, {screen.Plain.Text(why)}}
	switch {
	case !s.Conn.Loaded:
		lines = []screen.Line{{screen.Dim.Text("Opening the connection…")}}
	case !s.Conn.Recognised():
		lines[2] = screen.Line{screen.Plain.Text(widget.DescribeAdvice)}
	}
	for _, note := range s.Conn.Notes {
		lines = append(lines, nil, screen.Line{screen.Warning.Text(note)})
	}
	area.Sub(2, 1, min(area.W-4, widget.ProseWidth), area.H-1).Paragraphs(lines...)
}
