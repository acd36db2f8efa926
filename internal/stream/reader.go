// Package stream turns the datagrams of one connection into packets. What is a
// duplicate, where a session starts again, and what state the snapshots add up
// to are decided here, so that every analysis and view gets the same answer.
package stream

import (
	"cmp"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// Outcome is what a datagram turned out to be.
type Outcome uint8

// The outcomes.
const (
	// Decoded says that the packet is filled, and is new.
	Decoded Outcome = iota
	// Duplicate was read before. The packet may or may not be filled.
	Duplicate
	// Truncated was cut by the snap length, and is not decoded.
	Truncated
	// Malformed does not decode.
	Malformed
	// Other is not the game's, though it travels between the same addresses.
	Other
	// Coalesced is several packets in one datagram. The caller reads each of
	// [Reading.Pieces] in its place. There are none if they cannot be told apart.
	Coalesced
	// Unrecognised is part of a flow that has no protocol.
	Unrecognised
	// Broken says that the decoder broke its contract. Nothing more may be read.
	Broken
)

// Reading is what came of one datagram.
type Reading struct {
	Outcome Outcome
	// Err goes with Malformed and Broken, and with Other if only its failure to
	// decode shows that.
	Err    error
	Pieces []decode.Datagram
	// Bundled says that the protocol itself put the pieces together, and not UDP offload.
	Bundled bool
	// Seq is the packet's sequence, unwrapped. Where the protocol has no sequences
	// at all, the reader counts the packets.
	Seq    int64
	HasSeq bool
	// Restarts says that the packet is the first of a new session.
	Restarts bool
	// Renumbered says that only the sequences showed that. The new session may
	// then have begun as early as Since.
	Renumbered bool
	Since      time.Duration
}

// Reader reads the datagrams of one connection, in capture order.
type Reader struct {
	protocol   decode.Protocol
	traits     decode.Traits
	decoder    decode.Decoder
	contract   Contract
	playerOnly bool
	// now is the latest timestamp.
	now    time.Duration
	copies [2]Copies

	// These tell the game's packets from other datagrams.
	likeness                 [2]likeness
	largest                  [2]int
	excused, ordinaryPackets int
	// fruitless counts the datagrams in a row that failed to decode, and could not be split.
	fruitless uint

	// The rest belongs to the current session.
	settings  *decode.Settings
	world     *world.Store
	seq       int64
	sequences sequences
}

// NewReader returns a reader for a protocol, which is nil for an unrecognised flow.
func NewReader(protocol decode.Protocol) *Reader {
	if protocol == nil {
		return &Reader{}
	}
	r := &Reader{protocol: protocol, traits: protocol.Traits(), decoder: protocol.NewDecoder()}
	r.contract = NewContract(r.traits, r.decoder)
	r.restart()
	return r
}

// KeepPlayerOnly makes rebuilding cheaper, for a caller that asks a state only for
// its player and whether it is complete. It must come before the first Read.
func (r *Reader) KeepPlayerOnly() {
	r.playerOnly = true
	r.restart()
}

// Clone returns a reader that goes on independently from the same state.
func (r *Reader) Clone() *Reader {
	clone := *r
	if r.decoder != nil {
		clone.decoder = r.decoder.Clone()
		clone.world = r.world.Clone()
		clone.sequences = r.sequences.clone()
	}
	return &clone
}

// Traits returns those of the protocol.
func (r *Reader) Traits() *decode.Traits { return &r.traits }

// SeqBits returns the width at which a [Reading]'s sequence wraps on the wire.
func (r *Reader) SeqBits() int { return cmp.Or(r.traits.SeqBits, 64) }

// Settings returns those that the session has revealed so far, or nil.
func (r *Reader) Settings() *decode.Settings { return r.settings }

// Read reads the next datagram into packet, and into tree unless that is nil.
// A caller that wants the game's state must then call [Reader.Rebuild].
func (r *Reader) Read(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet, tree *decode.Tree) Reading {
	r.now = max(r.now, datagram.Elapsed)
	reading := r.read(dir, datagram, packet, tree)
	if r.contract.broken != nil {
		return Reading{Outcome: Broken, Err: r.contract.broken}
	}
	return reading
}

func (r *Reader) read(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet, tree *decode.Tree) Reading {
	// A decoder that numbers the datagrams itself must not be shown one twice.
	byBytes := r.traits.ImplicitSeq || datagram.Truncated()
	switch {
	case r.contract.broken != nil:
		return Reading{}
	case r.decoder == nil:
		return r.readUnrecognised(dir, datagram)
	case byBytes && r.copies[dir].Add(FingerprintOf(datagram, 0), r.now):
		return Reading{Outcome: Duplicate}
	case isSTUN(datagram):
		return Reading{Outcome: Other}
	case datagram.Truncated():
		return Reading{Outcome: Truncated}
	case r.screensOut(dir, datagram, packet):
		return Reading{Outcome: Other}
	}

	packet.Reset()
	packet.PlayerOnly = r.playerOnly
	mark := tree.Mark()
	err := r.contract.Decode(r.decoder, dir, datagram, packet, tree)
	unnumbered := !byBytes && (err != nil || !packet.HasSeq)
	switch {
	case r.contract.broken != nil:
		return Reading{}
	case packet.Repeats || (unnumbered && r.copies[dir].Add(FingerprintOf(datagram, 0), r.now)):
		return Reading{Outcome: Duplicate}
	case err != nil:
		reading := r.explain(dir, datagram, packet, err)
		if reading.Outcome == Coalesced {
			tree.Rewind(mark)
		}
		return reading
	}
	if packet.Rejected != nil {
		r.excuseRejected(dir, datagram, packet)
	}
	if packet.Restarts {
		r.likeness = [2]likeness{}
	}
	if !packet.Stray && (packet.HasSeq || r.traits.SeqBits == 0) {
		r.likeness[dir].learn(datagram.Payload)
	}
	r.largest[dir] = max(r.largest[dir], datagram.Length)
	return r.accept(dir, datagram.Elapsed, packet)
}

func (r *Reader) readUnrecognised(dir decode.Direction, datagram *decode.Datagram) Reading {
	// Many games send a datagram twice on purpose, and that is traffic.
	if r.copies[dir].Add(FingerprintOf(datagram, datagram.IPID), r.now) {
		return Reading{Outcome: Duplicate}
	}
	return Reading{Outcome: Unrecognised}
}

// explain looks for an ordinary reason why a datagram does not decode.
func (r *Reader) explain(dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet, err error) Reading {
	if sizes := bundleOf(err, datagram); sizes != nil {
		return Reading{Outcome: Coalesced, Pieces: bundledPieces(datagram, sizes), Bundled: true}
	}
	if r.escapedScreening(dir, datagram) {
		return Reading{Outcome: Other}
	}
	pieces, coalesced := r.split(dir, datagram, packet)
	switch {
	case len(pieces) > 0:
		return Reading{Outcome: Coalesced, Pieces: pieces}
	case r.isOther(dir, datagram):
		return Reading{Outcome: Other, Err: err}
	case coalesced:
		return Reading{Outcome: Coalesced}
	}
	return Reading{Outcome: Malformed, Err: err}
}

// accept places a decoded packet in its session.
func (r *Reader) accept(dir decode.Direction, at time.Duration, packet *decode.Packet) Reading {
	reading := Reading{Restarts: packet.Restarts}
	if packet.Restarts {
		r.restart()
		r.settings = nil
	}
	switch {
	case r.traits.SeqBits == 0:
		// An ack cannot name a packet that has no sequence.
		packet.HasAck = false
		reading.Seq, reading.HasSeq = r.sequences.count(dir), true
	case packet.HasSeq:
		seq, verdict := r.sequences.place(dir, packet, at)
		if verdict == session.Duplicate {
			return Reading{Outcome: Duplicate}
		}
		if verdict == session.Restart {
			reading = Reading{Restarts: true, Renumbered: true, Since: r.sequences.doubtedSince}
			r.restart()
			seq, _ = r.sequences.place(dir, packet, at)
		}
		reading.Seq, reading.HasSeq = seq, true
	}
	r.seq = reading.Seq
	if packet.Settings != nil {
		r.settings = packet.Settings
	}
	return reading
}

func (r *Reader) restart() {
	r.world = world.NewStore(r.SeqBits())
	r.world.PlayerOnly = r.playerOnly
	r.sequences = sequences{bits: r.SeqBits()}
}

// Rebuild returns the state that a snapshot leads to. It is called once for each
// snapshot of a Decoded packet from the server, in order, before the next Read.
// The result is valid until the next call.
func (r *Reader) Rebuild(snapshot *decode.Snapshot) *world.State {
	return r.world.Apply(snapshot, r.seq)
}

// Baseline returns the state that the one just rebuilt was built on, or nil.
func (r *Reader) Baseline(state *world.State) *world.State { return r.world.Baseline(state) }
