package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

// dialog lies over the view and takes all keys.
type dialog interface {
	// prepare starts its jobs, and reports whether the dialog is still needed.
	prepare(s *session.Session) bool
	draw(s *session.Session, area screen.Area)
	// handle takes a key or a paste, and returns the dialog to show next, if any.
	handle(s *session.Session, msg tea.Msg) dialog
	hints() []keymap.Hint
}
