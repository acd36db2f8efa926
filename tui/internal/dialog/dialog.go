// Package dialog has the prompts and overlays that lie over a view.
package dialog

import (
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

// Dialog lies over the view and takes all keys.
type Dialog interface {
	// Prepare starts its jobs, and reports whether the dialog is still needed.
	Prepare(s *session.Session) bool
	Draw(s *session.Session, area screen.Area)
	// Handle takes a key or a paste, and returns the dialog to show next, if any.
	Handle(s *session.Session, msg tea.Msg) Dialog
	Hints() []keymap.Hint
}

// pressed returns the name of the key in a message, or "" for a paste.
func pressed(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}

// promptBox clears a box at the bottom of an area, and returns its inside.
func promptBox(area screen.Area, rows int, title string) screen.Area {
	_, box := area.SplitY(area.H - rows - 2)
	box.Fill(' ', screen.Plain)
	return box.Box(true, screen.Bold.Text(title))
}

// popUp clears a box in the middle of an area, and returns its inside.
func popUp(area screen.Area, width, rows int, title ...screen.Span) screen.Area {
	width = min(width, area.W)
	height := min(rows+2, area.H)
	box := area.Sub((area.W-width)/2, (area.H-height)/2, width, height)
	box.Fill(' ', screen.Plain)
	return box.Box(true, title...)
}
