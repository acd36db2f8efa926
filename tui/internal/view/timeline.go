package view

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// timelineView draws a connection as lanes over the axis.
type timelineView struct {
	scale timeline.Scale
	// first is the leftmost cell of the scale, and width the number on show.
	first, width int
	gutter       gutter
	// scroll is the number of lanes above the window.
	scroll int
	// dragStart is the time at which a drag began.
	dragStart float64
	// fitted is the unrecognised flow that the zoom was chosen for, or 0.
	fitted int
	cells  session.Memo[cellsKey, []timeline.Cell]
}

type cellsKey struct {
	version      session.IndexVersion
	scale        timeline.Scale
	first, width int
}

func (*timelineView) Tab() session.Tab         { return session.TimelineTab }
func (*timelineView) Prepare(*session.Session) {}

func (v *timelineView) Act(s *session.Session, a keymap.Action) bool {
	switch a {
	case keymap.Up:
		v.scroll--
	case keymap.Down:
		v.scroll++
	case keymap.ZoomIn:
		if v.zoomedOut() {
			v.setScale(s, timeline.Zoom(v.step()/2))
		}
	case keymap.ZoomOut:
		v.zoomOut(s)
	case keymap.ZoomToFit:
		v.toggleFit(s)
	case keymap.Open:
		s.Show(session.PacketsTab)
	case keymap.Left:
		s.MoveToColumn(v.columnOf(v.cellOf(s.Column()) - 1))
	case keymap.Right:
		s.MoveToColumn(v.columnOf(v.lastCellOf(s.Column()) + 1))
	default:
		return s.MoveAlong(a, v.step(), v.step()*v.width*3/4)
	}
	return true
}

// step returns the number of columns in a cell, to the nearest whole one.
func (v *timelineView) step() int { return max(1, int(math.Round(v.scale.PerCell()))) }

// zoomedOut reports whether a cell can hold more than one column.
func (v *timelineView) zoomedOut() bool { return v.scale.PerCell() > 1 }

// setScale keeps the cursor where it is on the screen.
func (v *timelineView) setScale(s *session.Session, scale timeline.Scale) {
	x := v.cellOf(s.Column())
	v.scale = scale
	v.first += v.cellOf(s.Column()) - x
}

func (v *timelineView) fitAll(index *timeline.Index) timeline.Scale {
	first, last := index.Columns()
	return timeline.Fit(first, last, v.width)
}

// zoomOut goes no further than shows the whole connection.
func (v *timelineView) zoomOut(s *session.Session) {
	wider := timeline.Zoom(2 * v.step())
	switch all := v.fitAll(s.Conn.Index); {
	case all.PerCell() <= 1 || v.scale.PerCell() < 1:
		wider = timeline.Zoom(1)
	case wider.PerCell() >= all.PerCell():
		wider = all
	}
	v.setScale(s, wider)
}

// toggleFit shows all of the range or the connection, or zooms back in if that is on show.
func (v *timelineView) toggleFit(s *session.Session) {
	first, last := s.Conn.Index.Columns()
	if from, to, ok := s.SelectedColumns(); ok {
		first, last = max(first, from), min(last, to)
	}
	fitting := timeline.Fit(first, last, v.width)
	if fitting == v.scale {
		v.setScale(s, timeline.Zoom(1))
		return
	}
	v.scale = fitting
	v.first = 0
}

// fitFlow opens an unrecognised flow whole, as it has no ticks to look at closely.
func (v *timelineView) fitFlow(c *session.Connection) {
	switch {
	case c.Recognised() && v.fitted != 0:
		v.scale = timeline.Zoom(1)
		v.fitted = 0
	case !c.Recognised() && v.fitted != c.Conn && c.Ended():
		v.scale = v.fitAll(c.Index)
		v.fitted = c.Conn
	}
}

// cellOf returns the place on the screen at which a column starts.
func (v *timelineView) cellOf(column int) int {
	first, _ := v.scale.CellsOf(column)
	return first - v.first
}

