package margin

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
	// A backlog is a wait that exceeds the usual one by backlogTicks and by
	// leastBacklog, for every input during backlogTime.
	backlogTicks = 2.5
	leastBacklog = 50 * time.Millisecond
	backlogTime  = time.Second
	// levelTime is the time over which a level is averaged.
	levelTime = time.Second
)

// level keeps the lowest and the highest mean margin of any second. A running
// mean would follow a slow drift, and forget what the margin once was.
type level struct {
	lowest, highest time.Duration
	known           bool
	// path is the estimate that highest rests on.
	path path
	// start, sum and count are those of the current second.
	start, sum time.Duration
	count      int64
}

func (l *level) add(margin, at time.Duration, path *path) {
	if l.count > 0 && at-l.start >= levelTime {
		mean := l.sum / time.Duration(l.count)
		if !l.known || mean < l.lowest {
			l.lowest = mean
		}
		if !l.known || mean > l.highest {
			l.highest, l.path = mean, *path
		}
		l.known = true
		l.sum, l.count = 0, 0
	}
	if l.count == 0 {
		l.start = at
	}
	l.sum += margin
	l.count++
}

// backlog makes the input_backlog findings.
type backlog struct {
	// last is the newest input that was timed. pause is the latest long gap between
	// two inputs, which began at pausedAt.
	last, pausedAt ledger.Moment
	pause          time.Duration

	// The wait has been raised since the input fromTick, and too long since highSince.
	from      ledger.Moment
	fromTick  int64
	highSince ledger.Moment
	finding   *ledger.Finding
	longest   time.Duration
}

// notePause takes each new input's first copy.
func (t *Tracker) notePause(at ledger.Moment) {
	b := &t.backlog
	gap := at.Time - b.last.Time
	isLong := b.last.Frame != 0 && gap > leastBacklog && gap > t.backlogRise()
	if isLong && !t.Pace.HoleBetween(b.last.Time, at.Time) {
		b.pausedAt, b.pause = b.last, gap
	}
	b.last = at
}

// backlogRise is by how much a wait must exceed the usual one.
func (t *Tracker) backlogRise() time.Duration {
	// A wait is known only to within the time between two snapshots.
	blur := t.Pace.Interval()*3/2 + 2*t.Pace.Jitter()
	return max(leastBacklog, time.Duration(backlogTicks*float64(t.Pace.InputTick())), blur)
}

func (t *Tracker) watchBacklog(in *input, wait time.Duration) {
	b := &t.backlog
	excess := wait - t.level.lowest
	if !t.level.known || excess <= leastBacklog/2 {
		b.from, b.highSince = ledger.Moment{}, ledger.Moment{}
		return
	}
	if b.from.Frame == 0 {
		b.from, b.fromTick = in.at, in.id.Tick
	}
	if excess <= t.backlogRise() {
		b.highSince = ledger.Moment{}
		return
	}
	if b.highSince.Frame == 0 {
		b.highSince = in.at
	}
	if !b.finding.Continues(in.at.Time) || b.finding.Epoch != in.id.Epoch {
		if in.at.Time-b.highSince.Time < backlogTime {
			return
		}
		t.openBacklog(in)
	}

	f := b.finding
	f.Extend(t.last.At)
	f.EndTick = new(in.id.Tick)
	f.Count = in.id.Tick - *f.Tick + 1
	b.longest = max(b.longest, wait)
	f.Actual = new(words.Milliseconds(b.longest))
}

func (t *Tracker) openBacklog(in *input) {
	b := &t.backlog
	start, pause := b.from, time.Duration(0)
	// The inputs that a pause held back come in a bunch at its end.
	if sincePause := b.highSince.Time - b.pausedAt.Time - b.pause; b.pause > 0 && sincePause.Abs() < b.pause {
		start, pause = b.pausedAt, b.pause
	}
	f := t.Ledger.Open(record.KindInputBacklog, start, backlogTime)
	f.Dir = new(decode.ClientToServer)
	f.Epoch = in.id.Epoch
	f.Tick, f.EndTick = new(b.fromTick), new(in.id.Tick)
	f.Expected, f.Actual = new(words.Milliseconds(t.level.lowest)), new(0.0)
	f.Inferred = true
	f.Explains = func(cause *ledger.Finding) bool {
		switch cause.Kind {
		case record.KindClockDrift:
			return pause == 0 && *cause.Actual > 0
		case record.KindServerStall, record.KindServerSlow:
			return pause == 0
		default:
			return pause > 0 && (cause.Dir == nil || *cause.Dir == decode.ClientToServer)
		}
	}
	tick := t.Pace.InputTick()
	f.Word = func() string { return describeBacklog(f, tick, pause) }
	b.finding, b.longest = f, 0
}

func describeBacklog(f *ledger.Finding, tick, pause time.Duration) string {
	duration := func(ms *float64) time.Duration { return time.Duration(*ms * float64(time.Millisecond)) }
	usual, longest := duration(f.Expected), duration(f.Actual)
	text := fmt.Sprintf("Inputs queued at the server for %s: their wait rose from %s to %s",
		words.Duration(f.End-f.Start), words.Duration(usual), words.Duration(longest))
	if tick > 0 {
		text += ", which is " + words.Count(int64(math.Round(float64(longest-usual)/float64(tick))), "tick") + " more"
	}
	if pause > 0 {
		text += fmt.Sprintf(". It began when no input came for %s, and then many at once", words.Duration(pause))
	}
	return text + "."
}
