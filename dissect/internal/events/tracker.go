// Package events follows each reliable event, and each whole message, from its
// first send to its ack.
package events

import (
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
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
	// queue holds the events that the receiver hands over in order with this one.
	queue *queue
	rec   *record.Event

	// waitingSince restarts while the receiver is not expected to answer.
	waitingSince time.Duration
	// firstResend is how long after the first copy the second was sent, or 0.
	firstResend time.Duration
	// lastLost is the time of the last copy known to be lost. firstNotLost is that of the first
	// which is not, firstArrived of the first known to arrive, and lastUnacked of the last before the ack.
	lastLost, firstNotLost, firstArrived, lastUnacked time.Duration

	// Of the sends, lostCopies are known to be lost, and openCopies await their packet's fate.
	sends, lostCopies, openCopies int32
	bits                          int32
	// packetSize is that of the last lost copy's packet.
	packetSize    uint16
	stalled, once bool
}

// never is the time of what has not happened.
const never time.Duration = math.MaxInt64

// channel is the events that share a series of ids.
type channel struct {
	number int
	seen   idSet
	// newest is the highest id, which was first captured at newestAt.
	newest   int64
	newestAt ledger.Moment
	// ackedThrough is the id up to which no open event awaits a cumulative ack.
	ackedThrough int64
	// queue serves the events that name none of their own.
	queue queue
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
	traits    *decode.Traits
	link      *delivery.Link
	roundTrip *delivery.RoundTrip

	channels map[int]*channel
	// lastChannel spares most packets a look-up.
	lastChannel *channel
	queues      map[int]*queue
	// open is in order of first capture, but each queue's events are in order of id.
	open  []*event
	byKey map[key]*event
	// copies lists the events in each unsettled packet, in order of sequence.
	copies deque.Deque[carried]
	// inTransport says that a transport carries the events, perhaps in several packets each.
	inTransport bool
	// sweeps counts the calls of Settle.
	sweeps int64

	// spare events are settled, and wait to be used again.
	spare []*event

	stall    stall
	losses   losses
	blocking *blocking
	storm    *storm
}

// NewTracker returns a tracker for the events sent in one direction.
func NewTracker(l *ledger.Ledger, dir decode.Direction, traits *decode.Traits, link *delivery.Link) *Tracker {
	return &Tracker{ledger: l, dir: dir, traits: traits, link: link, roundTrip: link.RoundTrip, channels: map[int]*channel{}, byKey: map[key]*event{}}
}

// NotePacket takes each packet of this direction, before its events.
func (t *Tracker) NotePacket(packet *decode.Packet, at ledger.Moment) {
	t.inTransport = t.inTransport || len(packet.Messages) > 0
	if packet.Unreadable != "" || packet.Rejected != nil {
		t.losses.addUnseen(at.Time)
	}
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
	// Once another event takes its id, an ack no longer shows that the earlier one arrived.
	if e == nil || c.Replaces {
		e = t.begin(c)
		first = true
	}
	if e == nil {
		return false
	}
	e.sends++
	e.last = c.At
	if !first && e.firstResend == 0 {
		e.firstResend = c.At.Time - e.first.Time
		t.losses.slowestResend = max(t.losses.slowestResend, e.firstResend)
	}
	if !e.isAcked() {
		e.lastUnacked = c.At.Time
	}
	if e.rec != nil && len(e.rec.Frames) < maxFrames {
		e.rec.Frames = append(e.rec.Frames, c.At.Frame)
	}
	if c.Packet != nil {
		t.noteCopy(e, c.Packet.Seq)
	} else {
		e.firstNotLost = min(e.firstNotLost, c.At.Time)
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
	ch := t.channel(c.Channel)
	if ch == nil && len(t.channels) < maxChannels {
		ch = &channel{number: c.Channel, newest: c.ID, ackedThrough: c.ID - 1}
		t.channels[c.Channel] = ch
	}
	if ch == nil {
		return nil
	}
	if !ch.seen.holds(c.ID, c.ID) {
		ch.seen.add(c.ID)
	} else if !c.Replaces {
		return nil
	}
	e := t.blank()
	*e = event{
		key: key{c.Channel, c.ID}, name: c.Name, first: c.At, sends: int32(c.EarlierSends), waitingSince: c.At.Time,
		queue: t.queueOf(c.Event, ch), bits: int32(c.Bits), once: c.Once, firstNotLost: never, firstArrived: never,
	}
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
	ch.ackedThrough = min(ch.ackedThrough, e.id-1)
	if e.id < ch.newest && !c.Replaces {
		t.open = slices.Insert(t.open, t.placeOfLate(e), e)
		return e
	}
	if e.id > ch.newest+1 {
		t.noteGap(ch, e)
	}
	ch.newest = max(ch.newest, e.id)
	ch.newestAt = c.At
	t.open = append(t.open, e)
	return e
}

func (t *Tracker) channel(number int) *channel {
	if t.lastChannel == nil || t.lastChannel.number != number {
		t.lastChannel = t.channels[number]
	}
	return t.lastChannel
}

// placeOfLate returns the place before the open events that overtook one.
func (t *Tracker) placeOfLate(late *event) int {
	const reach = 512
	place := len(t.open)
	for i := len(t.open) - 1; i >= max(len(t.open)-reach, 0); i-- {
		other := t.open[i]
		if other.channel != late.channel {
			continue
		}
		if other.id < late.id {
			break
		}
		place = i
	}
	return place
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
	ch := t.channel(0)
	return ch != nil && ch.seen.holds(first, last)
}

// Ack takes the receiver's ack.
func (t *Tracker) Ack(ack decode.EventAck, at ledger.Moment) {
	if len(t.losses.gaps) > 0 {
		t.losses.ackGaps(ack)
	}
	if !ack.Cumulative {
		t.ackOne(key{ack.Channel, ack.ID}, at)
		return
	}
	ch := t.channel(ack.Channel)
	if ch == nil {
		return
	}
	ch.queue.ordered = true
	first, last := ch.ackedThrough+1, min(ack.ID, ch.newest)
	if first > last {
		return
	}
	ch.ackedThrough = last
	// Ids need not run on, so the range can be far longer than the list.
	if uint64(last-first) < uint64(len(t.open)) {
		for n := range last - first + 1 {
			t.ackOne(key{ack.Channel, first + n}, at)
		}
		return
	}
	for _, e := range t.open {
		if e.channel == ack.Channel && e.id <= last {
			t.ackOne(e.key, at)
		}
	}
}

func (t *Tracker) ackOne(k key, at ledger.Moment) {
	if e := t.byKey[k]; e != nil {
		e.ack(at)
	}
}

// AddPacket takes the packets of this direction as they settle.
func (t *Tracker) AddPacket(slot *delivery.Slot) {
	t.losses.addPacket(slot)
	for t.copies.Len() > 0 && t.copies.Front().seq <= slot.Seq {
		e := t.copies.Front().event
		t.copies.Pop()
		e.openCopies--
		if slot.Fate.Lost() {
			e.lostCopies++
			e.lastLost = slot.At.Time
			e.packetSize = slot.Size
			continue
		}
		e.firstNotLost = min(e.firstNotLost, slot.At.Time)
		if !slot.Fate.Arrived() {
			continue
		}
		e.firstArrived = min(e.firstArrived, slot.At.Time)
		if t.traits.EventsAckedByPacket {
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
