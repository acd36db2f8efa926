package quake3

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	// strangerLimit packets in a row that are not this session's mean that the
	// client has joined anew, and the capture missed the handshake.
	strangerLimit = 4
	// likelyCommands bounds the command ack of a packet that may be mere noise.
	likelyCommands = 1 << 16
	// clearBytes covers the header and the acks in either format.
	clearBytes = sequenceSize + qportSize + clearClientBytes
	// Checksums of different challenges seldom differ in as few as nearMiss bits.
	nearMiss = 4

	kindStranger = "other session"
	otherSession = "Some datagrams belong to another session between the same addresses, and are left out. " + lossAdvice
)

// belonging is how a channel packet relates to the session so far.
type belonging uint8

const (
	// own is the session's, as far as can be told, and may be damaged.
	own belonging = iota
	// repeat was seen before, or is too old to tell.
	repeat
	// rival reads well, but another datagram had its sequence.
	rival
	// misfit has the session's counters but not its key, as damage would.
	misfit
	// stranger is of an unknown session, and straggler of the one before.
	stranger
	straggler
)

// doubts counts the packets of each direction since the last that was the session's.
type doubts struct{ strangers, misfits [2]int }

// add reports whether the session is over.
func (d *doubts) add(dir decode.Direction, b belonging) bool {
	switch b {
	case rival, stranger:
		d.strangers[dir]++
		return d.strangers[dir] >= strangerLimit
	case misfit:
		// While one direction still reads, the key is right.
		d.misfits[dir]++
		return min(d.misfits[0], d.misfits[1]) >= strangerLimit
	default:
		return false
	}
}

// reading is what came of reading a channel packet.
type reading struct {
	header
	mark mark
	// whole says that the packet completes a message, which is then in the decoder.
	whole, ok, masked bool
}

// vouched reports whether the session's challenge was needed to read the packet.
func (c *channel) vouched(r *reading) bool {
	return r.ok && c.hasChallenge && (r.format == formatIOQ3 || r.whole && !r.masked)
}

func (d *decoder) belonging(r *reading, seen recall, payload []byte) belonging {
	t := &d.trails[r.dir]
	switch {
	case seen == sameBytes:
		return repeat
	case d.vouched(r):
		return d.placeVouched(r, seen, payload)
	case r.ok && r.whole && seen == unseen && t.leadsTo(r.mark):
		return own
	case !d.hasTraffic() && d.past == nil:
		return own
	}
	return d.placeDoubtful(r, seen, payload)
}

func (d *decoder) placeVouched(r *reading, seen recall, payload []byte) belonging {
	switch t := &d.trails[r.dir]; {
	case seen == forgotten:
		return repeat
	case seen == otherBytes && r.seq+reach >= t.front():
		return rival
	case seen == otherBytes, r.whole && t.takesBack(r.mark):
		return d.strangerUnlessDamaged(r.dir, payload)
	}
	return own
}

// placeDoubtful judges a packet by what a decoder with no past makes of it.
func (d *decoder) placeDoubtful(r *reading, seen recall, payload []byte) belonging {
	if d.past.repeats(r.dir, r.seq, payload) {
		return straggler
	}
	if d.scout == nil {
		d.scout = newDecoder()
	}
	alone := d.scout.read(r.dir, d.scout.formatOf(r.dir, payload), payload, nil)
	switch {
	case !alone.ok || alone.seq > likelyCounter || alone.mark.commandAck > likelyCommands:
		return own
	case d.past.sent(&alone) && !d.trails[r.dir].leadsTo(alone.mark):
		return straggler
	case d.format == formatIOQ3 && d.hasChallenge:
		if d.nearlyFits(r.dir, payload) {
			return own
		}
	case d.format == formatLegacy && alone.format == formatIOQ3:
	default:
		return d.placeByCounters(r, &alone, seen, payload)
	}
	return d.strangerUnlessDamaged(r.dir, payload)
}

func (d *decoder) placeByCounters(r, alone *reading, seen recall, payload []byte) belonging {
	t := &d.trails[r.dir]
	ruledOut := seen != unseen || alone.whole && t.rulesOut(alone.mark)
	switch {
	case r.ok && !ruledOut:
		return own
	case ruledOut, t.started && alone.seq > t.front()+reach, d.doubts.strangers != [2]int{}:
		return d.strangerUnlessDamaged(r.dir, payload)
	case t.started:
		return misfit
	}
	return own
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

// nearlyFits reports whether the checksum is right, or all but right.
func (c *channel) nearlyFits(dir decode.Direction, payload []byte) bool {
	seq, sum, ok := checksumOf(dir, payload)
	wrong := sum ^ checksum(c.challenge, seq)
	return ok && (bits.OnesCount32(wrong) <= nearMiss || wrong>>(bits.TrailingZeros32(wrong)&^7) <= 0xff)
}

// strangerUnlessDamaged tries whether another sequence, or one flipped bit among
// the counters, makes the packet the session's next.
func (d *decoder) strangerUnlessDamaged(dir decode.Direction, payload []byte) belonging {
	if !d.hasChallenge {
		return stranger
	}
	// The caller still needs the first reading.
	trial, mended := &decoder{session: d.session}, slices.Clone(payload)
	fits := func() bool {
		r := trial.read(dir, trial.formatOf(dir, mended), mended, nil)
		return trial.vouched(&r) && (!r.whole || trial.trails[dir].leadsTo(r.mark))
	}
	for bit := range 8 * min(len(payload), clearBytes) {
		if mended[bit/8] ^= 1 << (bit % 8); fits() {
			return misfit
		}
		mended[bit/8] = payload[bit/8]
	}
	for step := range uint32(strangerLimit) {
		binary.LittleEndian.PutUint32(mended, d.newest[dir]+1+step)
		if mended[3] |= payload[3] & fragmentFlag; (d.format == formatIOQ3 || slices.Equal(mended[1:4], payload[1:4])) && fits() {
			return misfit
		}
	}
	return stranger
}

// retire ends the session, and keeps what tells its stragglers.
func (s *session) retire() {
	past := s.past
	if s.hasTraffic() {
		past = &pastSession{channel: s.channel, trails: s.trails}
	}
	*s = newSession()
	s.past = past
}

// rejoin begins a session in mid-game with the packet that ended the last one.
func (d *decoder) rejoin(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	before := d.session
	d.retire()
	// A checksum cannot tell stragglers where both sessions have one challenge.
	if seq, sum, ok := checksumOf(dir, payload); ok && d.past != nil && sum == checksum(d.past.challenge, seq) {
		d.past = nil
	}
	r := d.read(dir, d.formatOf(dir, payload), payload, tree)
	if !r.ok {
		d.session = before
		return d.reader.err
	}
	packet.Restarts = true
	d.accept(&r, payload, packet)
	return nil
}
