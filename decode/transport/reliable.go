package transport

import "math"

func (v *visit) reliable(p *Part) {
	c := v.from.counter(p.Counter)
	number := c.reliable.unwrap(p.Number, p.Bits)
	if c.reliable.forgot(number) {
		// No sender lags so far, so the newest number was damaged.
		v.from.logged -= c.sent.parts.Len()
		*c = counter{id: c.id}
	}
	if v.in.Seq.Known && !p.SharesNumber && !p.AckedApart {
		v.from.noteCarrier(int64(v.seq), c.id, number)
	}
	if !p.SharesNumber {
		v.resent = c.reliable.at(number) != 0
	}
	switch {
	case v.resent:
		v.resend(p, c.sent.find(number), &c.sent)
	case !p.SharesNumber:
		v.firstSend(p, c, number)
	default:
		if sent := c.sent.find(number); sent != nil {
			v.deliverReliable(p, whole{data: p.Data, number: number}, &sent.contents)
		}
	}
}

func (v *visit) firstSend(p *Part, c *counter, number int64) {
	v.arbiter.Advanced(v.dir)
	c.reliable.add(number, markOf(p))
	sent := v.from.log(c, number)
	sent.addSend(v.seq, v.from.datagrams, p)
	if p.Kind == Ping {
		return
	}

	endsCountdown := p.Fragment.Joining == ByCountdown && p.Fragment.Index == 0
	if endsCountdown && c.reliable.startsMessage(number) {
		p.Fragment.Joining = Whole
	}
	// Delivering changes the part's name to that of its message.
	var asSent Part
	fillsHole := endsCountdown && number < c.reliable.newest
	if fillsHole {
		asSent = *p
	}
	if p.Fragment.Joining == Whole {
		v.deliverReliable(p, whole{data: p.Data, number: number}, &sent.contents)
	} else {
		sent.role = looseFragment
		v.deliverJoined(p, c, v.collect(p, reliableKey(p, number), number))
	}
	if fillsHole {
		// Only now is it known that a message begins at the next number.
		v.deliverJoined(&asSent, c, v.from.partial.startingAt(c.id, number+1))
	}
}

// deliverJoined delivers a reliable message if it is whole. It may be nil.
func (v *visit) deliverJoined(p *Part, c *counter, a *assembly) {
	if a == nil || !a.hasAll() {
		return
	}
	first := a.pieces[0].number
	if a.key.joining == ByCountdown && !c.reliable.startsMessage(first) {
		return
	}
	defer v.from.partial.remove(a)
	data, ok := v.join(p, a)
	if !ok {
		return
	}
	head, resends := c.sent.bind(a.pieces)
	v.deliverReliable(p, whole{data: data, joined: true, number: first, earlierSends: resends}, &head.contents)
	if head.unacked == 0 {
		// The acks came first, so the next packet from the receiver reports them.
		v.from.owed.add(&head.contents)
	}
}

// resend takes a part that was seen before. sent is nil if the log no longer has it.
func (v *visit) resend(p *Part, sent *sentPart, log *sentLog) {
	if sent != nil && sent.role == wholePart {
		p.Fragment.Joining = Whole
	}
	if p.Kind == Ping {
		v.showRepeat(p, "duplicate")
		return
	}
	v.showRepeat(p, "resend")
	v.name("resend", weightCommand)
	if p.SharesNumber {
		return
	}
	if sent == nil {
		return
	}
	sent.addSend(v.seq, v.from.datagrams, p)
	if head := log.headOf(sent); head != nil {
		head.reportResend(v.packet)
	}
}

func (v *visit) ack(p *Part) {
	c := v.senders[v.dir.Reverse()].findCounter(p.Counter)
	if c == nil {
		return
	}
	log := &c.sent
	last := c.reliable.unwrap(p.Number, p.Bits)
	if p.Earlier > 0 && last < log.ackedBelow {
		return
	}
	if sent := log.find(last); sent != nil && !v.numbersDatagrams() {
		if datagram, ok := sent.sendAckedBy(p); ok {
			v.packet.Confirms = append(v.packet.Confirms, datagram)
		}
	}
	first := max(last-int64(min(p.Earlier, math.MaxUint32)), log.ackedBelow)
	for i := log.place(first); i < log.parts.Len() && log.parts.At(i).number <= last; i++ {
		log.ack(log.parts.At(i), v.packet)
	}
	if first == log.ackedBelow {
		log.ackedBelow = max(first, last+1)
	}
}
