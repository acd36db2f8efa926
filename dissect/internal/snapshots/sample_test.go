package snapshots

import "testing"

func TestALargerWorldIsComparedAtSomeOfTheSameTicks(t *testing.T) {
	const ticks = 1 << 14
	for entities, oneIn := range map[int]int{0: 1, 256: 1, 257: 2, 512: 2, 1000: 4, 5000: 32} {
		covered := 0
		for tick := range int64(ticks) {
			if !EveryTick.covers(tick, entities) {
				continue
			}
			covered++
			if !EveryTick.covers(tick, entities/2) {
				t.Fatalf("tick %d is compared with %d entities, and not with half of them", tick, entities)
			}
		}
		if want := ticks / oneIn; covered < want*9/10 || covered > want*11/10 {
			t.Errorf("%d entities: %d ticks are compared, want about %d", entities, covered, want)
		}
	}
}
