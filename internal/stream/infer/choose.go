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
	return d.anyAck(q, (*Ack).isExact)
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
		// What acks another counter with the same numbers says nothing of this one.
		isTwin := func(other *series) bool {
			lead, alike := q.sharesNumbers(other.withBits(other.moved))
			return other.undoubted() && other.stride == 0 && alike && lead == 0
		}
		if (ackedWithout || d.ackedWithBits(q)) && !slices.ContainsFunc(d.counters, isTwin) {
			q.stride = 0
		}
		for acked, acks := range d.acks {
			endsBelow := func(a *Ack) bool {
				// A bit or two beyond a wide ack's last byte agree with the sequence's by chance.
				overshoots := a.extent.Bits > 16 && a.extent.Bits%8 == q.stride
				return !a.mayBeChance && !overshoots && !a.extent.covers(q.Low) && a.extent.covers(q.bit(-1))
			}
			if acked.stride == 0 && slices.ContainsFunc(acks, endsBelow) {
				q.stride = 0
			}
			if q.undoubted() && slices.ContainsFunc(acks, func(a *Ack) bool { return a.holdsAboveLowest(q.Low, acked) }) {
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
	lead, alike := q.sharesNumbers(winner.Field)
	earlier := q.Offset() < winner.Offset()
	if d.hasAckBits(q) {
		return false
	}
	if alike && lead == 0 {
		// Of twins the first is taken, unless there is a sign that it is something else.
		return q.isSound() && ((earlier && q.stride > 0) || (winner.stride > 0 && q.stride > 0) || d.ackBitsNear(winner))
	}
	onlyWinnerAcked := d.ackedWithBits(winner) && !d.ackedWithBits(q)
	if earlier && !onlyWinnerAcked && d.hasPriorClaim(q, winner) {
		return true
	}
	return q.doubt.Reason == SecondCounter && d.compare(q, winner) == 0 && d.challenges(q, winner)
}

// hasPriorClaim reports whether a counter that comes before the winner may be the
// sequence. The winner is then an ack, or a tick that is in every packet once.
func (d *direction) hasPriorClaim(q, winner *series) bool {
	inStep := winner.keepsStepWith(q.withBits(q.moved))
	if q.doubt.Reason != SecondCounter {
		oneOddPacket := q.doubt.Reason == UsedAgain && q.doubt.Count == 1 && q.doubtSteps().Reason == noDoubt
		fewOddPackets := q.doubt.Count > 0 && 10*q.doubt.Count <= q.doubt.Of
		return (oneOddPacket || (fewOddPackets && inStep)) && !d.echoes(q)
	}
	_, alike := q.sharesNumbers(winner.Field)
	switch {
	case !alike && d.echoes(winner):
		return true
	case d.ackBitsNear(q) || (d.isSurelyAck(q) && len(d.peer.acks[q]) == 0):
		return false
	case q.stride == 0:
		return inStep
	}
	// Its constant bits may be flags, as a wrap that is short of a whole byte suggests.
	oddWidth := q.wraps && (q.Bits+q.stride)%8 != 0
	acked := len(d.peer.acks[q]) > 0
	return oddWidth || (inStep && (acked || winner.keepsTickRate()))
}

// compare is positive if the packets show a to be the sequence rather than b.
func (d *direction) compare(a, b *series) int {
	// Two counters differ by a packet or two at the ends of a sample.
	const margin = 5
	lead, alike := a.sharesNumbers(b.Field)
	if alike && lead == 0 {
		return prefer(a.stride == 0, b.stride == 0)
	}
	// Where the numbers are alike, what follows the one follows the other, and the other end cannot decide.
	decides := !alike
	// A counter that some packets lack also has fewer gaps.
	sameReach := a.unnumbered == b.unnumbered
	return cmp.Or(
		prefer(!d.hasAckBits(a), !d.hasAckBits(b)),
		prefer(a.stride == 0, b.stride == 0),
		prefer(decides && d.ackedWithBits(a), decides && d.ackedWithBits(b)),
		prefer(d.ackedInMoreBits(a, b), d.ackedInMoreBits(b, a)),
		prefer(!d.hasUpperBitsOfAck(a), !d.hasUpperBitsOfAck(b)),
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
	if d.ackedAtOnce(later) && !d.ackedAtOnce(first) {
		return true
	}
	// An ack that comes before the sequence trails it by a little. One that comes after it is right beside it.
	adjacent := gap(later.Field, first.Field) < 8
	return (lead > 0 || !adjacent) && d.echoes(first) && !d.ackBitsNear(later)
}

// hasAckBits reports whether a counter is an ack, as the ack bits right beside it show.
func (d *direction) hasAckBits(q *series) bool {
	return d.anyAck(q, func(a *Ack) bool { return a.gapToBits() == 0 })
}

func (d *direction) isSurelyAck(q *series) bool {
	return d.anyAck(q, func(a *Ack) bool { return !a.mayBeChance })
}

func (d *direction) ackBitsNear(q *series) bool {
	return d.anyAck(q, func(a *Ack) bool { return a.gapToBits() < 8 })
}

// ackedAtOnce reports whether the other end mostly names a counter's very newest number.
func (d *direction) ackedAtOnce(q *series) bool {
	return slices.ContainsFunc(d.peer.acks[q], func(a *Ack) bool { return !a.Far && !a.NextExpected })
}

func (d *direction) ackedWithBits(q *series) bool {
	return slices.ContainsFunc(d.peer.acks[q], func(a *Ack) bool { return a.gapToBits() < 8 })
}

// ackedInMoreBits reports whether an ack with ack bits agrees with a counter in a whole byte
// more than the other has. The numbers of a narrow counter are often near another's by chance.
func (d *direction) ackedInMoreBits(q, other *series) bool {
	isWider := func(a *Ack) bool { return a.gapToBits() < 8 && a.Bits >= other.Bits+8 }
	return !q.startsNearZero() && slices.ContainsFunc(d.peer.acks[q], isWider)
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
			acks = slices.DeleteFunc(acks, func(a *Ack) bool { return !a.Map.Found() && d.follows(q, a.Field) && a.copiesStride(q) })
		}
	}
	acks = slices.DeleteFunc(acks, d.isInsideCounter)
	acks = slices.DeleteFunc(acks, d.echoesAnother)
	if d.peer.hasTwin() {
		// It would as well be the echo of a tick that has the sequence's numbers.
		acks = slices.DeleteFunc(acks, func(a *Ack) bool { return !a.Map.Found() })
	}
	d.ack = bestAck(acks, d.sequence)
}

