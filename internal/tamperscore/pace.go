package tamperscore

import (
	"time"

	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// A gain is getting this much further ahead of the clock than ever before.
	leeway = 250 * time.Millisecond
	// At most one gain counts in each window, so a bunch of inputs is one, however large.
	window = time.Second
	// An honest clock may be fast by one part in driftParts, which is 2%.
	driftParts = 50
	// maxCredit bounds the time that a slow client can save up. No session
	// survives a longer stall.
	maxCredit = 10 * time.Second
	// After this long without a gain, the earlier ones are forgotten.
	forgetGainsAfter = 30 * time.Second
)

// Instant is a time on two clocks, either of which may stall or be wrong.
type Instant struct {
	Wall, Server time.Duration
}

// Pace is the input rate check: it finds a client whose ticks keep gaining on
// both clocks. Late inputs that catch up gain nothing.
//
// It measures from a mark, which is an input and the earliest time at which the
// client can have made it. At 30 Hz, 2 s after the mark, the client may have made
// (2 s + 2% + 250 ms) * 30 Hz = 68 more inputs. More is a gain, and moves the mark.
type Pace struct {
	// Patience is the number of gains that are let pass.
	Patience int

	markTick int64
	markTime Instant
	marked   bool

	gains    int
	lastGain time.Duration
}

// MadeAfter notes a time before which the client cannot have made an input. It
// becomes the mark if there is none.
func (p *Pace) MadeAfter(tick int64, at Instant) {
	if !p.marked {
		p.markTick, p.markTime = tick, at
		p.marked = true
	}
}

// Marked reports whether MadeAfter would be ignored.
func (p *Pace) Marked() bool { return p.marked }

// MadeBy takes a time by which the client had made an input, and appends a
// failure if that is too soon. Call MadeAfter next, if that time is known.
func (p *Pace) MadeBy(failed []record.FailedCheck, tick int64, at Instant, tickRate float64) []record.FailedCheck {
	wall := at.Wall - p.markTime.Wall
	server := at.Server - p.markTime.Server
	if !p.marked || min(wall, server) < window || tickRate <= 0 {
		return failed
	}
	// The client gets the benefit of whichever clock has run further.
	elapsed := max(wall, server)
	ticks := float64(tick - p.markTick)
	madeSeconds := ticks / tickRate
	allowedSeconds := (elapsed + elapsed/driftParts + leeway).Seconds()
	if madeSeconds < allowedSeconds-maxCredit.Seconds() {
		p.marked = false
	}
	if madeSeconds <= allowedSeconds {
		return failed
	}

	p.addGain(at.Wall)
	if p.gains <= p.Patience {
		return failed
	}
	return append(failed, record.FailedCheck{
		Check: record.CheckInputRate, Tick: tick, Measure: "rate", Unit: "Hz",
		Actual: ticks / elapsed.Seconds(), Limit: tickRate,
	})
}

func (p *Pace) addGain(at time.Duration) {
	if at-p.lastGain > forgetGainsAfter {
		p.gains = 0
	}
	p.gains++
	p.lastGain = at
	p.marked = false
}
