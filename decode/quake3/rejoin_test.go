package quake3_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/quake3"
)

// next encodes an everyday packet.
func (g *game) next(dir decode.Direction) []byte {
	tick := int32(g.feed%1000 + 50*g.seq[dir])
	if dir == c2s {
		return g.client(g.move(input{tick: tick, yaw: 7}, input{tick: tick + 8, yaw: 9}))
	}
	return g.server(g.snapshot(tick, 0, 0, player{commandTime: int(tick)}))
}

// played joins, and plays for some packets each way.
func played(t *testing.T, f format, packets int) *game {
	g := newGame(t, f)
	g.join()
	for i := range packets {
		if i < 3 {
			g.up(g.command(c2s, fmt.Sprint("say ", i)))
			g.down(g.command(s2c, fmt.Sprint("print ", i)))
		}
		g.see(c2s, g.next(c2s))
		g.see(s2c, g.next(s2c))
	}
	return g
}

// successor is a session on the same addresses whose start nobody saw.
func (g *game) successor(f format, shift [2]int, commands int) *game {
	next := newGame(g.tb, f)
	next.decoder, next.challenge, next.serverID, next.feed = g.decoder, 0x1badcafe, g.serverID, 0x5eed
	for _, dir := range []decode.Direction{c2s, s2c} {
		next.seq[dir] = uint32(int(g.seq[dir]) + shift[dir])
		for i := range commands {
			next.command(dir, fmt.Sprint("other ", i))
		}
	}
	return next
}

func TestRejoinWithoutHandshake(t *testing.T) {
	for _, formats := range [][2]format{{legacy, legacy}, {legacy, ioq3}, {ioq3, legacy}, {ioq3, ioq3}} {
		first := played(t, formats[0], 600)
		for _, shift := range [][2]int{{-550, -550}, {-20, -20}, {2, 2}, {2, -100}, {-100, 2}, {900, 900}} {
			for _, lag := range [][2]int{{0, 0}, {20, 0}, {0, 20}} {
				t.Run(fmt.Sprint(formats, shift, lag), func(t *testing.T) {
					old := *first
					old.tb, old.decoder = t, first.decoder.Clone()
					checkRejoin(t, &old, old.successor(formats[1], shift, 2), lag)
				})
			}
		}
	}
}

// checkRejoin lets each direction stay with the old session for lag packets.
func checkRejoin(t *testing.T, old, next *game, lag [2]int) {
	restarts := 0
	for i := range 40 {
		for _, dir := range []decode.Direction{c2s, s2c} {
			if i < lag[dir] {
				packet := old.see(dir, old.next(dir))
				equal(t, "a straggler is read", restarts > 0 && packet.HasSeq, false)
				continue
			}
			packet := next.see(dir, next.next(dir))
			if packet.Restarts {
				restarts++
			}
			equal(t, "read as the old session", restarts == 0 && packet.HasSeq, false)
			equal(t, "input values", len(packet.Inputs.Missing), len(packet.Inputs.Raw))
			if i > 30 {
				equal(t, "sequence", packet.Seq, uint64(next.seq[dir]))
				equal(t, "snapshot", len(packet.Snapshots) == 1, dir == s2c && next.format == ioq3)
			}
		}
	}
	equal(t, "restarts", restarts, 1)
}

func TestRejoinUnderTheSameChallenge(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		old := played(t, g.format, 200)
		next := old.successor(g.format, [2]int{-150, -150}, 2)
		next.challenge = old.challenge
		checkRejoin(t, old, next, [2]int{})
	})
}

func TestRejoinThatOnlyTheKeyReveals(t *testing.T) {
	next := played(t, legacy, 50).successor(legacy, [2]int{2, 2}, 3)
	var failures, restarts int
	for i := range 100 {
		var packet decode.Packet
		dir := decode.Direction(i % 2)
		if next.decoder.Decode(dir, next.next(dir), &packet, nil) != nil {
			failures++
		} else if packet.Restarts {
			restarts++
		}
	}
	equal(t, "failures and restarts", [2]int{failures, restarts}, [2]int{7, 1})
}

func TestAFlippedBitIsNoOtherSession(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g = played(t, g.format, 200)
		for _, dir := range []decode.Direction{c2s, s2c} {
			sender := *g
			payload := sender.next(dir)
			for bit := range 8 * len(payload) {
				twin, damaged := sender, slices.Clone(payload)
				twin.decoder = g.decoder.Clone()
				damaged[bit/8] ^= 1 << (bit % 8)
				var packet decode.Packet
				if twin.decoder.Decode(dir, damaged, &packet, nil) == nil && !packet.HasSeq {
					t.Errorf("%v, bit %d: taken for another session", dir, bit)
				}
				for range 6 {
					equal(t, "restarts", twin.see(dir, twin.next(dir)).Restarts, false)
				}
				twin.readable(t)
			}
		}
	})
}

func TestLateCopiesChangeNothing(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		for _, delay := range []int{1, 20, 400} {
			plain, doubled := quake3.New().NewDecoder(), quake3.New().NewDecoder()
			for i := range r.flow {
				want, _ := outcome(plain, r.dir(i), r.flow[i].Payload, nil)
				if got, _ := outcome(doubled, r.dir(i), r.flow[i].Payload, nil); got != want {
					t.Fatalf("delay %d, datagram %d: got %swant %s", delay, i, got, want)
				}
				if i < delay {
					continue
				}
				var p decode.Packet
				err := doubled.Decode(r.dir(i-delay), r.flow[i-delay].Payload, &p, nil)
				if err != nil || p.Restarts || p.Unreadable != "" || len(p.Events)+len(p.Inputs.IDs)+len(p.Snapshots) > 0 {
					t.Fatalf("delay %d, copy of datagram %d: %v %+v", delay, i-delay, err, p)
				}
			}
		}
	})
}

func TestTheSameGameTwice(t *testing.T) {
	r, d := shippedRecording(t), quake3.New().NewDecoder()
	var snapshots [2]int
	for round := range snapshots {
		for i := range r.flow {
			var p decode.Packet
			if err := d.Decode(r.dir(i), r.flow[i].Payload, &p, nil); err != nil || p.Unreadable != "" {
				t.Fatalf("round %d, datagram %d: %v %s", round, i, err, p.Unreadable)
			}
			snapshots[round] += len(p.Snapshots)
		}
	}
	equal(t, "snapshots", snapshots[1], snapshots[0])
}
