package quake3

import (
	"hash/crc32"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	// reach is how far a counter moves between packets that follow each other,
	// allowing for loss and reordering.
	reach = 64
	// A trail remembers the latest trailLength datagrams, and as many of every
	// sampleStride-th before them.
	trailLength, sampleStride = 512, 32
)

// mark is where a packet stands in its session, by what no format masks.
type mark struct {
	seq                    uint32
	qport                  uint16
	messageAck, commandAck int32
}

// follows reports whether m comes shortly after old.
func (m mark) follows(old mark) bool {
	return m.qport == old.qport && m.seq-old.seq-1 < reach &&
		uint32(m.messageAck-old.messageAck) <= reach && uint32(m.commandAck-old.commandAck) <= reach
}

// contradicts reports whether one sender cannot have sent both: its acks only rise.
func (m mark) contradicts(old mark) bool {
	if m.seq < old.seq {
		m, old = old, m
	}
	return m.qport != old.qport || m.messageAck < old.messageAck || m.commandAck < old.commandAck
}

// trail is what one direction of a session has sent.
type trail struct {
	// marks holds the latest two, since either may come from a damaged packet.
	marks   [2]mark
	started bool

	first           [firstSequences + 1]digest
	latest, sampled [trailLength]digest
}

// digest stands for a datagram. The zero value is none.
type digest struct{ lap, sum uint16 }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func digestOf(seq uint32, payload []byte) digest {
	return digest{uint16(seq/trailLength) + 1, uint16(crc32.Checksum(payload, castagnoli))}
}

// recall is what a trail knows of a datagram's sequence.
type recall uint8

const (
	unseen recall = iota
	sameBytes
	otherBytes
	forgotten
)

func (t *trail) recall(seq uint32, d digest) recall {
	old := t.latest[seq%trailLength]
	switch {
	case seq <= firstSequences:
		old = t.first[seq]
	case old.lap != d.lap && seq%sampleStride == 0:
		old = t.sampled[seq/sampleStride%trailLength]
	}
	switch {
	case old == d:
		return sameBytes
	case old.lap == d.lap:
		return otherBytes
	case seq+trailLength <= t.front():
		return forgotten
	}
	return unseen
}

func (t *trail) remember(seq uint32, d digest) {
	t.latest[seq%trailLength] = d
	if seq <= firstSequences {
		t.first[seq] = d
	} else if seq%sampleStride == 0 {
		t.sampled[seq/sampleStride%trailLength] = d
	}
}

// front is a sequence that the sender has surely reached.
func (t *trail) front() uint32 { return min(t.marks[0].seq, t.marks[1].seq) }

func (t *trail) advance(m mark) {
	if !t.started {
		t.marks, t.started = [2]mark{m, m}, true
	} else if m.seq > t.front() {
		t.marks = [2]mark{m, t.marks[0]}
	}
}

func (t *trail) leadsTo(m mark) bool {
	return t.started && (m.follows(t.marks[0]) || m.follows(t.marks[1]))
}

// rulesOut reports whether a packet that no key vouches for is of another session.
func (t *trail) rulesOut(m mark) bool {
	return t.started && (m.seq+reach < t.front() || m.contradicts(t.marks[0]) && m.contradicts(t.marks[1]))
}

// takesBack reports whether a newer packet acks fewer commands than earlier ones did.
func (t *trail) takesBack(m mark) bool {
	return !slices.ContainsFunc(t.marks[:], func(old mark) bool { return m.seq <= old.seq || m.commandAck >= old.commandAck })
}

// pastSession is enough of the session before to know its stragglers. It never changes.
type pastSession struct {
	channel
	trails [2]trail
}

func (p *pastSession) repeats(dir decode.Direction, seq uint32, payload []byte) bool {
	return p != nil && p.trails[dir].recall(seq, digestOf(seq, payload)) == sameBytes
}

func (p *pastSession) had(challenge uint32) bool {
	return p != nil && p.hasChallenge && p.challenge == challenge
}
