package page

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
)

// maxEntities is how many entities get a path.
const maxEntities = 16

// Slim returns a record without the bulk that a page does not show, so that a
// crowded world leaves room for as many seconds as an empty one.
func Slim(rec record.Record, f *record.Finding) record.Record {
	switch rec := rec.(type) {
	case *record.Snapshot:
		slim := *rec
		slim.Entities = nearestEntities(rec, f.Entities)
		return &slim
	case *record.Message:
		slim := *rec
		slim.Data = ""
		return &slim
	case *record.Datagram:
		slim := *rec
		slim.Payload = ""
		return &slim
	}
	return rec
}

// nearestEntities returns the named entities, and then those nearest to the player.
func nearestEntities(snapshot *record.Snapshot, named []int64) []record.Entity {
	isNamed := func(e record.Entity) bool { return slices.Contains(named, e.ID) }
	distance := func(e record.Entity) float64 {
		switch {
		case isNamed(e):
			return -1
		case snapshot.Player == nil || snapshot.Player.Pos == nil:
			return math.Inf(1)
		}
		return e.Pos.Distance(*snapshot.Player.Pos)
	}
	entities := slices.DeleteFunc(slices.Clone(snapshot.Entities), func(e record.Entity) bool {
		return !isNamed(e) && (e.Pos == nil || smoothing.IsOwn(snapshot, &e))
	})
	slices.SortStableFunc(entities, func(a, b record.Entity) int { return cmp.Compare(distance(a), distance(b)) })
	entities = slices.Clone(entities[:min(len(entities), maxEntities)])
	// The first entity's fields tell the unit, and whether the world is flat.
	for i := 1; i < len(entities); i++ {
		entities[i].Fields = decode.Fields{}
	}
	return entities
}
