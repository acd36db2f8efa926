package inputs

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// An input counts as lost once the server has waited this much longer for it
	// than usual. A captured input gets the wider margin, since a stall on the way
	// would look the same; for an absent one, its absence is a second sign of loss.
	absentMargin   = delivery.ReorderWindow
	capturedMargin = 250 * time.Millisecond

	maxLeaps = 256
	// delaySmoothing is the weight of the usual delay against one new sample.
	delaySmoothing = 8
)

// lastApplied follows the last input applied, as the server's snapshots name it.
// Where packets have no ack bits, this is the only sign of a lost input:
//
//	snapshots name: 4 5 6 6 6 6 6 6 6 6 6 6 16 17
//
// The server stuck at input 6 while input 7 was overdue, and then leapt past it.
// Had 7 only been slow, the snapshots would have gone on with 7.
type lastApplied struct {
	// newest is the newest input named so far, first at the time newestSince.
	newest      decode.InputID
	newestSince time.Duration
	hasNewest   bool
	stall       delivery.Stall
	delay       applyDelay
	hasDelay    bool
	// leaps holds, in order, those whose inputs have yet to settle.
	leaps deque.Deque[leap]
}

// applyDelay is the time from an input's capture to that of the first snapshot to name it.
type applyDelay struct {
	usual, least time.Duration
}

// leap records that the snapshots stuck at one input, and then named a later one.
type leap struct {
	from, to decode.InputID
	// stall and delay are as they stood just before the leap.
	stall delivery.Stall
	delay applyDelay
	// firstDue is when the first input after from was due at the capture point.
	firstDue    time.Duration
	hasFirstDue bool
}

// add takes the input that a snapshot names. It reports whether that is a newer
// input, and no pause in the snapshots can have delayed the news.
func (a *lastApplied) add(id decode.InputID, at time.Duration) (prompt bool) {
	order := id.Compare(a.newest)
	if a.hasNewest && order < 0 {
		return false // a reordered snapshot
	}
	advances := !a.hasNewest || order > 0
	if advances {
		prompt = a.stall.Steady(at)
		a.advance(id, at)
	}
	a.stall.Report(at, advances)
	return prompt
}

func (a *lastApplied) advance(to decode.InputID, at time.Duration) {
	wasStuck := to.Epoch == a.newest.Epoch && at-a.newestSince > delivery.ReorderWindow
	if wasStuck && a.hasDelay && a.leaps.Len() < maxLeaps {
		*a.leaps.Push() = leap{from: a.newest, to: to, stall: a.stall, delay: a.delay}
	}
	a.newest, a.hasNewest = to, true
	a.newestSince = at
}

// interrupt notes that the server has stopped following the inputs for now.
func (a *lastApplied) interrupt() {
	a.stall = delivery.Stall{}
	a.hasDelay = false
}

func (a *lastApplied) addDelay(sample time.Duration) {
	if !a.hasDelay {
		a.delay = applyDelay{usual: sample, least: sample}
		a.hasDelay = true
	}
	a.delay.usual += (sample - a.delay.usual) / delaySmoothing
	a.delay.least = min(a.delay.least, sample)
}

// leapOver returns the leap that passed over an input, or nil. Inputs must come
// in order, since it forgets the leaps over earlier ones.
func (a *lastApplied) leapOver(id decode.InputID) *leap {
	id.Ordinal = 0
	for a.leaps.Len() > 0 && a.leaps.Front().to.Compare(id) <= 0 {
		a.leaps.Pop()
	}
	if a.leaps.Len() == 0 || a.leaps.Front().from.Compare(id) >= 0 {
		return nil
	}
	return a.leaps.Front()
}

// skipped reports whether the server leapt past an input, after it had stayed
// stuck when the input should long have reached it. due is when the input's
// first copy was due at the capture point, and lastCopy when its last passed.
//
// It must see every input, in order, to learn which was the first of a leap.
func (a *lastApplied) skipped(id decode.InputID, due, lastCopy, margin time.Duration) bool {
	l := a.leapOver(id)
	if l == nil {
		return false
	}
	if !l.hasFirstDue {
		l.firstDue, l.hasFirstDue = due, true
	}
	// On a slow path the margin grows to the usual delay.
	overdue := l.stall.Outlasts(l.firstDue+l.delay.usual, max(margin, l.delay.usual))
	// A copy that was still on its way may be the one that ended the wait.
	everyCopyHadTime := l.stall.Outlasts(lastCopy+l.delay.least, 0)
	return overdue && everyCopyHadTime
}
