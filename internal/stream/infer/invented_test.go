package infer

import (
	"flag"
	"math/rand/v2"
	"testing"
)

var (
	games     = flag.Int("games", 300, "how many games to invent")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first")
)

// misleading are games in which a decoy of some kind is hard to tell from a true field.
var misleading = []uint64{
	318, 372, 418, 439, 544, 562, 673, 714, 724, 810, 841, 864, 989, 1008, 1150, 1169, 1218, 1220, 1295, 1383, 1397, 1490,
	200543, 201688, 204677, 204929, 205625, 205750, 207616, 208110, 208341, 208539, 210301, 210874, 210931, 211834, 213379,
	215028, 217731, 218023, 218480, 218613, 219172, 219359, 219456, 219591, 222093, 222730, 222846, 302793, 305952, 314878, 315307,
}

var fieldNames = []string{"sequence", "ack", "ack bits", "tick"}

// score counts the true fields of games, and those of them that were found.
type score struct{ present, found [partTick + 1]int }

// add plays a game, and fails the test on any false field.
func (s *score) add(t *testing.T, seed uint64) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 16))
	g := inventGame(r)
	for dir, h := range inferAll(g.play(r)).Headers() {
		for p, got := range []Field{h.Sequence.Field, h.Ack.Field, h.Ack.Map.Field, h.Tick.Field} {
			want := g.ends[dir].field(part(p))
			// A short capture need not show a counter's upper bits, nor so the order of one within a byte.
			right := got.Low == want.Low && want.Found() && (got.Big == want.Big || min(got.Bits, want.Bits) <= 8 || (part(p) == partSequence && h.Sequence.Moved <= 8))
			if part(p) == partAckBits {
				right = got == want || (got.Offset() == want.Offset() && got.Bits == 8 && want.Bits == 8)
			}
			switch {
			case got.Found() && !right:
				t.Errorf("seed %d, direction %d: the %s is %v, not %v\n%v", seed, dir, fieldNames[p], want, got, g)
			case got.Found():
				s.found[p]++
			}
			if want.Found() {
				s.present[p]++
			}
		}
	}
}

func TestMisleadingHeaders(t *testing.T) {
	var s score
	for _, seed := range misleading {
		s.add(t, seed)
	}
}

func TestInventedHeaders(t *testing.T) {
	var s score
	for n := range uint64(*games) {
		s.add(t, *firstSeed+n)
	}
	for p, percent := range []int{90, 80, 70, 70} {
		t.Logf("%s: %d of %d", fieldNames[p], s.found[p], s.present[p])
		if 100*s.found[p] < percent*s.present[p] {
			t.Errorf("fewer than %d%% of the %s fields are found", percent, fieldNames[p])
		}
	}
}
