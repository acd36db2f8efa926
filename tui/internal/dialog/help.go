package dialog

import (
	"slices"
	"strings"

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

func (r *reader) Prepare(s *session.Session) bool {
	if r.fetch != nil {
		r.fetch(s)
	}
	return true
}

func (r *reader) Draw(s *session.Session, area screen.Area) {
	const widest = 140
	width := min(area.W, widest)
	lines := r.lines(s, width-4)
	r.pager.Draw(popUp(area, width, len(screen.WrapAll(lines, width-4)), r.title...), lines)
}

// popUp clears a box in the middle of an area, and returns its inside.
func popUp(area screen.Area, width, rows int, title ...screen.Span) screen.Area {
	width, height := min(width, area.W), min(rows+2, area.H)
	box := area.Sub((area.W-width)/2, (area.H-height)/2, width, height)
	box.Fill(' ', screen.Plain)
	return box.Box(true, title...)
}

func (r *reader) Handle(s *session.Session, msg tea.Msg) Dialog {
	key, ok := msg.(tea.KeyPressMsg)
	if !ok {
		return r
	}
	switch a := keymap.ActionOf(key.String()); {
	case a == keymap.CopyText:
		s.Copy(widget.PlainText(r.lines(s, 0)))
	case a == keymap.SaveReport && s.Conn != nil:
		return NewReportDialog(s)
	case !r.pager.Scroll(a):
		return nil
	}
	return r
}

func (*reader) Hints() []keymap.Hint {
	return []keymap.Hint{keymap.HintFor("scroll", keymap.Up, keymap.Down), keymap.HintFor("copy", keymap.CopyText), keymap.HintFor("report", keymap.SaveReport), keymap.HintFor("close", keymap.Back)}
}

func NewWarnings() Dialog {
	return &reader{title: screen.Line{screen.Bold.Text("About this capture")}, lines: func(s *session.Session, _ int) (lines []screen.Line) {
		for _, warning := range s.CaptureWarnings() {
			lines = append(lines, screen.Line{screen.Warning.Text("▲  "), screen.Plain.Text(warning)})
		}
		if lines == nil {
			return []screen.Line{{screen.Plain.Text("There are no warnings about the capture itself.")}}
		}
		return lines
	}}
}

func NewHelp() Dialog {
	return &reader{title: screen.Line{screen.Bold.Text("Keys and symbols")}, lines: func(_ *session.Session, width int) []screen.Line {
		keys := keyHelp()
		if width >= 120 {
			// The columns part at the first blank line past the middle.
			half := len(keys)/2 + slices.IndexFunc(keys[len(keys)/2-1:], func(line screen.Line) bool { return line == nil })
			keys = widget.Beside(keys[:half], keys[half:], width/2)
		}
		return append(keys, symbolHelp()...)
	}}
}

func keyHelp() (lines []screen.Line) {
	for _, group := range keymap.Groups(int(session.ViewCount)) {
		lines = append(lines, screen.Line{screen.Bold.Text(group.Title)})
		for _, b := range group.Bindings {
			names := make([]string, len(b.Keys))
			for i, key := range b.Keys {
				names[i] = keymap.Name(key)
			}
			lines = append(lines, screen.Line{screen.Accent.Textf("%-14s  ", strings.Join(names, " ")), screen.Plain.Text(b.Help)})
		}
		lines = append(lines, nil)
	}
	return append(lines, screen.Line{screen.Bold.Text("Mouse")},
		screen.Line{screen.Accent.Textf("%-14s  ", "click, drag"), screen.Plain.Text("select; drag a range on the timeline")},
		screen.Line{screen.Accent.Textf("%-14s  ", "wheel"), screen.Plain.Text("scroll, or zoom")}, nil)
}

func symbolHelp() []screen.Line {
	lines := []screen.Line{{screen.Bold.Text("Lanes"), screen.Dim.Text(" A blank is a gap. Zoomed out, a cell shows the worst that it holds.")}}
	for _, entry := range [][2]string{
		{"keys", "▆ held   ▃ held in some of the cell's ticks   · not pressed"},
		{"delivery", "• reached the server   r recovered from a later packet's history   x lost   L too late   ! copies differ   ◦ unknown"},
		{"replay", "• equals the server   ≠ desync   ◦ could not be checked"},
		{"prediction", "• the client was right   ▅ size of its error   e error explained by an event"},
		{"tamper", "• score 0   ▅ score, full at the threshold   ! over the threshold"},
		{"shots", "H hit   - miss   D hit on screen, denied by the server   / refused, or target gone   ◦ unknown"},
		{"packets", "• delivered   x lost   m missing, from the network or the capture   u arrived but not captured   ◦ unknown"},
		{"snapshots", "◆ full   • delta   ? baseline missing"},
		{"events", "● first sent   ─ waiting   ┤ acked"},
		{"World", "C client   S server   R replay   @ all agree   ● entity   I interpolated   E extrapolated"},
		{"a shot's target", "V where the shooter saw it   T where the server tested it   X where it was by then"},
	} {
		lines = append(lines, widget.Labelled(entry[0], 15, screen.Plain.Text(entry[1])))
	}
	return lines
}

// NewExplainer shows the story of what lies under the cursor.
func NewExplainer(s *session.Session) Dialog {
	var story session.Explanation
	f, time := s.FindingHere(), s.Cursor.Time
	title := screen.Line{screen.Bold.Text("Around " + words.Clock(time))}
	if f != nil {
		title = screen.Line{widget.FindingTitle(f), screen.Dim.Text(" at " + words.Clock(f.Time))}
	}
	return &reader{
		title: title,
		fetch: func(s *session.Session) { story.Want(s, f, time) },
		lines: func(*session.Session, int) []screen.Line { return story.Lines() },
	}
}
