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

func TestInventedHeaders(t *testing.T) {
	names := []string{"sequence", "ack", "ack bits", "tick"}
	var present, found [partTick + 1]int
	for seed := *firstSeed; seed < *firstSeed+uint64(*games); seed++ {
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
					t.Errorf("seed %d, direction %d: the %s is %v, not %v\n%v", seed, dir, names[p], want, got, g)
				case got.Found():
					found[p]++
				}
				if want.Found() {
					present[p]++
				}
			}
		}
	}
	for p, percent := range []int{90, 80, 70, 70} {
		t.Logf("%s: %d of %d", names[p], found[p], present[p])
		if 100*found[p] < percent*present[p] {
			t.Errorf("fewer than %d%% of the %s fields are found", percent, names[p])
		}
	}
}
