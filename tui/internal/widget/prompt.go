package widget

import (
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/screen"
)

// PromptBox clears a box at the bottom of an area, and returns its inside.
func PromptBox(area screen.Area, rows int, title string) screen.Area {
	_, box := area.SplitY(area.H - rows - 2)
	box.Fill(' ', screen.Plain)
	return box.Box(true, screen.Bold.Text(title))
}

// Pressed returns the name of the key in a message, or "" for a paste.
func Pressed(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}
