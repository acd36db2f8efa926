package schema_test

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

const kartHeader = "{skip: 32}, s: {type: u16, role: sequence}, a: {type: u16, role: ack}"

// withServerAt moves the server, so that its port is no clue.
func withServerAt(flow []decode.Datagram, server netip.AddrPort) []decode.Datagram {
	flow = slices.Clone(flow)
	for i := range flow {
		if d := &flow[i]; direction(d) == decode.ServerToClient {
			d.Src = server
		} else {
			d.Dst = server
		}
	}
	return flow
}

func TestDetectFindsTheServer(t *testing.T) {
	kart, flow := parse(t, readFile(t, kartYAML)), flowOf(readCapture(t, kartPcap), 51003)
	high, low := netip.MustParseAddrPort("192.0.2.1:65000"), netip.MustParseAddrPort("192.0.2.1:7000")
	expect := func(what string, protocol decode.Protocol, flow []decode.Datagram, server netip.AddrPort) {
		t.Helper()
		if got, ok := protocol.Detect(withServerAt(flow, server)); !ok || got != server {
			t.Errorf("%s: got %v, %v", what, got, ok)
		}
	}
	expect("a lone connect", kart, flow[:1], high)
	expect("a header, by who spoke first", parse(t, described(kartHeader)), flow[:8], high)
	for start := 100; start < 130; start++ {
		part := slices.Clone(flow[start : start+8])
		expect("a header, by port", parse(t, described("server_port: 65000\n|\n"+kartHeader)), part, high)
		expect("a header, by port class", parse(t, described(kartHeader)), part, low)
		part[0].Payload, part[3].Payload = []byte("junk"), part[3].Payload[:5]
		part[0].Length, part[3].Length = 4, 5
		expect("damaged, mid-game", kart, part, high)
	}
}

func TestTheServerPortOutweighsALayoutThatEndsWellByChance(t *testing.T) {
	protocol := parse(t, "version: 1\nserver_port: 2342\nlayout:\n  - if: sender == client\n    then: [{tick: u32}]\n  - unknown: rest\n")
	server, client := netip.MustParseAddrPort("192.0.2.1:2342"), netip.MustParseAddrPort("192.0.2.2:40000")
	var flow []decode.Datagram
	for range 20 {
		flow = append(flow,
			decode.Datagram{Src: client, Dst: server, Payload: make([]byte, 9), Length: 9},
			decode.Datagram{Src: server, Dst: client, Payload: make([]byte, 4), Length: 4})
	}
	if got, ok := protocol.Detect(flow); !ok || got != server {
		t.Errorf("got %v, %v", got, ok)
	}
}

func TestDetectLeavesOtherTrafficAlone(t *testing.T) {
	noise, random := slices.Clone(flowOf(readCapture(t, kartPcap), 51003)[:64]), rand.NewChaCha8([32]byte{1})
	for i := range noise {
		noise[i].Payload = make([]byte, noise[i].Length)
		_, _ = random.Read(noise[i].Payload)
	}
	for _, text := range []string{readFile(t, kartYAML), readFile(t, skirmishYAML), described(kartHeader)} {
		protocol := parse(t, text)
		for name, flow := range map[string][]decode.Datagram{"noise": noise, "dungeon": flowOf(readCapture(t, dungeonPcap), 52001)[:64]} {
			for n := range len(flow) + 1 {
				if _, ok := protocol.Detect(flow[:n]); ok {
					t.Errorf("%s claims %d datagrams of %s", protocol.Traits().Name, n, name)
				}
			}
		}
	}
}
