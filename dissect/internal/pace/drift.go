package pace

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
	// leastDrift is ten times what separates two ordinary crystals.
	leastDrift = 0.001
	// Without a stated rate, ticks that differ by more than sameUnit are not meant to match.
	sameUnit = 0.1
	// driftSteps windows must each add to a drift, so that one jump is none.
	driftSteps = 3
	// LeastWindows is the fewest readings that can show a drift.
	LeastWindows = driftSteps + 2
	// driftQuiet is the time without further drift that ends it.
	driftQuiet = 4 * time.Second
)

// reading is the client's clock against the server's, over one window.
type reading struct {
	at   ledger.Moment
	tick int64
	// lead is how far the client is ahead, from an arbitrary start.
	lead time.Duration
	// halves are the delays beyond the capture point, by direction.
	halves [2]time.Duration
}

// extremes is the least delayed packet of each end in a window. Jitter only
// ever adds delay, so those two show the clocks best.
type extremes struct {
	start time.Duration
	// client has the client's lead on the capture's clock, and serverLead the server's.
	client        reading
	serverLead    time.Duration
	inputs, beats int
}

// drift makes the clock_drift findings.
type drift struct {
	// The leads count from these ticks.
	clientOrigin, serverOrigin int64
	// serverPeriod is the one in use since the last restart. A change would look like drift.
	serverPeriod time.Duration
	window       extremes
	newest       ledger.Moment
	previous     reading
	trend        trend
	run          *ledger.Finding
}

// trend is a series of readings in which the lead moves one way.
type trend struct {
	// second is the first reading that lies wholly within the trend.
	first, second, furthest reading
	steps                   int
	largestStep             time.Duration
	confirmed               bool
}

func (t *trend) total() time.Duration { return t.furthest.lead - t.first.lead }

// restart forgets the readings, after something that moved the server's clock.
func (d *drift) restart() { *d = drift{run: d.run} }

// addGap takes a long gap between snapshots, in which the server may have lost time.
func (d *drift) addGap(lostTime bool) {
	if lostTime {
		d.restart()
	}
}

func (d *drift) addBeat(beat *Beat, period time.Duration) {
	if d.serverPeriod == 0 {
		d.serverPeriod, d.serverOrigin = period, beat.Tick
	}
	lead := ticksTime(beat.Tick-d.serverOrigin, d.serverPeriod) - beat.At.Time
	if w := &d.window; w.beats == 0 || lead > w.serverLead {
		w.serverLead = lead
	}
	d.window.beats++
}

// watchDrift takes each new input tick.
func (t *Tracker) watchDrift(tick int64, at ledger.Moment) {
	d := &t.drift
	w := &d.window
	if d.serverPeriod == 0 {
		return
	}
	d.newest = at
	if w.inputs == 0 {
		w.start = at.Time
		if d.previous.at.Frame == 0 {
			d.clientOrigin = tick
		}
	}
	period := t.stated
	if period == 0 {
		period = d.serverPeriod
	}
	lead := ticksTime(tick-d.clientOrigin, period) - at.Time
	if w.inputs == 0 || lead > w.client.lead {
		w.client = reading{at: at, tick: tick, lead: lead}
	}
	w.inputs++
	// After a hole, the acks look old until each end has been heard again.
	staleAcks := t.HoleBetween(at.Time-2*max(t.snapshots.longest(), t.client.longest()), at.Time)
	if at.Time-w.start < window || staleAcks {
		return
	}

	now, hasBeats := w.client, w.beats > 0
	// A measured period is too rough to hold against a stated one. The capture's clock then stands in.
	if t.rate.isStated || t.stated == 0 {
		now.lead -= w.serverLead
	}
	*w = extremes{}
	sameTicks := t.stated > 0 || near(t.inputs.unit(), period, sameUnit)
	now.halves = t.halves()
	if !hasBeats || !sameTicks || min(now.halves[0], now.halves[1]) < 0 {
		d.restart()
		return
	}
	t.Counts.Windows++
	if d.previous.at.Frame != 0 {
		t.followTrend(now, period)
	}
	d.previous = now
}

// Finish lets a drift that has not ended last until the client's last input.
func (t *Tracker) Finish() {
	d := &t.drift
	if d.trend.confirmed && d.trend.furthest == d.previous && !d.run.Released() {
		d.run.Extend(d.newest)
		d.run.EndTick = new(t.inputs.sent)
	}
}

