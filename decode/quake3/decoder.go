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
}

// session is all that outlasts a datagram. What it points to never changes,
// apart from the slices that Clone copies.
type session struct {
	channel
	offer offer
	// joined says that the capture holds the channel's start.
	joined, closed bool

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
	if seq, ok := sequenceOf(payload); ok && d.opensChannel(dir, seq) {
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
	head, whole := d.read(dir, format, payload, tree)
	if !d.reader.ok() {
		return d.reader.err
	}

	packet.Kind, packet.Seq, packet.HasSeq, packet.Part = "fragment", uint64(head.seq), true, head.part
	if head.fragment {
		d.fragments[dir].store(head, payload[head.size:], whole)
	}
	if dir == decode.ClientToServer && d.offer.pending > 0 {
		d.offer.pending--
	}
	if whole {
		d.learn(head, d.message.masked)
		d.commit(head, packet)
	}
	d.newest[dir] = max(d.newest[dir], head.seq)
	return nil
}

// read reads a channel packet without changing the session. whole says that
// the packet completes a message, which is then in d.message.
func (d *decoder) read(dir decode.Direction, format format, payload []byte, tree *decode.Tree) (head header, whole bool) {
	r := &d.reader
	r.load(payload, 0, "", tree)
	head = d.readHeader(r, dir, format)
	if !r.ok() {
		return head, false
	}
	if head.fragment {
		piece := payload[head.size:]
		if r.recording() {
			r.noteRest("fragment data", byteCount(len(piece)))
		}
		if d.assembled, whole = d.fragments[dir].join(d.assembled[:0], head, piece); !whole {
			return head, false
		}
		tree.Derive("reassembled", d.assembled)
		r.load(d.assembled, 0, "reassembled", tree)
	}
	d.readMessage(head)
	tree.Resume(0)
	return head, true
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
	if d.read(dir, formatIOQ3, payload, nil); d.reader.ok() {
		return formatIOQ3
	}
	return formatLegacy
}