// echoesAnother reports whether a field agrees in more bits with another counter than with the sequence.
func (d *direction) echoesAnother(a *Ack) bool {
	if a.Map.Found() {
		return false
	}
	isBetter := func(other *Ack) bool {
		return other.Low == a.Low && other.Bits > a.Bits && other.misses() <= a.misses() && !other.mayBeChance
	}
	for q, acks := range d.acks {
		if q != d.peer.sequence && !d.peer.isSurelyAck(q) && slices.ContainsFunc(acks, isBetter) {
			return true
		}
	}
	return false
}

// isInsideCounter reports whether an ack is only the upper bits of a counter of its sender's.
func (d *direction) isInsideCounter(a *Ack) bool {
	return !a.Map.Found() && slices.ContainsFunc(d.counters, func(q *series) bool {
		if q.Low == a.Low {
			return q.stride > 0 && a.mayBeChance
		}
		return q.isSound() && q.withBits(q.moved).covers(a.Low)
	})
}

// hasTwin reports whether a counter that is no copy of the other end's has the sequence's numbers.
func (d *direction) hasTwin() bool {
	return d.sequence != nil && slices.ContainsFunc(d.counters, func(q *series) bool {
		lead, alike := d.sequence.sharesNumbers(q.withBits(q.moved))
		return q.doubt.Reason == SecondCounter && alike && lead == 0 && !d.repeats(q)
	})
}

// follows reports whether a field follows a counter of the other end.
func (d *direction) follows(q *series, field Field) bool {
	return slices.ContainsFunc(d.acks[q], func(a *Ack) bool { return a.Low == field.Low })
}
