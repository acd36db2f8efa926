package infer

import (
	"flag"
	"math/rand/v2"
	"testing"
)

var games = flag.Int("games", 300, "how many games to invent")

func TestInventedHeaders(t *testing.T) {
	names := []string{"sequence", "ack", "ack bits", "tick"}
	var present, found [partTick + 1]int
	falseTicks := 0
	for seed := range uint64(*games) {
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
				case got.Found() && !right && part(p) == partTick:
					// No figure rests on the tick, and other things keep time too.
					falseTicks++
				case got.Found() && !right:
					t.Errorf("seed %d, direction %d: the %s is %+v, not %+v, in %+v of %+v", seed, dir, names[p], want, got, *g.ends[dir], *g)
				case got.Found():
					found[p]++
				}
				if want.Found() {
					present[p]++
				}
			}
		}
	}
	t.Logf("false ticks: %d", falseTicks)
	if 50*falseTicks > present[partTick] {
		t.Error("more than 2% of the ticks are false")
	}
	for p, percent := range []int{90, 80, 70, 70} {
		t.Logf("%s: %d of %d", names[p], found[p], present[p])
		if 100*found[p] < percent*present[p] {
			t.Errorf("fewer than %d%% of the %s fields are found", percent, names[p])
		}
	}
}
