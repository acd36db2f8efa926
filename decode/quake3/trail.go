package quake3

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// mark is where a packet stands in its session, by what no format masks.
type mark struct {
	seq                    uint32
	qport                  uint16
	messageAck, commandAck int32
}

// follows reports whether m comes shortly after old.
func (m mark) follows(old mark) bool {
	return m.qport == old.qport && m.seq-old.seq-1 < session.Reach &&
		uint32(m.messageAck-old.messageAck) <= session.Reach && uint32(m.commandAck-old.commandAck) <= session.Reach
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

	session.History
}

// forgot reports whether a sequence is too old to tell a duplicate by.
func (t *trail) forgot(seq uint32) bool { return seq+session.HistoryLength <= t.front() }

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
	farBehind := m.seq+session.Reach < t.front()
	contradictsBoth := m.contradicts(t.marks[0]) && m.contradicts(t.marks[1])
	return t.started && (farBehind || contradictsBoth)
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
	return p != nil && p.trails[dir].Recall(seq, payload) == session.SameBytes
}

func (p *pastSession) had(challenge uint32) bool {
	return p != nil && p.hasChallenge && p.challenge == challenge
}
