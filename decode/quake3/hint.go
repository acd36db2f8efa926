package quake3

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

const (
	// likelyCommands bounds the command ack of a packet that may be mere noise.
	likelyCommands = 1 << 16
	// clearBytes covers the header and the acks in either format.
	clearBytes = sequenceSize + qportSize + clearClientBytes
	// Checksums of different challenges seldom differ in as few as nearMiss bits.
	nearMiss = 4
	// triedSequences after the newest are tried in place of one that may be damaged.
	triedSequences = 4

	kindStray    = "other session"
	otherSession = "Some datagrams belong to another session between the same addresses, and are left out. " + lossAdvice
)

// hint tells the arbiter how a channel packet relates to the session so far.
func (d *decoder) hint(r *reading, payload []byte) session.Hint {
	t := &d.trails[r.dir]
	seen := d.recall(r.dir, payload)
	isNew := seen == session.Unseen && !t.forgot(r.seq)
	switch {
	case seen == session.SameBytes:
		return session.Copy
	case d.vouched(r):
		return d.hintVouched(r, seen, payload)
	case r.ok && r.whole && isNew && t.leadsTo(r.mark):
		return session.Fits
	case !d.hasTraffic() && d.past == nil:
		return session.Fits
	}
	return d.hintAlone(r, isNew, payload)
}

// recall looks a datagram up. Of a message's pieces, only the first is remembered.
func (s *state) recall(dir decode.Direction, payload []byte) session.Recall {
	seq, ok := sequenceOf(payload)
	if !ok {
		return session.Unseen
	}
	seen := s.trails[dir].Recall(seq, payload)
	if seen == session.OtherBytes && isLaterPiece(dir, s.format, payload) {
		return session.Unseen
	}
	return seen
}

// vouched reports whether the session's challenge was needed to read the packet.
func (c *channel) vouched(r *reading) bool {
	usedKey := r.format == formatIOQ3 || (r.whole && !r.masked)
	return r.ok && c.hasChallenge && usedKey
}

func (d *decoder) hintVouched(r *reading, seen session.Recall, payload []byte) session.Hint {
	t := &d.trails[r.dir]
	switch {
	case seen == session.Unseen && t.forgot(r.seq):
		return session.Copy
	case seen == session.OtherBytes && r.seq+session.Reach >= t.front():
		return session.Contested
	case seen == session.OtherBytes, r.whole && t.takesBack(r.mark):
		return d.foreignUnlessDamaged(r.dir, payload)
	}
	return session.Fits
}

// hintAlone goes by what a decoder with no past makes of a packet.
func (d *decoder) hintAlone(r *reading, isNew bool, payload []byte) session.Hint {
	if d.past.repeats(r.dir, r.seq, payload) {
		return session.Earlier
	}
	if d.fresh == nil {
		d.fresh = newDecoder()
	}
	alone := d.fresh.read(r.dir, d.fresh.formatOf(r.dir, payload), payload, nil)
	isNoise := !alone.ok || alone.seq > likelyCounter || alone.mark.commandAck > likelyCommands
	switch {
	case isNoise:
		return session.Fits
	case d.past.sent(&alone) && !d.trails[r.dir].leadsTo(alone.mark):
		return session.Earlier
	case d.format == formatIOQ3 && d.hasChallenge:
		if d.nearlyFits(r.dir, payload) {
			return session.Fits
		}
		return d.foreignUnlessDamaged(r.dir, payload)
	case d.format == formatLegacy && alone.format == formatIOQ3:
		return d.foreignUnlessDamaged(r.dir, payload)
	}
	return d.hintByCounters(r, &alone, isNew, payload)
}

func (d *decoder) hintByCounters(r, alone *reading, isNew bool, payload []byte) session.Hint {
	t := &d.trails[r.dir]
	ruledOut := !isNew || (alone.whole && t.rulesOut(alone.mark))
	farAhead := t.started && alone.seq > t.front()+session.Reach
	switch {
	case r.ok && !ruledOut:
		return session.Fits
	case ruledOut || farAhead || d.arbiter.DoubtsEither():
		return d.foreignUnlessDamaged(r.dir, payload)
	case t.started:
		return session.Garbled
	}
	return session.Fits
}

// sent reports whether a packet carries on where the past session stopped.
func (p *pastSession) sent(alone *reading) bool {
	switch {
	case p == nil || p.format != alone.format:
		return false
	case p.format == formatIOQ3 && p.hasChallenge:
		return alone.checksum == checksum(p.challenge, alone.seq)
	}
	return alone.whole && p.trails[alone.dir].leadsTo(alone.mark)
}

// nearlyFits reports whether the checksum is right, or wrong in a few bits or one byte.
func (c *channel) nearlyFits(dir decode.Direction, payload []byte) bool {
	seq, sum, ok := checksumOf(dir, payload)
	wrong := sum ^ checksum(c.challenge, seq)
	inOneByte := wrong>>(bits.TrailingZeros32(wrong)&^7) <= 0xff
	return ok && (bits.OnesCount32(wrong) <= nearMiss || inOneByte)
}

// foreignUnlessDamaged tries whether one flipped bit among the counters, or
// another sequence, makes the packet the session's next.
func (d *decoder) foreignUnlessDamaged(dir decode.Direction, payload []byte) session.Hint {
	if !d.hasChallenge {
		return session.Foreign
	}
	// The caller still needs the first reading.
	trial := &decoder{state: d.state}
	mended := slices.Clone(payload)
	fits := func() bool {
		r := trial.read(dir, trial.formatOf(dir, mended), mended, nil)
		return trial.vouched(&r) && (!r.whole || trial.trails[dir].leadsTo(r.mark))
	}
	for bit := range 8 * min(len(payload), clearBytes) {
		mended[bit/8] ^= 1 << (bit % 8)
		if fits() {
			return session.Garbled
		}
		mended[bit/8] = payload[bit/8]
	}
	for step := range uint32(triedSequences) {
		binary.LittleEndian.PutUint32(mended, d.newest[dir]+1+step)
		mended[3] |= payload[3] & fragmentFlag
		// The legacy mask takes only the sequence's low byte, so it proves no other.
		provable := d.format == formatIOQ3 || slices.Equal(mended[1:4], payload[1:4])
		if provable && fits() {
			return session.Garbled
		}
	}
	return session.Foreign
}
