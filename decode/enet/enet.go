// Package enet decodes ENet 1.3, the reliable UDP library of Godot and many
// other games, alone or as the transport beneath a game's own messages.
package enet

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// New returns ENet with opaque messages, as the protocol named "enet". Each
// command that wants an ack is an event.
func New() decode.Protocol { return Transport().Carry(nil) }

// Transport returns ENet as a layer beneath a game's own messages.
func Transport() decode.Transport { return transport.New(format()) }

func format() transport.Format {
	return transport.Format{Name: "enet", Title: "ENet", NewParser: func() transport.Parser { return &parser{} }}
}