// halves returns the present delays beyond the capture point, or -1 for one that is not known.
func (t *Tracker) halves() (halves [2]time.Duration) {
	for dir := range halves {
		halves[dir] = t.Half(decode.Direction(dir))
		if acks := &t.packets[dir]; acks.known() {
			halves[dir] = max(halves[dir], acks.age())
		}
	}
	return halves
}

func (t *Tracker) followTrend(now reading, period time.Duration) {
	d := &t.drift
	trend := &d.trend
	step := now.lead - d.previous.lead
	gain := now.lead - trend.furthest.lead
	if trend.total() < 0 {
		gain = -gain
	}
	since := now.at.Time - trend.furthest.at.Time
	// A clock that is set anew jumps, by much more than it drifts in a window.
	jumps := trend.steps > 0 && step.Abs() > period+4*trend.total().Abs()/time.Duration(trend.steps)
	// The first steps may have been jitter, or a jump, and would then distort the rate.
	falseStart := trend.steps == 1 && (gain <= 0 || trend.largestStep > 4*gain+period)
	quickens := !trend.confirmed && step.Abs() > 4*trend.largestStep
	switch {
	case trend.steps == 0 || falseStart || quickens || jumps || since > driftQuiet:
		*trend = d.newTrend(now)
	case drifts(gain, since):
		trend.furthest = now
		trend.steps++
		trend.largestStep = max(trend.largestStep, step.Abs())
		trend.confirmed = trend.confirmed || t.isDrift(trend, period)
		if trend.confirmed {
			t.reportDrift(trend)
		}
	}
}

// drifts reports whether the lead has gained more than a sound clock does in a time.
func drifts(gain, in time.Duration) bool { return float64(gain) > leastDrift*float64(max(in, window)) }

// newTrend starts a trend with the step to a reading, if that step is large enough.
func (d *drift) newTrend(now reading) trend {
	step := (now.lead - d.previous.lead).Abs()
	if !drifts(step, now.at.Time-d.previous.at.Time) {
		return trend{}
	}
	return trend{first: d.previous, second: now, furthest: now, steps: 1, largestStep: step}
}

// isDrift reports whether a trend is gradual, and more than jitter and the path explain.
func (t *Tracker) isDrift(trend *trend, period time.Duration) bool {
	total := trend.total().Abs()
	gradual := trend.steps > driftSteps && total >= driftSteps*trend.largestStep
	var byPath time.Duration
	for dir, half := range trend.furthest.halves {
		byPath = max(byPath, (half - trend.first.halves[dir]).Abs())
	}
	// The halves are known only to within the time between two packets.
	blur := max(period, t.snapshots.interval, t.client.interval) + t.snapshots.jitter + t.client.jitter
	return gradual && total > byPath*3/2+blur
}

func (t *Tracker) reportDrift(trend *trend) {
	d := &t.drift
	from, to := trend.second, trend.furthest
	rate := float64(to.lead-from.lead) / float64(max(to.at.Time-from.at.Time, 1))
	// The drift began at some time in the trend's first step.
	start := trend.first
	if firstStep := (from.lead - start.lead).Abs(); 2*float64(firstStep) < math.Abs(rate)*float64(from.at.Time-start.at.Time) {
		start = from
	}
	if !d.run.Continues(start.at.Time) || (*d.run.Actual > 0) != (rate > 0) {
		d.run = t.Ledger.Open(record.KindClockDrift, start.at, driftQuiet)
		d.run.Dir = new(decode.ClientToServer)
		d.run.Epoch = t.epoch
		d.run.Tick = new(start.tick)
		d.run.Inferred = true
		d.run.StartDoubt = window
	}
	f := d.run
	f.Extend(to.at)
	f.EndTick = new(to.tick)
	f.Actual = new(math.Round(rate*1e4) / 100)
	speed, moves := "faster", "gains"
	if rate < 0 {
		speed, moves = "slower", "loses"
	}
	f.Message = fmt.Sprintf("The client's ticks run %.1f%% %s than the server's: it %s %s each second, and %s in %s.",
		math.Abs(100*rate), speed, moves, words.Duration(time.Duration(math.Abs(rate)*float64(time.Second))),
		words.Duration((to.lead - start.lead).Abs()), words.Duration(to.at.Time-start.at.Time))
}
