// Package delivery works out the fate of every packet from sequences and acks,
// and reports loss, gaps in the capture and impossible acks.
package delivery

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// Arrival says how a captured packet relates to those before it.
type Arrival uint8

// The ways in which a packet can arrive.
const (
	InOrder Arrival = iota
	Reordered
	// Late is new, but its fate was settled without it.
	Late
	// Duplicate was seen before, or is too old to tell.
	Duplicate
	// Renumbered is too far from the others to be of the same session.
	Renumbered
)

// earlyWait is how long a report waits for the packet that it names.
const earlyWait = 5 * time.Second

// Link follows both directions of one session.
type Link struct {
	RoundTrip *RoundTrip

	ledger   *ledger.Ledger
	seqBits  int
	streams  [2]stream
	loss     [2]lossFinder
	messages [2]messageGaps
	checks   [2]ackChecker
	settled  func(decode.Direction, *Slot)
}

// NewLink returns a link that hands each slot to settled, in order of sequence,
// once its fate is known.
func NewLink(l *ledger.Ledger, seqBits int, roundTrip *RoundTrip, settled func(decode.Direction, *Slot)) *Link {
	link := &Link{RoundTrip: roundTrip, ledger: l, seqBits: seqBits, settled: settled}
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		link.loss[dir] = lossFinder{ledger: l, dir: dir}
		link.checks[dir] = ackChecker{ledger: l, dir: dir, seqBits: seqBits}
	}
	return link
}

// Unread notes a datagram whose sequence cannot be read.
func (l *Link) Unread(dir decode.Direction) { l.streams[dir].unread++ }

// Capture notes a packet that has a sequence, and applies its acks. The slot is
// nil unless the packet is InOrder or Reordered; it is valid until the next call.
func (l *Link) Capture(dir decode.Direction, packet *decode.Packet, at ledger.Moment) (seq int64, slot *Slot, arrival Arrival) {
	s, reverse := &l.streams[dir], &l.streams[dir.Reverse()]
	l.noteMessages(dir, packet, at)
	seq = s.unwrap(packet.Seq, l.seqBits)
	slot, arrival = l.place(dir, seq, packet.Part, at)
	if arrival == Duplicate || arrival == Renumbered {
		return seq, nil, arrival
	}
	s.lastHeard = at.Time

	if packet.HasAck && reverse.started() {
		r := report{at: at, seq: seq, ack: reverse.unwrap(packet.Ack.Seq, l.seqBits), bits: packet.Ack.Bits, width: packet.Ack.Width}
		slot.ack, slot.hasAck = r.ack, true
		l.rejectImpossible(dir, &r)
		l.receive(dir.Reverse(), &r, &packet.Ack)
	}
	l.applyEarly(dir)
	if arrival == Late {
		slot = nil
	}
	return seq, slot, arrival
}

// Confirm notes that a packet, named by its wire sequence, arrived.
func (l *Link) Confirm(dir decode.Direction, wire uint64, at ledger.Moment) {
	s := &l.streams[dir]
	slot := s.slot(s.unwrap(wire, l.seqBits))
	if slot == nil || slot.acked {
		return
	}
	s.confirm(slot, at, slot.Seq)
	if slot.Captured {
		l.RoundTrip.AddHalf(dir, at.Time-slot.At.Time, at)
	}
}

// Unwrap places a wire sequence among those of a direction, if any is captured.
func (l *Link) Unwrap(dir decode.Direction, wire uint64) (seq int64, ok bool) {
	s := &l.streams[dir]
	return s.unwrap(wire, l.seqBits), s.started()
}

// Unheard reports whether acks name packets after the last captured one.
func (l *Link) Unheard(dir decode.Direction) bool {
	s := &l.streams[dir]
	return len(s.early) > 0 || s.started() && !s.slots.Back().Captured
}

func (l *Link) place(dir decode.Direction, seq int64, part int, at ledger.Moment) (*Slot, Arrival) {
	s := &l.streams[dir]
	slot, arrival := s.slot(seq), Reordered
	switch {
	case !s.started():
		slot, arrival = s.grow(seq, at, false), InOrder
	case slot != nil:
	case !Plausible(max(seq-s.newest(), s.oldest-seq), at.Time-s.lastHeard):
		return nil, Renumbered
	case seq > s.newest():
		slot, arrival = s.grow(seq, at, seq-s.newest() > blackoutPackets && l.blackout(dir, at.Time)), InOrder
	default:
		if slot = s.growBack(seq, at); slot == nil {
			return nil, Duplicate
		}
	}

	bit := uint64(1) << (part & 63)
	switch {
	case slot.parts&bit != 0:
		return nil, Duplicate
	case seq < s.firstOpen():
		arrival = Late
	case !slot.Captured:
		slot.Captured, slot.At, slot.Due, slot.belated = true, at, at.Time, slot.denied
	case seq == s.newest():
		arrival = InOrder
	}
	slot.parts |= bit
	return slot, arrival
}

