package tui

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// Below this size a view would show nothing of use.
const minWidth, minHeight = 30, 8

func (m *model) draw(area screen.Area) {
	if area.W < minWidth || area.H < minHeight {
		area.Paragraphs(screen.Dim.Linef("Enlarge the window to %dx%d, or %s quits.", minWidth, minHeight, keymap.Quit.Key()))
		return
	}
	m.drawHeader(area.Row(0).Padded())
	m.drawTabs(area.Row(1))
	body := area.Sub(0, 2, area.W, area.H-3)
	switch v := m.current(); {
	case v == nil:
		m.drawNoConnections(body)
	case m.Tab.AllConnections:
		v.Draw(m.Session, body)
	default:
		line, rest := body.SplitY(1)
		m.drawConnectionLine(line.Padded())
		v.Draw(m.Session, rest)
	}
	if m.dialog != nil {
		// Keep the mouse from the view beneath.
		body.OnPointer(func(screen.Pointer) {})
		m.dialog.Draw(m.Session, body)
	}
	m.drawFooter(area.Row(area.H - 1).Padded())
}

func (m *model) drawHeader(area screen.Area) {
	survey := m.Survey
	status := m.progress()
	if survey.Drops > 0 {
		status = append(status, screen.Error.Textf("  %d dropped", survey.Drops))
	}
	if n := len(survey.CaptureWarnings()); n > 0 {
		status = append(status, screen.Warning.Textf("  %s %s", keymap.ShowWarnings.Key(), words.Count(n, "note")))
	}
	status = append(status, findingCount(record.SeverityError, survey.ErrorCount)...)
	status = append(status, findingCount(record.SeverityWarning, survey.WarningCount)...)
	statusStart := area.PrintRight(0, status...)

	name, _ := area.SplitX(statusStart - 1)
	name.Print(0, 0,
		(screen.Accent | screen.Bold).Text("tickscope"),
		screen.Bold.Text("  "+filepath.Base(m.Capture.Input.Name)),
		screen.Dim.Textf("  %s  %s", words.Count(len(survey.Connections), "connection"), words.ShortClock(survey.End)),
	)
}

func findingCount(severity record.Severity, count int) screen.Line {
	mark := widget.SeveritySymbol(severity)
	return widget.CellIf(count > 0, mark.Style, "  %c %s", mark.Rune, words.Count(count, string(severity)))
}

func (m *model) progress() screen.Line {
	switch survey := m.Survey; {
	case survey.Err != nil:
		return screen.Error.Line("reading stopped")
	case survey.Done && m.Capture.Input.Live:
		return screen.Dim.Line("ended")
	case survey.Done:
		return nil
	case m.Following():
		return (screen.Good | screen.Bold).Line("● live")
	case m.Streaming():
		return (screen.Warning | screen.Bold).Line("‖ paused")
	default:
		share := float64(survey.Read) / float64(max(1, survey.Total))
		return screen.Accent.Linef("reading %s %.0f%%", widget.Meter(share, 8), 100*share)
	}
}

func (m *model) drawTabs(area screen.Area) {
	x := 0
	for place, v := range m.views.All {
		end := area.Print(x, 0, m.tabLabel(place, area.W)...)
		area.Sub(x, 0, end-x, 1).OnPointer(func(p screen.Pointer) {
			if p.Gesture == screen.Click && m.dialog == nil {
				m.Show(v.Tab())
			}
		})
		x = end
	}
}

// tabLabel gives up its spacing, and then its title, as the window narrows.
func (m *model) tabLabel(place, width int) screen.Line {
	views := m.views.All
	key, title := keymap.ViewKey(place), views[place].Tab().Title
	if views[place].Tab() == m.Tab {
		return (screen.Accent | screen.Bold | screen.Inverse).Linef("[%s %s]", key, title)
	}
	// A tab takes its title, its key and three spaces, and the bar has a margin of two.
	fullWidth := 2
	for _, v := range views {
		fullWidth += len(v.Tab().Title) + 4
	}
	// Without the last space of most tabs, the titles fit a little less.
	titledWidth := fullWidth - len(views)
	beforeCurrent := place+1 < len(views) && views[place+1].Tab() == m.Tab
	gap := ""
	if width >= fullWidth || beforeCurrent {
		gap = " "
	}
	switch {
	case width >= titledWidth:
		return screen.Line{screen.Accent.Text(" " + key), screen.Dim.Text(" " + title + gap)}
	case width >= titledWidth-(len(views)-1):
		return screen.Line{screen.Accent.Text(" " + key), screen.Dim.Text(title + gap)}
	}
	return screen.Accent.Line(" " + key + gap)
}

