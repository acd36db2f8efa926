// Package infer finds the sequence, ack, ack bits and tick of a flow whose
// protocol is unknown. It works on a bounded sample, and then checks the answer
// against the rest of the flow. A wrong answer is worse than none, so each rule
// is a reason to turn a counter down; docs/protocols/unknown-games.md lists them.
package infer

import (
	"maps"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
)

// Header is what is known of one direction's header. Any part may be absent.
type Header struct {
	Sequence Sequence
	Ack      Ack
	Tick     Tick
	// Aside tells the datagrams that do not have these fields.
	Aside []Mark
	// Doubts are the counters that are not the sequence.
	Doubts []Doubt
	// Sampled counts the datagrams that it was inferred from.
	Sampled int

	// counting has a bit for each byte in which something counts.
	counting uint64
}

// Sequence is a field that numbers every packet.
type Sequence struct {
	Field
	// Moved is how many of its bits were seen to count, and Wraps says that no more can.
	Moved int
	Wraps bool
	// Skips says that the sender leaves numbers out, so that gaps are not loss.
	Skips bool
	// Idle is the value that a handshake has in its place, if HasIdle.
	Idle    uint64
	HasIdle bool
	// Tally has the verdicts on the datagrams since the handshake.
	Tally Tally
}

// SetsAside reports whether a payload is of a kind that lacks the header.
func (h *Header) SetsAside(payload []byte) bool {
	q := &h.Sequence
	return marks(h.Aside).match(headOf(payload)) || (q.HasIdle && q.Idle != 0 && q.Value(payload) == q.Idle)
}

// Record returns the header as records give it, or nil if nothing is known.
func (h *Header) Record() *record.InferredHeader {
	rec := record.InferredHeader{
		Sequence: h.Sequence.Record(), Ack: h.Ack.Record(), AckBits: h.Ack.Map.Record(), Tick: h.Tick.Record(),
		SenderSkips: h.Sequence.Skips,
	}
	if rec == (record.InferredHeader{}) {
		return nil
	}
	return &rec
}

// direction is the work on one direction of a sample.
type direction struct {
	side     side
	places   []rising
	counters []*series
	// acks has, for each of the other direction's counters, the fields here that follow it.
	acks map[*series][]*Ack
	// followers are the lowest bytes of all such fields, even of those too narrow to count.
	followers []Field
	sequence  *series
	ack       *Ack
	skips     bool
	peer      *direction
}

// directionsOf returns a sample's two directions, with no work done on them.
func directionsOf(sides [2]side) *[2]direction {
	both := &[2]direction{{side: sides[0]}, {side: sides[1]}}
	both[0].peer = &both[1]
	both[1].peer = &both[0]
	return both
}

// analyse finds the counters of both directions.
func analyse(sides [2]side) *[2]direction {
	both := directionsOf(sides)
	for dir, s := range sides {
		d := &both[dir]
		if len(s) >= leastPackets {
			d.places = findRising(s)
			d.counters = candidates(s, d.places)
		}
	}
	return both
}

// settle decides on the sequences and acks, which depend on each other.
func settle(up, down *direction) {
	for _, step := range []func(*direction){
		(*direction).findAcks, (*direction).clearStrides, (*direction).chooseSequence, (*direction).chooseAck,
		(*direction).doubtSequence, (*direction).doubtCircle, (*direction).dropDoubted, (*direction).doubtAck,
		(*direction).doubtLoneEcho, (*direction).dropDoubted,
	} {
		step(up)
		step(down)
	}
	borrowBits(up.ack, down.ack)
	borrowBits(down.ack, up.ack)
	// Only the end near the capture point shows which packet an ack means, and both are written alike.
	if up.ack != nil && down.ack != nil && up.ack.NextExpected != down.ack.NextExpected {
		up.ack.NextExpected = true
		down.ack.NextExpected = true
	}
}

func (d *direction) findAcks() {
	const mostCounters = 4
	var aside marks
	if i := slices.IndexFunc(d.counters, (*series).undoubted); i >= 0 {
		aside = d.counters[i].aside
	}
	for _, q := range d.peer.counters {
		if !q.undoubted() || len(d.acks) == mostCounters {
			continue
		}
		if d.acks == nil {
			d.acks = map[*series][]*Ack{}
		}
		d.acks[q] = d.acksFor(q, aside)
		for _, a := range d.acks[q] {
			a.Map = findAckBits(a)
		}
	}
	d.giveBitsToNearest()
	for q, acks := range d.acks {
		for _, a := range acks {
			d.followers = append(d.followers, a.withBits(min(a.Bits, 8)))
		}
		d.acks[q] = slices.DeleteFunc(acks, func(a *Ack) bool {
			// A slower counter that starts at a byte, with a flag below it, may keep pace with one that began with it.
			mayBeDoubled := q.startsNearZero() && a.Far && a.bit(1)%8 == 0
			return (a.narrow || mayBeDoubled) && !a.waits && a.gapToBits() >= 8
		})
		for _, a := range d.acks[q] {
			// A few bits, or counters that all start at zero, agree by chance.
			const fewBits = 14
			narrower := a.Bits < min(q.Bits, 12) || (a.Bits <= 8 && a.Low%8 != 0)
			easy := q.startsNearZero() || a.Bits < max(fewBits, min(q.Bits, 16))
			unchecked := q.startsNearZero() && !slices.ContainsFunc(d.counters, func(own *series) bool { return own.undoubted() && own.stride == 0 })
			// Some bits of almost anything that grows keep pace with the other end for a while.
			loose := a.Far && ((a.Low%8 != 0 && (easy || !a.isExact())) || (easy && a.misses() > 0))
			a.mayBeChance = !a.Map.Found() && !a.waits && (narrower || loose || unchecked || (easy && d.isRigid(a)))
		}
	}
}

