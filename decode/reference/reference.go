// Package reference decodes the traffic of tickscope's reference game, whose
// wire format docs/protocols/reference-wire-format.md specifies.
package reference

import (
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

// New returns the protocol, whose name is "reference".
func New() decode.Protocol { return protocol{} }

type protocol struct{}

func (protocol) Traits() decode.Traits {
	return decode.Traits{
		Name: "reference", SeqBits: 16, MissingInput: decode.MissingRepeat, Up: decode.RoleY,
		RepeatsEvents: true, OwnKinds: true, OwnEventNames: true,
	}
}

func (protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	for i := range flow {
		datagram := &flow[i]
		dir, found := wire.Sniff(datagram.Payload, datagram.Truncated())
		if !found {
			continue
		}
		server, ok = ends.ServerOf(datagram, dir), true
		// A checksum outweighs the bare headers of truncated datagrams.
		if !datagram.Truncated() {
			break
		}
	}
	return server, ok
}

func (protocol) NewDecoder() decode.Decoder { return &decoder{} }