// blackout reports whether the other direction was absent too for most of the
// gap that ends now. A network seldom fails on both sides of the capture point.
func (l *Link) blackout(dir decode.Direction, now time.Duration) bool {
	from := l.streams[dir].lastHeard
	reverse := &l.streams[dir.Reverse()]
	if !reverse.started() {
		return false
	}
	heard, longestPause := now, time.Duration(0)
	for i := reverse.slots.Len() - 1; i >= 0 && heard > from; i-- {
		if slot := reverse.slots.At(i); slot.Captured {
			longestPause = max(longestPause, heard-max(slot.At.Time, from))
			heard = min(heard, slot.At.Time)
		}
	}
	return longestPause > (now-from)*3/4 && longestPause > 2*ReorderWindow
}

// receive takes a report on the direction dir.
func (l *Link) receive(dir decode.Direction, r *report, ack *decode.Ack) {
	s := &l.streams[dir]
	if r.ack > s.newest() {
		if len(s.early) < maxPending {
			s.early = append(s.early, *r)
		}
		return
	}
	// Without a stated delay, only the very first report of a packet measures
	// the path rather than the receiver's patience.
	prompt := ack.HasDelay || r.seq == s.acks.reportSeq+1 && s.acks.stall.Steady(r.at.Time)
	if slot := s.slot(r.ack); prompt && slot != nil && slot.Captured && !slot.acked {
		l.RoundTrip.exact[dir] = ack.HasDelay
		l.RoundTrip.AddHalf(dir, r.at.Time-slot.At.Time-ack.Delay, r.at)
	}
	s.apply(r, l.RoundTrip.Half(dir))
}

// rejectImpossible finds the early reports that this packet proves wrong: it
// acks the report, so it was sent after it, and yet the report acked it.
func (l *Link) rejectImpossible(dir decode.Direction, r *report) {
	s := &l.streams[dir]
	s.early = slices.DeleteFunc(s.early, func(early report) bool {
		impossible := early.ack >= r.seq && early.seq <= r.ack
		if impossible {
			l.checks[dir.Reverse()].beforeSent(&early, r)
		}
		return impossible
	})
}

func (l *Link) applyEarly(dir decode.Direction) {
	s := &l.streams[dir]
	s.early = slices.DeleteFunc(s.early, func(early report) bool {
		if early.ack > s.newest() {
			return false
		}
		s.apply(&early, l.RoundTrip.Half(dir))
		return true
	})
}

// expireEarly stops waiting for packets that only their acks tell of.
func (l *Link) expireEarly(dir decode.Direction, force bool) {
	s := &l.streams[dir]
	expired := 0
	for _, early := range s.early {
		if !force && l.ledger.Now-early.at.Time < earlyWait {
			break
		}
		expired++
		if early.ack > s.newest() {
			// A sender that was heard after the report, and had not got that far, belies it.
			if s.lastHeard > early.at.Time || !Plausible(early.ack-s.newest(), early.at.Time-s.slots.Back().Due) {
				continue
			}
			s.grow(early.ack, early.at, false)
		}
		s.apply(&early, l.RoundTrip.Half(dir))
	}
	s.early = slices.Delete(s.early, 0, expired)
}

// Settle hands on the slots whose fate is known by now, or all if force is set.
func (l *Link) Settle(force bool) {
	for i := range l.streams {
		dir, s := decode.Direction(i), &l.streams[i]
		if len(s.early) > 0 {
			l.expireEarly(dir, force)
		}
		for slot := s.settleNext(l.ledger.Now, force); slot != nil; slot = s.settleNext(l.ledger.Now, force) {
			l.checks[dir].inOrder(slot)
			if slot.Contents.HasBaseline {
				l.checks[dir].baseline(slot, s.slot(slot.Contents.Baseline))
			}
			l.loss[dir].add(slot)
			l.settled(dir, slot)
		}
		l.messages[dir].settle(l.ledger.Now, force)
		if force {
			l.loss[dir].endRun()
		}
	}
}
