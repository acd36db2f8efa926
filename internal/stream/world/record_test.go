package world

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

// States and records both use storage again, which must never show.
func TestRandomDeltasGiveWhatAMapOfEntitiesDoes(t *testing.T) {
	layouts := []*decode.Layout{
		{Fields: []decode.Field{{Name: "x", Role: decode.RoleX}, {Name: "hp"}, {Name: "ammo"}}},
		{Fields: []decode.Field{{Name: "score"}}},
	}
	random := rand.New(rand.NewPCG(5, 6))
	store := NewStore(16)
	store.Apply(&decode.Snapshot{}, 0)
	worlds := []map[int64]decode.Fields{{}}
	for seq := int64(1); seq < 3000; seq++ {
		baseline := max(seq-1-random.Int64N(5), 0)
		want, snapshot := maps.Clone(worlds[baseline]), on(baseline)
		for range random.IntN(12) {
			d := decode.EntityDelta{ID: random.Int64N(40), Removed: random.IntN(3) == 0, Layout: layouts[random.IntN(8)/7]}
			fields := want[d.ID].Clone()
			if fields.Layout != d.Layout {
				fields = decode.Fields{Layout: d.Layout, Raw: make([]int64, len(d.Layout.Fields))}
			}
			change := decode.Change{Field: random.IntN(len(fields.Raw)), Raw: seq}
			d.Changes, fields.Raw[change.Field] = []decode.Change{change}, seq
			want[d.ID] = fields
			if d.Removed {
				delete(want, d.ID)
			}
			snapshot.Entities = append(snapshot.Entities, d)
		}
		worlds = append(worlds, want)

		state := store.Apply(snapshot, seq)
		rec := state.Record(snapshot, nil)
		if len(rec.Entities) != len(want) || !rec.Complete || len(state.raw) > 200 {
			t.Fatalf("snapshot %d: %d entities in %d values, want %d", seq, len(rec.Entities), len(state.raw), len(want))
		}
		for _, entity := range rec.Entities {
			fields := want[entity.ID]
			placed := entity.Pos != nil && entity.Pos[0] == float64(fields.Raw[0])
			if entity.Fields.Layout != fields.Layout || !slices.Equal(entity.Fields.Raw, fields.Raw) || placed != (fields.Layout == layouts[0]) {
				t.Fatalf("snapshot %d, entity %d: %v at %v, want %v", seq, entity.ID, entity.Fields.Raw, entity.Pos, fields.Raw)
			}
		}
		Recycle(rec)
	}
}
