package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// dialog lies over the view and takes all keys.
type dialog interface {
	// prepare starts its jobs, and reports whether the dialog is still needed.
	prepare(s *session) bool
	draw(s *session, area screen.Area)
	// handle takes a key or a paste, and returns the dialog to show next, if any.
	handle(s *session, msg tea.Msg) dialog
	hints() []keymap.Hint
}
