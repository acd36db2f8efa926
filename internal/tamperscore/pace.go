package tamperscore

import (
	"time"

	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// A gain is getting leeway further ahead of the clock than ever before. At
	// most one counts in each window, so a bunch of inputs is one, however large.
	leeway = 250 * time.Millisecond
	window = time.Second
	// An honest clock may be fast by one part in drift.
	drift = 50
	// maxCredit bounds the time that a slow client can save up. No session
	// survives a longer stall.
	maxCredit = 10 * time.Second
	// After calm without a gain, patience is whole again.
	calm = 30 * time.Second
)

// Instant is a time on two clocks, either of which may stall or be wrong.
type Instant struct {
	Wall, Server time.Duration
}

// Pace is the input rate check: it finds a client whose ticks keep gaining on
// both clocks. Late inputs that catch up gain nothing.
type Pace struct {
	// Patience is the number of gains that are let pass.
	Patience int

	// The client made input tick no earlier than mark.
	tick   int64
	mark   Instant
	marked bool

	gains    int
	lastGain time.Duration
}

// MadeAfter notes a time before which the client cannot have made an input.
func (p *Pace) MadeAfter(tick int64, at Instant) {
	if !p.marked {
		p.tick, p.mark, p.marked = tick, at, true
	}
}

// Marked reports whether MadeAfter would be ignored.
func (p *Pace) Marked() bool { return p.marked }

// MadeBy takes a time by which the client had made an input, and appends a
// failure if that is too soon. Call MadeAfter next, if that time is known.
func (p *Pace) MadeBy(failed []record.FailedCheck, tick int64, at Instant, tickRate float64) []record.FailedCheck {
	wall, server := at.Wall-p.mark.Wall, at.Server-p.mark.Server
	if !p.marked || min(wall, server) < window || tickRate <= 0 {
		return failed
	}
	elapsed := max(wall, server)
	allowed := (elapsed + elapsed/drift + leeway).Seconds()
	made := float64(tick-p.tick) / tickRate
	if made < allowed-maxCredit.Seconds() {
		p.marked = false
	}
	if made <= allowed {
		return failed
	}
	if at.Wall-p.lastGain > calm {
		p.gains = 0
	}
	p.marked, p.lastGain = false, at.Wall
	if p.gains++; p.gains <= p.Patience {
		return failed
	}
	return append(failed, record.FailedCheck{
		Check: record.CheckInputRate, Tick: tick, Measure: "rate", Unit: "Hz",
		Actual: float64(tick-p.tick) / elapsed.Seconds(), Limit: tickRate,
	})
}
