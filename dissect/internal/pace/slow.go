package pace

import (
	"fmt"
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// Two paces that are within samePace of each other count as one.
	samePace = 0.03
	// slowQuiet is the time without falling further behind that ends a finding.
	slowQuiet = 2 * time.Second
)

// span is some server ticks, and the time that they took.
type span struct {
	ticks int64
	took  time.Duration
}

func (s span) period() time.Duration { return s.took / time.Duration(max(s.ticks, 1)) }

func (s *span) add(more span) {
	s.ticks += more.ticks
	s.took += more.took
}

// tickRate learns how long a server tick should take. The game does not state
// that: its tick rate is that of the inputs, and a server tick may be a millisecond.
type tickRate struct {
	// period is 0 until it is known. isStated says that it is the game's tick rate.
	period   time.Duration
	isStated bool
	// from starts the current window, and previous is the window before.
	from     Beat
	previous span
	// steady adds up the windows that kept to the period. The first began at since.
	steady span
	since  ledger.Moment
}

// skip drops the current window.
func (r *tickRate) skip() { r.from = Beat{} }

func (t *Tracker) measureRate(beat *Beat) {
	r := &t.rate
	if r.from.At.Frame == 0 {
		r.from = *beat
	}
	measured := span{ticks: beat.Tick - r.from.Tick, took: beat.At.Time - r.from.At.Time}
	if measured.took < window {
		return
	}
	// A server that steps by its clock owes one input tick for each stated interval.
	stepsInputs := t.StepsByClock && beat.HasLastInput && beat.LastInput.Tick-r.from.LastInput.Tick == measured.ticks
	repeats := near(measured.period(), r.previous.period(), samePace)
	keepsStated := t.stated > 0 && near(measured.period(), t.stated, samePace)
	switch {
	case r.isStated:
	case r.period == 0 && t.stated > 0 && (keepsStated || stepsInputs):
		r.period, r.isStated = t.stated, true
	case r.period == 0 && repeats:
		r.steady = r.previous
		r.addSteady(measured)
	case r.period > 0 && keepsStated && repeats:
		t.reportSlowStart()
		t.drift.restart()
		r.period, r.isStated = t.stated, true
	case r.period > 0 && near(measured.period(), r.period, samePace):
		r.addSteady(measured)
	}
	if r.period == 0 {
		r.since = r.from.At
	}
	r.previous = measured
	r.from = *beat
}

func (r *tickRate) addSteady(measured span) {
	r.steady.add(measured)
	r.period = r.steady.period()
}

// reportSlowStart looks back on a server that has only now reached the stated rate.
func (t *Tracker) reportSlowStart() {
	r := &t.rate
	if r.period < t.stated || near(r.period, t.stated, 2*samePace) {
		return
	}
	f := t.Ledger.Open(record.KindServerSlow, r.since, 0)
	f.Extend(ledger.Moment{Frame: r.from.At.Frame, Time: r.since.Time + r.steady.took})
	describeSlowness(f, r.steady, t.stated)
}

// slowness adds up by how much the server's ticks overrun, beyond a small
// allowance. Jitter cancels out in that sum, and a slow server makes it climb.
type slowness struct {
	overrun, peak time.Duration
	// The climb began at the snapshot from, when the server's echo had the age echoAge.
	from     ledger.Moment
	fromTick int64
	echoAge  time.Duration
	// climb is the ticks since then, and peakAt the time of the highest overrun.
	climb  span
	peakAt time.Duration
	// steps counts the snapshots that set a new peak.
	steps int
	run   *ledger.Finding
}

func (t *Tracker) watchSlowness(beat *Beat) {
	s := &t.slow
	step := span{ticks: beat.Tick - t.last.Tick, took: beat.At.Time - t.last.At.Time}
	due := ticksTime(step.ticks, t.rate.period)
	s.overrun += step.took - due - time.Duration(samePace*float64(due))
	s.climb.add(step)
	if s.overrun <= 0 || s.from.Frame == 0 || beat.At.Time-s.peakAt > slowQuiet {
		*s = slowness{from: beat.At, fromTick: beat.Tick, echoAge: t.serverEcho().age(), peakAt: beat.At.Time}
		return
	}
	// Jitter makes small new peaks long after the climb has ended.
	if s.overrun <= s.peak+2*t.snapshots.jitter {
		return
	}
	s.peak, s.peakAt = s.overrun, beat.At.Time
	s.steps++

	// A queue that builds up on the path delays the ticks and ages their acks alike.
	byPath := max(t.serverEcho().age()-s.echoAge, 0)
	lasts := s.climb.took >= window && s.steps >= warmBeats/2
	if !lasts || s.overrun-byPath*3/2 <= t.tolerance() {
		return
	}
	if s.run == nil || s.run.Released() {
		s.run = t.Ledger.Open(record.KindServerSlow, s.from, slowQuiet)
		s.run.StartDoubt = window / 2
		s.run.ServerTick = new(s.fromTick + 1)
	}
	s.run.Extend(beat.At)
	s.run.EndServerTick = new(beat.Tick)
	describeSlowness(s.run, s.climb, t.rate.period)
	t.drift.restart()
}

func describeSlowness(f *ledger.Finding, slow span, period time.Duration) {
	perSecond := func(period time.Duration) float64 { return math.Round(10/max(period, 1).Seconds()) / 10 }
	actual, expected := perSecond(slow.period()), perSecond(period)
	f.Inferred = true
	f.Count = slow.ticks
	f.Actual, f.Expected = &actual, &expected
	f.Word = func() string {
		return fmt.Sprintf("The server made %v ticks a second instead of %v for %s, and fell %s behind.",
			actual, expected, words.Duration(slow.took), words.Duration(slow.took-ticksTime(slow.ticks, period)))
	}
}
