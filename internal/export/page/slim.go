package page

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
)

// maxEntities is how many entities get a path.
const maxEntities = 16

// Slim returns a record without the bulk that a page does not show, so that a
// crowded world leaves room for as many seconds as an empty one. The result
// shares no entity with rec.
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
	type ranked struct {
		*record.Entity
		distance float64
	}
	var nearest []ranked
	for i := range snapshot.Entities {
		e := ranked{Entity: &snapshot.Entities[i], distance: math.Inf(1)}
		switch {
		case slices.Contains(named, e.ID):
			e.distance = -1
		case e.Pos == nil || smoothing.IsOwn(snapshot, e.Entity):
			continue
		case snapshot.Player != nil && snapshot.Player.Pos != nil:
			e.distance = e.Pos.Distance(*snapshot.Player.Pos)
		}
		place := len(nearest)
		for place > 0 && nearest[place-1].distance > e.distance {
			place--
		}
		if place < maxEntities {
			nearest = slices.Insert(nearest[:min(len(nearest), maxEntities-1)], place, e)
		}
	}

	entities := make([]record.Entity, len(nearest))
	for i, e := range nearest {
		entities[i].ID = e.ID
		if e.Pos != nil {
			entities[i].Pos = new(*e.Pos)
		}
	}
	// The first entity's fields tell the unit, and whether the world is flat.
	if len(nearest) > 0 {
		entities[0].Fields = nearest[0].Fields.Clone()
	}
	return entities
}
