// Package enet decodes ENet 1.3, the reliable UDP library of Godot and many
// other games, alone or as the transport beneath a game's own messages.
package enet

import "github.com/tickscope/tickscope/decode"

const name = "enet"

// New returns ENet with opaque messages, as the protocol named "enet". Each
// command that wants an ack is an event.
func New() decode.Protocol { return protocol{} }

// Transport returns ENet as a layer beneath a game's own messages.
func Transport() decode.Transport { return transport{} }

type transport struct{}

func (transport) Name() string { return name }

func (transport) Carry(payloads decode.Payloads) decode.Protocol { return protocol{payloads} }

type protocol struct {
	// payloads is nil where the messages are opaque.
	payloads decode.Payloads
}

func (p protocol) Traits() decode.Traits {
	traits := decode.Traits{Name: name, NoReplay: "ENet's messages are the game's own; describe them with --protocol FILE.yaml"}
	if p.payloads != nil {
		traits = p.payloads.Traits()
	}
	traits.SeqBits, traits.ImplicitSeq, traits.EventsAckedByPacket = 64, true, false
	return traits
}

func (p protocol) NewDecoder() decode.Decoder { return newDecoder(p.payloads) }
