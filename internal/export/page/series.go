package page

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
)

// chartOfSeconds graphs the connection second by second, or returns nil.
func chartOfSeconds(r *Report) *chart {
	// A part of a second would show as a drop in traffic.
	whole := slices.DeleteFunc(slices.Clone(r.Series), func(s *record.Series) bool { return s.Duration < 1 })
	if len(whole) < 2 {
		return nil
	}
	roundTrip := curve{class: "accent", label: "mean"}
	slowest := curve{class: "unknown", label: "longest"}
	loss, rates := eachWay(), eachWay()
	lossUnit := "%"
	for _, second := range whole {
		middle := second.Time + 0.5
		if second.RTT != nil {
			roundTrip.add(middle, second.RTT.Mean)
			slowest.add(middle, second.RTT.Max)
		}
		for _, dir := range directions {
			traffic := second.Traffic(dir)
			rates[dir].add(middle, traffic.KbitPerSecond)
			if traffic.LossPercent != nil {
				loss[dir].add(middle, *traffic.LossPercent)
			}
			if traffic.LossAtLeast {
				lossUnit = "%, at least"
			}
		}
	}
	const pause = 1.5
	times := inspect.Between(r.Series[0].Time, r.Series[len(r.Series)-1].Time+1)
	c := &chart{Axis: newTimeAxis(times, inspect.TimesOf(r.Finding)), pause: pause}
	c.add("Round trip", roundTripUnit(r.connection()), timeline.Range{}, slowest, roundTrip)
	c.add("Loss", lossUnit, fromZero, loss...)
	c.add("Bandwidth", "kbit/s", fromZero, rates...)
	return c
}
