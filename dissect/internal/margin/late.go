package margin

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// lateQuiet is the time without a further late input that ends a finding.
const lateQuiet = 3 * time.Second

// lateInputs is a run of late inputs.
type lateInputs struct {
	finding *ledger.Finding
	// byStall says that the server skipped them as it caught up after a stall.
	byStall bool
	// before is the margin that there was, if hasBefore.
	before    time.Duration
	hasBefore bool
	// sum and worst are how late those were that could be timed.
	timed      int64
	sum, worst time.Duration
	// doubt is how far off those times may be.
	doubt time.Duration
	// tick is the length of an input tick, or 0.
	tick time.Duration
}

func (t *Tracker) addLate(in *input, margin time.Duration, timed bool) {
	at := in.at
	if !in.is(captured) {
		at = t.last.At
	}
	continues := t.late != nil && t.late.finding.Continues(at.Time) && t.late.finding.Epoch == in.id.Epoch
	if !continues || (t.late.byStall && !in.is(inStall)) {
		t.openLate(in, at)
	}
	run := t.late
	f := run.finding
	f.Extend(at)
	f.Count++
	f.EndTick = new(in.id.Tick)
	f.Inputs.Add(in.id.Tick, in.id.Tick)
	f.Inferred = f.Inferred || !in.is(missed)
	if timed {
		run.timed++
		run.doubt = t.path.doubt()
		run.sum -= margin
		run.worst = max(run.worst, -margin)
		f.Actual = new(words.Milliseconds(-run.sum / time.Duration(run.timed)))
		f.Needed = new(words.Milliseconds(run.worst))
	}
}

func (t *Tracker) openLate(in *input, at ledger.Moment) {
	f := t.Ledger.Open(record.KindInputLate, at, lateQuiet)
	f.Dir = new(decode.ClientToServer)
	f.Epoch = in.id.Epoch
	f.Tick = new(in.id.Tick)
	byStall, recovered := in.is(inStall), in.is(resent)
	f.Explains = func(cause *ledger.Finding) bool {
		switch cause.Kind {
		case record.KindServerStall:
			return byStall
		case record.KindClockDrift:
			return !byStall && *cause.Actual < 0
		case record.KindPacketLoss:
			// Loss makes an input late only if a later packet had to bring it.
			return !byStall && recovered && *cause.Dir == decode.ClientToServer && cause.End+lateQuiet >= f.End
		default:
			// Trouble that ended long before the late inputs did is not what keeps them late.
			return !byStall && cause.End+lateQuiet >= f.End
		}
	}
	t.late = &lateInputs{finding: f, byStall: byStall, tick: t.Pace.InputTick()}
	f.Word = t.late.describe
	if t.level.known && !byStall {
		t.late.before, t.late.hasBefore = t.level.highest, true
		if t.path.refines(&t.level.path) {
			t.late.before += t.level.path.delay() - t.path.delay()
		}
		f.Expected = new(words.Milliseconds(t.late.before))
	}
	t.level = level{}
}

func (l *lateInputs) describe() string {
	f := l.finding
	ticks := *f.EndTick - *f.Tick + 1
	span := words.Range(*f.Tick, *f.EndTick)
	subject := fmt.Sprintf("%d inputs (%s)", f.Count, span)
	switch {
	case f.Count == 1:
		subject = "Input " + span
	case f.Count < ticks:
		subject = fmt.Sprintf("%d of the inputs %s (%s)", f.Count, span, words.Percent(f.Count, ticks))
	}
	their, were := words.Plural(f.Count, "its", "their"), words.Plural(f.Count, "was", "were")
	if l.byStall {
		return fmt.Sprintf("%s %s not used: catching up after a stall, the server stepped %s tick first.", subject, were, their)
	}
	text := fmt.Sprintf("%s reached the server after %s tick, and %s not used.", subject, their, were)
	if l.timed == 0 {
		return text
	}

	mean := words.Duration(max(l.sum/time.Duration(l.timed), time.Millisecond))
	if l.hasBefore {
		text += fmt.Sprintf(" The margin fell from +%s to -%s", words.Duration(l.before), mean)
	} else {
		text += " The margin was -" + mean
	}
	if worst := words.Duration(max(l.worst, time.Millisecond)); worst != mean {
		text += ", at worst -" + worst
	}
	if l.doubt >= time.Millisecond {
		text += ", give or take " + words.Duration(l.doubt)
	}
	needed := l.worst.Truncate(time.Millisecond) + time.Millisecond
	more := words.Duration(needed)
	if l.tick > 0 {
		more += " (" + words.Count(int64((needed+l.tick-1)/l.tick), "tick") + ")"
	}
	return fmt.Sprintf("%s. Sending %s earlier would have covered it.", text, more)
}
