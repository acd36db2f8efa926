package tui

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/screen"
)

// lineEditor is a line of text to type. Bubbles does the editing; it is drawn
// here, like everything else, so that pasted text stays text.
type lineEditor struct{ input textinput.Model }

func newLineEditor(text string) lineEditor {
	const longest = 4096
	input := textinput.New()
	input.CharLimit = longest
	input.SetVirtualCursor(false)
	input.Focus()
	e := lineEditor{input}
	e.set(text, len(text))
	return e
}

func (e *lineEditor) text() string { return e.input.Value() }

// cursor returns the place of the cursor in bytes.
func (e *lineEditor) cursor() int { return len(string([]rune(e.text())[:e.input.Position()])) }

func (e *lineEditor) set(text string, cursor int) {
	e.input.SetValue(text)
	e.input.SetCursor(len([]rune(text[:cursor])))
}

// edit drops the editor's commands, which only blink the cursor or run a clipboard program.
func (e *lineEditor) edit(msg tea.Msg) { e.input, _ = e.input.Update(msg) }

// draw returns the column at which the text starts, which is negative if it is scrolled.
func (e *lineEditor) draw(area screen.Area) (start int) {
	before, after := e.text()[:e.cursor()], []rune(e.text()[e.cursor():]+" ")
	start = min(0, area.W-2-screen.Width(before))
	area.Print(start, 0, screen.Plain.Text(before), screen.Inverse.Text(string(after[:1])), screen.Plain.Text(string(after[1:])))
	return start
}

// promptBox clears a box at the bottom of an area, and returns its inside.
func promptBox(area screen.Area, rows int, title string) screen.Area {
	_, box := area.SplitY(area.H - rows - 2)
	box.Fill(' ', screen.Plain)
	return box.Box(true, screen.Bold.Text(title))
}

// pressed returns the name of the key in a message, or "" for a paste.
func pressed(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}
