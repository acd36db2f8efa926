package tui

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// Below this size a view would show nothing of use.
const minWidth, minHeight = 30, 8

func (m *model) draw(area screen.Area) {
	if area.W < minWidth || area.H < minHeight {
		area.Paragraphs(screen.Line{screen.Dim.Textf("Enlarge the window to %dx%d, or %s quits.", minWidth, minHeight, keymap.Quit.Key())})
		return
	}
	m.drawHeader(area.Row(0).Padded())
	m.drawTabs(area.Row(1))
	body := area.Sub(0, 2, area.W, area.H-3)
	switch v := m.current(); {
	case v == nil:
		m.drawNoConnections(body)
	case m.Tab == session.ConnectionsID || m.Tab == session.FindingsID:
		v.Draw(&m.Session, body)
	default:
		line, rest := body.SplitY(1)
		m.drawConnectionLine(line.Padded())
		v.Draw(&m.Session, rest)
	}
	if m.dialog != nil {
		body.OnPointer(func(screen.Pointer) {})
		m.dialog.Draw(&m.Session, body)
	}
	m.drawFooter(area.Row(area.H - 1).Padded())
}

func (m *model) drawHeader(area screen.Area) {
	v := m.Survey
	status := m.progress()
	if v.Drops > 0 {
		status = append(status, screen.Error.Textf("  %d dropped", v.Drops))
	}
	if n := len(m.CaptureWarnings()); n > 0 {
		status = append(status, screen.Warning.Textf("  %s %s", keymap.ShowWarnings.Key(), words.Count(n, "note")))
	}
	if v.ErrorCount > 0 {
		status = append(status, widget.SeveritySpan(record.SeverityError, "  %c %s", words.Count(v.ErrorCount, "error")))
	}
	if v.WarningCount > 0 {
		status = append(status, widget.SeveritySpan(record.SeverityWarning, "  %c %s", words.Count(v.WarningCount, "warning")))
	}
	name, _ := area.SplitX(area.PrintRight(0, status...) - 1)
	name.Print(0, 0, (screen.Accent | screen.Bold).Text("tickscope"), screen.Bold.Text("  "+filepath.Base(m.Capture.Input.Name)),
		screen.Dim.Textf("  %s  %s", words.Count(len(v.Connections), "connection"), words.ShortClock(v.End)))
}

func (m *model) progress() screen.Line {
	switch v := m.Survey; {
	case v.Err != nil:
		return screen.Line{screen.Error.Text("reading stopped")}
	case v.Done && m.Capture.Input.Live:
		return screen.Line{screen.Dim.Text("ended")}
	case v.Done:
		return nil
	case m.Following():
		return screen.Line{(screen.Good | screen.Bold).Text("● live")}
	case m.Streaming():
		return screen.Line{(screen.Warning | screen.Bold).Text("‖ paused")}
	default:
		share := float64(v.Read) / float64(max(1, v.Total))
		return screen.Line{screen.Accent.Textf("reading %s %.0f%%", widget.Meter(share, 8), 100*share)}
	}
}

func (m *model) drawTabs(area screen.Area) {
	x := 0
	for id, v := range m.views {
		label := strconv.Itoa(id + 1)
		spans := screen.Line{screen.Accent.Text(" " + label), screen.Dim.Text(" " + v.Title() + " ")}
		if session.ViewID(id) == m.Tab {
			spans = screen.Line{(screen.Accent | screen.Bold | screen.Inverse).Text("[" + label + " " + v.Title() + "]")}
		} else if area.W < 80 {
			spans = screen.Line{screen.Accent.Text(" " + label + " ")}
		}
		if area.W < 84 && session.ViewID(id) != m.Tab && session.ViewID(id)+1 != m.Tab {
			spans[len(spans)-1].Text = strings.TrimSuffix(spans[len(spans)-1].Text, " ")
		}
		end := area.Print(x, 0, spans...)
		area.Sub(x, 0, end-x, 1).OnPointer(func(p screen.Pointer) {
			if p.Gesture == screen.Click && m.dialog == nil {
				m.Show(session.ViewID(id))
			}
		})
		x = end
	}
}

