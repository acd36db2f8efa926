package schema_test

import (
	"fmt"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

func TestRejoinWithoutConnect(t *testing.T) {
	for _, start := range []int{10, 900, 50000} {
		for _, lag := range []int{0, 20} {
			t.Run(fmt.Sprint(start, lag), func(t *testing.T) { checkRejoin(t, start, lag) })
		}
	}
}

// checkRejoin begins a second session at the sequence start. The server stays
// with the first for lag datagrams.
func checkRejoin(t *testing.T, start, lag int) {
	const length = 1000
	decoder, restarts := parse(t, described(narrowTicks)).NewDecoder(), 0
	send := func(dir decode.Direction, seq, tick int) (p decode.Packet) {
		payload := []byte{byte(seq), byte(seq >> 8), byte(tick), byte(tick)}
		if err := decoder.Decode(dir, payload[:3+dir], &p, nil); err != nil {
			t.Fatal(err)
		}
		if p.Restarts {
			restarts++
		}
		return p
	}
	// The capture ends with late copies, which are no new session.
	for i := range length + 100 {
		seq := i - i/length*100
		if !send(decode.ClientToServer, seq, seq).HasSeq || !send(decode.ServerToClient, seq, seq).HasSeq {
			t.Fatalf("datagram %d is left out", i)
		}
	}
	for range 10 {
		if decoder.Decode(decode.ClientToServer, []byte{3, 0}, &decode.Packet{}, nil) == nil {
			t.Fatal("a cut datagram with an old sequence is not malformed")
		}
	}
	for i := range 50 {
		p := send(decode.ClientToServer, start+i, 7+i)
		if p.HasSeq != (i >= 3) || p.HasSeq && p.Inputs.IDs[0].Tick != int64(7+i) {
			t.Fatalf("input %d: %+v", i, p)
		}
		if i >= lag {
			p = send(decode.ServerToClient, start+i, 7+i)
		} else {
			p = send(decode.ServerToClient, length+i, length+i)
		}
		if restarts > 0 && p.HasSeq != (i >= lag) {
			t.Fatalf("snapshot %d: %+v", i, p)
		}
	}
	if restarts != 1 {
		t.Errorf("%d restarts", restarts)
	}
}
