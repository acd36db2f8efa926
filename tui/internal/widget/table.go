package widget

import (
	"slices"

	"github.com/tickscope/tickscope/tui/internal/screen"
)

const columnGap = 2

// Column is one column of a table of rows of type R.
type Column[R any] struct {
	Title string
	// Width is the least; a column that Grows takes what the others leave.
	Width int
	Grows bool
	// Flush aligns the column to the right.
	Flush bool
	// Optional columns go when room is short, those of the highest number first.
	Optional int
	Cell     func(R) screen.Line
	// Order is how a click on the title sorts the rows, or nil.
	Order *Order[R]
}

// Table is the columns that fit a width.
type Table[R any] []Column[R]

// FitTable drops optional columns until the rest fit.
func FitTable[R any](width int, columns ...Column[R]) Table[R] {
	for {
		spare := width - 1 + columnGap
		drop := 0
		for i, c := range columns {
			spare -= c.Width + columnGap
			if c.Optional > columns[drop].Optional {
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

// DrawHeader draws the titles, in line with the rows of a [List]. It marks the one
// that the rows are sorted by, and a click on a title changes that.
func (t Table[R]) DrawHeader(area screen.Area, header *Header[R]) {
	area = area.Sub(1, 0, area.W, 1)
	t.drawCells(area, func(c Column[R]) screen.Line { return screen.Dim.Line(c.Title) })
	x := 0
	for _, c := range t {
		title := area.Sub(x, 0, c.Width+1, 1)
		x += c.Width + columnGap
		if c.Order == nil {
			continue
		}
		title.OnPointer(func(p screen.Pointer) {
			if p.Gesture == screen.Click {
				header.click(c.Order)
			}
		})
		if c.Order == header.By {
			end := screen.Width(c.Title)
			if c.Flush {
				end = c.Width
			}
			title.Put(end, 0, header.arrow(), screen.Accent|screen.Bold)
		}
	}
}

// DrawRow draws one row's cells.
func (t Table[R]) DrawRow(area screen.Area, row R) {
	t.drawCells(area, func(c Column[R]) screen.Line { return c.Cell(row) })
}

func (t Table[R]) drawCells(area screen.Area, text func(Column[R]) screen.Line) {
	x := 0
	for _, c := range t {
		cell := area.Sub(x, 0, c.Width, 1)
		if c.Flush {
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
	return style.Linef(format, args...)
}
