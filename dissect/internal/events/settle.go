package events

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Settle writes the events of which no more is expected, or all if force is set.
func (t *Tracker) Settle(force bool) {
	t.sweeps++
	excess := len(t.open) - maxOpen
	due := len(t.open)
	if !force && excess <= 0 {
		due = t.oldEnough()
	}
	kept := slices.DeleteFunc(t.open[:due], func(e *event) bool {
		crowded := excess > 0
		excess--
		if !force && !crowded && t.waits(e) {
			e.queue.heldInSweep = t.sweeps
			return false
		}
		if t.byKey[e.key] == e {
			delete(t.byKey, e.key)
		}
		t.judge(e)
		e.rec = nil
		// A packet or a finding may still point to the others.
		if e.openCopies == 0 && !e.stalled && len(t.spare) < maxSpare {
			t.spare = append(t.spare, e)
		}
		return true
	})
	t.open = slices.Delete(t.open, len(kept), due)
	if len(t.losses.gaps) > 0 {
		t.settleGaps(force)
	}
}

// oldEnough returns how many open events come before the first that is too young to
// settle. The later ones are younger, or overtook it and can wait for it.
func (t *Tracker) oldEnough() int {
	for i, e := range t.open {
		if t.ledger.Now-e.first.Time < resendWait {
			return i
		}
	}
	return len(t.open)
}

// waits reports whether more may come of an event, or of one before it in its queue.
func (t *Tracker) waits(e *event) bool {
	if e.queue.ordered && e.queue.heldInSweep == t.sweeps {
		return true
	}
	quiet := t.ledger.Now - max(e.last.Time, e.acked.Time)
	// Once a copy has arrived, the fate of later ones changes little.
	known := e.isAcked() && (e.openCopies == 0 || e.firstArrived != never)
	return quiet < waitAfter(known)
}

// waitAfter returns how long after its last send or ack more may come of an event.
func waitAfter(acked bool) time.Duration {
	if acked {
		return resendWait
	}
	return ackWait
}

// Crowded reports whether so many events are open that Settle should not wait.
func (t *Tracker) Crowded() bool { return len(t.open) > 2*maxOpen }

// judge gives an event its fate, adds it to the findings, and writes its record.
func (t *Tracker) judge(e *event) {
	fate := t.fateOf(e)
	if fate == record.EventLost && !e.once {
		t.reportLost(e.first, e.id, e.name)
	}
	if e.queue.ordered {
		t.dequeue(e)
	}
	t.watchResends(e)
	if e.rec == nil {
		return
	}
	e.rec.Fate = fate
	e.rec.Sends = int(e.sends)
	if e.isAcked() {
		e.rec.AckFrame = e.acked.Frame
		e.rec.AckDelay = new(words.Milliseconds(e.acked.Time - e.first.Time))
	}
	t.ledger.Emit(e.rec)
}

// OldestOwed returns the earliest time of an event whose record is not yet written.
func (t *Tracker) OldestOwed() time.Duration {
	oldest := ledger.Never
	for _, e := range t.open {
		if e.rec != nil {
			oldest = min(oldest, ledger.TimeOf(&e.rec.Header))
		}
	}
	return oldest
}
