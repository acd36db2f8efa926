package view

import (
	"math"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// Gutter is the width of the lanes' names.
const Gutter = 13

// TimelineView draws a connection as lanes over the axis.
type TimelineView struct {
	// zoom is the number of columns in a cell.
	Zoom int
	// first is the leftmost cell, counted from column 0, and width the number on show.
	first, width int
	scroll       int
	// pressed is the time at which a drag began.
	pressed float64
	// fitted is the unrecognised flow that the zoom was chosen for, or 0.
	fitted int
	cells  session.Memo[cellsKey, []timeline.Cell]
}

type cellsKey struct {
	index                       *timeline.Index
	version, first, zoom, width int
}

func (*TimelineView) Title() string            { return "Timeline" }
func (*TimelineView) Prepare(*session.Session) {}

func (v *TimelineView) Act(s *session.Session, a keymap.Action) bool {
	switch a {
	case keymap.Up:
		v.scroll--
	case keymap.Down:
		v.scroll++
	case keymap.ZoomIn:
		v.setZoom(s, v.Zoom/2)
	case keymap.ZoomOut:
		first, last := s.Conn.Index.Columns()
		v.setZoom(s, min(v.Zoom*2, max(v.Zoom, v.fitting(first, last))))
	case keymap.ZoomToFit:
		v.fit(s)
	case keymap.Open:
		s.Show(session.PacketsID)
	default:
		return s.MoveAlong(a, v.Zoom, v.Zoom*v.width*3/4)
	}
	return true
}

// setZoom keeps the cursor where it is on the screen.
func (v *TimelineView) setZoom(s *session.Session, zoom int) {
	x := v.cellOf(s.Column())
	v.Zoom = max(1, zoom)
	v.first += v.cellOf(s.Column()) - x
}

func (v *TimelineView) fitting(first, last int) int { return (last-first)/max(1, v.width-1) + 1 }

func (v *TimelineView) fit(s *session.Session) {
	first, last := s.Conn.Index.Columns()
	if from, to, ok := s.SelectedColumns(); ok {
		first, last = max(first, from), min(last, to)
	}
	if zoom := max(1, v.fitting(first, last)); zoom != v.Zoom {
		v.Zoom = zoom
		v.first += v.cellOf(first)
	} else {
		v.setZoom(s, 1)
	}
}

// fitFlow opens an unrecognised flow whole, as it has no ticks to look at closely.
func (v *TimelineView) fitFlow(s *session.Session) {
	switch c := s.Conn; {
	case c.Recognised() && v.fitted != 0:
		v.Zoom, v.fitted = 1, 0
	case !c.Recognised() && v.fitted != c.Conn && c.Ended:
		v.Zoom, v.fitted = max(1, v.fitting(c.Index.Columns())), c.Conn
	}
}

// cellOf returns the place on the screen of a column.
func (v *TimelineView) cellOf(column int) int {
	return int(math.Floor(float64(column)/float64(v.Zoom))) - v.first
}

func (v *TimelineView) columnOf(cell int) int { return (v.first + cell) * v.Zoom }

func (*TimelineView) Hints(s *session.Session) []keymap.Hint {
	if !s.Conn.Recognised() {
		return []keymap.Hint{
			keymap.HintFor("move", keymap.Left, keymap.Right), keymap.HintFor("zoom", keymap.ZoomIn, keymap.ZoomOut), keymap.HintFor("fit", keymap.ZoomToFit), keymap.HintFor("packets", keymap.Open),
			keymap.HintFor("go to", keymap.GoTo), keymap.HintFor("range", keymap.SelectRange), keymap.HintFor("flow", keymap.PreviousConnection, keymap.NextConnection),
		}
	}
	hints := []keymap.Hint{
		keymap.HintFor("tick", keymap.Left, keymap.Right), keymap.HintFor("zoom", keymap.ZoomIn, keymap.ZoomOut), keymap.HintFor("finding", keymap.NextFinding, keymap.PreviousFinding),
		keymap.HintFor("explain", keymap.ExplainHere), keymap.HintFor("report", keymap.SaveReport), keymap.HintFor("packets", keymap.Open), keymap.HintFor("filter", keymap.EditFilter),
		keymap.HintFor("go to", keymap.GoTo), keymap.HintFor("range", keymap.SelectRange), keymap.HintFor("mark", keymap.SetMark), keymap.HintFor("fit", keymap.ZoomToFit),
		keymap.HintFor("connection", keymap.PreviousConnection, keymap.NextConnection),
	}
	if s.ShooterHere() != nil {
		hints = slices.Insert(hints, 0, keymap.HintFor("the shot", keymap.NextShot))
	} else if s.Conn.Index.HasShots {
		hints = slices.Insert(hints, 7, keymap.HintFor("shot", keymap.NextShot, keymap.PreviousShot))
	}
	if s.Conn.Filter != nil {
		return slices.Insert(hints, 0, keymap.HintFor("match", keymap.NextMatch, keymap.PreviousMatch))
	}
	return hints
}

func (*TimelineView) Selected(s *session.Session) string {
	lines := append([]screen.Line{momentTitle(s)}, momentLines(s)...)
	if s.Conn.Index.HasReplay || s.Conn.Index.HasPrediction {
		lines = append(lines, replayLines(s)...)
	}
	return widget.PlainText(lines)
}

// scrollToCursor moves the window as little as keeps the cursor in it, or on a
// jump puts the cursor a third of the way in.
func (v *TimelineView) scrollToCursor(s *session.Session) {
	x, margin := v.cellOf(s.Column()), v.width/8
	switch {
	case s.Following():
		v.first += x - (v.width - 2)
	case x < 0 || x >= v.width || s.Cursor.Finding != nil:
		v.first += x - v.width/3
	case v.Zoom == 1:
		v.first += x - min(max(x, margin), v.width-1-margin)
	}
	first, last := s.Conn.Index.Columns()
	v.first += min(0, v.cellOf(max(last+1, s.Column()))-(v.width-1))
	v.first += max(0, v.cellOf(min(first, s.Column())))
}

func (v *TimelineView) Draw(s *session.Session, area screen.Area) {
	index := s.Conn.Index
	if !index.Extent().Known {
		drawAbsence(s, area, "packets yet", "Nothing of this connection has settled so far.")
		return
	}
	v.width = max(1, area.W-Gutter-1)
	v.fitFlow(s)
	v.scrollToCursor(s)
	cells := v.cells.Get(cellsKey{index, index.Version, v.first, v.Zoom, v.width}, func() []timeline.Cell {
		return index.Cells(v.columnOf(0), v.Zoom, v.width)
	})

	top, bottom := area.SplitY(area.H - detailHeight(s, area))
	if area.H >= 18 {
		var strip screen.Area
		strip, top = top.SplitY(1)
		v.drawOverview(s, laneBody(strip, screen.Dim.Text("overview")))
	}
	v.drawLanes(s, top, cells)
	v.drawDetail(s, bottom)
}

// laneBody names a lane and returns the area of its cells.
func laneBody(area screen.Area, name screen.Span) screen.Area {
	area.Sub(1, 0, Gutter-2, 1).Print(0, 0, name)
	return area.Sub(Gutter, 0, area.W-Gutter-1, area.H)
}

func (v *TimelineView) drawLanes(s *session.Session, area screen.Area, cells []timeline.Cell) {
	rulers, room := area.SplitY(widget.Choose(area.H >= 22 && len(s.Conn.Index.Ticks) > 0, 2, 1))
	v.drawRulers(s, rulers)

	if room.H >= 20 {
		// A blank row sets the lanes off from the text below.
		room.H--
	}
	lanes := (&laneMaker{s, v, cells}).lanes(room.H)
	v.scroll = max(0, min(v.scroll, len(lanes)-room.H))
	y := 0
	for _, l := range lanes[v.scroll:] {
		if y < room.H {
			rows := room.Sub(0, y, room.W, l.height)
			// The name stays beside the lane's bottom row, unless a note goes there.
			top := widget.Choose(l.note == "", rows.H-1, 0)
			laneBody(rows.Row(top+1), screen.Dim.Text(l.note))
			laneBody(rows.Row(top), l.name)
			l.Draw(laneBody(rows, screen.Span{}))
			y += l.height
		}
	}
	if v.scroll > 0 {
		room.Put(0, 0, '↑', screen.Accent)
	}
	if len(lanes)-v.scroll > room.H {
		room.Put(0, room.H-1, '↓', screen.Accent)
	}

	body := area.Sub(Gutter, rulers.H, v.width, y)
	if first, last, ok := s.SelectedColumns(); ok {
		body.Sub(v.cellOf(first), 0, v.cellOf(last)-v.cellOf(first)+1, body.H).Apply(screen.Shaded)
	}
	body.Sub(v.cellOf(s.Column()), 0, 1, body.H).Apply(screen.Selected)
	area.Sub(Gutter, 0, v.width, area.H).OnPointer(func(p screen.Pointer) { v.point(s, p) })
}

func (v *TimelineView) point(s *session.Session, p screen.Pointer) {
	switch p.Gesture {
	case screen.WheelUp:
		v.Act(s, keymap.ZoomIn)
	case screen.WheelDown:
		v.Act(s, keymap.ZoomOut)
	case screen.Click:
		s.MoveToColumn(v.columnOf(p.X))
		v.pressed = s.Cursor.Time
	case screen.Drag:
		s.MoveToColumn(v.columnOf(p.X))
		s.Selection = session.Selection{Anchor: v.pressed, Far: s.Cursor.Time, Active: v.pressed != s.Cursor.Time}
	}
}

func (v *TimelineView) drawRulers(s *session.Session, area screen.Area) {
	index := s.Conn.Index
	hasTicks, cursor := len(index.Ticks) > 0, v.cellOf(s.Column())
	// Where ticks count up one by one, this puts the labels on round numbers.
	phase := 0
	if hasTicks && v.Zoom == 1 && !s.Conn.Traits.SparseTicks {
		t := &index.Ticks[min(index.TickFrom(v.columnOf(0)), len(index.Ticks)-1)]
		phase = int(t.Tick) - t.Column
	}
	if area.H > 1 || !hasTicks {
		v.drawRuler(laneBody(area.Row(0), screen.Dim.Text("time")), widget.Choose(hasTicks, -1, cursor), func(column int) string { return words.Clock(index.TimeAt(column)) }, phase)
	}
	last := area.Row(area.H - 1)
	if hasTicks {
		name := widget.Choose(v.Zoom > 1, "tick ×"+strconv.Itoa(v.Zoom), "tick")
		v.drawRuler(laneBody(last, screen.Dim.Text(name)), cursor, func(column int) string {
			if t := index.TickAt(column); t != nil {
				return strconv.FormatInt(t.Tick, 10)
			}
			return ""
		}, phase)
	}
	body := last.Sub(Gutter, 0, v.width, 1)
	for _, time := range s.Marks {
		body.Put(v.cellOf(index.ColumnAt(time)), 0, '◇', screen.Accent|screen.Bold)
	}
	body.Put(cursor, 0, '▼', screen.Accent|screen.Bold)
}

// drawRuler leaves out a label that the cursor's arrow would cut into.
func (v *TimelineView) drawRuler(area screen.Area, cursor int, label func(column int) string, phase int) {
	const spacing = 10
	free := 0
	for x := range area.W {
		if (v.first+x+phase)%spacing != 0 || x < free {
			continue
		}
		if text := label(v.columnOf(x)); text != "" && x+len(text) < area.W && (cursor <= x || cursor > x+len(text)) {
			free = area.Print(x, 0, screen.Faint.Text("╷"), screen.Dim.Text(text))
		}
	}
}

// drawOverview shows the whole connection, with the part on show drawn heavy.
func (v *TimelineView) drawOverview(s *session.Session, area screen.Area) {
	index := s.Conn.Index
	first, last := index.Columns()
	scale := float64(area.W) / float64(last-first+1)
	place := func(column int) int { return min(max(int(float64(column-first)*scale), 0), area.W-1) }
	area.Fill('─', screen.Faint)
	from, to := place(v.columnOf(0)), place(v.columnOf(v.width))
	window := area.Sub(from, 0, to-from+1, 1)
	window.Fill('━', screen.Accent)
	for _, time := range s.Marks {
		area.Put(place(index.ColumnAt(time)), 0, '◇', screen.Accent)
	}
	for _, f := range slices.Backward(s.Conn.Findings(s)) {
		mark := widget.SeveritySymbol(f.Severity)
		area.Put(place(f.First), 0, mark.Rune, mark.Style)
	}
	window.Apply(screen.Shaded)
	area.OnPointer(func(p screen.Pointer) {
		if p.Gesture == screen.Click || p.Gesture == screen.Drag {
			s.MoveToColumn(first + int((float64(p.X)+0.5)/scale))
		}
	})
}