// acksFor returns the fields that follow a counter of the other end. If that never
// carried out of its lowest byte, an ack can show which byte is the next.
func (d *direction) acksFor(q *series, aside marks) []*Ack {
	if q.moved <= 8 && q.Low%8 == 0 && !q.wraps {
		for _, big := range []bool{q.Big, !q.Big} {
			wider := counter{Field: Field{Low: q.Low, Bits: 16, Big: big}, moved: q.moved}
			if wider.room() < wider.Bits || (big == q.Big && q.Bits >= wider.Bits) {
				continue
			}
			other := follow(d.peer.side, wider)
			if other == nil || !other.undoubted() || other.unnumbered != q.unnumbered {
				continue
			}
			isWide := func(a *Ack) bool { return a.Bits >= 12 }
			acks := newListener(d.side, aside, other).findAcks(d.side)
			if slices.ContainsFunc(acks, isWide) && !slices.ContainsFunc(newListener(d.side, aside, q).findAcks(d.side), isWide) {
				*q = *other
				return acks
			}
		}
	}
	return newListener(d.side, aside, q).findAcks(d.side)
}

// giveBitsToNearest leaves ack bits to one ack. They move with any echo that keeps step with it.
func (d *direction) giveBitsToNearest() {
	all := slices.Concat(slices.Collect(maps.Values(d.acks))...)
	nearest := 8 * HeadBytes
	for _, a := range all {
		nearest = min(nearest, a.gapToBits())
	}
	for _, a := range all {
		if a.gapToBits() > nearest {
			a.Map = AckBits{}
		}
	}
}

// isRigid reports whether an ack goes by its sender's own count of packets,
// and so shows no sign of waiting for the other end.
func (d *direction) isRigid(a *Ack) bool {
	for _, q := range d.counters {
		if (q.undoubted() && a.risesWith(q)) || (q.Low == a.Low && q.doubt.Reason != UsedAgain && q.doubt.Reason != UnevenSteps) {
			return true
		}
	}
	return false
}

func (q *series) undoubted() bool { return q.doubt.Reason == noDoubt }

// isSound reports whether nothing speaks against a counter but that another was preferred.
func (q *series) isSound() bool { return q.undoubted() || q.doubt.Reason == SecondCounter }

// ticks returns the direction's fields that keep time.
func (d *direction) ticks() []Tick {
	taken := slices.Clone(d.followers)
	if d.sequence != nil {
		taken = append(taken, d.sequence.withBits(d.sequence.moved))
	}
	for _, q := range d.counters {
		if q.doubt.Reason == Rivalled || q.doubt.Reason == Echo || q.doubt.Reason == Lockstep {
			taken = append(taken, q.withBits(q.moved))
		}
	}
	if d.ack != nil {
		taken = append(taken, d.ack.Field, d.ack.Map.Field)
	}
	return findTicks(d.side, d.places, taken)
}

// showsOrder reports whether a carry from one byte to the next, or a hole in the
// ack bits, shows the direction's header to be of the given order.
func (d *direction) showsOrder(big bool) bool {
	if q := d.sequence; q != nil && q.carriesOut() {
		return q.Big == big
	}
	if a := d.ack; a != nil && a.Map.Bits > 8 {
		return a.Map.Big == big
	}
	return false
}

// ackField returns the ack's place. If it fits in either order and the
// rest of the header does not tell which, only its lowest byte is known.
func (d *direction) ackField() Field {
	a := d.ack
	// If the sequence never carried, the bytes on its wrong side may agree with the ack's by chance.
	acked := d.peer.sequence
	allAlike := acked.Big == a.Big && (d.sequence == nil || d.sequence.Big == a.Big) && !d.showsOrder(!a.Big)
	// At the same place in both headers, the same constant may lie beside them.
	sameNeighbour := a.Low == acked.Low && acked.moved <= 8
	guessed := a.Low%8 == 0 && (sameNeighbour || (!allAlike && (acked.moved <= 8 || !a.isExact())))
	switch {
	case d.showsOrder(a.Big) || (a.otherOrder == nil && !guessed):
		return a.Field
	case a.otherOrder != nil && d.showsOrder(a.otherOrder.Big):
		return a.otherOrder.Field
	}
	return a.withBits(8)
}

func (d *direction) header() Header {
	h := Header{Sampled: len(d.side), Tick: d.chooseTick(), counting: countingBytes(d.places)}
	if q := d.sequence; q != nil {
		h.Sequence = Sequence{Field: q.Field, Skips: d.skips}
		h.Aside = q.aside
		h.Sequence.Idle = q.read(d.side[0])
		blank := h.Sequence.Idle == 0 || h.Sequence.Idle == q.mask()
		h.Sequence.HasIdle = blank && d.side[0] != q.side[0]
	}
	if d.ack != nil {
		h.Ack = *d.ack
		h.Ack.acked = nil
		h.Ack.otherOrder = nil
		h.Ack.Field = d.ackField()
		h.Ack.Idle &= h.Ack.mask()
	}
	h.Tick.packets = nil
	if tick := &h.Tick; tick.Found() && tick.moved+tick.stride <= 8 && !d.showsOrder(tick.Big) {
		tick.Bits = 8
	}
	for _, q := range d.counters {
		isAck := d.ack != nil && d.ack.Low == q.Low
		if !q.undoubted() && !isAck {
			h.Doubts = append(h.Doubts, q.doubt)
		}
	}
	return h
}
