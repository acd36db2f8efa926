package program

import (
	"hash/crc32"

	"github.com/tickscope/tickscope/decode"
)

const (
	// strangerLimit datagrams in a row that go back on the sequence mean that the
	// client has joined anew, and the capture missed its connect.
	strangerLimit = 4
	// A narrower sequence seems to go back after any long outage.
	leastSequenceBits = 16
	// sequenceReach is how far a sequence moves between datagrams that follow each other.
	sequenceReach = 64
	keptDigests   = 512

	otherSession = "Some datagrams belong to another session between the same addresses, and are left out. " +
		"Start capturing before the client connects, and check that the capture drops no packets."
)

// trail is what one direction of a session has sent.
type trail struct {
	// latest holds the two highest datagrams' numbers, since either may be damaged.
	latest  [2]numbers
	started bool
	digests [keptDigests]digest

	// strangers counts the datagrams since the last that was the session's, and
	// stranger is the sequence of the latest.
	strangers int
	stranger  int64
	// past is where the session before stopped, if hasPast.
	past    int64
	hasPast bool
}

// numbers are a datagram's sequence, widened, and its ack as on the wire.
type numbers struct {
	seq    int64
	ack    uint64
	hasAck bool
}

type digest struct{ seq, sum uint32 }

func (t *trail) front() numbers {
	if t.latest[0].seq < t.latest[1].seq {
		return t.latest[0]
	}
	return t.latest[1]
}

// isStranger reports whether the session cannot have sent a datagram.
func (t *trail) isStranger(n numbers, d digest, bits int) bool {
	front, old := t.front(), t.digests[d.seq%keptDigests]
	switch {
	case !t.started, old == d:
		return false
	case n.seq > front.seq+sequenceReach:
		return n.hasAck && front.hasAck && decode.Unwrap(n.ack, bits, int64(front.ack)) < int64(front.ack)-sequenceReach
	}
	return n.seq < front.seq && (old.seq == d.seq && old.sum != 0 || n.seq < front.seq-keptDigests)
}

// isStraggler reports whether a direction is still in the session before.
func (t *trail) isStraggler(seq uint64, bits int) bool {
	step := decode.Unwrap(seq, bits, t.past) - t.past
	return t.hasPast && !t.started && step > 0 && step <= sequenceReach
}

// addStranger reports whether the session is over.
func (t *trail) addStranger(seq int64) bool {
	if step := seq - t.stranger; step < -sequenceReach || step > sequenceReach {
		t.strangers = 0
	}
	if t.strangers == 0 || seq != t.stranger {
		t.strangers++
	}
	t.stranger = seq
	return t.strangers >= strangerLimit
}

func (t *trail) add(n numbers, d digest) {
	t.digests[d.seq%keptDigests] = d
	if !t.started {
		t.latest, t.started = [2]numbers{n, n}, true
	} else if n.seq > t.front().seq {
		t.latest, t.strangers = [2]numbers{n, t.latest[0]}, 0
	}
}

// datagramDecoder decodes whole datagrams, and tells their sessions apart.
type datagramDecoder struct {
	session
	trails [2]trail
}

func (d *datagramDecoder) Clone() decode.Decoder { return &datagramDecoder{d.clone(), d.trails} }

func (d *datagramDecoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	before, bits, t := d.state, d.program.traits.SeqBits, &d.trails[dir]
	ok := d.read(decode.Message{Dir: dir, Data: payload, First: true}, packet, tree)
	if ok && packet.Restarts {
		d.trails = [2]trail{}
	}
	if bits < leastSequenceBits || !d.has.holds(roleSequence) || d.has.holds(roleConnect) {
		return d.conclude(ok, &before)
	}

	d.finishAck()
	n := numbers{decode.Unwrap(packet.Seq, bits, t.front().seq), packet.Ack.Seq, packet.HasAck}
	sum := digest{uint32(n.seq), crc32.ChecksumIEEE(payload)}
	straggler := t.isStraggler(packet.Seq, bits)
	if !straggler && !t.isStranger(n, sum, bits) {
		if ok {
			t.add(n, sum)
		}
		return d.conclude(ok, &before)
	}

	if !ok && !d.program.readsAlone(dir, payload) {
		return d.conclude(ok, &before)
	}

	// What was read rests on another session's ticks and entity kinds.
	d.undo(&before)
	packet.Reset()
	if tree != nil {
		*tree = *decode.NewTree(payload)
	}
	if !straggler && t.addStranger(n.seq) {
		return d.rejoin(dir, payload, packet, tree)
	}
	packet.Kind, packet.Unreadable = "other session", otherSession
	tree.Add(packet.Kind, 0, 8*len(payload), "unreadable")
	return nil
}

// readsAlone reports whether a datagram decodes as the first of a capture.
func (p *Program) readsAlone(dir decode.Direction, payload []byte) bool {
	alone := p.newSession()
	return alone.read(decode.Message{Dir: dir, Data: payload, First: true}, &decode.Packet{}, nil)
}

// rejoin begins a session in mid-game, unless the datagram fails in that too.
func (d *datagramDecoder) rejoin(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	next, other := datagramDecoder{session: d.program.newSession()}, &d.trails[dir.Reverse()]
	next.trails[dir.Reverse()] = trail{past: other.front().seq, hasPast: other.started && other.strangers == 0}
	if err := next.Decode(dir, payload, packet, tree); err != nil {
		return err
	}
	*d, packet.Restarts = next, true
	return nil
}
