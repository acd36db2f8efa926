package widget

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
)

func TestAnAxisHoldsItsValuesWhereItsLabelsSay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		scale := math.Pow(10, float64(random.IntN(12)-2))
		low := scale * (20*random.Float64() - 10)
		values := timeline.Range{Min: low, Max: low + scale*(0.1+random.Float64()), Known: true}
		rows := 3 + random.IntN(60)
		a := NewValueAxis(values, rows)
		perDot := a.step / float64(a.rowsPerStep*dotsUp)
		for _, value := range []float64{values.Min, values.Max} {
			if drawn := a.foot + float64(a.dot(value)-labelledDot)*perDot; math.Abs(drawn-value) > 0.51*perDot {
				t.Fatalf("%+v in %d rows: %v is drawn at %v", values, rows, value, drawn)
			}
		}
		for y := range rows {
			if value, labelled := a.Label(y); labelled && a.Row(value) != y {
				t.Fatalf("%+v in %d rows: %v labels row %d, and is drawn in row %d", values, rows, value, y, a.Row(value))
			}
		}
	}
}
