package timeline

import "testing"

func TestAFittedScaleFillsItsCellsAndGivesEachColumnOne(t *testing.T) {
	const first, cells = -7, 66
	for _, columns := range []int{66, 67, 100, 131, 595, 100_003} {
		last := first + columns - 1
		scale := Fit(first, last, cells)
		if scale.ColumnOf(0) != first || scale.ColumnOf(cells) != last+1 {
			t.Errorf("%d columns: the cells run from %d up to %d", columns, scale.ColumnOf(0), scale.ColumnOf(cells))
		}
		for cell := -3; cell < cells+3; cell++ {
			start, end := scale.ColumnOf(cell), scale.ColumnOf(cell+1)-1
			if scale.CellOf(start) != cell || scale.CellOf(end) != cell {
				t.Errorf("%d columns: cell %d has columns %d to %d, which lie in other cells", columns, cell, start, end)
			}
		}
	}
}
