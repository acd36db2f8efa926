package otherend

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// The clocks are compared over the last fitSeconds, since their drift changes slowly.
	fitSeconds = 300
	// Fewer than leastSeconds show no drift.
	leastSeconds = 5
	maxDrift     = 0.01
)

// clocks follows how far the other capture's clock is ahead of this one's.
//
// A datagram's lag is its time there minus its time here: the offset plus its delay
// if it was sent from here, and the offset minus its delay if not. So the offset is
// a line between the least lag of the first kind and the greatest of the second.
// The line that leaves the widest margin gives the drift. That it runs in the
// middle is an assumption: that the least delay is the same both ways.
type clocks struct {
	// same says that the offset is known, and stays.
	same bool
	// offset, in seconds, holds at the time since.
	offset, drift float64
	since         time.Duration
	// twoWay says that the offset rests on both directions.
	twoWay bool

	seconds deque.Deque[second]
	stale   bool
}

// second has the tightest lags of a second, outward and back, in seconds.
type second struct {
	index int64
	out   lagAt
	back  lagAt
}

type lagAt struct {
	at, lag float64
}

func (c *clocks) offsetAt(at time.Duration) time.Duration {
	return time.Duration((c.offset + c.drift*(at-c.since).Seconds()) * float64(time.Second))
}

// add takes the lag of a datagram that was here at the given time.
func (c *clocks) add(at, lag time.Duration, sentHere bool) {
	index := int64(at / time.Second)
	if c.seconds.Len() == 0 || c.seconds.Back().index < index {
		*c.seconds.Push() = second{index: index, out: lagAt{lag: math.Inf(1)}, back: lagAt{lag: math.Inf(-1)}}
		c.stale = true
	}
	if c.seconds.Len() > fitSeconds {
		c.seconds.Pop()
	}
	s, point := c.seconds.Back(), lagAt{at.Seconds(), lag.Seconds()}
	if sentHere && point.lag < s.out.lag {
		s.out = point
	}
	if !sentHere && point.lag > s.back.lag {
		s.back = point
	}
}

// bounds returns the highest and the lowest offset at the time since that fit a drift.
func (c *clocks) bounds(drift float64) (upper, lower float64) {
	upper, lower = math.Inf(1), math.Inf(-1)
	since := c.since.Seconds()
	for i := range c.seconds.Len() {
		s := c.seconds.At(i)
		upper = min(upper, s.out.lag-drift*(s.out.at-since))
		lower = max(lower, s.back.lag-drift*(s.back.at-since))
	}
	return upper, lower
}

// fit estimates the offset and the drift again, if another second has been added.
func (c *clocks) fit(now time.Duration) {
	if c.same || !c.stale {
		return
	}
	c.stale = false
	c.since = now
	upper, lower := c.bounds(0)
	c.twoWay = !math.IsInf(upper, 0) && !math.IsInf(lower, 0)
	c.drift = 0
	switch {
	case c.twoWay:
		if c.seconds.Len() >= leastSeconds {
			c.drift = c.widestDrift()
		}
		upper, lower = c.bounds(c.drift)
		c.offset = (upper + lower) / 2
	case math.IsInf(lower, 0):
		c.offset = upper
	default:
		c.offset = lower
	}
}

// widestDrift is a ternary search, since the margin has one peak.
func (c *clocks) widestDrift() float64 {
	const steps = 32
	margin := func(drift float64) float64 {
		upper, lower := c.bounds(drift)
		return upper - lower
	}
	low, high := -maxDrift, maxDrift
	for range steps {
		third := (high - low) / 3
		if margin(low+third) < margin(high-third) {
			low += third
		} else {
			high -= third
		}
	}
	return (low + high) / 2
}
