package timeline

// Scale shares columns out among cells, as evenly as whole columns allow: Columns
// of them to every Cells cells, with cell 0 starting at the column Origin.
type Scale struct{ Origin, Columns, Cells int }

// Zoom returns the scale that puts some columns, at least one, in each cell.
func Zoom(columns int) Scale { return Scale{Columns: max(1, columns), Cells: 1} }

// Fit returns the scale at which the columns from first to last fill some cells.
// If they are too few, each takes several cells.
func Fit(first, last, cells int) Scale {
	return Scale{Origin: first, Columns: max(1, last-first+1), Cells: max(1, cells)}
}

// PerCell returns the mean number of columns in a cell.
func (s Scale) PerCell() float64 { return float64(s.Columns) / float64(s.Cells) }

// CellsOf returns the first and the last cell that show a column.
func (s Scale) CellsOf(column int) (first, last int) {
	first = divideDown((column-s.Origin)*s.Cells, s.Columns)
	next := divideDown((column+1-s.Origin)*s.Cells, s.Columns)
	return first, max(first, next-1)
}

// ColumnsOf returns the first and the last column that a cell shows.
func (s Scale) ColumnsOf(cell int) (first, last int) {
	first = s.Origin - divideDown(-cell*s.Columns, s.Cells)
	last = s.Origin - divideDown(-(cell+1)*s.Columns, s.Cells) - 1
	return min(first, last), last
}

// divideDown rounds down, also below zero. The divisor is positive.
func divideDown(n, divisor int) int {
	if n < 0 {
		n -= divisor - 1
	}
	return n / divisor
}
