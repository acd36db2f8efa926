package quake3

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
	"github.com/tickscope/tickscope/internal/text/words"
)

// decoder reads a datagram in two steps, so that an error changes nothing:
// first into message, and from there into the session and the packet.
type decoder struct {
	state

	reader              reader
	message             message
	assembled, unmasked []byte
	// fresh reads packets as if nothing had come before them.
	fresh *decoder
}

// state is all of a session that outlasts a datagram. What it points to never changes,
// apart from the slices that Clone copies.
type state struct {
	channel
	offer offer
	// joined says that the capture holds the channel's start.
	joined, closed bool

	trails [2]trail
	past   *pastSession
	// The arbiter alone counts datagrams that fail. It takes a run of them to matter.
	arbiter session.Arbiter

	fragments [2]assemblies
	commands  [2]commandLog
	levels    levels
	inputs    inputLog
	follower  follower
	settings  decode.Settings
	// settingsSeq is the message that the settings are up to date with.
	settingsSeq uint32
	// moveStep is the multiple to which the server rounds a usercmd's tick up, or 0.
	moveStep int32
	// downloadBlock is the latest block of a download, without wrapping.
	downloadBlock int64
}

func newDecoder() *decoder { return &decoder{state: newState()} }

func newState() state { return state{levels: newLevels()} }

func (d *decoder) Clone() decode.Decoder {
	clone := &decoder{state: d.state}
	for dir := range clone.fragments {
		clone.fragments[dir].detach()
	}
	clone.levels.list = slices.Clone(d.levels.list)
	clone.inputs.detach()
	return clone
}

func (d *decoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	if isConnectionless(payload) {
		d.reader.load(payload, 0, "", tree)
		return d.connectionless(dir, payload, packet)
	}
	if d.opensChannel(dir, payload) {
		return d.firstOfChannel(dir, payload, packet, tree)
	}
	return d.channelPacket(dir, payload, packet, tree)
}

func (d *decoder) firstOfChannel(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	before := d.state
	d.open(packet)
	err := d.channelPacket(dir, payload, packet, tree)
	if err != nil {
		d.state = before
		packet.Restarts = false
		packet.Settings = nil
	}
	return err
}

func (d *decoder) channelPacket(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	format := d.formatOf(dir, payload)
	r := d.read(dir, format, payload, nil)
	hint := d.hint(&r, payload)
	verdict := d.arbiter.Judge(dir, session.Evidence{Hint: hint})
	if verdict == session.Restart {
		return d.rejoin(dir, payload, packet, tree)
	}
	if verdict == session.Stray {
		packet.Stray = true
		packet.Kind = kindStray
		packet.Unreadable = otherSession
		tree.Add(kindStray, 0, 8*len(payload), "unreadable")
		return nil
	}
	if tree != nil {
		// Only now is it known that the fields mean something.
		d.read(dir, format, payload, tree)
	}
	switch {
	case !r.ok:
		return d.reader.Err()
	case verdict == session.Damaged:
		return &decode.Error{Field: "header", Reason: "the sequence or an ack is damaged"}
	case verdict == session.Duplicate:
		d.describe(&r, packet)
		packet.Repeats = true
		return nil
	case hint == session.Fits && r.seq > d.trails[dir].front():
		d.arbiter.Advanced(dir)
	}
	d.accept(&r, payload, packet)
	return nil
}

// rejoin begins a session in mid-game with the packet that ended the last one.
func (d *decoder) rejoin(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	before := d.state
	d.retire()
	// A checksum cannot tell stragglers where both sessions have one challenge.
	if seq, sum, ok := checksumOf(dir, payload); ok && d.past != nil && sum == checksum(d.past.challenge, seq) {
		d.past = nil
	}
	r := d.read(dir, d.formatOf(dir, payload), payload, tree)
	if !r.ok {
		d.state = before
		return d.reader.Err()
	}
	packet.Restarts = true
	d.accept(&r, payload, packet)
	return nil
}

// retire ends the session, and keeps what tells its stragglers.
func (s *state) retire() {
	past := s.past
	if s.hasTraffic() {
		past = &pastSession{channel: s.channel, trails: s.trails}
	}
	*s = newState()
	s.past = past
}

// reading is what came of reading a channel packet.
type reading struct {
	header
	mark mark
	// whole says that the packet completes a message, which is then in the decoder.
	whole, ok, masked bool
}

// describe reports all that a repeat still has to say.
func (d *decoder) describe(r *reading, packet *decode.Packet) {
	packet.Seq, packet.HasSeq = uint64(r.seq), true
	packet.Part = r.part
	packet.Kind = "fragment"
	if r.whole {
		packet.Kind = d.message.kind
	}
	if r.mark.messageAck > 0 {
		packet.Ack, packet.HasAck = decode.Ack{Seq: uint64(r.mark.messageAck)}, true
	}
}

// accept takes a packet into the session.
func (d *decoder) accept(r *reading, payload []byte, packet *decode.Packet) {
	d.describe(r, packet)
	if r.part == 0 {
		d.trails[r.dir].Remember(r.seq, payload)
	}
	if r.fragment {
		d.fragments[r.dir].store(r.header, payload[r.size:], r.whole)
	}
	if r.dir == decode.ClientToServer && d.offer.pending > 0 {
		d.offer.pending--
	}
	if r.whole {
		d.trails[r.dir].advance(r.mark)
		d.learn(r.header, r.masked)
		d.commit(r.header, packet)
	}
	d.newest[r.dir] = max(d.newest[r.dir], r.seq)
}

// read reads a channel packet without changing the session.
func (d *decoder) read(dir decode.Direction, format format, payload []byte, tree *decode.Tree) reading {
	r, m := &d.reader, &d.message
	r.load(payload, 0, "", tree)
	defer tree.Resume(tree.Current())
	head := d.readHeader(r, dir, format)
	if !r.OK() {
		return reading{header: head}
	}
	if head.fragment {
		piece := payload[head.size:]
		if r.Showing() {
			r.noteRest("fragment data", words.Count(len(piece), "byte"))
		}
		var whole bool
		d.assembled, whole = d.fragments[dir].join(d.assembled[:0], head, piece)
		if !whole {
			return reading{header: head, ok: true}
		}
		tree.Derive("reassembled", d.assembled)
		r.load(d.assembled, 0, "reassembled", tree)
	}
	d.readMessage(head)
	return reading{
		header: head, whole: true, ok: r.OK(), masked: m.masked,
		mark: mark{seq: head.seq, qport: head.qport, messageAck: m.messageAck, commandAck: m.commandAck},
	}
}

// formatOf tells a packet's format, which it must do afresh for each packet
// until the channel's is certain.
func (d *decoder) formatOf(dir decode.Direction, payload []byte) format {
	if d.format != formatUnknown {
		return d.format
	}
	if d.hasChallenge {
		if seq, sum, ok := checksumOf(dir, payload); ok && sum == checksum(d.challenge, seq) {
			return formatIOQ3
		}
		return formatLegacy
	}
	if d.read(dir, formatIOQ3, payload, nil).ok {
		return formatIOQ3
	}
	return formatLegacy
}
