package vnet

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestLossHasItsShareAndBurstsTheirCap(t *testing.T) {
	const packets = 100_000
	for _, c := range []Conditions{{Loss: 0.05, Burst: 2}, {Loss: 0.3}, {Loss: 0.3, Burst: 10}, {Loss: 0.8}, {Loss: 1}, {}} {
		path := NewPath(c, rand.New(rand.NewPCG(1, 2)))
		var lost, run, longest int
		for range packets {
			if run++; path.Send(nil, 0) != nil {
				run = 0
			}
			lost, longest = lost+min(run, 1), max(longest, run)
		}
		if math.Abs(float64(lost)/packets-c.Loss) > 0.015 || c.Loss < 0.5 && longest > 2*max(c.Burst, 1)-1 {
			t.Errorf("%+v: lost %d, in bursts of up to %d", c, lost, longest)
		}
	}
}

func TestOnlyReorderingReorders(t *testing.T) {
	const spacing = 10 * time.Millisecond
	for _, reorder := range []float64{0, 0.1} {
		path := NewPath(Conditions{Jitter: 5 * spacing, Reorder: reorder, Spacing: spacing}, rand.New(rand.NewPCG(1, 2)))
		var agenda Agenda[int]
		for i := range 1000 {
			agenda.Add(path.Send(nil, time.Duration(i)*spacing)[0], i)
		}
		overtaken := false
		for want := range 1000 {
			_, got, _ := agenda.Next()
			overtaken = overtaken || got != want
		}
		if overtaken != (reorder > 0) {
			t.Errorf("with %v reordered, overtaken is %v", reorder, overtaken)
		}
	}
}
