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
	// keptSlots settled slots remain, to tell duplicates and check baselines.
	keptSlots = 44
	// A stream that reaches lastingSlots is likely to last, and has about as many open.
	lastingSlots = 8
	maxPending   = 1 << 13
	// blackoutPackets absent while the other direction is absent too point to the capture.
	blackoutPackets = 5
)

// stream is the window of sequence numbers of one direction.
type stream struct {
	slots deque.Deque[Slot]
	// oldest is the sequence of the front slot, which is seldom in the processor's cache.
	oldest int64
	// settled is how many slots at the front have their fate.
	settled int
	// everSettled is false while the window may still grow backwards.
	everSettled bool
	lastHeard   time.Duration
	// unread counts damaged and cut datagrams since the last new sequence.
	unread int64

	acks ackState
	// early holds the reports that name packets which are not captured so far.
	early []report
}

func (s *stream) started() bool { return s.slots.Len() > 0 }

func (s *stream) newest() int64 { return s.oldest + int64(s.slots.Len()) - 1 }

// slot returns the slot of a sequence, or nil if it is outside the window.
func (s *stream) slot(seq int64) *Slot {
	if place := uint64(seq - s.oldest); place < uint64(s.slots.Len()) {
		return s.slots.At(int(place))
	}
	return nil
}

func (s *stream) firstOpen() int64 { return s.oldest + int64(s.settled) }

func (s *stream) unwrap(wire uint64, bits int) int64 {
	if !s.started() {
		return int64(wire)
	}
	return decode.Unwrap(wire, bits, s.newest())
}

// grow adds slots up to seq. Those before it are absent so far.
func (s *stream) grow(seq int64, at ledger.Moment, blackout bool) *Slot {
	if s.started() {
		from, fromTime := s.newest(), s.slots.Back().Due
		absent := seq - from - 1
		for n := int64(1); n <= absent; n++ {
			*s.slots.Push() = Slot{
				Seq: from + n, At: at,
				Due:     fromTime + (at.Time-fromTime)/time.Duration(absent+1)*time.Duration(n),
				suspect: blackout,
				unread:  s.unread >= absent,
			}
		}
	} else {
		s.oldest = seq
	}
	if s.slots.Len() == lastingSlots {
		s.slots.Reserve(keptSlots + lastingSlots)
	}
	s.unread = 0
	slot := s.slots.Push()
	*slot = Slot{Seq: seq, At: at, Due: at.Time}
	return slot
}

// growBack makes room for a packet that the first captured ones overtook.
func (s *stream) growBack(seq int64, at ledger.Moment) *Slot {
	if s.everSettled || s.oldest-seq > keptSlots {
		return nil
	}
	for s.oldest > seq {
		due := s.slots.Front().Due
		s.oldest--
		*s.slots.Insert(0) = Slot{Seq: s.oldest, At: at, Due: due}
	}
	return s.slots.Front()
}

// settleNext decides the fate of the oldest open slot, if its time has come.
// The result is valid until the window changes.
func (s *stream) settleNext(now time.Duration, force bool) *Slot {
	if s.settled == s.slots.Len() {
		return nil
	}
	if !force && !s.final(s.slots.At(s.settled), now) {
		return nil
	}
	if s.settled == keptSlots {
		s.slots.Pop()
		s.oldest++
		s.settled--
	}
	slot := s.slots.At(s.settled)
	slot.decide(&s.acks)
	s.settled++
	s.everSettled = true
	return slot
}

func (s *stream) final(slot *Slot, now time.Duration) bool {
	waited := now - slot.At.Time
	switch {
	case slot.acked && slot.Captured && s.everSettled, s.slots.Len() > maxPending:
		return true
	case waited < lateWait:
		return false
	case slot.acked || !s.acks.seen:
		return true
	case s.acks.newest >= slot.Seq+int64(max(s.acks.width, 1)):
		return now-slot.passedAt >= lateWait
	default:
		return waited >= ackWait
	}
}
