package dialog

import (
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

// Dialog lies over the view and takes all keys.
type Dialog interface {
	// prepare starts its jobs, and reports whether the dialog is still needed.
	Prepare(s *session.Session) bool
	Draw(s *session.Session, area screen.Area)
	// handle takes a key or a paste, and returns the dialog to show next, if any.
	Handle(s *session.Session, msg tea.Msg) Dialog
	Hints() []keymap.Hint
}
