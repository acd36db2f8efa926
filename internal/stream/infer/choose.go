package infer

import (
	"cmp"
	"slices"
)

// anyAck reports whether a counter follows one of the other end's, in a way that passes the test.
func (d *direction) anyAck(q *series, test func(*Ack) bool) bool {
	for _, acks := range d.acks {
		if slices.ContainsFunc(acks, func(a *Ack) bool { return a.Low == q.Low && test(a) }) {
			return true
		}
	}
	return false
}

// echoes reports whether a counter repeats the numbers of one of the other end's.
func (d *direction) echoes(q *series) bool {
	return d.anyAck(q, func(a *Ack) bool { return 100*a.Hits >= 97*a.Of })
}

// repeats is like echoes, but for the numbers that the other end expects next.
// Where answers come at once, every sequence is the one after the last ack.
func (d *direction) repeats(q *series) bool {
	return d.anyAck(q, func(a *Ack) bool { return 100*a.Hits >= 93*a.Of && !a.NextExpected })
}

// clearStrides takes back the suspicion that a counter is a tick's upper bits,
// where the constant bits below it turn out to be no part of it. It also turns
// down the upper bits of an ack.
func (d *direction) clearStrides() {
	for _, q := range d.counters {
		ackedWithout := slices.ContainsFunc(d.peer.acks[q], func(a *Ack) bool { return !a.mayBeChance && a.Bits >= min(q.Bits, 16) && !a.copiesStride(q) })
		if ackedWithout || d.ackedWithBits(q) {
			q.stride = 0
		}
		for acked, acks := range d.acks {
			if acked.stride == 0 && slices.ContainsFunc(acks, func(a *Ack) bool { return !a.mayBeChance && !a.extent.covers(q.Low) && a.extent.covers(q.bit(-1)) }) {
				q.stride = 0
			}
			if q.undoubted() && slices.ContainsFunc(acks, func(a *Ack) bool { return a.holdsAboveLowest(q.Low) }) {
				q.doubt = Doubt{Field: q.Field, Reason: Echo}
			}
		}
	}
}

// chooseSequence picks among the counters that nothing speaks against.
func (d *direction) chooseSequence() {
	rivals := slices.DeleteFunc(slices.Clone(d.counters), func(q *series) bool { return !q.undoubted() })
	if len(rivals) == 0 {
		return
	}
	// Of equals the first is taken, since a header comes before the messages.
	slices.SortStableFunc(rivals, func(a, b *series) int { return a.Offset() - b.Offset() })
	best := rivals[0]
	for _, q := range rivals[1:] {
		if d.compare(q, best) > 0 {
			best = q
		}
	}
	d.sequence = best
	for _, q := range rivals {
		if q == best {
			continue
		}
		q.doubt = Doubt{Field: q.Field, Reason: SecondCounter}
	}
	for _, q := range d.counters {
		if q != best && d.rivals(q, best) {
			best.doubt = Doubt{Field: best.Field, Reason: Rivalled}
			q.doubt = Doubt{Field: q.Field, Reason: Rivalled}
		}
	}
}

// rivals reports whether a counter that lost has too good a claim for the winner to be taken.
func (d *direction) rivals(q, winner *series) bool {
	earlier := q.Offset() < winner.Offset()
	lead, alike := q.sharesNumbers(winner.Field)
	switch {
	case (alike && lead == 0) || d.hasAckBits(q):
		return false
	case q.doubt.Reason != SecondCounter:
		// It comes first, and one odd packet is all that speaks against it.
		barely := q.doubt.Reason == UsedAgain && q.doubt.Count == 1
		return earlier && barely && !d.echoes(q) && !d.ackedWithBits(winner)
	case earlier && !alike && d.echoes(winner) && !d.ackedWithBits(winner):
		return true
	case earlier && q.stride > 0:
		// Its constant bits may be flags, as a wrap that is short of a whole byte suggests.
		return q.wraps && (q.Bits+q.stride)%8 != 0
	}
	return d.compare(q, winner) == 0 && d.challenges(q, winner)
}

// compare is positive if the packets show a to be the sequence rather than b.
func (d *direction) compare(a, b *series) int {
	// Two counters differ by a packet or two at the ends of a sample.
	const margin = 5
	lead, alike := a.sharesNumbers(b.Field)
	if alike && lead == 0 {
		return 0
	}
	// Where the numbers are alike, what follows the one follows the other, and the other end cannot decide.
	decides := !alike
	// A counter that some packets lack also has fewer gaps.
	sameReach := a.unnumbered == b.unnumbered
	return cmp.Or(
		prefer(!d.hasAckBits(a), !d.hasAckBits(b)),
		prefer(a.stride == 0, b.stride == 0),
		prefer(decides && d.ackedWithBits(a), decides && d.ackedWithBits(b)),
		(b.unnumbered-a.unnumbered)/margin,
		prefer(sameReach && a.missing()+margin <= b.missing(), sameReach && b.missing()+margin <= a.missing()),
		prefer(decides && !d.repeats(a), decides && !d.repeats(b)),
	)
}

