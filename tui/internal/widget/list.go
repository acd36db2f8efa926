package widget

import (
	"slices"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

const wheelRows = 3

// List is a selected row and the window of rows around it.
type List struct {
	Selected, Top int
	// rows and height are as last drawn.
	rows, height int
}

// Target returns the row that an action leads to from another, if it is one that moves.
func (l *List) Target(a keymap.Action, from, rows int) (row int, ok bool) {
	page := max(1, l.height-1)
	distance, ok := map[keymap.Action]int{keymap.Up: -1, keymap.Down: 1, keymap.PageUp: -page, keymap.PageDown: page, keymap.ToStart: -rows, keymap.ToEnd: rows}[a]
	return min(max(from+distance, 0), max(0, rows-1)), ok && rows > 0
}

// Move applies an action to the selection, and reports whether it is one that moves.
func (l *List) Move(a keymap.Action, rows int) (ok bool) {
	l.Selected, ok = l.Target(a, l.Selected, rows)
	return ok
}

// Draw has each visible row drawn and shows the selection. pick is told of the
// row that the mouse selects.
func (l *List) Draw(area screen.Area, rows int, focused bool, row func(i int, line screen.Area), pick func(i int)) {
	l.rows, l.height = rows, area.H
	l.Selected = min(l.Selected, rows-1)
	if l.Selected >= 0 {
		margin := min(2, (area.H-1)/2)
		if l.Selected < l.Top-area.H || l.Selected > l.Top+area.H+margin {
			l.Top = l.Selected - area.H/2
		}
		l.Top = min(max(l.Top, l.Selected+margin+1-area.H), l.Selected-margin)
	}
	l.Top = max(0, min(l.Top, rows-area.H))
	for y := range min(area.H, rows-l.Top) {
		line := area.Row(y)
		row(l.Top+y, line.Sub(1, 0, line.W-1, 1))
		if l.Top+y == l.Selected {
			line.Put(0, 0, '▌', Choose(focused, screen.Accent, screen.Faint))
			line.Apply(Choose(focused, screen.Selected, screen.Shaded))
		}
	}
	l.Selected = max(l.Selected, 0)
	area.OnPointer(func(p screen.Pointer) {
		i := map[screen.Gesture]int{screen.WheelUp: l.Selected - wheelRows, screen.WheelDown: l.Selected + wheelRows}[p.Gesture]
		if p.Gesture == screen.Click || p.Gesture == screen.Drag {
			i = l.Top + p.Y
		}
		if rows > 0 && (i < rows || p.Gesture == screen.WheelDown) {
			l.Selected = min(max(i, 0), rows-1)
			pick(l.Selected)
		}
	})
}

// Pager scrolls lines of text.
type Pager struct{ List }

func (p *Pager) Scroll(a keymap.Action) (ok bool) {
	p.Top, ok = p.Target(a, p.Top, max(1, p.rows-p.height+1))
	return ok
}

// Draw wraps the lines, and says at the end of the area if there are more.
func (p *Pager) Draw(area screen.Area, lines []screen.Line) {
	lines = screen.WrapAll(lines, area.W)
	p.rows, p.height = len(lines), area.H
	p.Top = max(0, min(p.Top, p.rows-area.H))
	area.Lines(lines[p.Top:])
	if more := p.rows - p.Top - area.H; more > 0 && area.H > 1 {
		last := area.Row(area.H - 1)
		last.Fill(' ', screen.Plain)
		last.Print(0, 0, screen.Accent.Textf("↓ %d more lines", more+1))
	}
	area.OnPointer(func(pointer screen.Pointer) {
		p.Top += map[screen.Gesture]int{screen.WheelUp: -wheelRows, screen.WheelDown: wheelRows}[pointer.Gesture]
	})
}

// Column is one column of a table of rows of type R.
type Column[R any] struct {
	Title string
	// width is the least; a column that grows takes what the others leave.
	Width        int
	Grows, Flush bool
	// optional columns go when room is short, those of the highest number first.
	Optional int
	Cell     func(R) screen.Line
}

// table is the columns that fit a width.
type table[R any] []Column[R]

const columnGap = 2

func FitTable[R any](width int, columns ...Column[R]) table[R] {
	for {
		spare, drop := width-1+columnGap, 0
		for i, c := range columns {
			if spare -= c.Width + columnGap; c.Optional > columns[drop].Optional {
				drop = i
			}
		}
		if spare < 0 && columns[drop].Optional > 0 {
			columns = slices.Delete(columns, drop, drop+1)
			continue
		}
		if i := slices.IndexFunc(columns, func(c Column[R]) bool { return c.Grows }); i >= 0 {
			columns[i].Width += max(0, spare)
		}
		return columns
	}
}

func (t table[R]) DrawHeader(area screen.Area) {
	t.drawCells(area.Sub(1, 0, area.W, 1), func(c Column[R]) screen.Line { return screen.Line{screen.Dim.Text(c.Title)} })
}

func (t table[R]) DrawRow(area screen.Area, row R) {
	t.drawCells(area, func(c Column[R]) screen.Line { return c.Cell(row) })
}

func (t table[R]) drawCells(area screen.Area, text func(Column[R]) screen.Line) {
	x := 0
	for _, c := range t {
		if cell := area.Sub(x, 0, c.Width, 1); c.Flush {
			cell.PrintRight(0, text(c)...)
		} else {
			cell.Print(0, 0, text(c)...)
		}
		x += c.Width + columnGap
	}
}

// CellIf returns a cell that is empty unless its value is known.
func CellIf(known bool, style screen.Style, format string, args ...any) screen.Line {
	if !known {
		return nil
	}
	return screen.Line{style.Textf(format, args...)}
}

func PlainCell(format string, args ...any) screen.Line {
	return CellIf(true, screen.Plain, format, args...)
}