func (m *model) drawConnectionLine(area screen.Area) {
	statusStart := area.PrintRight(0, m.connectionStatus()...)
	area, _ = area.SplitX(statusStart)

	gap := "   "
	if area.W < widget.ProseWidth {
		gap = "  "
	}
	name, facts := widget.ConnectionLabel(m.Conn.Connection), headlineFacts(m.Conn.Connection)
	if m.CoversAll && m.Tab.CanCoverAll {
		name = "all connections"
		facts = []string{keymap.ToggleAll.Key() + " goes back to " + widget.ConnectionLabel(m.Conn.Connection)}
	}
	line := screen.Bold.Line(name)
	for _, fact := range facts {
		if span := screen.Dim.Text(gap + fact); line.Width()+screen.Width(span.Text) <= area.W {
			line = append(line, span)
		}
	}
	area.Print(0, 0, line...)
}

func (m *model) connectionStatus() screen.Line {
	switch c := m.Conn; {
	case c.Err != nil:
		return screen.Error.Line(c.Err.Error())
	case !c.Loaded():
		share := (c.Index.Extent().Max - c.Time) / max(c.EndTime-c.Time, 1)
		return screen.Accent.Linef("opening %.0f%%", 100*min(max(share, 0), 1))
	case m.Selection.Active():
		return (screen.Accent | screen.Shaded).Linef(" range %s ", m.Selection)
	}
	return nil
}

// headlineFacts come in the order in which they get room.
func headlineFacts(c *record.Connection) []string {
	facts := []string{figures.Stack(c)}
	if c.RTT != nil && c.HasInferredSequence() {
		facts = append(facts, "inferred rtt "+figures.RoundTrip(c.RTT))
	} else if c.RTT != nil {
		facts = append(facts, "rtt "+figures.RoundTrip(c.RTT))
	}
	if c.Inputs != nil {
		facts = append(facts, "inputs lost: "+figures.InputsLost(c))
	}
	if figures.ReplayUnavailable(c) {
		facts = append(facts, "no replay")
	} else if share := figures.ReplayCoverage(c).Verified(); share != "" {
		facts = append(facts, "replay verified "+share)
	}
	if c.Map != "" {
		facts = append(facts, "map "+c.Map)
	}
	return append(facts, fmt.Sprintf("%s ⇄ %s", c.Client, c.Server))
}

func (m *model) drawFooter(area screen.Area) {
	if m.Notice != nil {
		area.Print(0, 0, m.Notice...)
		return
	}
	if m.dialog != nil {
		area.Print(0, 0, widget.HintLine(m.dialog.Hints(), area.W)...)
		return
	}
	always := []keymap.Hint{keymap.HintFor("help", keymap.ShowHelp), keymap.HintFor("quit", keymap.Quit)}
	alwaysStart := area.PrintRight(0, widget.HintLine(always, area.W)...)
	area, _ = area.SplitX(alwaysStart - 2)
	v := m.current()
	if v == nil {
		return
	}

	x := 0
	var hints []keymap.Hint
	if m.Filter != nil {
		x = area.Sub(0, 0, area.W*2/3, 1).Print(0, 0, (screen.Accent|screen.Shaded).Textf(" / %s ", m.Filter)) + 2
		hints = append(hints, keymap.HintFor("drop", keymap.Back))
	}
	if m.Streaming() {
		play := "follow"
		if m.Following() {
			play = "pause"
		}
		hints = append(hints, keymap.HintFor(play, keymap.Play), keymap.HintFor("save", keymap.SavePackets))
	}
	for _, hint := range v.Hints(m.Session) {
		if !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	area.Print(x, 0, widget.HintLine(hints, area.W-x)...)
}

func (m *model) drawNoConnections(area screen.Area) {
	title := "The capture holds no UDP traffic."
	switch {
	case m.Streaming():
		title = "Waiting for UDP traffic…"
	case !m.Survey.Done:
		title = "Reading…"
	case m.Survey.Err != nil:
		title = "The capture could not be read."
	}
	lines := []screen.Line{screen.Bold.Line(title)}
	if m.Streaming() && m.advice != "" {
		lines = append(lines, nil, screen.Plain.Line(m.advice))
	}
	for _, warning := range m.Survey.CaptureWarnings() {
		lines = append(lines, nil, screen.Warning.Line(warning))
	}
	widget.DrawMessage(area, lines...)
}
