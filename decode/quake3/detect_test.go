package quake3_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// detect asks about ever longer prefixes of a flow, as the dissector does.
func detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	for size := 1; size <= 64 && !ok; size *= 2 {
		server, ok = quake3.New().Detect(flow[:min(size, len(flow))])
	}
	return server, ok
}

func TestDetectsFromAnyStart(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		for start := 0; start < len(r.flow)-150; start += 1 + start/40 {
			if server, ok := detect(r.flow[start:]); !ok || server.Port() != r.port {
				t.Errorf("from frame %d: server %v, detected %t", r.flow[start].Frame, server, ok)
			}
		}
	})
}

func TestDetectsDespiteSnapLengthAndDamage(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		cut, damaged := slices.Clone(r.flow[200:264]), slices.Clone(r.flow[200:264])
		for i := range cut {
			cut[i].Payload = cut[i].Payload[:min(22, len(cut[i].Payload))]
		}
		damaged[0].Payload = bytes.Repeat([]byte{0x5a}, 40)
		for name, flow := range map[string][]decode.Datagram{"cut": cut, "damaged": damaged} {
			if server, ok := detect(flow); !ok || server.Port() != r.port {
				t.Errorf("%s: server %v, detected %t", name, server, ok)
			}
		}
	})
}

func TestClaimsNoOtherCapture(t *testing.T) {
	flows := 0
	for _, path := range corpustest.Captures(t, "capture-files", "own-protocols/*") {
		all, _ := readCapture(path) // some are damaged on purpose
		for _, flow := range splitFlows(all) {
			flows++
			for start := 0; start < len(flow); start += 61 {
				if _, ok := detect(flow[start:]); ok {
					t.Errorf("%s: claimed the flow at frame %d", path, flow[start].Frame)
				}
			}
		}
	}
	if flows == 0 {
		t.Error("no flow was read")
	}
}

var ends = [2]netip.AddrPort{netip.MustParseAddrPort("192.0.2.7:27960"), netip.MustParseAddrPort("192.0.2.1:4000")}

func datagramOf(dir decode.Direction, payload []byte) decode.Datagram {
	return decode.Datagram{Src: ends[dir], Dst: ends[dir.Reverse()], Payload: payload, Length: len(payload)}
}

func TestClaimsNoLookalike(t *testing.T) {
	random := rand.NewChaCha8([32]byte{3})
	noise := func() []byte {
		data := make([]byte, random.Uint64()%60)
		_, _ = random.Read(data)
		return data
	}
	counted := func(i int, rest []byte) []byte {
		return append(binary.LittleEndian.AppendUint32(nil, uint32(i/2+1)), rest...)
	}
	for name, payload := range map[string]func(i int) []byte{
		"random":             func(int) []byte { return noise() },
		"counter and random": func(i int) []byte { return counted(i, noise()) },
		"counter and zeros":  func(i int) []byte { return counted(i, make([]byte, 30)) },
		"counter and filler": func(i int) []byte { return counted(i, bytes.Repeat([]byte{0xaa}, 30)) },
		"counter and ack":    func(i int) []byte { return counted(i, counted(i, noise())) },
		"server query":       func(int) []byte { return outOfBand("TSource Engine Query\x00") },
		"plain connect":      func(int) []byte { return outOfBand(`connect 48 1234 "\prot\3"`) },
		"a related game":     func(int) []byte { return connect(`\challenge\5\qport\9\protocol\84`) },
	} {
		for range 50 {
			var flow []decode.Datagram
			for i := range 64 {
				flow = append(flow, datagramOf(decode.Direction(i%2), payload(i)))
			}
			if _, ok := detect(flow); ok {
				t.Fatalf("claimed %s", name)
			}
		}
	}
}

func TestDetectsIOQ3MidGameWithClientOnTheDefaultPort(t *testing.T) {
	g := newGame(t, ioq3)
	var flow []decode.Datagram
	for i := range int32(4) {
		flow = append(flow, datagramOf(s2c, g.server(g.snapshot(50*i, 0, 0, nil))), datagramOf(c2s, g.client(g.move(input{tick: 8 * i}))))
	}
	if server, ok := detect(flow); !ok || server != ends[s2c] {
		t.Errorf("server %v, detected %t", server, ok)
	}
}
