// Package graph follows figures over time, for one connection or several. A time
// at which a figure is not known has no value, and is never taken for zero.
package graph

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
)

// Graph is some curves on one upright axis.
type Graph struct {
	Title, Unit string
	// Curves is empty if nothing is known, and Absence then says why.
	Curves  []Curve
	Absence string
	// Overall is the figure for the whole time, as the summary gives it.
	Overall string

	// ShowsZero says that the values mean most beside zero. LeastSpan is how much
	// the axis covers at least, so that a trifling change does not fill it.
	ShowsZero bool
	LeastSpan float64

	describe func(Second) string
}

// Curve is one figure over time.
type Curve struct {
	Name string
	// Seconds has those in which the figure is known, in order.
	Seconds []Second
	// Samples has the single values behind the seconds, in order, if they were kept.
	Samples []Sample
	// reach is the longest pause between samples that is not a gap, in seconds.
	reach float64
}

// Second is a figure during the second from Start on.
type Second struct {
	Start float64
	// Spread spans the single values, if the figure is their mean.
	Spread timeline.Range

	sum, count float64
	// isBound says that the true figure may lie to one side.
	isBound bool
	// sampled says that the curve's samples reach both ends of Spread.
	sampled bool
}

// Value returns the figure.
func (s Second) Value() float64 { return s.sum / s.count }

// Sample is one value.
type Sample struct{ Time, Value float64 }

// Reading puts a curve's figure for the second of a time into words, or is "" in a gap.
func (g *Graph) Reading(c *Curve, time float64) string {
	i := c.secondFrom(math.Floor(time))
	if i == len(c.Seconds) || c.Seconds[i].Start > time {
		return ""
	}
	return g.describe(c.Seconds[i])
}

// Newest puts a curve's newest single value at a time into words, or is "" in a gap.
func (g *Graph) Newest(c *Curve, time float64) string {
	i := c.sampleFrom(math.Nextafter(time, math.Inf(1))) - 1
	switch {
	case i < 0 || time-c.Samples[i].Time > c.reach:
		return ""
	case g.Unit == "ms":
		return wholeNumber(c.Samples[i].Value)
	}
	return Figure(c.Samples[i].Value)
}

func (c *Curve) secondFrom(time float64) int {
	i, _ := slices.BinarySearchFunc(c.Seconds, time, func(s Second, time float64) int { return cmp.Compare(s.Start, time) })
	return i
}

func (c *Curve) sampleFrom(time float64) int {
	i, _ := slices.BinarySearchFunc(c.Samples, time, func(s Sample, time float64) int { return cmp.Compare(s.Time, time) })
	return i
}

// tally is a curve in the making.
type tally struct {
	seconds map[float64]*Second
	samples []Sample
}

func (t *tally) at(time float64) *Second {
	if t.seconds == nil {
		t.seconds = map[float64]*Second{}
	}
	start := math.Floor(time)
	if t.seconds[start] == nil {
		t.seconds[start] = &Second{Start: start}
	}
	return t.seconds[start]
}

// addMean counts some values of which the mean and the extremes are known.
func (s *Second) addMean(mean, least, most float64, count int64) {
	s.sum += mean * float64(count)
	s.count += float64(count)
	s.Spread.Add(least)
	s.Spread.Add(most)
}

// addAmount adds to a figure that is a sum.
func (s *Second) addAmount(amount float64) {
	s.sum += amount
	s.count = 1
}

// addSample keeps a single value, unless it is nil.
func (t *tally) addSample(time float64, value *float64) {
	if value != nil {
		t.samples = append(t.samples, Sample{time, *value})
	}
}

// addCurve leaves out a curve that is known at no time.
func (g *Graph) addCurve(name string, t *tally) {
	if len(t.seconds) == 0 {
		return
	}
	c := Curve{Name: name, Samples: t.samples}
	for _, start := range slices.Sorted(maps.Keys(t.seconds)) {
		c.Seconds = append(c.Seconds, *t.seconds[start])
	}
	slices.SortStableFunc(c.Samples, func(a, b Sample) int { return cmp.Compare(a.Time, b.Time) })
	c.reach = reachOf(c.Samples)
	c.markSampled()
	g.Curves = append(g.Curves, c)
}

// markSampled allows for values that no record has: a packet's record gives
// only the last round trip that its acks measured.
func (c *Curve) markSampled() {
	const unseenShare = 0.05
	for i := range c.Seconds {
		s := &c.Seconds[i]
		var reached timeline.Range
		for _, sample := range c.Samples[c.sampleFrom(s.Start):c.sampleFrom(s.Start+1)] {
			reached.Add(sample.Value)
		}
		slack := unseenShare * s.Spread.Size()
		s.sampled = reached.Known && reached.Min <= s.Spread.Min+slack && reached.Max >= s.Spread.Max-slack
	}
}

// reachOf allows a few times the usual pause, so that one lost packet makes no gap.
func reachOf(samples []Sample) float64 {
	const pausesAllowed, shortest, longest = 4, 0.15, 1.25
	var pauses []float64
	for i := 1; i < len(samples); i++ {
		if pause := samples[i].Time - samples[i-1].Time; pause > 0 {
			pauses = append(pauses, pause)
		}
	}
	if len(pauses) == 0 {
		return shortest
	}
	slices.Sort(pauses)
	return min(max(pausesAllowed*pauses[len(pauses)/2], shortest), longest)
}
