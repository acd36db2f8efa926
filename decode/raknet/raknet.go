// Package raknet decodes RakNet 4, and the rewrites that keep its layout.
//
// A message's data starts with its id byte. Ids below 0x86 are the library's own.
package raknet

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// New returns RakNet with opaque messages, as the protocol named "raknet". Each
// reliable message is an event.
func New() decode.Protocol { return Transport().Carry(nil) }

// Transport returns RakNet as a layer beneath a game's own messages.
func Transport() decode.Transport { return transport.New(format()) }

func format() transport.Format {
	return transport.Format{Name: "raknet", Title: "RakNet", SeqBits: numberBits, NewParser: func() transport.Parser { return &parser{} }}
}

const (
	numberBits = 24
	// proofs datagrams in agreement settle whether they have a time.
	proofs = 3

	encrypted = "The connection uses RakNet's encryption, so nothing after its handshake can be read."
)

// setup is what the datagrams have shown of the two programs.
type setup struct {
	// timed says that the build's congestion control puts a time in data and acks.
	timed     bool
	proofs    int
	encrypted bool
}

type parser struct {
	// learnt includes the datagram parsed last.
	known, learnt setup
}

func (p *parser) Clone() transport.Parser { return &parser{known: p.known} }

func (p *parser) Commit(decode.Direction, bool) { p.known = p.learnt }

func (p *parser) Parse(_ decode.Direction, payload []byte, out *transport.Datagram, tree *decode.Tree) error {
	p.learnt = p.known
	r := reader{Reader: decode.NewReader(payload, tree), out: out}
	switch {
	case isOffline(payload):
		isEncrypted := r.readOffline()
		if out.Handshake != transport.NoHandshake {
			p.learnt = setup{encrypted: isEncrypted}
		}
	case p.known.encrypted:
		r.Bytes("encrypted", len(payload))
		out.Opaque = "encrypted"
		out.Note = encrypted
	default:
		if p.learnt.proofs < proofs {
			p.guess(payload, out)
		}
		r.readConnected(p.learnt.timed)
	}
	return r.Err()
}

// guess finds whether the datagram is usual with a time or without.
func (p *parser) guess(payload []byte, scratch *transport.Datagram) {
	for _, timed := range []bool{p.known.timed, !p.known.timed} {
		r := reader{Reader: decode.NewReader(payload, nil), out: scratch}
		r.readConnected(timed)
		usual, isNack := r.OK() && !scratch.Unusual, len(scratch.Nacks) > 0
		scratch.Reset()
		if !usual {
			continue
		}
		if timed != p.known.timed {
			p.learnt = setup{timed: timed}
		}
		// A nack has no time in either build.
		if !isNack {
			p.learnt.proofs++
		}
		return
	}
}

// reader reads one datagram.
type reader struct {
	decode.Reader
	out *transport.Datagram
}

// refuse fails on the field read last, for a fault that a snap length cannot explain.
func (r *reader) refuse(format string, args ...any) {
	r.out.Unusual = r.out.Unusual || r.OK()
	r.Reject(format, args...)
}
