package quake3

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// decoder reads a datagram in two steps, so that an error changes nothing:
// first into message, and from there into the session and the packet.
type decoder struct {
	session

	reader    reader
	message   message
	assembled []byte
	// scout reads packets as if nothing had come before them.
	scout *decoder
}

// session is all that outlasts a datagram. What it points to never changes,
// apart from the slices that Clone copies.
type session struct {
	channel
	offer offer
	// joined says that the capture holds the channel's start.
	joined, closed bool

	trails [2]trail
	past   *pastSession
	// doubts alone counts datagrams that fail. It takes a run of them to matter.
	doubts doubts

	fragments [2]assemblies
	commands  [2]commandLog
	levels    levels
	inputs    inputLog
	follower  follower
	settings  decode.Settings
	// settingsSeq is the message that the settings are up to date with.
	settingsSeq uint32
	// downloadBlock is the latest block of a download, without wrapping.
	downloadBlock int64
}

func newDecoder() *decoder { return &decoder{session: newSession()} }

func newSession() session { return session{levels: newLevels()} }

func (d *decoder) Clone() decode.Decoder {
	clone := &decoder{session: d.session}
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
	before := d.session
	d.open(packet)
	err := d.channelPacket(dir, payload, packet, tree)
	if err != nil {
		d.session, packet.Restarts, packet.Settings = before, false, nil
	}
	return err
}

func (d *decoder) channelPacket(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	format := d.formatOf(dir, payload)
	r := d.read(dir, format, payload, nil)
	belongs := d.belonging(&r, d.recall(dir, payload), payload)
	if d.doubts.add(dir, belongs) {
		return d.rejoin(dir, payload, packet, tree)
	}
	if belongs == stranger || belongs == straggler {
		packet.Kind, packet.Unreadable = kindStranger, otherSession
		d.reader.load(payload, 0, "", tree)
		d.reader.noteRest(kindStranger, "unreadable")
		return nil
	}
	if tree != nil {
		// Only now is it known that the fields mean something.
		d.read(dir, format, payload, tree)
	}
	switch {
	case !r.ok:
		return d.reader.err
	case belongs == misfit:
		return &decode.Error{Field: "header", Reason: "the sequence or an ack is damaged"}
	case belongs == repeat:
		d.describe(&r, packet)
		packet.Repeats = true
		return nil
	case belongs == own && r.seq > d.trails[dir].front():
		d.doubts.strangers[dir], d.doubts.misfits[dir] = 0, 0
	}
	d.accept(&r, payload, packet)
	return nil
}

// recall looks a datagram up. Of a message's pieces, only the first is remembered.
func (s *session) recall(dir decode.Direction, payload []byte) recall {
	seq, ok := sequenceOf(payload)
	if !ok {
		return unseen
	}
	seen := s.trails[dir].recall(seq, digestOf(seq, payload))
	if seen == otherBytes && isLaterPiece(dir, s.format, payload) {
		return unseen
	}
	return seen
}

// describe reports all that a repeat still has to say.
func (d *decoder) describe(r *reading, packet *decode.Packet) {
	packet.Kind, packet.Seq, packet.HasSeq, packet.Part = "fragment", uint64(r.seq), true, r.part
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
		d.trails[r.dir].remember(r.seq, digestOf(r.seq, payload))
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
	head := d.readHeader(r, dir, format)
	if !r.ok() {
		return reading{header: head}
	}
	if head.fragment {
		piece, whole := payload[head.size:], false
		if r.recording() {
			r.noteRest("fragment data", byteCount(len(piece)))
		}
		if d.assembled, whole = d.fragments[dir].join(d.assembled[:0], head, piece); !whole {
			return reading{header: head, ok: true}
		}
		tree.Derive("reassembled", d.assembled)
		r.load(d.assembled, 0, "reassembled", tree)
	}
	d.readMessage(head)
	tree.Resume(0)
	return reading{head, mark{head.seq, head.qport, m.messageAck, m.commandAck}, true, r.ok(), m.masked}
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
