package delivery

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// lateWait is how long a packet or its ack may still turn up out of order.
	lateWait = time.Second
	// ackWait is how long an outage may keep an ack away; games give up sooner.
	ackWait = 15 * time.Second
	// keptSlots settled slots remain, to check baselines against.
	keptSlots = 44
	// A window that reaches lastingSlots is likely to last, and has about as many open.
	lastingSlots = 8
	maxPending   = 1 << 13
)

// window holds the recent sequence numbers of one direction.
type window struct {
	slots deque.Deque[Slot]
	// oldest is the sequence of the front slot, which is seldom in the processor's cache.
	oldest int64
	// settled is how many slots at the front have their fate.
	settled int
	// reordered says that a packet has been captured after a later one.
	reordered bool
	// everSettled is false while the window may still grow backwards.
	everSettled bool
	lastHeard   time.Duration
	// unread counts damaged and cut datagrams since the last new sequence.
	unread     int64
	lastUnread time.Duration
	// interval is the usual time between packets, and blackout the last pause in both directions.
	interval time.Duration
	blackout blackout

	acks ackState
	// Early acks and ranges name packets that are not captured so far.
	earlyAcks   []ack
	earlyRanges []ackRange
}

func (w *window) started() bool { return w.slots.Len() > 0 }

func (w *window) newest() int64 { return w.oldest + int64(w.slots.Len()) - 1 }

// slot returns the slot of a sequence, or nil if it is outside the window.
func (w *window) slot(seq int64) *Slot {
	if place := uint64(seq - w.oldest); place < uint64(w.slots.Len()) {
		return w.slots.At(int(place))
	}
	return nil
}

func (w *window) firstOpen() int64 { return w.oldest + int64(w.settled) }

func (w *window) unwrap(wire uint64, bits int) int64 {
	if !w.started() {
		return int64(wire)
	}
	return decode.Unwrap(wire, bits, w.newest())
}

// grow adds slots up to seq. Those before it are absent so far, for the given reason.
func (w *window) grow(seq int64, at ledger.Moment, why absence) *Slot {
	if w.started() {
		w.addAbsent(seq-w.newest()-1, at, why)
	} else {
		w.oldest = seq
	}
	if w.slots.Len() == lastingSlots {
		w.slots.Reserve(keptSlots + lastingSlots)
	}
	w.unread = 0
	slot := w.slots.Push()
	*slot = Slot{Seq: seq, At: at, Due: at.Time}
	return slot
}

// addAbsent spreads absent packets evenly over the time since the newest one.
func (w *window) addAbsent(count int64, at ledger.Moment, why absence) {
	if count == 0 {
		return
	}
	// Where many are unread, nothing tells which of them were lost instead.
	const manyUnread = 4
	if manyUnread*w.unread >= count {
		why = unread
	}
	lastSeq, lastDue := w.newest(), w.slots.Back().Due
	interval := (at.Time - lastDue) / time.Duration(count+1)
	for n := int64(1); n <= count; n++ {
		slot := w.slots.Push()
		*slot = Slot{Seq: lastSeq + n, At: at, Due: lastDue + interval*time.Duration(n), absence: why, inShortGap: count < burstPackets}
		if n <= w.unread {
			slot.absence = unread
		}
	}
}

// addUnread takes a datagram whose sequence cannot be read. It may be the next
// packet, or one that was overtaken a moment ago.
func (w *window) addUnread(at time.Duration) {
	w.unread++
	w.lastHeard, w.lastUnread = at, at
	for seq := w.newest(); w.started() && seq >= w.firstOpen(); seq-- {
		slot := w.slot(seq)
		if at-slot.At.Time > ReorderWindow || w.newest()-seq > keptSlots {
			return
		}
		if !slot.Captured && slot.absence == unexplained {
			slot.absence = unread
			return
		}
	}
}

// growBack makes room for a packet that the first captured ones overtook, or returns nil.
func (w *window) growBack(seq int64, at ledger.Moment) *Slot {
	if w.everSettled || w.oldest-seq > keptSlots {
		return nil
	}
	for w.oldest > seq {
		due := w.slots.Front().Due
		w.oldest--
		*w.slots.Insert(0) = Slot{Seq: w.oldest, At: at, Due: due}
	}
	return w.slots.Front()
}

// settleNext decides the fate of the oldest open slot, if its time has come.
// So many settled slots are kept, and the result is valid until the window changes.
func (w *window) settleNext(now time.Duration, force bool, kept int) *Slot {
	if w.settled == w.slots.Len() {
		return nil
	}
	if !force && !w.isFinal(w.slots.At(w.settled), now) {
		return nil
	}
	if w.settled == kept {
		w.slots.Pop()
		w.oldest++
		w.settled--
	}
	slot := w.slots.At(w.settled)
	slot.decide(&w.acks)
	w.settled++
	w.everSettled = true
	return slot
}

// isFinal reports whether nothing that can still come would change a slot's fate.
func (w *window) isFinal(slot *Slot, now time.Duration) bool {
	// The very first slot waits even so, for any packets that it overtook.
	if slot.acked && slot.Captured && w.everSettled {
		return true
	}
	waited := now - slot.At.Time
	pastAckBits := w.acks.newest >= slot.Seq+int64(max(w.acks.width, 1))
	switch {
	case w.slots.Len() > maxPending:
		return true
	case waited < lateWait:
		return false
	case slot.acked || !w.acks.seen:
		return true
	case pastAckBits:
		return now-slot.passedAt >= lateWait
	}
	return waited >= ackWait
}

// OldestOwed returns the earliest time of a packet that has no fate yet. Lost packets
// show only once their sender is heard again, and may be due at any time since its last.
func (l *Link) OldestOwed() time.Duration {
	oldest := ledger.Never
	for dir := range l.windows {
		w := &l.windows[dir]
		if !w.started() {
			continue
		}
		oldest = min(oldest, w.slots.Back().Due)
		for i := w.settled; i < w.slots.Len(); i++ {
			oldest = min(oldest, w.slots.At(i).Due)
		}
	}
	return oldest
}
