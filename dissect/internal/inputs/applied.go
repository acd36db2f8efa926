package inputs

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/internal/deque"
)

// capturedMargin is the reorder window for inputs that passed the capture
// point. It is wider than for absent ones, where the absence is a second sign.
const capturedMargin = 250 * time.Millisecond

// applied follows the server's reports of the last input that it applied. Where
// packets have no ack bits, a report that sticks and then leaps is the only
// sign of a lost input.
type applied struct {
	newest decode.InputID
	known  bool
	// since is when newest was first reported.
	since time.Duration
	stall delivery.Stall
	// delay is the usual time from an input's capture to the report that names
	// it, and leastDelay the shortest.
	delay, leastDelay time.Duration
	timed             bool
	leaps             deque.Deque[leap]
}

// leap is a report that stuck at from, and then named to.
type leap struct {
	from, to          decode.InputID
	stall             delivery.Stall
	delay, leastDelay time.Duration
	// firstDue is when the first input after from was due at the capture point.
	firstDue time.Duration
	entered  bool
}

const maxLeaps = 256

// report takes a report, and tells whether it promptly names a newer input.
func (a *applied) report(id decode.InputID, at time.Duration) (fresh bool) {
	order := id.Compare(a.newest)
	advances := !a.known || order > 0
	if advances {
		fresh = a.stall.Steady(at)
		stuck := a.timed && id.Epoch == a.newest.Epoch && at-a.since > delivery.ReorderWindow
		if stuck && a.leaps.Len() < maxLeaps {
			*a.leaps.Push() = leap{from: a.newest, to: id, stall: a.stall, delay: a.delay, leastDelay: a.leastDelay}
		}
		a.newest, a.known, a.since = id, true, at
	} else if order < 0 {
		return false
	}
	a.stall.Report(at, advances)
	return fresh
}

// interrupt notes that the server has stopped following the inputs for now.
func (a *applied) interrupt() { a.stall, a.timed = delivery.Stall{}, false }

func (a *applied) addDelay(delay time.Duration) {
	if !a.timed {
		a.delay, a.leastDelay, a.timed = delay, delay, true
	}
	a.delay += (delay - a.delay) / 8
	a.leastDelay = min(a.leastDelay, delay)
}

// skipped reports whether the server was still waiting when an input should
// long have reached it. due is when its first copy was due at the capture
// point, and lastCopy when its last passed. Inputs must come in order.
func (a *applied) skipped(id decode.InputID, due, lastCopy time.Duration, captured bool) bool {
	id.Ordinal = 0
	for a.leaps.Len() > 0 && a.leaps.Front().to.Compare(id) <= 0 {
		a.leaps.Pop()
	}
	if a.leaps.Len() == 0 || a.leaps.Front().from.Compare(id) >= 0 {
		return false
	}
	l := a.leaps.Front()
	if !l.entered {
		l.firstDue, l.entered = due, true
	}
	margin := delivery.ReorderWindow
	if captured {
		margin = capturedMargin
	}
	return l.stall.Outlasts(l.firstDue+l.delay, max(margin, l.delay)) && l.stall.Outlasts(lastCopy+l.leastDelay, 0)
}
