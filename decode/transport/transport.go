package transport

import (
	"cmp"

	"github.com/tickscope/tickscope/decode"
)

// New returns a format as a layer beneath a game's own messages. Its Carry also
// takes nil, for a protocol whose messages are opaque; each reliable one is then an event.
func New(f Format) decode.Transport { return transport{f} }

type transport struct{ format Format }

func (t transport) Name() string { return t.format.Name }

func (t transport) Carry(payloads decode.Payloads) decode.Protocol {
	return protocol{format: t.format, payloads: payloads}
}

type protocol struct {
	format Format
	// payloads is nil where the messages are opaque.
	payloads decode.Payloads
}

func (p protocol) Traits() decode.Traits {
	traits := decode.Traits{
		Name:     p.format.Name,
		NoReplay: p.format.Title + "'s messages are the game's own; describe them with --protocol FILE.yaml",
		OwnKinds: true, OwnEventNames: true,
	}
	if p.payloads != nil {
		traits = p.payloads.Traits()
		traits.Name = cmp.Or(traits.Name, p.format.Name)
	}
	traits.SeqBits = cmp.Or(p.format.SeqBits, 64)
	traits.ImplicitSeq = p.format.SeqBits == 0
	traits.EventsAckedByPacket = traits.EventsAckedByPacket && p.format.NeverResends
	return traits
}

func (p protocol) Layers() []string {
	layers := []string{p.format.Name}
	if p.payloads != nil {
		layers = append(layers, decode.Layers(p.payloads)...)
	}
	return layers
}

func (p protocol) NewDecoder() decode.Decoder {
	d := &decoder{protocol: p, parser: p.format.NewParser()}
	d.beginSession()
	return d
}
