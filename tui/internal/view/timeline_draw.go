package view

import (
	"math"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// gutter is the width of the lanes' names.
type gutter int

// gutterFor makes room for the names of calls, up to a quarter of the window.
func gutterFor(index *timeline.Index, width int) gutter {
	const narrowest, widest = 13, 28
	needed := 0
	for _, series := range index.Series {
		needed = max(needed, screen.Width(seriesName(series).Text)+2)
	}
	return gutter(max(narrowest, min(needed, widest, width/4)))
}

func (v *timelineView) Draw(s *session.Session, area screen.Area) {
	index := s.Conn.Index
	if !index.Extent().Known {
		drawAbsence(s, area, "packets yet", "Nothing of this connection has settled so far.")
		return
	}
	v.gutter = gutterFor(index, area.W)
	v.width = max(1, area.W-int(v.gutter)-1)
	v.fitFlow(s.Conn)
	v.scrollToCursor(s)
	cells := v.cells.Get(cellsKey{s.Conn.Version(), v.scale, v.first, v.width}, func() []timeline.Cell {
		return index.CellsOn(v.scale, v.first, v.width)
	})

	top, bottom := area.SplitY(area.H - detailHeight(s, area))
	if area.H >= 18 {
		var strip screen.Area
		strip, top = top.SplitY(1)
		v.gutter.drawName(strip, screen.Dim.Text("overview"))
		v.drawOverview(s, v.gutter.body(strip))
	}
	v.drawLanes(s, top, cells)
	v.drawDetail(s, bottom)
}

func (g gutter) drawName(row screen.Area, name screen.Span) {
	row.Sub(1, 0, int(g)-2, 1).Print(0, 0, name)
}

// body returns the area of a lane's cells.
func (g gutter) body(area screen.Area) screen.Area {
	return area.Sub(int(g), 0, area.W-int(g)-1, area.H)
}

func (v *timelineView) drawLanes(s *session.Session, area screen.Area, cells []timeline.Cell) {
	rulerRows := 1
	if area.H >= 22 && len(s.Conn.Index.Ticks) > 0 {
		rulerRows = 2
	}
	rulers, room := area.SplitY(rulerRows)
	v.drawRulers(s, rulers)

	if room.H >= 20 {
		// A blank row sets the lanes off from the text below.
		room.H--
	}
	maker := &laneMaker{session: s, index: s.Conn.Index, view: v, cells: cells}
	lanes := maker.arrange(room.H)
	v.scroll = max(0, min(v.scroll, len(lanes)-room.H))
	y := 0
	for _, l := range lanes[v.scroll:] {
		if y < room.H {
			l.drawNamed(room.Sub(0, y, room.W, l.height), v.gutter)
			y += l.height
		}
	}
	if v.scroll > 0 {
		room.Put(0, 0, '↑', screen.Accent)
	}
	if len(lanes)-v.scroll > room.H {
		room.Put(0, room.H-1, '↓', screen.Accent)
	}

	body := area.Sub(int(v.gutter), rulers.H, v.width, y)
	if first, last, ok := s.SelectedColumns(); ok {
		body.Sub(v.cellOf(first), 0, v.lastCellOf(last)-v.cellOf(first)+1, body.H).Apply(screen.Shaded)
	}
	cursor := v.cellOf(s.Column())
	body.Sub(cursor, 0, v.lastCellOf(s.Column())-cursor+1, body.H).Apply(screen.Selected)
	area.Sub(int(v.gutter), 0, v.width, area.H).OnPointer(func(p screen.Pointer) { v.point(s, p) })
}

// noCursor stands for the cursor's cell on a ruler that does not show it.
const noCursor = -1

// drawRulers labels the ticks, under the times if there are two rows. Without
// ticks it labels the times.
func (v *timelineView) drawRulers(s *session.Session, area screen.Area) {
	index := s.Conn.Index
	cursor := v.cellOf(s.Column())
	phase := v.rulerPhase(s.Conn)
	timeLabel := func(column int) string { return words.Clock(index.TimeAt(column)) }
	tickLabel := func(column int) string {
		if t := index.TickAt(column); t != nil {
			return strconv.FormatInt(t.Tick, 10)
		}
		return ""
	}

	last := area.Row(area.H - 1)
	if len(index.Ticks) == 0 {
		v.drawRuler(area.Row(0), "time", timeLabel, cursor, phase)
	} else {
		if area.H > 1 {
			v.drawRuler(area.Row(0), "time", timeLabel, noCursor, phase)
		}
		name := "tick"
		if v.scale.PerCell() != 1 {
			name += " ×" + zoomText(v.scale)
		}
		v.drawRuler(last, name, tickLabel, cursor, phase)
	}

	body := last.Sub(int(v.gutter), 0, v.width, 1)
	for _, time := range s.Marks {
		body.Put(v.cellOf(index.ColumnAt(time)), 0, '◇', screen.Accent|screen.Bold)
	}
	body.Put(cursor, 0, '▼', screen.Accent|screen.Bold)
}

// zoomText gives the ticks in a cell, to a tenth where that matters.
func zoomText(scale timeline.Scale) string {
	if scale.PerCell() >= 10 {
		return words.Quantity(math.Round(scale.PerCell()), "")
	}
	return words.Quantity(math.Ceil(10*scale.PerCell())/10, "")
}

// rulerPhase puts the labels on round numbers, where ticks count up one by one.
func (v *timelineView) rulerPhase(c *session.Connection) int {
	ticks := c.Index.Ticks
	if len(ticks) == 0 || v.scale.PerCell() != 1 || c.Traits.SparseTicks {
		return 0
	}
	t := &ticks[min(c.Index.TickFrom(v.columnOf(0)), len(ticks)-1)]
	return int(t.Tick) - t.Column
}

// drawRuler leaves out a label that the cursor's arrow would cut into.
func (v *timelineView) drawRuler(row screen.Area, name string, label func(column int) string, cursor, phase int) {
	const spacing = 10
	v.gutter.drawName(row, screen.Dim.Text(name))
	area := v.gutter.body(row)
	free := 0
	for x := range area.W {
		if (v.first+x+phase)%spacing != 0 || x < free {
			continue
		}
		text := label(v.columnOf(x))
		underCursor := cursor > x && cursor <= x+len(text)
		if text != "" && x+len(text) < area.W && !underCursor {
			free = area.Print(x, 0, screen.Faint.Text("╷"), screen.Dim.Text(text))
		}
	}
}

// drawOverview shows the whole connection, with the part on show drawn heavy.
func (v *timelineView) drawOverview(s *session.Session, area screen.Area) {
	index := s.Conn.Index
	first, last := index.Columns()
	// While the lanes show everything, the overview takes their scale and lines up with them.
	whole := &timelineView{scale: v.fitAll(index)}
	if v.cellOf(first) >= 0 && v.lastCellOf(last) < v.width {
		whole = v
	}
	place := func(column int) int { return whole.cellOf(min(max(column, first), last)) }
	area.Sub(0, 0, whole.lastCellOf(last)+1, 1).Fill('─', screen.Faint)
	_, lastShown := v.columnsOf(v.width - 1)
	from, to := place(v.columnOf(0)), whole.lastCellOf(min(lastShown, last))
	window := area.Sub(from, 0, to-from+1, 1)
	window.Fill('━', screen.Accent)
	for _, time := range s.Marks {
		area.Put(place(index.ColumnAt(time)), 0, '◇', screen.Accent)
	}
	// The most pressing are drawn last, to lie on top.
	for _, f := range slices.Backward(s.Findings()) {
		area.PutSymbol(place(f.First), 0, widget.SeveritySymbol(f.Severity))
	}
	window.Apply(screen.Shaded)
	area.OnPointer(func(p screen.Pointer) {
		if p.Gesture == screen.Click || p.Gesture == screen.Drag {
			s.MoveToColumn(whole.columnOf(p.X))
		}
	})
}
