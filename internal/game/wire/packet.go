// Package wire is the reference game's wire format, both ways. The game and the
// inspector share its one parser. docs/protocols/reference-wire-format.md specifies it.
package wire

import "github.com/tickscope/tickscope/decode"

// Version is that of the wire format.
const Version = 1

// Sizes of a datagram.
const (
	// MaxDatagram is the most bytes that an endpoint sends in one UDP payload.
	MaxDatagram = 1200
	// MaxBody is the largest message that travels without fragments.
	MaxBody = MaxDatagram - HeaderSize
)

// Packet is a parsed datagram. It points into the payload and is meant to be
// reused: once its storage has grown, parsing without a tree allocates nothing.
type Packet struct {
	Header
	// Message tells which of the members below is set. It is the header's kind,
	// except after a fragment that completes its message.
	Message Kind

	Challenge Challenge
	Response  Response
	// Goodbye is the body of a refuse or a disconnect.
	Goodbye  Goodbye
	Welcome  Welcome
	Input    Input
	Snapshot Snapshot
	Fragment Fragment
}

// Parse reads a datagram that travels in the given direction, and records its
// fields in tree unless that is nil. An error is a [*decode.Error].
func (p *Packet) Parse(dir decode.Direction, payload []byte, tree *decode.Tree) error {
	r := newReader(payload, "", tree)
	p.parse(&r, dir)
	return p.parseBody(&r, p.Kind)
}

func (p *Packet) parseBody(r *reader, kind Kind) error {
	if !r.OK() {
		return r.Err()
	}
	p.Message = kind
	switch kind {
	case KindConnect:
		parseConnect(r)
	case KindChallenge:
		p.Challenge.parse(r)
	case KindResponse:
		p.Response.parse(r)
	case KindRefuse, KindDisconnect:
		p.Goodbye.parse(r)
	case KindWelcome:
		p.Welcome.parse(r)
	case KindInput:
		p.Input.parse(r)
	case KindSnapshot:
		p.Snapshot.parse(r)
	case KindFragment:
		p.Fragment.parse(r, p.Dir)
	}
	return r.finish()
}
