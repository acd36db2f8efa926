package tui

import (
	"slices"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

const wheelRows = 3

// list is a selected row and the window of rows around it.
type list struct {
	selected, top int
	// rows and height are as last drawn.
	rows, height int
}

// target returns the row that an action leads to from another, if it is one that moves.
func (l *list) target(a keymap.Action, from, rows int) (row int, ok bool) {
	page := max(1, l.height-1)
	distance, ok := map[keymap.Action]int{keymap.Up: -1, keymap.Down: 1, keymap.PageUp: -page, keymap.PageDown: page, keymap.ToStart: -rows, keymap.ToEnd: rows}[a]
	return min(max(from+distance, 0), max(0, rows-1)), ok && rows > 0
}

// move applies an action to the selection, and reports whether it is one that moves.
func (l *list) move(a keymap.Action, rows int) (ok bool) {
	l.selected, ok = l.target(a, l.selected, rows)
	return ok
}

// draw has each visible row drawn and shows the selection. pick is told of the
// row that the mouse selects.
func (l *list) draw(area screen.Area, rows int, focused bool, row func(i int, line screen.Area), pick func(i int)) {
	l.rows, l.height = rows, area.H
	l.selected = min(l.selected, rows-1)
	if l.selected >= 0 {
		margin := min(2, (area.H-1)/2)
		if l.selected < l.top-area.H || l.selected > l.top+area.H+margin {
			l.top = l.selected - area.H/2
		}
		l.top = min(max(l.top, l.selected+margin+1-area.H), l.selected-margin)
	}
	l.top = max(0, min(l.top, rows-area.H))
	for y := range min(area.H, rows-l.top) {
		line := area.Row(y)
		row(l.top+y, line.Sub(1, 0, line.W-1, 1))
		if l.top+y == l.selected {
			line.Put(0, 0, '▌', choose(focused, screen.Accent, screen.Faint))
			line.Apply(choose(focused, screen.Selected, screen.Shaded))
		}
	}
	l.selected = max(l.selected, 0)
	area.OnPointer(func(p screen.Pointer) {
		i := map[screen.Gesture]int{screen.WheelUp: l.selected - wheelRows, screen.WheelDown: l.selected + wheelRows}[p.Gesture]
		if p.Gesture == screen.Click || p.Gesture == screen.Drag {
			i = l.top + p.Y
		}
		if rows > 0 && (i < rows || p.Gesture == screen.WheelDown) {
			l.selected = min(max(i, 0), rows-1)
			pick(l.selected)
		}
	})
}

// pager scrolls lines of text.
type pager struct{ list }

func (p *pager) scroll(a keymap.Action) (ok bool) {
	p.top, ok = p.target(a, p.top, max(1, p.rows-p.height+1))
	return ok
}

// draw wraps the lines, and says at the end of the area if there are more.
func (p *pager) draw(area screen.Area, lines []screen.Line) {
	lines = screen.WrapAll(lines, area.W)
	p.rows, p.height = len(lines), area.H
	p.top = max(0, min(p.top, p.rows-area.H))
	area.Lines(lines[p.top:])
	if more := p.rows - p.top - area.H; more > 0 && area.H > 1 {
		last := area.Row(area.H - 1)
		last.Fill(' ', screen.Plain)
		last.Print(0, 0, screen.Accent.Textf("↓ %d more lines", more+1))
	}
	area.OnPointer(func(pointer screen.Pointer) {
		p.top += map[screen.Gesture]int{screen.WheelUp: -wheelRows, screen.WheelDown: wheelRows}[pointer.Gesture]
	})
}

// column is one column of a table of rows of type R.
type column[R any] struct {
	title string
	// width is the least; a column that grows takes what the others leave.
	width        int
	grows, flush bool
	// optional columns go when room is short, those of the highest number first.
	optional int
	cell     func(R) screen.Line
}

// table is the columns that fit a width.
type table[R any] []column[R]

const columnGap = 2

func fitTable[R any](width int, columns ...column[R]) table[R] {
	for {
		spare, drop := width-1+columnGap, 0
		for i, c := range columns {
			if spare -= c.width + columnGap; c.optional > columns[drop].optional {
				drop = i
			}
		}
		if spare < 0 && columns[drop].optional > 0 {
			columns = slices.Delete(columns, drop, drop+1)
			continue
		}
		if i := slices.IndexFunc(columns, func(c column[R]) bool { return c.grows }); i >= 0 {
			columns[i].width += max(0, spare)
		}
		return columns
	}
}

func (t table[R]) drawHeader(area screen.Area) {
	t.drawCells(area.Sub(1, 0, area.W, 1), func(c column[R]) screen.Line { return screen.Line{screen.Dim.Text(c.title)} })
}

func (t table[R]) drawRow(area screen.Area, row R) {
	t.drawCells(area, func(c column[R]) screen.Line { return c.cell(row) })
}

func (t table[R]) drawCells(area screen.Area, text func(column[R]) screen.Line) {
	x := 0
	for _, c := range t {
		if cell := area.Sub(x, 0, c.width, 1); c.flush {
			cell.PrintRight(0, text(c)...)
		} else {
			cell.Print(0, 0, text(c)...)
		}
		x += c.width + columnGap
	}
}

// cellIf returns a cell that is empty unless its value is known.
func cellIf(known bool, style screen.Style, format string, args ...any) screen.Line {
	if !known {
		return nil
	}
	return screen.Line{style.Textf(format, args...)}
}

func plainCell(format string, args ...any) screen.Line {
	return cellIf(true, screen.Plain, format, args...)
}
