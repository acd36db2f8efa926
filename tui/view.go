package tui

import (
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// view is one tab. All but Connections and Findings are only used while there is a connection.
type view interface {
	title() string
	// prepare starts the jobs whose results draw needs.
	prepare(s *session.Session)
	draw(s *session.Session, area screen.Area)
	// act reports whether the view had a use for the action.
	act(s *session.Session, a keymap.Action) bool
	hints(s *session.Session) []keymap.Hint
	// selected returns the text to copy.
	selected(s *session.Session) string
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
