package dialog

import (
	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// reader is a dialog of text to scroll through.
type reader struct {
	title screen.Line
	// fetch starts the work that lines needs, if any.
	fetch func(*session.Session)
	lines func(s *session.Session, width int) []screen.Line
	pager widget.Pager
}

// Warnings shows the warnings about the capture itself.
func Warnings() Dialog {
	return &reader{title: screen.Bold.Line("About this capture"), lines: warningLines}
}

func warningLines(s *session.Session, _ int) []screen.Line {
	var lines []screen.Line
	for _, warning := range s.Survey.CaptureWarnings() {
		lines = append(lines, screen.Line{screen.Warning.Text("▲  "), screen.Plain.Text(warning)})
	}
	if lines == nil {
		return []screen.Line{screen.Plain.Line("There are no warnings about the capture itself.")}
	}
	return lines
}

// Explanation shows the story of what lies under the cursor.
func Explanation(s *session.Session) Dialog {
	f := s.FindingHere()
	time := s.Cursor.Time
	title := screen.Bold.Line("Around " + words.Clock(time))
	if f != nil {
		title = screen.Line{widget.FindingTitle(f), screen.Dim.Text(" at " + words.Clock(f.Time))}
	}
	var story session.Explanation
	return &reader{
		title: title,
		fetch: func(s *session.Session) { story.Want(s, f, time) },
		lines: func(*session.Session, int) []screen.Line { return widget.ExplanationLines(story.Result()) },
	}
}

func (r *reader) Prepare(s *session.Session) bool {
	if r.fetch != nil {
		r.fetch(s)
	}
	return true
}

func (r *reader) Draw(s *session.Session, area screen.Area) {
	const widest, border = 140, 4
	width := min(area.W, widest)
	lines := r.lines(s, width-border)
	rows := len(screen.WrapAll(lines, width-border))
	r.pager.Draw(popUp(area, width, rows, r.title...), lines)
}

func (r *reader) Handle(s *session.Session, msg tea.Msg) Dialog {
	key, ok := msg.(tea.KeyPressMsg)
	if !ok {
		return r
	}
	a := keymap.ActionOf(key.String())
	switch {
	case a == keymap.CopyText:
		s.Copy(widget.PlainText(r.lines(s, 0)))
		return r
	case a == keymap.SaveReport && s.Conn != nil:
		return SaveReport(s)
	}
	scrolled := r.pager.Scroll(a)
	if !scrolled {
		return nil
	}
	return r
}

func (*reader) Hints() []keymap.Hint {
	return []keymap.Hint{
		keymap.HintFor("scroll", keymap.Up, keymap.Down),
		keymap.HintFor("copy", keymap.CopyText),
		keymap.HintFor("report", keymap.SaveReport),
		keymap.HintFor("close", keymap.Back),
	}
}
