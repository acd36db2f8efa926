package timeline

// Scale shares columns out among cells, as evenly as whole columns allow: Columns
// of them to every Cells cells, with cell 0 starting at the column Origin.
type Scale struct{ Origin, Columns, Cells int }

// Zoom returns the scale that puts some columns, at least one, in each cell.
func Zoom(columns int) Scale { return Scale{Columns: max(1, columns), Cells: 1} }

// Fit returns the scale at which the columns from first to last fill some cells.
// If they are too few, each gets one cell.
func Fit(first, last, cells int) Scale {
	cells = max(1, cells)
	return Scale{Origin: first, Columns: max(last-first+1, cells), Cells: cells}
}

// PerCell returns the mean number of columns in a cell.
func (s Scale) PerCell() float64 { return float64(s.Columns) / float64(s.Cells) }

// CellOf returns the cell that holds a column.
func (s Scale) CellOf(column int) int { return divideDown((column-s.Origin)*s.Cells, s.Columns) }

// ColumnOf returns the first column of a cell.
func (s Scale) ColumnOf(cell int) int { return s.Origin - divideDown(-cell*s.Columns, s.Cells) }

// divideDown rounds down, also below zero. The divisor is positive.
func divideDown(n, divisor int) int {
	if n < 0 {
		n -= divisor - 1
	}
	return n / divisor
}
