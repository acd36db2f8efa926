// Package decodetest holds a protocol to the contract of package decode. Give
// [Check] some real traffic in a test, and [Fuzz] the same in a fuzz target.
package decodetest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

// detectDatagrams is the most that the dissector shows to Detect.
const detectDatagrams = 64

// Flow is the datagrams between two addresses, in capture order.
type Flow []decode.Datagram

// Load reads a capture file, and returns its flows in order of their first datagram.
func Load(tb testing.TB, path string) (flows []Flow) {
	tb.Helper()
	reader, err := capture.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer reader.Close()
	places := map[[2]netip.AddrPort]int{}
	for {
		var datagram decode.Datagram
		if err := reader.Next(&datagram); errors.Is(err, io.EOF) {
			return flows
		} else if err != nil {
			tb.Fatal(err)
		}
		datagram.Payload = bytes.Clone(datagram.Payload)
		place, known := places[[2]netip.AddrPort{datagram.Src, datagram.Dst}]
		if !known {
			place = len(flows)
			places[[2]netip.AddrPort{datagram.Src, datagram.Dst}] = place
			places[[2]netip.AddrPort{datagram.Dst, datagram.Src}] = place
			flows = append(flows, nil)
		}
		flows[place] = append(flows[place], datagram)
	}
}

// Check fails the test unless the protocol detects an intact flow, decodes all of
// it, and keeps the contract throughout:
//   - A packet is well-formed, and so is its field tree.
//   - The packet is the same with a tree and without, and within an envelope.
//   - A clone goes on as its original would have, whatever that is given later.
//   - A datagram that fails leaves no trace.
//   - The decoder neither changes a payload nor keeps pointing into it.
//   - Damaged, reordered, repeated and absent datagrams cause no panic.
func Check(tb testing.TB, protocol decode.Protocol, flow Flow) {
	tb.Helper()
	server := detect(tb, protocol, flow)
	pair := NewPair(tb, protocol)
	for i := range flow {
		datagram := &flow[i]
		dir := ends.Direction(datagram, server)
		pair.disturb(server, flow[i:min(i+3, len(flow))])
		packet, err := pair.Decode(dir, datagram.Payload)
		if err != nil || packet.Rejected != nil {
			tb.Fatalf("frame %d does not decode: %v", datagram.Frame, errors.Join(err, packet.Rejected))
		}
	}
	checkDamaged(tb, protocol, flow, server)
}

func detect(tb testing.TB, protocol decode.Protocol, flow Flow) netip.AddrPort {
	tb.Helper()
	if _, ok := protocol.Detect(nil); ok {
		tb.Fatal("Detect claims an empty flow")
	}
	server, ok := protocol.Detect(flow[:min(len(flow), detectDatagrams)])
	if !ok {
		tb.Fatalf("Detect does not claim the flow from its first %d datagrams", detectDatagrams)
	}
	if server != flow[0].Src && server != flow[0].Dst {
		tb.Fatalf("Detect names %v as the server, which is neither end", server)
	}
	return server
}

// checkDamaged plays the start of the flow over a very bad network.
func checkDamaged(tb testing.TB, protocol decode.Protocol, flow Flow, server netip.AddrPort) {
	tb.Helper()
	const most = 300
	random := rand.New(rand.NewPCG(1, 2))
	pair := NewPair(tb, protocol)
	var damaged Flow
	for i := range min(len(flow), most) {
		datagram := flow[min(i+random.IntN(3), len(flow)-1)]
		datagram.Payload = slices.Clone(datagram.Payload)
		if size := len(datagram.Payload); size > 0 && random.IntN(3) == 0 {
			datagram.Payload[random.IntN(size)] ^= 1 << random.IntN(8)
		} else if size > 0 && random.IntN(8) == 0 {
			datagram.Payload = datagram.Payload[:random.IntN(size)]
		}
		_, _ = pair.Decode(ends.Direction(&datagram, server), datagram.Payload)
		damaged = append(damaged, datagram)
	}
	protocol.Detect(damaged[:min(len(damaged), detectDatagrams)])
}

// Fuzz runs a fuzz target. Each input is two payloads, which are given in turn
// to a decoder that is new or in the middle of the flow.
func Fuzz(f *testing.F, protocol decode.Protocol, flow Flow) {
	f.Helper()
	server := detect(f, protocol, flow)
	pair := NewPair(f, protocol)
	starts := []*Pair{pair.clone(f)}
	nextSeed := 0
	for i := range len(flow) - 1 {
		dir := ends.Direction(&flow[i], server)
		if i == nextSeed {
			starts = append(starts, pair.clone(f))
			f.Add(uint8(len(starts)-1), uint8(dir), flow[i].Payload, uint8(ends.Direction(&flow[i+1], server)), flow[i+1].Payload)
			nextSeed += 1 + i/2
		}
		_, _ = pair.Decode(dir, flow[i].Payload)
	}
	addresses := [2]netip.AddrPort{flow[0].Src, flow[0].Dst}
	f.Fuzz(func(t *testing.T, start, firstDir uint8, first []byte, secondDir uint8, second []byte) {
		pair := starts[int(start)%len(starts)].clone(t)
		var made Flow
		for i, payload := range [][]byte{first, second, first, second} {
			dir := decode.Direction([]uint8{firstDir, secondDir}[i%2] & 1)
			_, _ = pair.Decode(dir, payload)
			made = append(made, decode.Datagram{Src: addresses[dir], Dst: addresses[dir.Reverse()], Payload: payload, Length: len(payload)})
		}
		protocol.Detect(made)
	})
}

// Held returns by how many bytes the live heap grows while feed gives a decoder
// its datagrams. No other test may run meanwhile.
func Held(decoder decode.Decoder, feed func()) int64 {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	feed()
	defer runtime.KeepAlive(decoder)
	return live() - before
}
