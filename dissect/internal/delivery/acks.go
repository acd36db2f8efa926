package delivery

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// noCarrier stands for the sequence of a packet that has none. It is lower than
// any other, so that no rule takes such a packet for the newer of two.
const noCarrier = math.MinInt64

// ack is one packet's ack, with its sequences unwrapped.
type ack struct {
	at ledger.Moment
	// carrier is the sequence of the packet that carries the ack.
	carrier int64
	// newest is the sequence acked, and bits has one for each of the width before it.
	newest int64
	bits   uint64
	width  int
}

// confirms reports whether the ack says that a packet arrived.
func (a *ack) confirms(seq int64) bool {
	age := a.newest - seq
	if age == 0 {
		return true
	}
	return age <= int64(a.width) && a.bits>>(age-1)&1 != 0
}

// ackState is what the acks of one direction's packets have said so far.
type ackState struct {
	seen bool
	// newest is the highest sequence acked, and carrier the highest that carried an ack.
	newest, carrier int64
	width           int
	stall           Stall
	// reordering is the most packets by which one was overtaken, and yet arrived.
	reordering int64
}

// firmDepth returns how many later packets must have arrived for a nack to count.
// It rises on a path that has shown deep reordering, as far as the ack bits reach.
func (s *ackState) firmDepth() int64 {
	usual := min(firmNack, (s.width+1)/2)
	return max(int64(usual), min(2*s.reordering, int64(s.width)))
}

// applyAck marks the slots that an ack speaks of. half is the time that an ack
// usually takes to show at the capture point, or negative if that is not known.
func (w *window) applyAck(a *ack, half time.Duration) {
	advances := !w.acks.seen || a.newest > w.acks.newest
	if advances {
		w.markOverdue(a, half)
		w.pass(a.newest, a.at)
	}
	for seq := max(w.firstOpen(), a.newest-int64(a.width)); seq <= a.newest; seq++ {
		slot := w.slot(seq)
		switch {
		case slot.acked:
		case a.confirms(seq):
			w.confirm(slot, a.at, a.newest)
		case !slot.nacked || a.carrier > slot.nackedBy || a.carrier == noCarrier:
			slot.nack(a.at, a.carrier, a.newest)
		}
	}
	if advances || a.carrier > w.acks.carrier || a.carrier == noCarrier {
		w.acks.carrier = a.carrier
		w.acks.stall.Report(a.at.Time, advances)
	}
	w.acks.width = max(w.acks.width, a.width)
}

func (s *Slot) nack(at ledger.Moment, carrier, overtakenBy int64) {
	s.nacked = true
	s.nackedBy = carrier
	s.OvertakenBy = overtakenBy
	// An early ack is applied long after it was captured.
	s.capturedAfterNack = s.Captured && s.At.Frame > at.Frame
}

// firstUnpassed returns the first open sequence that no ack has moved past.
func (w *window) firstUnpassed() int64 {
	if !w.acks.seen {
		return w.firstOpen()
	}
	return max(w.firstOpen(), w.acks.newest+1)
}

// markOverdue finds the packets that an outage took, beyond the reach of the ack bits.
func (w *window) markOverdue(a *ack, half time.Duration) {
	// Packets that arrive in a bunch after a stall outrun the ack bits too, but
	// then the oldest bit is set.
	arrivedInBunch := a.width > 0 && a.confirms(a.newest-int64(a.width))
	if half < 0 || arrivedInBunch {
		return
	}
	for seq := w.firstUnpassed(); seq <= a.newest; seq++ {
		slot := w.slot(seq)
		slot.overdue = w.acks.stall.Outlasts(slot.Due+half, max(ReorderWindow, half))
	}
}

// pass notes that the acks have moved on to a sequence.
func (w *window) pass(newest int64, at ledger.Moment) {
	for seq := w.firstUnpassed(); seq <= newest; seq++ {
		w.slot(seq).passedAt = at.Time
	}
	w.acks.newest = newest
	w.acks.seen = true
}

// confirm notes that a packet arrived, as an ack of the packets up to newest says.
func (w *window) confirm(slot *Slot, at ledger.Moment, newest int64) {
	slot.acked = true
	slot.AckAt = at
	slot.AckedWith = newest
	if slot.nacked {
		w.acks.reordering = max(w.acks.reordering, slot.OvertakenBy-slot.Seq)
	}
	if !slot.Captured {
		w.blameCaptureBefore(slot)
	}
}

// blameCaptureBefore takes a packet that the capture missed. The capture is then
// to blame for the absent packets just before it too.
func (w *window) blameCaptureBefore(missed *Slot) {
	for slot := w.slot(missed.Seq - 1); slot != nil; slot = w.slot(slot.Seq - 1) {
		if slot.Captured || slot.acked || slot.nacked || slot.absence == inCaptureGap {
			return
		}
		if slot.absence == unexplained {
			slot.absence = inCaptureGap
		}
	}
}
