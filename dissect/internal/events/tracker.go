// Package events follows each reliable event, and each whole message, from its
// first send to its ack.
package events

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// resendWait lets the copies that crossed an ack on its way be counted.
	resendWait = 1500 * time.Millisecond
	ackWait    = 15 * time.Second

	maxOpen     = 4096
	maxChannels = 256
	maxFrames   = 64
	maxSpare    = 16
)

type key struct {
	channel int
	id      int64
}

type event struct {
	key
	name               string
	first, last, acked ledger.Moment
	sends              int
	// lostCopies are known to be lost, the last of them at lastLost, and openCopies await their packet's fate.
	lostCopies, openCopies int
	lastLost               time.Duration
	// waitingSince restarts while the receiver is not expected to answer.
	waitingSince     time.Duration
	stalled, settled bool
	rec              *record.Event
}

// carried is a copy of an event in the packet with a sequence.
type carried struct {
	seq   int64
	event *event
}

// Tracker follows the events of one direction.
type Tracker struct {
	ledger    *ledger.Ledger
	dir       decode.Direction
	roundTrip *delivery.RoundTrip

	seen    map[int]*idSet
	open    []*event
	byKey   map[key]*event
	unacked []*event
	// copies lists the events in each unsettled packet, in order of sequence.
	copies        deque.Deque[carried]
	ackedByPacket bool

	// spare events are settled, and wait to be used again.
	spare []*event

	stall stall
}

// NewTracker returns a tracker for the events sent in one direction.
func NewTracker(l *ledger.Ledger, dir decode.Direction, ackedByPacket bool, roundTrip *delivery.RoundTrip) *Tracker {
	return &Tracker{ledger: l, dir: dir, roundTrip: roundTrip, ackedByPacket: ackedByPacket, seen: map[int]*idSet{}, byKey: map[key]*event{}}
}

// Copy is one send of an event.
type Copy struct {
	*decode.Event
	At ledger.Moment
	// Packet is the slot of the packet that carries it, if that is still open.
	Packet *delivery.Slot
	// Idle says that the receiver is loading or leaving, and owes no prompt ack.
	Idle bool
}

// Add takes a copy of an event, and reports whether it is the first.
func (t *Tracker) Add(c Copy) (first bool) {
	e := t.byKey[key{c.Channel, c.ID}]
	if e != nil && c.Replaces {
		// An ack of the id no longer shows that the earlier event arrived.
		t.unacked = slices.DeleteFunc(t.unacked, func(other *event) bool { return other == e })
		e = nil
	}
	if e == nil {
		e = t.begin(c)
		first = true
	}
	if e == nil {
		return false
	}
	e.sends++
	e.last = c.At
	if e.rec != nil && len(e.rec.Frames) < maxFrames {
		e.rec.Frames = append(e.rec.Frames, c.At.Frame)
	}
	if c.Packet != nil {
		t.noteCopy(e, c.Packet.Seq)
	}
	if c.Idle {
		e.waitingSince = c.At.Time
	} else if t.isStalled(e) {
		t.reportStall(e)
	}
	return first
}

func (t *Tracker) noteCopy(e *event, seq int64) {
	place := t.copies.Len()
	if place > 0 && t.copies.Back().seq > seq {
		place = t.copies.Search(func(c *carried) bool { return c.seq > seq })
	}
	*t.copies.Insert(place) = carried{seq: seq, event: e}
	e.openCopies++
}

// begin starts to follow an event, unless it has settled already.
func (t *Tracker) begin(c Copy) *event {
	seen := t.seen[c.Channel]
	if seen == nil && len(t.seen) < maxChannels {
		seen = &idSet{}
		t.seen[c.Channel] = seen
	}
	if seen == nil {
		return nil
	}
	if !seen.holds(c.ID, c.ID) {
		seen.add(c.ID)
	} else if !c.Replaces {
		return nil
	}
	e := t.blank()
	*e = event{key: key{c.Channel, c.ID}, name: c.Name, first: c.At, sends: c.EarlierSends, waitingSince: c.At.Time}
	if t.ledger.Wants.Event {
		e.rec = &record.Event{
			Header: t.ledger.Header(record.TypeEvent, c.At),
			Dir:    t.dir, Channel: c.Channel, ID: c.ID, Name: c.Name, Fields: c.Fields.Clone(),
		}
		if c.HasText {
			e.rec.Text = new(c.Text)
		}
	}
	t.byKey[e.key] = e
	t.open = append(t.open, e)
	t.unacked = append(t.unacked, e)
	return e
}

func (t *Tracker) blank() *event {
	if len(t.spare) == 0 {
		return &event{}
	}
	e := t.spare[len(t.spare)-1]
	t.spare = t.spare[:len(t.spare)-1]
	return e
}

// Seen reports whether every event of channel 0 from first to last is in the capture.
func (t *Tracker) Seen(first, last int64) bool {
	if first > last {
		return true
	}
	return t.seen[0] != nil && t.seen[0].holds(first, last)
}

// Ack takes the receiver's ack.
func (t *Tracker) Ack(ack decode.EventAck, at ledger.Moment) {
	t.unacked = slices.DeleteFunc(t.unacked, func(e *event) bool {
		covered := e.id == ack.ID || (ack.Cumulative && e.id < ack.ID)
		if covered && e.channel == ack.Channel {
			e.ack(at)
		}
		return e.isAcked()
	})
}

// AddPacket takes the packets of this direction as they settle.
func (t *Tracker) AddPacket(slot *delivery.Slot) {
	for t.copies.Len() > 0 && t.copies.Front().seq <= slot.Seq {
		e := t.copies.Front().event
		t.copies.Pop()
		e.openCopies--
		switch {
		case slot.Fate.Lost():
			e.lostCopies++
			e.lastLost = slot.At.Time
		case slot.Fate.Arrived() && t.ackedByPacket:
			e.ack(slot.AckAt)
		}
	}
}

func (e *event) isAcked() bool { return e.acked.Frame != 0 }

func (e *event) ack(at ledger.Moment) {
	if !e.isAcked() || at.Frame < e.acked.Frame {
		e.acked = at
	}
}

// Settle writes the events of which no more is expected, or all if force is set.
func (t *Tracker) Settle(force bool) {
	excess := len(t.open) - maxOpen
	t.open = slices.DeleteFunc(t.open, func(e *event) bool {
		crowded := excess > 0
		excess--
		waiting := t.ledger.Now-max(e.last.Time, e.acked.Time) < waitAfter(e.isAcked())
		if waiting && !force && !crowded {
			return false
		}
		if t.byKey[e.key] == e {
			delete(t.byKey, e.key)
		}
		t.emit(e)
		e.rec = nil
		e.settled = true
		// A packet or a finding may still point to the others.
		if e.openCopies == 0 && !e.stalled && len(t.spare) < maxSpare {
			t.spare = append(t.spare, e)
		}
		return true
	})
	t.unacked = slices.DeleteFunc(t.unacked, func(e *event) bool { return e.isAcked() || e.settled })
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

func (t *Tracker) emit(e *event) {
	if e.rec == nil {
		return
	}
	e.rec.Sends = e.sends
	if e.isAcked() {
		e.rec.AckFrame = e.acked.Frame
		e.rec.AckDelay = new(words.Milliseconds(e.acked.Time - e.first.Time))
	}
	t.ledger.Emit(e.rec)
}
