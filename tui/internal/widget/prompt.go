package widget

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/tui/internal/screen"
)

// LineEditor is a line of text to type. Bubbles does the editing; it is drawn
// here, like everything else, so that pasted text stays text.
type LineEditor struct{ input textinput.Model }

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

func (e *LineEditor) Text() string { return e.input.Value() }

// Cursor returns the place of the cursor in bytes.
func (e *LineEditor) Cursor() int { return len(string([]rune(e.Text())[:e.input.Position()])) }

func (e *LineEditor) Set(text string, cursor int) {
	e.input.SetValue(text)
	e.input.SetCursor(len([]rune(text[:cursor])))
}

// Edit drops the editor's commands, which only blink the cursor or run a clipboard program.
func (e *LineEditor) Edit(msg tea.Msg) { e.input, _ = e.input.Update(msg) }

// Draw returns the column at which the text starts, which is negative if it is scrolled.
func (e *LineEditor) Draw(area screen.Area) (start int) {
	before, after := e.Text()[:e.Cursor()], []rune(e.Text()[e.Cursor():]+" ")
	start = min(0, area.W-2-screen.Width(before))
	area.Print(start, 0, screen.Plain.Text(before), screen.Inverse.Text(string(after[:1])), screen.Plain.Text(string(after[1:])))
	return start
}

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
