package infer

import "slices"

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
		// Two counters of the sender's own may only have begun together.
		if d.skips && d.ack.mayBeChance && (gap(d.ack.Field, q.Field) >= 8 || q.missing() == 0) {
			d.ack = nil
			d.skips = false
		}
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
	case d.ack != nil && d.ack.Map.Found() && d.ack.gapToBits() > 0 && d.ack.Map.Offset() == q.Offset()+q.Bits && d.ack.risesWith(q):
		// The ack bits may as well be its own.
		q.doubt = Doubt{Field: q.Field, Reason: Echo}
	case d.ack == nil && d.inLockstep():
		q.doubt = Doubt{Field: q.Field, Reason: Lockstep}
	case (d.ack == nil && d.echoes(q)) || d.echoesTick(q):
		q.doubt = Doubt{Field: q.Field, Reason: Echo}
	}
}

// echoesTick reports whether a counter surely repeats one of the other end's that is neither its sequence nor an ack.
func (d *direction) echoesTick(q *series) bool {
	isEcho := func(a *Ack) bool { return a.Low == q.Low && a.isExact() && !a.mayBeChance && !a.NextExpected }
	for other, acks := range d.acks {
		if other != d.peer.sequence && !d.peer.mayFollow(other) && slices.ContainsFunc(acks, isEcho) {
			return true
		}
	}
	return false
}

// mayFollow reports whether a counter keeps up with one of the other end's, if only in a few bits.
func (d *direction) mayFollow(q *series) bool {
	return slices.ContainsFunc(d.followers, func(f Field) bool { return f.Low == q.Low })
}

// doubtCircle turns down a sequence that follows its own ack as closely as that follows
// it, as happens at equal rates with no loss. Only the usual layout then tells which is which.
func (d *direction) doubtCircle() {
	q, ack := d.sequence, d.peer.ack
	if q == nil || ack == nil || ack.waits || ack.gapToBits() == 0 || !q.undoubted() {
		return
	}
	inCircle := slices.ContainsFunc(d.peer.counters, func(other *series) bool {
		return other.Low == ack.Low && d.follows(other, q.Field)
	})
	beside := d.peer.sequence
	usual := beside != nil && !ack.NextExpected && ack.Offset() > beside.Offset() && gap(ack.Field, beside.Field) <= 16
	if !inCircle || usual {
		return
	}
	q.doubt = Doubt{Field: q.Field, Reason: Echo}
	if beside != nil && d.peer.echoes(beside) {
		beside.doubt = Doubt{Field: beside.Field, Reason: Echo}
	}
}

// hasUpperBitsOfAck reports whether a counter may be an ack without its lowest bits.
func (d *direction) hasUpperBitsOfAck(q *series) bool {
	for _, acks := range d.acks {
		if slices.ContainsFunc(acks, func(a *Ack) bool { return q.halves(a.Field) }) {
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
		samePace := (q.side.interval() - other.side.interval()).Abs() < q.side.interval()/20
		narrow := q.wraps && q.Bits <= 8 && samePace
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
		if d.peer.skips {
			// It was known only as the copy of this one.
			d.peer.sequence.doubt = Doubt{Field: d.peer.sequence.Field, Reason: Echo}
			d.peer.dropDoubted()
		}
	}
}

// doubtLoneEcho turns down a sequence that, with no ack left beside it, may itself be the ack.
func (d *direction) doubtLoneEcho() {
	q := d.sequence
	if q == nil || d.ack != nil || slices.ContainsFunc(d.peer.acks[q], func(a *Ack) bool { return a.waits || a.Map.Found() }) {
		return
	}
	// A counter was taken for its echo, and the reverse fits as well.
	leads := func(other *series) bool {
		isNext := func(a *Ack) bool { return a.NextExpected && a.Low == other.Low }
		turnedDown := other.doubt.Reason == Echo || other.doubt.Reason == Rivalled
		return turnedDown && (d.mayFollow(q) || slices.ContainsFunc(d.peer.acks[q], isNext))
	}
	surelyFollows := d.anyAck(q, func(a *Ack) bool { return a.isExact() && !a.mayBeChance })
	// One that is narrower than the sequence seemed to be was not counted as an ack.
	mayFollow := d.peer.sequence != nil && len(d.peer.acks[q]) == 0 && d.mayFollow(q)
	if surelyFollows || mayFollow || d.mayBeHalvedAck(q) || slices.ContainsFunc(d.peer.counters, leads) {
		q.doubt = Doubt{Field: q.Field, Reason: Echo}
	}
}

// mayBeHalvedAck reports whether a counter may be the upper bits of an ack that rises by two or four.
// Then the ack's lowest bits follow the other end, or the upper bits of what it acks follow the counter.
func (d *direction) mayBeHalvedAck(q *series) bool {
	if slices.ContainsFunc(d.peer.acks[q], func(a *Ack) bool { return !a.mayBeChance }) {
		return false
	}
	if slices.ContainsFunc(d.followers, q.halves) {
		return true
	}
	return slices.ContainsFunc(d.peer.counters, func(acked *series) bool {
		mayBeSequence := acked == d.peer.sequence || acked.doubt.Reason == Rivalled
		return mayBeSequence && slices.ContainsFunc(d.peer.followers, func(f Field) bool { return f.halves(acked.Field) })
	})
}

// acksBesideSequence reports whether the ack touches the sequence, or is near it and placed in its bytes alike.
func (d *direction) acksBesideSequence() bool {
	if d.ack == nil || d.sequence == nil {
		return false
	}
	apart := gap(d.ack.Field, d.sequence.Field)
	aligned := d.ack.Low%8 == 0 || d.ack.Low%8 == d.sequence.Low%8
	return apart == 0 || (apart <= 16 && aligned)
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
		beside := d.acksBesideSequence() && d.ack.isExact()
		// From afar, a tick that follows the sequence passes for an ack unless the other end's lies there too.
		mirrored := d.peer.ack != nil && (!d.ack.Far || d.peer.acksBesideSequence())
		doubted = (doubted || (alike && !d.ack.waits)) && (!beside || !mirrored)
	}
	if doubted {
		d.ack = nil
	}
}
