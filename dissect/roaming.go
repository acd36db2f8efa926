package dissect

import (
	"net/netip"

	"github.com/tickscope/tickscope/decode"
)

// maxAddressPairs bounds how often one connection's client may move.
const maxAddressPairs = 64

// roamKey identifies a client without its port.
type roamKey struct {
	game   *Game
	client netip.Addr
	server netip.AddrPort
	id     uint64
}

// noteClientID remembers by what a flow's client can be found from another port.
func (t *flowTable) noteClientID(f *flow, datagram *decode.Datagram) {
	id, ok := f.roamer.ClientID(datagram.Payload)
	known := f.roamKey.game != nil && f.roamKey.id == id
	if !ok || known {
		return
	}
	if t.roaming[f.roamKey] == f {
		delete(t.roaming, f.roamKey)
	}
	f.roamKey = roamKey{game: f.game, client: datagram.Src.Addr(), server: f.server, id: id}
	t.roaming[f.roamKey] = f
}

// roamedFrom returns the connection that a datagram from a new port continues, or nil.
func (t *flowTable) roamedFrom(datagram *decode.Datagram) *flow {
	if len(t.roaming) == 0 {
		return nil
	}
	for i := range t.options.Games {
		game := &t.options.Games[i]
		roamer, ok := game.Protocol.(decode.Roamer)
		if !ok {
			continue
		}
		id, ok := roamer.ClientID(datagram.Payload)
		f := t.roaming[roamKey{game: game, client: datagram.Src.Addr(), server: datagram.Dst, id: id}]
		if !ok || f == nil || len(f.known) >= maxAddressPairs {
			continue
		}
		t.age(f)
		if !f.ended {
			return f
		}
	}
	return nil
}
