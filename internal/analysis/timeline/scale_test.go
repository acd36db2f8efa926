package timeline

import "testing"

func TestAFittedScaleFillsItsCellsAndShowsEachColumn(t *testing.T) {
	const first, cells = -7, 66
	for _, columns := range []int{1, 5, 40, 65, 66, 67, 100, 131, 595, 10_003} {
		last := first + columns - 1
		scale := Fit(first, last, cells)
		start, _ := scale.CellsOf(first)
		if _, end := scale.CellsOf(last); start != 0 || end != cells-1 {
			t.Errorf("%d columns take the cells %d to %d", columns, start, end)
		}
		for column := first - 3; column <= last+3; column++ {
			from, to := scale.CellsOf(column)
			for cell := from - 1; cell <= to+1; cell++ {
				least, most := scale.ColumnsOf(cell)
				if shows := least <= column && column <= most; shows != (from <= cell && cell <= to) {
					t.Fatalf("of %d columns, %d is in the cells %d to %d, and cell %d has %d to %d", columns, column, from, to, cell, least, most)
				}
			}
		}
	}
}
