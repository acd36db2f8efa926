// Package quic decodes QUIC versions 1 and 2, and decrypts them with the secrets of a TLS
// key log. Each DATAGRAM frame is a message, and streams are cut into reliable messages.
package quic

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/decode/transport"
)

// Transports returns QUIC as a layer beneath a game's own messages. The first, "quic",
// works out how the game delimits the messages on a stream. The others state that in
// their names, such as "quic+u16be". Their Carry also takes nil, for opaque messages.
// The ring may be nil.
func Transports(ring *keys.Ring) []decode.Transport {
	all := []decode.Transport{layer{ring: ring}}
	for _, f := range framings {
		all = append(all, layer{ring: ring, framing: f})
	}
	return all
}

type layer struct {
	ring *keys.Ring
	// framing is nil if it is to be worked out.
	framing *framing
}

func (l layer) Name() string {
	if l.framing == nil {
		return "quic"
	}
	return "quic+" + l.framing.name
}

func (l layer) Carry(payloads decode.Payloads) decode.Protocol {
	recognizer, _ := payloads.(decode.Recognizer)
	return protocol{Protocol: kit(l.newParser).Carry(payloads), layer: l, recognizer: recognizer}
}

func (l layer) newParser() transport.Parser { return &parser{layer: l} }

func kit(newParser func() transport.Parser) decode.Transport {
	return transport.New(transport.Format{Name: "quic", Title: "QUIC", SeqBits: 62, NewParser: newParser})
}

// protocol is the kit's, with a detection that can decrypt.
type protocol struct {
	decode.Protocol
	layer layer
	// recognizer is nil for payloads that take all messages.
	recognizer decode.Recognizer
}

func (p protocol) Layers() []string { return decode.Layers(p.Protocol) }

func (p protocol) Traits() decode.Traits {
	traits := p.Protocol.Traits()
	traits.Encrypted = true
	traits.SkipsSequences = true
	return traits
}