// lastCellOf differs from cellOf where a column is stretched over several cells.
func (v *timelineView) lastCellOf(column int) int {
	_, last := v.scale.CellsOf(column)
	return last - v.first
}

// columnsOf returns the first and the last column of a cell.
func (v *timelineView) columnsOf(cell int) (first, last int) {
	return v.scale.ColumnsOf(v.first + cell)
}

// columnOf returns the first column of a cell.
func (v *timelineView) columnOf(cell int) int {
	first, _ := v.columnsOf(cell)
	return first
}

// scrollToCursor moves the window as little as keeps the cursor in it, or on a
// jump puts the cursor a third of the way in.
func (v *timelineView) scrollToCursor(s *session.Session) {
	x := v.cellOf(s.Column())
	jumped := x < 0 || x >= v.width || s.Cursor.Finding != nil
	switch {
	case s.Following():
		v.first += x - (v.width - 2)
	case jumped:
		v.first += x - v.width/3
	case v.scale.PerCell() == 1:
		margin := v.width / 8
		v.first += x - min(max(x, margin), v.width-1-margin)
	}
	// Leave no needless blank after the connection, and then none before it.
	first, last := s.Conn.Index.Columns()
	v.first += min(0, v.lastCellOf(max(last, s.Column()))-(v.width-1))
	v.first += max(0, v.cellOf(min(first, s.Column())))
}

func (v *timelineView) point(s *session.Session, p screen.Pointer) {
	switch p.Gesture {
	case screen.WheelUp:
		v.Act(s, keymap.ZoomIn)
	case screen.WheelDown:
		v.Act(s, keymap.ZoomOut)
	case screen.Click:
		s.MoveToColumn(v.columnOf(p.X))
		v.dragStart = s.Cursor.Time
	case screen.Drag:
		s.MoveToColumn(v.columnOf(p.X))
		s.Selection = session.Selection{}
		if s.Cursor.Time != v.dragStart {
			s.Selection = session.Between(v.dragStart, s.Cursor.Time)
		}
	}
}

func (*timelineView) Hints(s *session.Session) []keymap.Hint {
	if !s.Conn.Recognised() {
		return []keymap.Hint{
			keymap.HintFor("move", keymap.Left, keymap.Right),
			keymap.HintFor("zoom", keymap.ZoomIn, keymap.ZoomOut),
			keymap.HintFor("fit", keymap.ZoomToFit),
			keymap.HintFor("packets", keymap.Open),
			keymap.HintFor("go to", keymap.GoTo),
			keymap.HintFor("range", keymap.SelectRange),
			keymap.HintFor("flow", keymap.PreviousConnection, keymap.NextConnection),
		}
	}
	step := "tick"
	if len(s.Conn.Index.Ticks) == 0 {
		step = "move"
	}
	hints := withShotHint(s, []keymap.Hint{
		keymap.HintFor(step, keymap.Left, keymap.Right),
		keymap.HintFor("zoom", keymap.ZoomIn, keymap.ZoomOut),
		keymap.HintFor("finding", keymap.NextFinding, keymap.PreviousFinding),
		keymap.HintFor("explain", keymap.ExplainHere),
		keymap.HintFor("report", keymap.SaveReport),
		keymap.HintFor("packets", keymap.Open),
		keymap.HintFor("filter", keymap.EditFilter),
	})
	hints = append(hints,
		keymap.HintFor("go to", keymap.GoTo),
		keymap.HintFor("range", keymap.SelectRange),
		keymap.HintFor("mark", keymap.SetMark),
		keymap.HintFor("fit", keymap.ZoomToFit),
		keymap.HintFor("connection", keymap.PreviousConnection, keymap.NextConnection),
	)
	if s.Conn.Filter != nil {
		return slices.Insert(hints, 0, keymap.HintFor("match", keymap.NextMatch, keymap.PreviousMatch))
	}
	return hints
}

func (*timelineView) Selected(s *session.Session) string {
	lines := append([]screen.Line{momentTitle(s)}, momentLines(s)...)
	if hasPositions(s.Conn.Index) {
		lines = append(lines, replayLines(s)...)
	}
	return widget.PlainText(lines)
}
