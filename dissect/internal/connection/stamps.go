package connection

import (
	"fmt"
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// Timestamps in steps of coarseStep show in the round trip. In steps of
	// uselessStep, they time nothing in a game.
	coarseStep  = 10 * time.Millisecond
	uselessStep = 100 * time.Millisecond
	// Windows' timer ticks every 15.6 or 15.625 ms, depending on the machine.
	windowsStep  = 15612500 * time.Nanosecond
	windowsError = 15 * time.Microsecond
	// stampSamples are too many to fit a step by chance.
	stampSamples = 32
)

// stamps finds out whether the capture's clock moves in coarse steps.
type stamps struct {
	ledger *ledger.Ledger
	// fine says that no coarse step fits, which most captures show within a few packets.
	fine bool

	// step divides every advance of the clock so far.
	step       time.Duration
	notWindows bool

	first             ledger.Moment
	last              time.Duration
	packets, advances int
	senders           [2]pauses
}

// pauses counts how often the pause between one end's packets changed. A coarse
// clock makes it uneven, unlike a simulation whose ticks merely fit a step.
type pauses struct {
	last, pause time.Duration
	changes     int
}

func (s *stamps) add(dir decode.Direction, at ledger.Moment) {
	if s.fine {
		return
	}
	if s.packets == 0 {
		s.first = at
		s.last = at.Time
	}
	s.packets++
	s.senders[dir].add(at.Time)
	if advance := (at.Time - s.last).Abs(); advance > 0 {
		s.advances++
		s.step = gcd(s.step, advance)
		s.notWindows = s.notWindows || !fitsWindows(advance)
		s.fine = s.step < coarseStep && s.notWindows
	}
	s.last = at.Time

	// The analyses must not trust such a clock while the evidence is still coming.
	s.ledger.CoarseStep = 0
	if s.crowded() {
		s.ledger.CoarseStep = s.step
	}
}

func (p *pauses) add(at time.Duration) {
	if at-p.last != p.pause {
		p.changes++
	}
	p.pause = at - p.last
	p.last = at
}

func gcd(a, b time.Duration) time.Duration {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func fitsWindows(advance time.Duration) bool {
	steps := advance.Round(windowsStep) / windowsStep
	allowed := steps * windowsError
	if advance%time.Millisecond == 0 {
		allowed += time.Millisecond
	}
	return steps > 0 && (advance-steps*windowsStep).Abs() <= allowed
}

// crowded reports whether the step is so long that most packets share a timestamp.
func (s *stamps) crowded() bool { return s.step >= uselessStep && 2*s.advances <= s.packets }

// resolution returns the clock's step if that is shown to be coarse, or else 0.
func (s *stamps) resolution() time.Duration {
	const leastAdvances, leastChanges = 3, 4
	uneven := min(s.senders[0].changes, s.senders[1].changes) > leastChanges
	switch {
	case s.fine || s.packets < stampSamples:
		return 0
	case s.crowded() && s.advances >= leastAdvances:
		return s.step
	case s.advances < stampSamples || !uneven:
		return 0
	case s.step >= coarseStep:
		return s.step
	}
	return windowsStep.Round(100 * time.Microsecond)
}

// blur takes from a connection's figures what its timestamps cannot show.
func (s *stamps) blur(rec *record.Connection) {
	resolution := s.resolution()
	if resolution == 0 {
		return
	}
	// The beat would be the clock's, unless the ticks are several steps long.
	for _, traffic := range []*record.Traffic{&rec.C2S, &rec.S2C} {
		if 3*traffic.LikelyTickRate*resolution.Seconds() > 1 {
			traffic.LikelyTickRate = 0
		}
	}
	rtt := rec.RTT
	step := words.Milliseconds(resolution)
	if rtt == nil || resolution >= uselessStep || rtt.Mean < step {
		rec.RTT = nil
		return
	}
	rtt.Resolution = step
	for _, figure := range []*float64{&rtt.Mean, &rtt.Min, &rtt.Max, &rtt.Jitter, &rtt.P95, &rtt.ClientSide} {
		*figure = words.Milliseconds(time.Duration(math.Round(*figure/step)) * resolution)
	}
}

// finish reports a coarse clock.
func (s *stamps) finish(last ledger.Moment) {
	resolution := s.resolution()
	if resolution == 0 {
		return
	}
	effect := "so no time is known more closely than that"
	if resolution >= uselessStep {
		effect = "which is too coarse for round trips, or for any verdict that rests on timing"
	}
	f := s.ledger.Open(record.KindCaptureClock, s.first, 0)
	f.Extend(last)
	f.Actual = new(words.Milliseconds(resolution))
	f.OfWholeCapture = true
	f.Message = fmt.Sprintf("The capture's timestamps move in steps of %s, %s.", words.Quantity(*f.Actual, "ms"), effect)
}
