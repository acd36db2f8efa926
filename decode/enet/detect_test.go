package enet

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

func TestDetectFindsTheServer(t *testing.T) {
	midGame := func(up, down func(tick int) []byte) (r recording) {
		for tick := 500; tick < 505; tick++ {
			r.add(tick, s2c, down(tick))
			r.add(tick, c2s, up(tick))
		}
		return r
	}
	sized := func(header, size int) func(int) []byte {
		return func(tick int) []byte {
			return summed(9, withHeader(header, plain(unreliableOf(0, 0, tick, "s"+string(make([]byte, size))))))
		}
	}
	var connecting, verifying recording
	connecting.add(0, c2s, opening(1))
	verifying.add(0, s2c, summed(1, timed(0, verifyOf(1))))
	for name, c := range map[string]struct {
		protocol decode.Protocol
		flow     recording
	}{
		"connect":      {New(), connecting},
		"verify":       {New(), verifying},
		"by peer id":   {New(), midGame(sized(2, 50), sized(0, 1))},
		"by size":      {New(), midGame(sized(0, 1), sized(0, 50))},
		"by direction": {Transport().Carry(game{}), midGame(func(tick int) []byte { return plain(unreliableOf(0, 0, tick, "i123456789")) }, sized(0, 1))},
		"in part":      {New(), midGame(sized(0, 1), func(int) []byte { return withHeader(flagCompressed, plain([]byte("some other compressor's bytes"))) })},
	} {
		if got, ok := c.protocol.Detect(c.flow); !ok || got != server {
			t.Errorf("%s: %v, %v", name, got, ok)
		}
	}
}

func TestDetectClaimsNoNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 600 {
		var flow recording
		for i := range 32 {
			// Small alphabets and a fixed header come nearest to passing.
			payload := make([]byte, random.IntN(24))
			for j := range payload {
				payload[j] = byte(random.IntN([]int{2, 8, 256}[round%3]))
			}
			flow.add(i, decode.Direction(i%2), slices.Concat(make([]byte, round%2*2), payload))
			if _, ok := New().Detect(flow); i&(i+1) == 0 && ok {
				t.Fatalf("round %d is claimed", round)
			}
		}
	}
	var same recording
	for i := range 64 {
		same.add(i, c2s, bytes.Repeat([]byte{1}, 10))
	}
	if _, ok := New().Detect(same); ok {
		t.Error("a repeated datagram is claimed")
	}
}
