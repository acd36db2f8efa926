package widget

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/screen"
)

// LineEditor is a line of text to type. Bubbles does the editing; it is drawn
// here, like everything else, so that pasted text stays text.
type LineEditor struct{ input textinput.Model }

// NewLineEditor returns an editor with the cursor after the text.
func NewLineEditor(text string) LineEditor {
	const longest = 4096
	input := textinput.New()
	input.CharLimit = longest
	input.SetVirtualCursor(false)
	input.Focus()
	e := LineEditor{input}
	e.Set(text, len(text))
	return e
}

// Text returns what has been typed.
func (e *LineEditor) Text() string { return e.input.Value() }

// Cursor returns the place of the cursor in bytes.
func (e *LineEditor) Cursor() int { return len(string([]rune(e.Text())[:e.input.Position()])) }

// Set replaces the text, and puts the cursor at a place in bytes.
func (e *LineEditor) Set(text string, cursor int) {
	e.input.SetValue(text)
	e.input.SetCursor(len([]rune(text[:cursor])))
}

// Edit takes a key or a paste. It drops the editor's commands, which only blink
// the cursor or run a clipboard program.
func (e *LineEditor) Edit(msg tea.Msg) { e.input, _ = e.input.Update(msg) }

// Draw returns the column at which the text starts, which is negative if it is scrolled.
func (e *LineEditor) Draw(area screen.Area) (start int) {
	before := e.Text()[:e.Cursor()]
	after := []rune(e.Text()[e.Cursor():] + " ")
	start = min(0, area.W-2-screen.Width(before))
	area.Print(start, 0, screen.Plain.Text(before), screen.Inverse.Text(string(after[:1])), screen.Plain.Text(string(after[1:])))
	return start
}
