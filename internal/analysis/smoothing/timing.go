// Package smoothing rebuilds where a client would have drawn the other entities,
// under interpolation and under extrapolation, and measures both against the
// server's positions. It needs only positions, ticks and times.
//
// Times are seconds on the capture's clock, as in records.
package smoothing

import (
	"errors"
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
)

// DefaultDelay is how far interpolation usually runs behind the snapshots.
const DefaultDelay = 0.1

const (
	// maxStamps bounds a survey, which thins its stamps instead.
	maxStamps = 4096
	// slopeSpan is long enough for jitter to matter little to a tick's length.
	slopeSpan = 1.0
	// hitch is a shift between ticks and capture times that jitter does not explain.
	hitch = 0.25
	// Real ticks lie between a nanosecond and longestPause.
	shortestTick = 1e-9
)

// The reasons why a connection cannot be measured.
var (
	ErrNoSnapshots = errors.New("it has too few snapshots")
	ErrNoTicks     = errors.New("its snapshots have no server tick that advances with time")
	ErrNoRoundTrip = errors.New("its round trip is not known, for lack of acks in both directions")
	ErrNoPositions = errors.New("its snapshots give the position of no other entity")
	ErrNoMotion    = errors.New("no other entity moves in its snapshots")
)

// Timing places a connection's snapshots in time.
type Timing struct {
	// Tick is the length of a server tick, and Interval the time between updates.
	Tick, Interval float64
	// FromServer is a snapshot's way to the capture point, and ToClient the rest.
	FromServer, ToClient float64
}

// OneWay returns half the round trip: a snapshot's age when it arrives.
func (t Timing) OneWay() float64 { return t.FromServer + t.ToClient }

// Projection returns how far extrapolation projects a state ahead.
func (t Timing) Projection() float64 { return t.OneWay() + t.Interval }

// Lag returns how far behind the server interpolation draws.
func (t Timing) Lag(delay float64) float64 { return t.OneWay() + delay }

// Survey derives a [Timing] from a connection's snapshots. The zero value is empty.
type Survey struct {
	// stamps holds one snapshot in every 1<<thinned.
	stamps         []stamp
	count, thinned int
	last           stamp
	lastSeq        *uint64
	// steps counts the tick differences between captured snapshots, and unbroken
	// those with no packet missing in between.
	steps, unbroken histogram
}

type stamp struct{ tick, time float64 }

// Add takes the next snapshot in capture order. It needs no entities.
func (s *Survey) Add(snapshot *record.Snapshot) {
	if snapshot.Filler || snapshot.PartsMissing {
		return
	}
	now := stamp{float64(snapshot.Tick), snapshot.Time}
	if step := now.tick - s.last.tick; s.count > 0 && step > 0 {
		s.steps.add(step)
		if snapshot.Seq != nil && s.lastSeq != nil && *snapshot.Seq == *s.lastSeq+1 {
			s.unbroken.add(step)
		}
	}
	if s.count%(1<<s.thinned) == 0 {
		s.stamps = append(s.stamps, now)
	}
	if len(s.stamps) == maxStamps {
		for i := range maxStamps / 2 {
			s.stamps[i] = s.stamps[2*i]
		}
		s.stamps = s.stamps[:maxStamps/2]
		s.thinned++
	}
	s.count++
	s.last, s.lastSeq = now, snapshot.Seq
}

// Timing returns the timing for the connection's round trip, which may be nil,
// or says why there is none.
func (s *Survey) Timing(rtt *record.RoundTrip) (Timing, error) {
	if s.count < 3 {
		return Timing{}, ErrNoSnapshots
	}
	tick := s.tickLength()
	if usable := tick >= shortestTick && tick < longestPause; !usable || s.steps.count == 0 {
		return Timing{}, ErrNoTicks
	}
	if rtt == nil {
		return Timing{}, ErrNoRoundTrip
	}
	// A mean, since 20 updates in 30 ticks are one and two ticks apart by turns.
	step := s.steps.meanUpTo(1.5*s.steps.quantile(0.5) + 1)
	if s.unbroken.count > s.steps.count/4 {
		step = s.unbroken.meanUpTo(3 * s.unbroken.quantile(0.5))
	}
	const halfInSeconds = 0.5 / 1000
	return Timing{
		Tick: tick, Interval: min(step*tick, longestPause),
		FromServer: max(rtt.Mean-rtt.ClientSide, 0) * halfInSeconds, ToClient: rtt.ClientSide * halfInSeconds,
	}, nil
}

// tickLength fits one slope to all the stretches in which ticks keep pace with time.
func (s *Survey) tickLength() float64 {
	rough := s.roughTickLength()
	var covariance, variance float64
	for rest := s.stamps; len(rest) > 0; {
		n := 1
		for n < len(rest) && math.Abs(rest[n].time-rest[n-1].time-(rest[n].tick-rest[n-1].tick)*rough) < hitch {
			n++
		}
		var middle float64
		for _, at := range rest[:n] {
			middle += (at.tick - rest[0].tick) / float64(n)
		}
		for _, at := range rest[:n] {
			ticks := at.tick - rest[0].tick - middle
			covariance += ticks * (at.time - rest[0].time)
			variance += ticks * ticks
		}
		rest = rest[n:]
	}
	if variance == 0 {
		return rough
	}
	return covariance / variance
}

// roughTickLength is a median, which the odd restart of the ticks does not move.
func (s *Survey) roughTickLength() float64 {
	span := min(slopeSpan, (s.last.time-s.stamps[0].time)/4)
	var slopes []float64
	later := 0
	for _, from := range s.stamps {
		for later < len(s.stamps)-1 && s.stamps[later].time <= from.time+span {
			later++
		}
		if to := s.stamps[later]; to.tick > from.tick {
			slopes = append(slopes, (to.time-from.time)/(to.tick-from.tick))
		}
	}
	return median(slopes)
}

// median sorts the values. It is 0 if there are none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
