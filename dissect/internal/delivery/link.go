// Package delivery works out the fate of every packet from sequences and acks,
// and reports loss, gaps in the capture and impossible acks.
package delivery

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// Arrival says how a captured packet relates to those before it.
type Arrival uint8

// The ways in which a packet can arrive.
const (
	InOrder Arrival = iota
	Reordered
	// Late came after its fate was settled without it.
	Late
)

const (
	// earlyWait is how long an ack waits for the packet that it names.
	earlyWait = 5 * time.Second
)

// Link follows both directions of one session.
type Link struct {
	RoundTrip *RoundTrip
	// Idle says that an end is loading or leaving, and owes no prompt ack.
	Idle bool
	// SkipsSequences is the protocol's trait.
	SkipsSequences bool
	// FatesOnly spares the work that only findings need.
	FatesOnly bool

	ledger     *ledger.Ledger
	seqBits    int
	windows    [2]window
	loss       [2]lossFinder
	messages   [2]messageGaps
	checks     [2]ackChecker
	unanswered [2]unansweredRun
	sizes      [2]sizeFates
	stuck      [2]stuckAck
	drops      drops
	skips      [2]skips
	settled    func(decode.Direction, *Slot)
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
func (l *Link) Unread(dir decode.Direction, at ledger.Moment) { l.windows[dir].addUnread(at.Time) }

// Add takes a packet that is no duplicate, with its unwrapped sequence, and applies
// its acks. The slot is nil for a late packet; it is valid until the next call.
func (l *Link) Add(dir decode.Direction, seq int64, packet *decode.Packet, at ledger.Moment) (*Slot, Arrival) {
	w := &l.windows[dir]
	l.notePause(dir, at)
	if !l.FatesOnly {
		l.noteMessages(dir, packet, at)
	}
	slot, arrival := l.place(dir, seq, at)
	if slot != nil && packet.WantsAck {
		slot.wantsAck = true
	}
	if slot != nil && packet.AckOnly {
		slot.ackOnly = true
	}
	if arrival != InOrder {
		w.reordered = true
	}
	w.lastHeard = at.Time
	l.receiveAcks(dir.Reverse(), packet, slot, seq, at)
	l.applyEarly(dir)
	return slot, arrival
}

// AddUnnumbered takes a packet that has no sequence of its own, for its acks.
func (l *Link) AddUnnumbered(dir decode.Direction, packet *decode.Packet, at ledger.Moment) {
	l.receiveAcks(dir.Reverse(), packet, nil, noCarrier, at)
}

// Unwrap places a wire sequence among those of a direction, if any is captured.
func (l *Link) Unwrap(dir decode.Direction, wire uint64) (seq int64, ok bool) {
	w := &l.windows[dir]
	return w.unwrap(wire, l.seqBits), w.started()
}

// Slot returns what is known of a recent sequence, or nil. It is valid until the next packet.
func (l *Link) Slot(dir decode.Direction, seq int64) *Slot { return l.windows[dir].slot(seq) }

// Unheard reports whether acks name packets after the last captured one.
func (l *Link) Unheard(dir decode.Direction) bool {
	w := &l.windows[dir]
	if len(w.earlyAcks) > 0 || len(w.earlyRanges) > 0 {
		return true
	}
	return w.started() && !w.slots.Back().Captured
}

func (l *Link) place(dir decode.Direction, seq int64, at ledger.Moment) (*Slot, Arrival) {
	w := &l.windows[dir]
	if !w.started() || seq > w.newest() {
		why := unexplained
		if absent := seq - w.newest() - 1; w.started() && absent > 0 && l.captureMissed(dir, absent, w.slots.Back().At) {
			why = inCaptureGap
		}
		slot := w.grow(seq, at, why)
		slot.Captured = true
		return slot, InOrder
	}

	slot := w.slot(seq)
	if slot == nil {
		slot = w.growBack(seq, at)
	}
	switch {
	case slot == nil || seq < w.firstOpen():
		return nil, Late
	case !slot.Captured:
		slot.Captured = true
		slot.At, slot.Due = at, at.Time
		slot.capturedAfterNack = slot.nacked
		slot.otherEnd = notSighted
	case seq == w.newest():
		// It is a further datagram of the newest sequence.
		return slot, InOrder
	}
	return slot, Reordered
}

// receiveAcks takes all that a packet says about the direction dir. own is the
// packet's slot, if it has one.
func (l *Link) receiveAcks(dir decode.Direction, packet *decode.Packet, own *Slot, carrier int64, at ledger.Moment) {
	w := &l.windows[dir]
	if !w.started() {
		return
	}
	if packet.HasAck {
		// A literal would be built aside and then copied, which stalls the processor.
		var a ack
		a.at = at
		a.carrier = carrier
		a.newest = w.unwrap(packet.Ack.Seq, l.seqBits)
		a.bits = packet.Ack.Bits
		a.width = packet.Ack.Width
		if own != nil {
			own.ownAck, own.hasOwnAck = a.newest, true
		}
		l.rejectImpossible(dir.Reverse(), &a)
		l.receiveAck(dir, &a, &packet.Ack)
	}
	if len(packet.AckRanges) > 0 || len(packet.Nacks) > 0 {
		l.receiveRanges(dir, packet, carrier, at)
	}
	for _, wire := range packet.Confirms {
		l.receiveConfirm(dir, w.unwrap(wire, l.seqBits), at)
	}
}

func (l *Link) receiveAck(dir decode.Direction, a *ack, wire *decode.Ack) {
	w := &l.windows[dir]
	if a.newest > w.newest() {
		if len(w.earlyAcks) < maxPending {
			w.earlyAcks = append(w.earlyAcks, *a)
		}
		return
	}
	// Without a stated delay, only the very first ack of a packet measures the
	// path. An earlier one may have been lost, unless the acks come in a row.
	inRow := a.carrier == noCarrier || a.carrier == w.acks.carrier+1
	prompt := wire.HasDelay || (inRow && w.acks.stall.Steady(a.at.Time))
	if slot := w.slot(a.newest); prompt && slot != nil && slot.Captured && !slot.acked {
		l.RoundTrip.exact[dir] = wire.HasDelay
		l.RoundTrip.AddHalf(dir, a.at.Time-slot.At.Time-wire.Delay, a.at)
	}
	w.applyAck(a, l.RoundTrip.Half(dir))
	if !l.FatesOnly {
		l.watchAck(dir, a)
	}
}

// receiveConfirm takes the word that one packet arrived, which says nothing of any other.
func (l *Link) receiveConfirm(dir decode.Direction, seq int64, at ledger.Moment) {
	w := &l.windows[dir]
	if seq < w.firstOpen() {
		l.unanswered[dir].addLateAck(seq)
	}
	slot := w.slot(seq)
	if slot == nil || slot.acked {
		return
	}
	w.confirm(slot, at, seq)
	if slot.Captured {
		l.RoundTrip.AddHalf(dir, at.Time-slot.At.Time, at)
	}
}

// rejectImpossible finds the early acks that a packet of the direction dir proves
// wrong. It acks their carrier, so it was sent after them, and yet they acked it.
func (l *Link) rejectImpossible(dir decode.Direction, proof *ack) {
	w := &l.windows[dir]
	if len(w.earlyAcks) == 0 || proof.carrier == noCarrier {
		return
	}
	w.earlyAcks = slices.DeleteFunc(w.earlyAcks, func(early ack) bool {
		sentAfter := early.carrier != noCarrier && early.carrier <= proof.newest
		impossible := sentAfter && early.newest >= proof.carrier
		if impossible {
			l.checks[dir.Reverse()].ackedBeforeSent(&early, proof)
		}
		return impossible
	})
}

// applyEarly applies the early acks whose packets the window has now reached.
func (l *Link) applyEarly(dir decode.Direction) {
	w := &l.windows[dir]
	if len(w.earlyRanges) > 0 {
		w.applyEarlyRanges()
	}
	if len(w.earlyAcks) == 0 {
		return
	}
	w.earlyAcks = slices.DeleteFunc(w.earlyAcks, func(early ack) bool {
		if early.newest > w.newest() {
			return false
		}
		w.applyAck(&early, l.RoundTrip.Half(dir))
		return true
	})
}

// expireEarly stops waiting for packets that only their acks tell of.
func (l *Link) expireEarly(dir decode.Direction, force bool) {
	w := &l.windows[dir]
	expired := 0
	for _, early := range w.earlyAcks {
		if !force && l.ledger.Now-early.at.Time < earlyWait {
			break
		}
		expired++
		if ahead := early.newest - w.newest(); ahead > 0 {
			// Ignore the ack if the sender has since sent a lower sequence than the one acked.
			contradicted := w.lastHeard > early.at.Time
			if contradicted || !session.Plausible(ahead, early.at.Time-w.slots.Back().Due) {
				continue
			}
			w.grow(early.newest, early.at, unexplained)
		}
		w.applyAck(&early, l.RoundTrip.Half(dir))
	}
	w.earlyAcks = slices.Delete(w.earlyAcks, 0, expired)
}

// Settle hands on the slots whose fate is known by now, or all if force is set.
func (l *Link) Settle(force bool) {
	l.settle(decode.ClientToServer, force)
	l.settle(decode.ServerToClient, force)
}

func (l *Link) settle(dir decode.Direction, force bool) {
	w := &l.windows[dir]
	if len(w.earlyAcks) > 0 {
		l.expireEarly(dir, force)
	}
	kept := keptSlots
	if l.FatesOnly {
		kept = 1
	}
	for {
		slot := w.settleNext(l.ledger.Now, force, kept)
		if slot == nil {
			break
		}
		if l.FatesOnly {
			l.drops.add(slot)
			l.settled(dir, slot)
			continue
		}
		if l.SkipsSequences || slot.ackOnly {
			l.doubt(dir, slot)
		}
		l.checks[dir].checkOrder(slot)
		if slot.Contents.HasBaseline {
			l.checks[dir].checkBaseline(slot, w.slot(slot.Contents.Baseline))
		}
		l.drops.add(slot)
		if slot.wantsAck && slot.otherEnd == notSighted {
			l.addAsking(dir, slot)
		}
		l.addSize(dir, slot)
		l.loss[dir].add(slot)
		l.settled(dir, slot)
	}
	if len(l.messages[dir].open) > 0 {
		l.messages[dir].settle(l.ledger.Now, force)
	}
	if force {
		l.loss[dir].endRun()
	}
}
