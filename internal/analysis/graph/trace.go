package graph

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
)

// Window divides the time from From to To into Columns equal parts.
type Window struct {
	From, To float64
	Columns  int
}

// ColumnAt returns the column of a time: -1 before the window, and Columns after it.
func (w Window) ColumnAt(time float64) int {
	if time == w.To {
		return w.Columns - 1
	}
	column := math.Floor((time - w.From) / w.Step())
	return int(min(max(column, -1), float64(w.Columns)))
}

// TimeAt returns the time at which a column begins.
func (w Window) TimeAt(column int) float64 { return w.From + float64(column)*w.Step() }

// Step returns the length of a column in seconds.
func (w Window) Step() float64 { return (w.To - w.From) / float64(w.Columns) }

// Trace is a curve in a window. Each column has the range that the curve covers
// in it, so that a spike shows at any scale. An unknown range is a gap.
type Trace struct {
	Line []timeline.Range
	// Spread spans the single values of each second whose extremes the line does not reach.
	Spread []timeline.Range
}

// Trace follows the curve's samples, or its seconds if it has none.
func (c *Curve) Trace(w Window) Trace {
	t := Trace{Line: make([]timeline.Range, w.Columns), Spread: make([]timeline.Range, w.Columns)}
	c.traceSamples(w, t.Line)
	c.traceSeconds(w, t)
	return t
}

// traceSeconds draws steps, since a second's figure says nothing of the time between two.
func (c *Curve) traceSeconds(w Window, t Trace) {
	const instant = 1e-6
	for i := c.secondFrom(math.Floor(w.From)); i < len(c.Seconds) && c.Seconds[i].Start < w.To; i++ {
		s := &c.Seconds[i]
		first, last := w.ColumnAt(s.Start), w.ColumnAt(s.Start+1-instant)
		for column := max(first, 0); column <= last && s.Spread.Known && !s.sampled; column++ {
			widen(t.Spread, column, s.Spread.Min)
			widen(t.Spread, column, s.Spread.Max)
		}
		if len(c.Samples) > 0 {
			continue
		}
		if follows := i > 0 && c.Seconds[i-1].Start == s.Start-1; follows {
			widen(t.Line, first, c.Seconds[i-1].Value())
		}
		for column := max(first, 0); column <= last; column++ {
			widen(t.Line, column, s.Value())
		}
	}
}

func (c *Curve) traceSamples(w Window, line []timeline.Range) {
	// The samples on either side of the window give the line its ends.
	first := max(c.sampleFrom(w.From)-1, 0)
	samples := c.Samples[first:min(c.sampleFrom(w.To)+1, len(c.Samples))]
	for i, s := range samples {
		column := w.ColumnAt(s.Time)
		widen(line, column, s.Value)
		if i == 0 || s.Time-samples[i-1].Time > c.reach {
			continue
		}
		before := samples[i-1]
		for edge := w.ColumnAt(before.Time) + 1; edge <= column; edge++ {
			share := min(max((w.TimeAt(edge)-before.Time)/(s.Time-before.Time), 0), 1)
			value := before.Value + share*(s.Value-before.Value)
			widen(line, edge-1, value)
			widen(line, edge, value)
		}
	}
}

func widen(columns []timeline.Range, column int, value float64) {
	if column >= 0 && column < len(columns) {
		columns[column].Add(value)
	}
}

// Extent returns what an axis must cover to show some of the graph's traces. It is never empty.
func (g *Graph) Extent(traces []Trace) timeline.Range {
	extent := timeline.Range{Known: g.ShowsZero}
	for _, t := range traces {
		for _, r := range slices.Concat(t.Line, t.Spread) {
			if r.Known {
				extent.Add(r.Min)
				extent.Add(r.Max)
			}
		}
	}
	// Finer steps than these would not show in the labels.
	const finest, finestShare = 0.02, 1e-5
	span := max(g.LeastSpan, finest)
	if size := math.Abs(extent.Max); size >= largeFigure {
		span = max(span, size*finestShare)
	}
	if extent.Size() == 0 {
		span = max(span, 2)
	}
	if extent.Size() >= span {
		return extent
	}
	low := (extent.Min + extent.Max - span) / 2
	if extent.Min >= 0 {
		low = max(low, 0)
	}
	return timeline.Range{Min: low, Max: low + span, Known: true}
}
