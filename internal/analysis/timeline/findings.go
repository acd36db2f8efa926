package timeline

import (
	"cmp"

	"github.com/tickscope/tickscope/dissect/record"
)

// PlacedFinding is a finding with its first and last column.
type PlacedFinding struct {
	*record.Finding
	First, Last int
}

// Touches reports whether the finding covers any of the columns from first to last.
func (f PlacedFinding) Touches(first, last int) bool { return f.First <= last && f.Last >= first }

// Place puts findings on the axis, and keeps their order.
func (x *Index) Place(findings []*record.Finding) []PlacedFinding {
	placed := make([]PlacedFinding, len(findings))
	for i, f := range findings {
		first, last := x.Span(f)
		placed[i] = PlacedFinding{f, first, last}
	}
	return placed
}

// Span returns the first and the last column of a finding: those of its input
// ticks if it names any, or else of its times.
func (x *Index) Span(f *record.Finding) (first, last int) {
	from, to := f.Tick, cmp.Or(f.EndTick, f.Tick)
	if f.InputTick != nil || f.Kind == record.KindDesync {
		from, to = f.InputTick, f.InputTick
	}
	if from != nil {
		if first, ok := x.ColumnOfTick(f.Epoch, *from, f.Time); ok {
			last, ok := x.ColumnOfTick(f.Epoch, *to, f.Time)
			if !ok {
				last = x.ColumnAt(f.EndTime)
			}
			return first, max(first, last)
		}
	}
	first = x.ColumnAt(f.Time)
	return first, max(first, x.ColumnAt(f.EndTime))
}
