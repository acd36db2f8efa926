package ends

import (
	"net/netip"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

func TestGuess(t *testing.T) {
	for _, row := range []struct {
		why            string
		client, server string
		// down is what the server sends for each 100 bytes of the client's.
		down int
	}{
		{"a well-known port", "192.0.2.7:27500", "192.0.2.1:443", 100},
		{"a port that consoles send from", "192.0.2.7:3074", "192.0.2.1:40300", 100},
		{"WireGuard's port", "192.0.2.7:36116", "192.0.2.1:51820", 100},
		{"a registered port", "192.0.2.7:50000", "10.0.0.1:7777", 10},
		{"a public address", "192.168.1.7:50000", "192.0.2.1:60000", 100},
		{"far more bytes", "192.0.2.7:50000", "192.0.2.1:60000", 400},
	} {
		client, server := netip.MustParseAddrPort(row.client), netip.MustParseAddrPort(row.server)
		// The capture starts mid-game, so the server happens to speak first.
		flow := []decode.Datagram{{Src: server, Dst: client, Length: row.down}, {Src: client, Dst: server, Length: 100}}
		if got := Guess(flow); got != server {
			t.Errorf("%s: the server is taken to be %v", row.why, got)
		}
	}
}
