// Package compare says what changed between two captures. Every figure is per
// player and second, so that runs of different size compare, and a difference is
// called a change only if it stands out from how much each run varies by itself.
package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// Verdict says what a difference amounts to.
type Verdict string

// The verdicts, in the order in which they are listed.
const (
	// Changed is a difference that is beyond the noise, and large enough to matter.
	Changed Verdict = "changed"
	// New and Gone are kinds of finding that only one run has, too seldom to rule out chance.
	New  Verdict = "new"
	Gone Verdict = "gone"
	// TooShort is a difference within a noise that could hide a change.
	TooShort Verdict = "too_short"
	// Same is a difference that is small, even with the noise added.
	Same Verdict = "same"
	// Unknown is a figure that a capture lacks, or gives only as a bound.
	Unknown Verdict = "unknown"
)

var verdictOrder = []Verdict{Changed, New, Gone, TooShort, Same, Unknown}

// Group is a sort of row.
type Group string

// The groups. Those after GroupFinding break the bandwidth down.
const (
	GroupFigure   Group = "figure"
	GroupFinding  Group = "finding"
	GroupMessage  Group = "message"
	GroupCall     Group = "call"
	GroupProperty Group = "property"
	GroupField    Group = "field"
)

// Comparison is what changed from one run to another.
type Comparison struct {
	Before *Run `json:"before"`
	After  *Run `json:"after"`
	// Rows are in order of verdict, and then the largest difference first.
	Rows []Row `json:"rows"`
	// Notes say what limits the comparison.
	Notes []string `json:"notes"`
}

// Row is one figure of both runs.
type Row struct {
	Group Group             `json:"group"`
	Name  string            `json:"name"`
	Dir   *decode.Direction `json:"dir,omitzero"`
	// Title is the name for a person.
	Title   string  `json:"-"`
	Unit    string  `json:"unit"`
	Verdict Verdict `json:"verdict"`
	// Before and After are nil where the figure is not known.
	Before *Value `json:"before,omitzero"`
	After  *Value `json:"after,omitzero"`
	// Difference is After less Before, and Percent the same as a share of Before.
	Difference *float64 `json:"difference,omitzero"`
	Percent    *float64 `json:"percent,omitzero"`
	// Noise is the largest difference that chance explains. It is nil if a run is too short to show it.
	Noise *float64 `json:"noise,omitzero"`

	// size ranks differences of any unit, from 0 to 1.
	size float64
}

// Value is a figure of one run.
type Value struct {
	Value float64 `json:"value"`
	// Mark is that of a bound or an estimate, as in the summary.
	Mark string `json:"mark,omitzero"`
	// Count is the number of findings, in a row of them.
	Count *int `json:"count,omitzero"`
}

const (
	// leastChange is the share by which a figure must differ for that to matter.
	leastChange = 0.02
	// sameWithin is the share by which a figure may differ, noise included, and be called the same.
	sameWithin = 0.1
)

// Runs compares two runs.
func Runs(before, after *Run) *Comparison {
	figures := figureRows(before, after)
	rows := slices.Concat(figures, findingRows(before, after), breakdownRows(before, after, figures))
	slices.SortStableFunc(rows, func(a, b Row) int {
		byVerdict := cmp.Compare(slices.Index(verdictOrder, a.Verdict), slices.Index(verdictOrder, b.Verdict))
		return cmp.Or(byVerdict, cmp.Compare(b.size, a.size))
	})
	return &Comparison{Before: before, After: after, Rows: rows, Notes: notesOn(before, after)}
}

// With returns the rows that have a verdict.
func (c *Comparison) With(verdict Verdict) []Row {
	return slices.DeleteFunc(slices.Clone(c.Rows), func(row Row) bool { return row.Verdict != verdict })
}

// yardstick says how to judge one row.
type yardstick struct {
	// least is the smallest difference that matters, in the row's unit.
	least float64
	// whole is what the row is a part of, if anything. Parts rank by their share of it.
	whole float64
	// luck is the most by which the luck of a match may move it, in the row's unit.
	luck float64
	// leastNoise is what chance gives however steady the runs look, and skew what their lengths add to it.
	leastNoise, skew float64
	// peers is the number of rows that are judged together. With more, chance gives larger differences.
	peers int
}

// judge fills in the figures and the verdict. An estimate is nil if it is not known.
func (r Row) judge(before, after *estimate, by yardstick) Row {
	r.Before = before.stated()
	r.After = after.stated()
	r.Verdict = Unknown
	if before == nil || after == nil {
		return r
	}
	difference := after.value() - before.value()
	hiddenByBound := (before.atLeast && difference >= 0) || (after.atLeast && difference <= 0)
	if hiddenByBound {
		return r
	}
	r.Difference = rounded(difference)
	if before.value() != 0 {
		r.Percent = rounded(100 * difference / math.Abs(before.value()))
	}
	noise := max(noiseOf(before, after, by), by.leastNoise) + by.skew
	if !math.IsInf(noise, 1) {
		r.Noise = rounded(noise)
	}

	distance := math.Abs(difference)
	level := max(math.Abs(before.value()), math.Abs(after.value()))
	r.size = min(distance/max(level, by.whole, by.least), 1)
	switch {
	case distance > max(noise, by.least, leastChange*level):
		r.Verdict = Changed
	case before.atLeast || after.atLeast:
		r.Verdict = Unknown
	case distance+noise <= max(2*by.least, sameWithin*level):
		r.Verdict = Same
	default:
		r.Verdict = TooShort
	}
	return r
}

func rounded(value float64) *float64 {
	const steps = 1_000_000
	// Adding 0 turns -0 into 0.
	return new(math.Round(value*steps)/steps + 0)
}