// challenges reports whether a later counter has too good a claim for the first to be taken.
func (d *direction) challenges(later, first *series) bool {
	lead, alike := later.sharesNumbers(first.Field)
	if !alike {
		onlyLaterAcked := len(d.peer.acks[later]) > 0 && len(d.peer.acks[first]) == 0
		return onlyLaterAcked || d.repeats(first)
	}
	// An ack that comes right before the sequence trails it by a little.
	adjacent := later.Offset()-first.Offset()-first.Bits < 8
	return adjacent && lead > 0 && d.echoes(first) && !d.ackBitsNear(later)
}

// hasAckBits reports whether a counter is an ack, as the ack bits right beside it show.
func (d *direction) hasAckBits(q *series) bool {
	return d.anyAck(q, func(a *Ack) bool { return a.gapToBits() == 0 })
}

func (d *direction) ackBitsNear(q *series) bool {
	return d.anyAck(q, func(a *Ack) bool { return a.gapToBits() < 8 })
}

func (d *direction) ackedWithBits(q *series) bool {
	return slices.ContainsFunc(d.peer.acks[q], func(a *Ack) bool { return a.gapToBits() < 8 })
}

func prefer(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (d *direction) chooseAck() {
	acks := slices.Clone(d.acks[d.peer.sequence])
	for _, q := range d.peer.counters {
		// The echo of a tick that keeps step with the sequence has that tick's constant bits below it.
		if q != d.peer.sequence && q.stride > 0 {
			acks = slices.DeleteFunc(acks, func(a *Ack) bool { return !a.Map.Found() && d.acksOf(q, a) && a.copiesStride(q) })
		}
	}
	d.ack = bestAck(acks, d.sequence)
}

// acksOf reports whether the field of an ack also follows another counter of the other end.
func (d *direction) acksOf(q *series, ack *Ack) bool {
	return slices.ContainsFunc(d.acks[q], func(a *Ack) bool { return a.Low == ack.Low })
}

// doubtSequence applies the rules that need both directions.
func (d *direction) doubtSequence() {
	q := d.sequence
	if q == nil {
		return
	}
	ackedBy := d.peer.ack
	if d.ack != nil && d.echoes(q) {
		lead, alike := q.sharesNumbers(d.ack.Field)
		d.skips = alike && lead == 0
	}
	switch {
	case !q.undoubted():
	case q.skipsUnexplained && !d.skips:
		q.doubt = Doubt{Field: q.Field, Reason: GapsTakeNoTime}
	case ackedBy != nil && ackedBy.gapToBits() < 8 && !d.hasAckBits(q):
		// Ack bits are kept for packets, and for nothing else.
	case q.stride > 0:
		q.doubt = Doubt{Field: q.Field, Reason: TopOfCounter}
	case d.hasAckBits(q) || ((d.ack == nil || ackedBy == nil) && d.hasUpperBitsOfAck(q)):
		q.doubt = Doubt{Field: q.Field, Reason: Echo}
	case d.ack == nil && d.inLockstep():
		q.doubt = Doubt{Field: q.Field, Reason: Lockstep}
	case d.ack == nil && d.echoes(q):
		q.doubt = Doubt{Field: q.Field, Reason: Echo}
	}
}

// hasUpperBitsOfAck reports whether a counter may be an ack without its lowest bits.
func (d *direction) hasUpperBitsOfAck(q *series) bool {
	for _, acks := range d.acks {
		if slices.ContainsFunc(acks, func(a *Ack) bool { return a.Low != q.Low && a.withBits(3).covers(q.Low) }) {
			return q.Low%8 != 0
		}
	}
	return false
}

// inLockstep reports whether the sequence shares its numbers and its steady pace
// with a counter of the other end, which is resent or is as narrow as a lockstep tick.
func (d *direction) inLockstep() bool {
	q := d.sequence
	for _, other := range d.peer.counters {
		narrow := q.wraps && q.Bits <= 8
		if other.Bits != q.Bits || (!narrow && !d.peer.resends(other)) {
			continue
		}
		isAck := d.peer.sequence != nil && d.peer.sequence != other
		if !isAck && q.steady() && countTogether(q, other) {
			return true
		}
	}
	return false
}

// resends reports whether a counter goes back to numbers that it has used. An ack only stands still.
func (d *direction) resends(q *series) bool {
	if q.doubt.Reason != UsedAgain {
		return false
	}
	for i := 1; i < len(q.side); i++ {
		step := q.step(q.read(q.side[i-1]), q.read(q.side[i]))
		if step < -2 && step > -reach && !q.aside.match(q.side[i]) && !q.aside.match(q.side[i-1]) {
			return true
		}
	}
	return false
}

func (d *direction) dropDoubted() {
	if d.sequence != nil && !d.sequence.undoubted() {
		d.sequence = nil
		d.skips = false
		d.peer.ack = nil
	}
}

// doubtAck drops an ack that could as well be a counter of the sender's own,
// unless both ends have one next to their sequence.
func (d *direction) doubtAck() {
	if d.ack == nil || d.ack.Map.Found() || d.skips {
		return
	}
	doubted := d.ack.mayBeChance
	if d.sequence != nil {
		_, alike := d.sequence.sharesNumbers(d.ack.Field)
		beside := gap(d.ack.Field, d.sequence.Field) <= 16
		doubted = (doubted || alike) && (!beside || d.peer.ack == nil)
	}
	if doubted {
		d.ack = nil
	}
}
