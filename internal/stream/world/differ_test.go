package world

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

func TestEditsLeadFromOneStateToTheNext(t *testing.T) {
	layouts := []*decode.Layout{{Fields: make([]decode.Field, 2)}, {Fields: make([]decode.Field, 3)}}
	random := rand.New(rand.NewPCG(3, 4))
	store := NewStore(16)
	var differ Differ
	known := map[int64][]int64{}
	for seq := range int64(500) {
		snapshot := &decode.Snapshot{}
		if seq > 3 {
			snapshot.Baseline, snapshot.BaselineBy = seq-1-random.Int64N(3), decode.BaselineBySeq
		}
		for range random.IntN(5) {
			snapshot.Entities = append(snapshot.Entities, decode.EntityDelta{
				ID: random.Int64N(30), Removed: random.IntN(4) == 0, Layout: layouts[random.IntN(8)/7],
				Changes: []decode.Change{{Field: random.IntN(2), Raw: random.Int64N(2)}},
			})
		}
		state := store.Apply(snapshot, seq)

		remaining := slices.Sorted(maps.Keys(known))
		differ.Compare(state, func(edit *Edit) {
			remaining = remaining[edit.Unchanged:]
			existed := len(remaining) > 0 && remaining[0] == edit.ID
			if edit.Existed != existed || slices.Equal(known[edit.ID], edit.Fields.Raw) {
				t.Fatalf("snapshot %d: %+v does not follow from %v", seq, edit, known[edit.ID])
			}
			if existed {
				remaining = remaining[1:]
			}
			known[edit.ID] = slices.Clone(edit.Fields.Raw)
			if edit.Gone() {
				delete(known, edit.ID)
			}
		})
		want := map[int64][]int64{}
		for id, fields := range state.Entities() {
			want[id] = fields.Raw
		}
		if !maps.EqualFunc(known, want, slices.Equal) {
			t.Fatalf("snapshot %d: the edits give %v, want %v", seq, known, want)
		}
	}
}
