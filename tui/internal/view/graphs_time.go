package view

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/graph"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// shortestWindow is in seconds.
const shortestWindow = 0.25

// timeWindow is the stretch of time that the graphs show.
type timeWindow struct {
	// length is 0 while everything is on show.
	from, length float64
	// cells is as last drawn, with a column for each cell.
	cells     graph.Window
	dragStart float64
}

// coveredTimes spans the connections that the graphs are of.
func coveredTimes(s *session.Session) timeline.Range {
	var times timeline.Range
	for _, c := range s.Covered() {
		times.Add(c.Time)
		times.Add(c.EndTime)
	}
	times.Add(times.Min + shortestWindow)
	return times
}

// aim keeps the cursor in the window, and the window within the connections.
func (w *timeWindow) aim(s *session.Session, cells int) {
	all := coveredTimes(s)
	w.cells = graph.Window{From: all.Min, To: all.Max, Columns: max(cells, 1)}
	if w.length == 0 || w.length >= all.Size() {
		return
	}
	switch cursor := s.Cursor.Time; {
	case s.Following():
		w.from = all.Max - w.length
	case cursor < w.from || cursor > w.from+w.length:
		w.from = cursor - w.length/2
	}
	w.from = max(min(w.from, all.Max-w.length), all.Min)
	w.cells.From, w.cells.To = w.from, w.from+w.length
}

func (w *timeWindow) act(s *session.Session, a keymap.Action) bool {
	w.aim(s, w.cells.Columns)
	switch a {
	case keymap.ZoomIn:
		w.zoom(s, 0.5)
	case keymap.ZoomOut:
		w.zoom(s, 2)
	case keymap.ZoomToFit:
		w.toggleFit(s)
	default:
		cells, moves := session.Distance(a, 1, w.cells.Columns/4)
		if moves {
			w.moveTo(s, s.Cursor.Time+float64(cells)*w.cells.Step())
		}
		if a == keymap.ToEnd {
			s.Follow()
		}
		return moves
	}
	return true
}

func (w *timeWindow) moveTo(s *session.Session, time float64) {
	all := coveredTimes(s)
	s.MoveTo(min(max(time, all.Min), all.Max), 0)
}

// zoom keeps the cursor where it is on the screen.
func (w *timeWindow) zoom(s *session.Session, factor float64) {
	before := w.cells.To - w.cells.From
	w.length = max(before*factor, shortestWindow)
	w.from = s.Cursor.Time - (s.Cursor.Time-w.cells.From)*w.length/before
	if w.length >= coveredTimes(s).Size() {
		w.length = 0
	}
}

// toggleFit shows the range or everything, or zooms in if everything is on show.
func (w *timeWindow) toggleFit(s *session.Session) {
	all, selected := coveredTimes(s), s.Selection.Times()
	from := max(selected.From, all.Min)
	length := max(min(selected.To, all.Max)-from, shortestWindow)
	switch {
	case s.Selection.Active() && length != w.length:
		w.from, w.length = from, length
		if !selected.Holds(s.Cursor.Time) {
			w.moveTo(s, from)
		}
	case w.length != 0:
		w.length = 0
	default:
		w.zoom(s, 0.25)
	}
}

func (w *timeWindow) point(s *session.Session, p screen.Pointer) {
	time := w.cells.TimeAt(p.X) + w.cells.Step()/2
	switch p.Gesture {
	case screen.WheelUp:
		w.act(s, keymap.ZoomIn)
	case screen.WheelDown:
		w.act(s, keymap.ZoomOut)
	case screen.Click:
		w.moveTo(s, time)
		w.dragStart = s.Cursor.Time
	case screen.Drag:
		w.moveTo(s, time)
		s.Selection = session.Selection{}
		if s.Cursor.Time != w.dragStart {
			s.Selection = session.Between(w.dragStart, s.Cursor.Time)
		}
	}
}

// highlight shows the range and the cursor in a chart.
func (w *timeWindow) highlight(s *session.Session, chart screen.Area) {
	if times := s.Selection.Times(); s.Selection.Active() {
		first, last := w.cells.ColumnAt(times.From), w.cells.ColumnAt(times.To)
		chart.Sub(first, 0, last-first+1, chart.H).Apply(screen.Shaded)
	}
	chart.Sub(w.cells.ColumnAt(s.Cursor.Time), 0, 1, chart.H).Apply(screen.Selected)
}

// drawAxis draws a line with the findings and marks on it, over a row of times.
func (w *timeWindow) drawAxis(s *session.Session, area screen.Area) {
	line, labels := area.SplitY(1)
	line.Fill('─', screen.Faint)

	cursor := screen.Line{(screen.Accent | screen.Bold).Text("^" + words.Clock(s.Cursor.Time))}
	cursorStart := min(max(w.cells.ColumnAt(s.Cursor.Time), 0), area.W-1)
	if cursorStart+cursor.Width() > area.W {
		cursor[0].Text = words.Clock(s.Cursor.Time) + "^"
		cursorStart -= cursor.Width() - 1
	}
	labels.Print(cursorStart, 0, cursor...)

	step, clock := w.labelStep()
	for n := math.Ceil(w.cells.From / step); n*step <= w.cells.To; n++ {
		x, text := w.cells.ColumnAt(n*step), clock(n*step)
		line.Put(x, 0, '┬', screen.Faint)
		nearCursor := x+len(text) >= cursorStart && x <= cursorStart+cursor.Width()
		if !nearCursor && x+len(text) <= area.W {
			labels.Print(x, 0, screen.Dim.Text(text))
		}
	}

	for _, time := range s.Marks {
		line.Put(w.cells.ColumnAt(time), 0, '◇', screen.Accent|screen.Bold)
	}
	findings := s.Survey.ByConn[s.Conn.Conn]
	if s.CoversAll {
		findings = s.Survey.Findings
	}
	// The most pressing are drawn last, to lie on top.
	for _, f := range slices.Backward(findings) {
		line.PutSymbol(w.cells.ColumnAt(f.Time), 0, widget.SeveritySymbol(f.Severity))
	}
}

// labelStep returns a round number of seconds that leaves room for a label, and how to write one.
func (w *timeWindow) labelStep() (step float64, clock func(float64) string) {
	const labelCells, hour = 11, 3600
	least := labelCells * w.cells.Step()
	for _, step := range []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5} {
		if step >= least {
			return step, words.Clock
		}
	}
	for _, step := range []float64{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800} {
		if step >= least {
			return step, words.ShortClock
		}
	}
	return hour * math.Ceil(least/hour), words.ShortClock
}
