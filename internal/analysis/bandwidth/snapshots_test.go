package bandwidth

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/world"
)

func TestADifferenceCountsAsTheValueThatItLeadsTo(t *testing.T) {
	layout := &decode.Layout{Fields: []decode.Field{{Name: "x"}}}
	player := func(change decode.Change) *decode.Snapshot {
		return &decode.Snapshot{HasPlayer: true, Player: decode.EntityDelta{Layout: layout, Changes: []decode.Change{change}}}
	}
	// The baseline's value is 5.
	for difference, wantRepeated := range map[int64]int{0: 1, 256: 1, 5: 0, -5: 0} {
		var s snapshots
		store := world.NewStore(16)
		store.Apply(player(decode.Change{Raw: 5}), 0)
		next := player(decode.Change{Raw: difference, Sum: decode.Sum{Bits: 8}})
		next.BaselineBy = decode.BaselineBySeq
		state := store.Apply(next, 1)
		s.omitted.add(next, state)
		s.findRepeated(next, store.Baseline(state))
		omitted := s.omitted.counts(ownerPlayer, layout)[0]
		if len(s.repeated) != wantRepeated || omitted != 0 {
			t.Errorf("%+d: repeated %d times and omitted %d, want %d and 0", difference, len(s.repeated), omitted, wantRepeated)
		}
	}
}
