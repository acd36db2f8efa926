package trial

import (
	"fmt"
	"net/netip"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxServers bounds the servers whose unrecognised traffic is counted.
const maxServers = 4096

// reach is how much of a capture the description was tried on.
type reach struct {
	// all counts the datagrams of every flow. recognised counts those of the
	// connections, and undecoded those of the connections that were mostly not decoded.
	all, recognised, undecoded int64
	whyUndecoded               string
	// servers holds those of the connections, and missed the datagrams of other flows by each of their ends.
	servers map[netip.AddrPort]bool
	missed  map[netip.AddrPort]int64
}

func (r *reach) add(c *record.Connection, recognised bool) {
	r.all += c.Packets
	if r.servers == nil {
		r.servers, r.missed = map[netip.AddrPort]bool{}, map[netip.AddrPort]int64{}
	}
	if !recognised {
		for _, end := range []netip.AddrPort{c.Client, c.Server} {
			if len(r.missed) < maxServers || r.missed[end] > 0 {
				r.missed[end] += c.Packets
			}
		}
		return
	}
	if len(r.servers) < maxServers {
		r.servers[c.Server] = true
	}
	r.recognised += c.Packets
	if decoding := c.AnalysisOf(record.KindMalformed); !decoding.Conclusive() {
		r.undecoded += c.Packets
		r.whyUndecoded = decoding.Reason
	}
}

// tooLittle says why the trial proves nothing though no datagram failed, or returns "".
func (t *Trial) tooLittle() string {
	// A few datagrams among many can fit by chance.
	const few, smallShare = 32, 10
	var missed int64
	for server := range t.reach.servers {
		missed += t.reach.missed[server]
	}
	decoded := int64(t.recognised.decoded)
	switch {
	case 2*t.reach.undecoded > t.reach.recognised:
		return t.reach.whyUndecoded
	case missed > decoded:
		return fmt.Sprintf("%s of the same server are in flows that are not recognised", words.Count(missed, "datagram"))
	case decoded == 0 || (decoded < few && smallShare*decoded < t.reach.all):
		return fmt.Sprintf("only %d of the capture's %s", decoded, words.Count(t.reach.all, "datagram"))
	case t.recognised.described > 0:
		return ""
	case t.description.HasPayload():
		return `no message meets a "where". Compare its names with those above; Godot 4 needs --project for them, and Mirror --signatures`
	}
	return "no field of the description was read from any message"
}
