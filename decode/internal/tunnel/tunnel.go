// Package tunnel is what netcode.io and DTLS share. Both encrypt each packet and number
// it in the clear, and carry either the game's messages or another protocol's datagrams.
package tunnel

import (
	"encoding/hex"
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// Damaged is the note for a packet that fails under a key which has opened others.
const Damaged = "Some packets do not decrypt with their session's key: they are damaged, or of a session whose handshake is not in the capture."

// Format is all that a tunnel writes.
type Format struct {
	// Name identifies the tunnel in flags and records. Title is its name in a sentence.
	Name, Title string
	// NewOpener returns an opener that also gives the packet the sequence of the clear
	// header. It may return a [*decode.BundleError].
	NewOpener func() decode.Opener
	// Detect judges a flow that is not empty.
	Detect func(flow []decode.Datagram) Claim
}

// Claim is what a format makes of a flow.
type Claim struct {
	Server netip.AddrPort
	OK     bool
	// Waits says that more datagrams may overturn the answer.
	Waits bool
}

// New returns a format as a layer. Its Carry also takes nil, for opaque messages.
func New(f Format) decode.Tunnel { return layer{f} }

type layer struct{ format Format }

func (l layer) Name() string { return l.format.Name }

func (l layer) Carry(payloads decode.Payloads) decode.Protocol {
	whole := transport.Format{Name: l.format.Name, Title: l.format.Title, NewParser: func() transport.Parser { return wholeMessages{} }}
	inner := transport.New(whole).Carry(payloads)
	recognizer, mustRecognize := payloads.(decode.Recognizer)
	return &protocol{
		format: l.format, inner: inner, layers: decode.Layers(inner), name: inner.Traits().Name,
		ownSequence: true, claimsLocked: !mustRecognize, recognize: byMessages(recognizer),
	}
}

func (l layer) Enclose(inner decode.Protocol) decode.Protocol { return l.around(inner) }

func (l layer) Assume(inner decode.Protocol) decode.Protocol {
	p := l.around(inner)
	p.claimsLocked = true
	return p
}

func (l layer) around(inner decode.Protocol) *protocol {
	traits, layers := inner.Traits(), decode.Layers(inner)
	name := traits.Name
	// A stack goes by its outermost layer, unless a description has named it.
	_, isLayered := inner.(decode.Layered)
	_, isDescribed := inner.(decode.Payloads)
	if isLayered && !isDescribed && name == layers[0] {
		name = l.format.Name
	}
	return &protocol{
		format: l.format, inner: inner, layers: append([]string{l.format.Name}, layers...), name: name,
		ownSequence: traits.SeqBits == 0, recognize: byProtocol(inner),
	}
}

type protocol struct {
	format Format
	inner  decode.Protocol
	name   string
	layers []string
	// ownSequence says that the tunnel numbers the packets, since inner does not.
	ownSequence  bool
	claimsLocked bool
	// recognize judges the decrypted datagrams of a flow.
	recognize func(opened []decode.Datagram, server netip.AddrPort) decode.Recognition
}

func (p *protocol) Layers() []string { return p.layers }

func (p *protocol) Traits() decode.Traits {
	traits := p.inner.Traits()
	traits.Name = p.name
	traits.Encrypted = true
	if p.ownSequence {
		traits.SeqBits = 64
		traits.ImplicitSeq = false
	}
	return traits
}

func (p *protocol) NewDecoder() decode.Decoder {
	return &decoder{protocol: p, seqBits: p.Traits().SeqBits, opener: p.format.NewOpener(), inner: p.inner.NewDecoder()}
}

// wholeMessages takes each datagram for one message.
type wholeMessages struct{}

func (wholeMessages) Parse(_ decode.Direction, payload []byte, out *transport.Datagram, tree *decode.Tree) error {
	r := decode.NewReader(payload, tree)
	part := out.Add(transport.Plain, "message")
	part.Data = r.Bytes("message", len(payload))
	part.Place = transport.PlaceOf(&r, part.Data)
	return nil
}

func (wholeMessages) Commit(decode.Direction, bool) {}

func (w wholeMessages) Clone() transport.Parser { return w }

// Abridge returns enough of a ClientHello's random, which is no secret, to find its line in a key log.
func Abridge(random [32]byte) string { return hex.EncodeToString(random[:8]) + "…" }