func (m *model) drawConnectionLine(area screen.Area) {
	s := &m.Session
	c := s.Conn
	var status screen.Line
	switch {
	case c.Err != nil:
		status = screen.Line{screen.Error.Text(c.Err.Error())}
	case !c.Loaded:
		share := (c.Index.Extent().Max - c.Time) / max(c.EndTime-c.Time, 1)
		status = screen.Line{screen.Accent.Textf("opening %.0f%%", 100*min(max(share, 0), 1))}
	case s.Selection.Active:
		status = screen.Line{(screen.Accent | screen.Shaded).Textf(" range %s ", s.Selection)}
	}
	area, _ = area.SplitX(area.PrintRight(0, status...))

	line := screen.Line{screen.Bold.Text(widget.ConnectionLabel(c.Connection))}
	facts := []string{c.Protocol}
	if c.RTT != nil {
		facts = append(facts, "rtt "+figures.RoundTrip(c.RTT))
	}
	if c.Inputs != nil {
		facts = append(facts, figures.InputsLostInWords(c.Inputs))
	}
	if figures.ReplayUnavailable(c.Connection) {
		facts = append(facts, "replay unavailable")
	} else if share := figures.ReplayCoverage(c.Connection).Percent(); share != "" {
		facts = append(facts, "replay verified "+share)
	}
	if c.Map != "" {
		facts = append(facts, "map "+c.Map)
	}
	gap := widget.Choose(area.W < widget.ProseWidth, "  ", "   ")
	for _, fact := range append(facts, fmt.Sprintf("%s ⇄ %s", c.Client, c.Server)) {
		if span := screen.Dim.Text(gap + fact); line.Width()+screen.Width(span.Text) <= area.W {
			line = append(line, span)
		}
	}
	area.Print(0, 0, line...)
}

func (m *model) drawFooter(area screen.Area) {
	if m.Notice != nil {
		area.Print(0, 0, m.Notice...)
		return
	}
	if m.dialog != nil {
		area.Print(0, 0, hintLine(m.dialog.Hints(), area.W)...)
		return
	}
	area, _ = area.SplitX(area.PrintRight(0, hintLine([]keymap.Hint{keymap.HintFor("help", keymap.ShowHelp), keymap.HintFor("quit", keymap.Quit)}, area.W)...) - 2)
	v := m.current()
	if v == nil {
		return
	}
	x, hints := 0, v.Hints(&m.Session)
	if m.Streaming() {
		hints = append([]keymap.Hint{keymap.HintFor(widget.Choose(m.Following(), "pause", "follow"), keymap.Play), keymap.HintFor("save", keymap.SavePackets)}, hints...)
	}
	if f := m.Filter; f != nil {
		x = area.Sub(0, 0, area.W*2/3, 1).Print(0, 0, (screen.Accent|screen.Shaded).Textf(" / %s ", f)) + 2
		hints = append([]keymap.Hint{keymap.HintFor("drop", keymap.Back)}, hints...)
	}
	area.Print(x, 0, hintLine(hints, area.W-x)...)
}

// hintLine takes as many hints as fit.
func hintLine(hints []keymap.Hint, width int) (line screen.Line) {
	for _, h := range hints {
		next := screen.Line{screen.Accent.Text(widget.Choose(line == nil, "", "  ") + h.Keys), screen.Dim.Text(" " + h.Does)}
		if line.Width()+next.Width() <= width {
			line = append(line, next...)
		}
	}
	return line
}

func (m *model) drawNoConnections(area screen.Area) {
	lines := []screen.Line{{screen.Bold.Text("The capture holds no UDP traffic.")}}
	switch {
	case m.Streaming():
		lines[0][0].Text = "Waiting for UDP traffic…"
	case !m.Survey.Done:
		lines[0][0].Text = "Reading…"
	case m.Survey.Err != nil:
		lines[0][0].Text = "The capture could not be read."
	}
	for _, warning := range m.CaptureWarnings() {
		lines = append(lines, nil, screen.Line{screen.Warning.Text(warning)})
	}
	area.Sub(2, 1, min(area.W-4, widget.ProseWidth), area.H).Paragraphs(lines...)
}
