package compare

import (
	"cmp"
	"math"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
)

// measure is one of a run's headline figures.
type measure struct {
	name, title, unit string
	// least is the smallest difference that matters.
	least float64
	// luck is the share by which it may differ between matches, if that is more than usual.
	luck float64
	// member is the figure of a connection's record whose doubts this one shares.
	member string
	// followsPhase says that it depends on where a client's ticks fall between the server's, which is chance.
	followsPhase bool
	sample       func(*record.Series) sample
}

// The places of the measures that others refer to.
const (
	kbitUp = iota
	kbitDown
)

var measures = [...]measure{
	kbitUp: {
		name: "c2s.kbit_per_s", title: "bandwidth up", unit: "kbit/s", least: 0.01, member: "c2s.kbit_per_s",
		sample: func(s *record.Series) sample { return sample{s.C2S.KbitPerSecond, s.Duration} },
	},
	kbitDown: {
		name: "s2c.kbit_per_s", title: "bandwidth down", unit: "kbit/s", least: 0.01, member: "s2c.kbit_per_s",
		sample: func(s *record.Series) sample { return sample{s.S2C.KbitPerSecond, s.Duration} },
	},
	{
		name: "c2s.rate", title: "packets up", unit: "/s", least: 0.1, member: "c2s.rate",
		sample: func(s *record.Series) sample { return sample{float64(s.C2S.Packets), s.Duration} },
	},
	{
		name: "s2c.rate", title: "packets down", unit: "/s", least: 0.1, member: "s2c.rate",
		sample: func(s *record.Series) sample { return sample{float64(s.S2C.Packets), s.Duration} },
	},
	{
		name: "c2s.loss_percent", title: "loss up", unit: "%", least: 0.1, member: "c2s.loss_percent",
		sample: func(s *record.Series) sample { return loss(&s.C2S) },
	},
	{
		name: "s2c.loss_percent", title: "loss down", unit: "%", least: 0.1, member: "s2c.loss_percent",
		sample: func(s *record.Series) sample { return loss(&s.S2C) },
	},
	{name: "rtt.mean_ms", title: "round trip", unit: "ms", least: 1, member: "rtt.mean_ms", sample: roundTrip},
	{name: "rtt.jitter_ms", title: "jitter", unit: "ms", least: 1, member: "rtt.jitter_ms", sample: jitter},
	{
		name: "input_margin_ms", title: "input margin", unit: "ms", least: 1, member: "input_timing.mean_ms", followsPhase: true,
		sample: func(s *record.Series) sample { return inputTiming(s.InputTiming, true) },
	},
	{
		name: "input_wait_ms", title: "input wait", unit: "ms", least: 1, member: "input_timing.mean_ms", followsPhase: true,
		sample: func(s *record.Series) sample { return inputTiming(s.InputTiming, false) },
	},
	{name: "late_inputs", title: "late inputs", unit: "/s", least: 0.01, member: "input_timing.late", sample: lateInputs},
	{name: "corrections", title: "corrections", unit: "/s", least: 0.01, luck: 0.8, sample: corrections},
}

func loss(t *record.SeriesTraffic) sample {
	s := sample{weight: float64(t.Sent)}
	if t.Lost != nil {
		s.sum = 100 * float64(*t.Lost)
	}
	return s
}

func meanOf(mean float64, count int64) sample { return sample{mean * float64(count), float64(count)} }

func roundTrip(s *record.Series) sample {
	if s.RTT == nil {
		return sample{}
	}
	return meanOf(s.RTT.Mean, s.RTT.Samples)
}

func jitter(s *record.Series) sample {
	if s.RTT == nil {
		return sample{}
	}
	return meanOf(s.RTT.Jitter, s.RTT.Samples)
}

func inputTiming(timing *record.InputTiming, stepsByClock bool) sample {
	if timing == nil || timing.StepsByClock != stepsByClock {
		return sample{}
	}
	return meanOf(timing.Mean, timing.Timed)
}

func lateInputs(s *record.Series) sample {
	if s.InputTiming == nil {
		return sample{}
	}
	return sample{float64(s.InputTiming.Late), s.Duration}
}

func corrections(s *record.Series) sample {
	if s.Corrections == nil {
		return sample{}
	}
	return sample{float64(s.Corrections.Count), s.Duration}
}

// estimateFigure returns nil if the figure is known of no player.
func estimateFigure(index int, players []player, keys []int64) *estimate {
	m := &measures[index]
	e := &estimate{bySlice: make([]sample, len(keys))}
	var counted []player
	bounded := map[*record.Connection]bool{}
	known := false
	for _, p := range players {
		whole := p.whole.samples[index]
		if whole.weight == 0 {
			continue
		}
		figure := figures.Of(p.Connection, m.member, new(whole.sum/whole.weight))
		// A lower bound of nothing is not known by itself, yet it belongs in the run's lower bound.
		if !figure.Known && whole.sum != 0 {
			continue
		}
		known = known || figure.Known
		counted = append(counted, p)
		bounded[p.Connection] = !figure.Known || figure.IsLowerBound()
		if !bounded[p.Connection] {
			e.bias += (figure.Most - figure.Least) * whole.weight
			e.mark = cmp.Or(e.mark, figure.Mark())
		}
		if m.followsPhase && p.TickRate > 0 {
			// This is the standard deviation of a time that lies anywhere within a tick.
			e.phaseSpread = max(e.phaseSpread, 1000/p.TickRate/math.Sqrt(12))
		}
		e.byPlayer = append(e.byPlayer, whole)
		for i, key := range keys {
			e.bySlice[i].add(p.history.at(key).samples[index])
		}
	}
	if !known {
		return nil
	}
	e.bias /= total(e.byPlayer).weight
	if !mostly(counted, func(c *record.Connection) bool { return !bounded[c] }) {
		e.makeLowerBound()
	}
	return e
}

// figureRows leaves out the figures that neither run has.
func figureRows(before, after *Run) (rows []Row) {
	for i, m := range &measures {
		if before.figures[i] == nil && after.figures[i] == nil {
			continue
		}
		row := Row{Group: GroupFigure, Name: m.name, Title: m.title, Unit: m.unit}
		by := yardstick{least: m.least, luck: max(m.luck, usualLuck) * higherOf(i, before, after), peers: len(measures)}
		rows = append(rows, row.judge(before.figures[i], after.figures[i], by))
	}
	return rows
}

// higherOf returns the higher of two runs' values of a measure, or 0 if neither is known.
func higherOf(index int, before, after *Run) (higher float64) {
	for _, e := range []*estimate{before.figures[index], after.figures[index]} {
		if e != nil {
			higher = max(higher, math.Abs(e.value()))
		}
	}
	return higher
}
