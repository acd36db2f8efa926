package quake3_test

import (
	"errors"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/quake3"
)

// FuzzDecode offers two payloads to a decoder that is new, or has joined a game
// in either format.
func FuzzDecode(f *testing.F) {
	starts := []decode.Decoder{quake3.New().NewDecoder()}
	for _, format := range []format{legacy, ioq3} {
		g, start := newGame(f, format), uint8(len(starts))
		g.join()
		starts = append(starts, g.decoder)
		snapshot := g.server(g.command(s2c, "cs 1 \"\\sv_serverid\\7\"") + g.snapshot(50, 0, 0, player{commandTime: 8}, num(10, 9)+"1"))
		move := g.client(g.command(c2s, "say hi") + g.move(input{8, 1, 2}, input{8, 2, 2}))
		fragment := g.serverFragments(g.gamestate("q3dm2", 200, 2))[0]
		for _, start := range []uint8{0, start} {
			f.Add(start, true, snapshot, false, move)
			f.Add(start, false, g.request(), true, g.response())
			f.Add(start, true, fragment, true, snapshot)
		}
	}
	f.Fuzz(func(t *testing.T, start uint8, firstDown bool, first []byte, secondDown bool, second []byte) {
		dirs := map[bool]decode.Direction{false: c2s, true: s2c}
		before := starts[int(start)%len(starts)]
		d, tree := before.Clone(), decode.NewTree(first)
		got, err := outcome(d, dirs[firstDown], first, tree)
		twin := before.Clone()
		if want, _ := outcome(twin, dirs[firstDown], first, nil); got != want {
			t.Fatalf("with a tree: %s\nwithout: %s", got, want)
		}
		var failure *decode.Error
		switch {
		case err == nil:
			checkTiling(t, tree)
		case errors.As(err, &failure):
			twin = before.Clone()
		default:
			t.Fatalf("%v is not a *decode.Error", err)
		}
		got, _ = outcome(d, dirs[secondDown], second, nil)
		if want, _ := outcome(twin, dirs[secondDown], second, nil); got != want {
			t.Fatalf("after the error %v: %s\nwant: %s", err, got, want)
		}
	})
}

// FuzzDetect reads a flow as datagrams, each after a byte of flags and a length.
func FuzzDetect(f *testing.F) {
	r := shippedRecording(f)
	for _, start := range []int{0, 300} {
		var seed []byte
		for i := start; i < start+16; i++ {
			payload := r.flow[i].Payload[:min(255, len(r.flow[i].Payload))]
			seed = append(append(seed, byte(r.dir(i)), byte(len(payload))), payload...)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var flow []decode.Datagram
		for len(data) >= 2 && len(flow) < 64 {
			end := min(2+int(data[1]), len(data))
			datagram := datagramOf(decode.Direction(data[0]&1), data[2:end])
			datagram.Length += int(data[0] & 2)
			flow, data = append(flow, datagram), data[end:]
		}
		if server, ok := quake3.New().Detect(flow); ok && server != ends[c2s] && server != ends[s2c] {
			t.Fatalf("the server %v is not in the flow", server)
		}
	})
}
