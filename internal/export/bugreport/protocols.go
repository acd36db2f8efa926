package bugreport

import (
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
)

// protocol holds the traits that showing stored records needs. It is a
// [decode.Protocol] that claims no flow, and so is never asked to decode.
type protocol struct {
	Name         string   `json:"name"`
	Up           string   `json:"up,omitzero"`
	SparseTicks  bool     `json:"sparse_ticks,omitzero"`
	MissingInput string   `json:"missing_input,omitzero"`
	Encrypted    bool     `json:"encrypted,omitzero"`
	Stack        []string `json:"layers,omitzero"`
}

var ruleNames = []string{decode.MissingUnknown: "", decode.MissingRepeat: "repeat", decode.MissingSkip: "skip", decode.MissingZero: "zero"}

func protocolsOf(games []dissect.Game) []protocol {
	protocols := make([]protocol, len(games))
	for i, game := range games {
		t := game.Protocol.Traits()
		protocols[i] = protocol{t.Name, nameIn(roleNames, t.Up), t.SparseTicks, nameIn(ruleNames, t.MissingInput), t.Encrypted, decode.Layers(game.Protocol)}
	}
	return protocols
}

func (p protocol) Traits() decode.Traits {
	traits := decode.Traits{Name: p.Name, Up: decode.RoleY, SparseTicks: p.SparseTicks, MissingInput: valueIn[decode.MissingInputRule](ruleNames, p.MissingInput)}
	traits.Encrypted = p.Encrypted
	if p.Up == roleNames[decode.RoleZ] {
		traits.Up = decode.RoleZ
	}
	return traits
}

func (p protocol) Layers() []string {
	if len(p.Stack) == 0 {
		return []string{p.Name}
	}
	return p.Stack
}

func (protocol) Detect([]decode.Datagram) (netip.AddrPort, bool) { return netip.AddrPort{}, false }

func (protocol) NewDecoder() decode.Decoder { return nil }
