package program

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

const (
	// A narrower sequence seems to go back after any long outage.
	leastSequenceBits = 16

	otherSession = "Some datagrams belong to another session between the same addresses, and are left out. " +
		"Start capturing before the client connects, and check that the capture drops no packets."
)

// trail is what one direction of a session has sent.
type trail struct {
	// latest holds the two highest datagrams' numbers, since either may be damaged.
	latest  [2]numbers
	started bool
	// past is where the session before stopped, if hasPast.
	past    int64
	hasPast bool
	history session.History
}

// numbers are a datagram's sequence, unwrapped, and its ack as on the wire.
type numbers struct {
	seq    int64
	ack    uint64
	hasAck bool
	// laterPart is set on a fragment that shares its sequence with a first one.
	laterPart bool
}

// front returns numbers that the sender has surely reached.
func (t *trail) front() numbers {
	if t.latest[0].seq < t.latest[1].seq {
		return t.latest[0]
	}
	return t.latest[1]
}

// hint tells the arbiter whether the session can have sent a datagram.
func (t *trail) hint(n numbers, bits int, payload []byte) session.Hint {
	if !t.started {
		step := decode.Unwrap(uint64(n.seq), bits, t.past) - t.past
		if t.hasPast && step > 0 && step <= session.Reach {
			return session.Earlier
		}
		return session.Fits
	}
	front := t.front()
	if n.seq >= front.seq {
		// After an outage the sequence leaps, but the ack does not go back.
		leaps := n.seq > front.seq+session.Reach
		ackStep := decode.Unwrap(n.ack, bits, int64(front.ack)) - int64(front.ack)
		if leaps && n.hasAck && front.hasAck && ackStep < -session.Reach {
			return session.Foreign
		}
		return session.Fits
	}
	seen := t.history.Recall(uint32(n.seq), payload)
	tooOld := seen == session.Unseen && n.seq < front.seq-session.HistoryLength
	if (seen == session.OtherBytes && !n.laterPart) || tooOld {
		return session.Foreign
	}
	return session.Fits
}

// add notes a datagram of the session, and reports whether it moves the sequence on.
func (t *trail) add(n numbers, payload []byte) (advances bool) {
	if !n.laterPart {
		t.history.Remember(uint32(n.seq), payload)
	}
	switch {
	case !t.started:
		t.latest = [2]numbers{n, n}
		t.started = true
	case n.seq > t.front().seq:
		t.latest = [2]numbers{n, t.latest[0]}
		return true
	}
	return false
}

// datagramDecoder decodes whole datagrams, and tells their sessions apart.
type datagramDecoder struct {
	instance
	arbiter session.Arbiter
	trails  [2]trail
}

func (d *datagramDecoder) Clone() decode.Decoder {
	return &datagramDecoder{instance: d.clone(), arbiter: d.arbiter, trails: d.trails}
}

func (d *datagramDecoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	before := d.state
	mark := tree.Mark()
	ok := d.read(decode.Message{Dir: dir, Data: payload, First: true}, packet, tree)
	if ok && packet.Restarts {
		d.arbiter = session.Arbiter{}
		d.trails = [2]trail{}
	}
	bits := d.program.traits.SeqBits
	if bits < leastSequenceBits || !d.has.holds(roleSequence) || d.has.holds(roleConnect) {
		return d.conclude(ok, &before)
	}

	d.finishAck()
	t := &d.trails[dir]
	n := numbers{seq: decode.Unwrap(packet.Seq, bits, t.front().seq), ack: packet.Ack.Seq, hasAck: packet.HasAck}
	n.laterPart = packet.Part > 0
	hint := t.hint(n, bits, payload)
	if hint == session.Fits {
		if ok && t.add(n, payload) {
			d.arbiter.Advanced(dir)
		}
		return d.conclude(ok, &before)
	}
	if !ok && !d.program.readsAlone(dir, payload) {
		return d.conclude(ok, &before)
	}

	// What was read rests on another session's ticks and entity kinds.
	d.undo(&before)
	packet.Reset()
	tree.Rewind(mark)
	otherEndMoved := d.arbiter.Doubts(dir.Reverse())
	if d.arbiter.Judge(dir, session.Evidence{Hint: hint, Seq: session.LabelOf(uint64(n.seq))}) == session.Restart {
		return d.rejoin(dir, otherEndMoved, payload, packet, tree)
	}
	packet.Stray = true
	packet.Kind = "other session"
	packet.Unreadable = otherSession
	tree.Add(packet.Kind, 0, 8*len(payload), "unreadable")
	return nil
}

// readsAlone reports whether a datagram decodes as the first of a capture.
func (p *Program) readsAlone(dir decode.Direction, payload []byte) bool {
	alone := p.newInstance()
	return alone.read(decode.Message{Dir: dir, Data: payload, First: true}, &decode.Packet{}, nil)
}

// rejoin begins a session in mid-game, unless the datagram fails in that too. The
// other end may straggle, unless it has moved to the new session already.
func (d *datagramDecoder) rejoin(dir decode.Direction, otherEndMoved bool, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	next := datagramDecoder{instance: d.program.newInstance()}
	other := &d.trails[dir.Reverse()]
	next.trails[dir.Reverse()] = trail{past: other.front().seq, hasPast: other.started && !otherEndMoved}
	if err := next.Decode(dir, payload, packet, tree); err != nil {
		return err
	}
	*d = next
	packet.Restarts = true
	return nil
}
