package enet

import (
	"hash/crc32"

	"github.com/tickscope/tickscope/decode"
)

// strayLimit datagrams in a row that cannot be the session's mean that the
// two ends have connected anew, and the capture missed the handshake.
const strayLimit = 4

// After stragglerLimit datagrams under its old ids, an end is taken to have kept them.
const stragglerLimit = 16

const otherSession = "Some datagrams belong to another ENet session or peer, and are left out."

type decoder struct {
	payloads decode.Payloads
	options  options
	session  session
	// retiredID is the connect id of the session before, whose datagrams may straggle.
	retiredID    uint32
	hasRetiredID bool

	// The rest serves one datagram.
	datagram datagram
	whole    []byte
	sizes    []int64
}

// session is the state that a new connect id ends.
type session struct {
	connectID    uint32
	hasConnectID bool
	senders      [2]sender
	// otherKey alone counts datagrams that fail. It takes a run of them to matter.
	otherKey otherKey
	// messages is nil where they are opaque.
	messages decode.MessageDecoder
}

func newDecoder(payloads decode.Payloads) *decoder {
	d := &decoder{payloads: payloads}
	d.beginSession()
	return d
}

func (d *decoder) beginSession() {
	d.retiredID, d.hasRetiredID = d.session.connectID, d.session.hasConnectID
	d.session = session{}
	if d.payloads != nil {
		d.session.messages = d.payloads.NewMessageDecoder()
	}
}

// restart begins a session with a datagram. Unless that is a handshake, the
// other direction may go on with the old session for a while.
func (d *decoder) restart(dir decode.Direction) {
	_, shakes := d.datagram.handshake()
	ours, other := &d.session.senders[dir], &d.session.senders[dir.Reverse()]
	past, hasPast := other.identity, other.hasIdentity && !shakes && ours.identity != d.datagram.header.identity()
	d.beginSession()
	other.past, other.hasPast = past, hasPast
}

func (d *decoder) Clone() decode.Decoder {
	clone := &decoder{payloads: d.payloads, options: d.options, session: d.session, retiredID: d.retiredID, hasRetiredID: d.hasRetiredID}
	for dir := range d.session.senders {
		clone.session.senders[dir] = d.session.senders[dir].clone()
	}
	if d.session.messages != nil {
		clone.session.messages = d.session.messages.Clone()
	}
	return clone
}

func (d *decoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	in := &d.datagram
	if err := in.readHeader(payload); err != nil {
		return err
	}
	// Everything that can fail comes first, and works on a copy.
	learnt, checksum := d.options, checksumUnverified
	readable, err := learnt.read(in)
	belongs, from := d.belonging(dir), &d.session.senders[dir]
	if id, known := d.checksumID(belongs); readable && in.hasChecksum && known {
		checksum, err = learnt.verify(in, id, packet)
	}
	if _, shakes := in.handshake(); belongs == sameSession && readable && !shakes {
		if belongs = d.continuing(dir, checksum); belongs != sameSession {
			checksum, err = checksumUnverified, nil
		}
	}
	in.showHeader(tree, checksum)
	if err != nil {
		in.showCommands(tree)
		return err
	}

	d.options = learnt
	if belongs == newSession {
		d.restart(dir)
		packet.Restarts = true
	}
	if belongs != straySession {
		from.digests[from.datagrams%keptDigests] = crc32.ChecksumIEEE(payload)
	}
	seq := from.datagrams
	from.datagrams++
	from.noteIdentity(in.header, belongs == straySession)
	switch {
	case !readable:
		packet.Kind, packet.Unreadable = "compressed", foreignCompressor
	case belongs == straySession:
		packet.Kind, packet.Unreadable = "other session", otherSession
		in.showCommands(tree)
	default:
		v := visit{decoder: d, dir: dir, from: from, seq: seq, packet: packet, tree: tree}
		v.run()
	}
	packet.Seq, packet.HasSeq = seq, true
	return nil
}

// belonging is how a datagram relates to the session so far.
type belonging uint8

const (
	sameSession belonging = iota
	newSession
	straySession
)

func (d *decoder) belonging(dir decode.Direction) belonging {
	s, from := &d.session, &d.session.senders[dir]
	if c, ok := d.datagram.handshake(); ok {
		underWay := len(s.senders[0].channels)+len(s.senders[1].channels) > 0
		switch id := c.get(connectID); {
		case s.hasConnectID && id == s.connectID:
			return sameSession
		case d.hasRetiredID && id == d.retiredID:
			return straySession
		case s.hasConnectID, underWay && c.kind() == connect:
			return newSession
		}
	}
	switch h := d.datagram.header; {
	case !from.hasIdentity && from.hasPast && h.identity() == from.past && from.strays < stragglerLimit:
	case !from.hasIdentity || h.peer() == noPeer || h.identity() == from.identity:
		return sameSession
	case h.identity() == from.stray && from.strays+1 >= strayLimit:
		return newSession
	}
	return straySession
}

// checksumID returns the connect id that goes into the datagram's checksum.
func (d *decoder) checksumID(belongs belonging) (id uint32, known bool) {
	if c, ok := d.datagram.handshake(); ok {
		return c.get(connectID), true
	}
	return d.session.connectID, d.datagram.header.peer() == noPeer || d.session.hasConnectID && belongs == sameSession
}
