package world

import (
	"slices"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// spareLists holds the entities of records that no longer need them. They are
// most of what an export allocates.
var spareLists sync.Pool

// Recycle takes the entities out of a snapshot record, and leaves other records
// alone. Nothing may still point into them. [State.Record] then rewrites only
// those that differ, which in a large world are few.
func Recycle(rec record.Record) {
	snapshot, ok := rec.(*record.Snapshot)
	if !ok || len(snapshot.Entities) == 0 {
		return
	}
	spareLists.Put(new(snapshot.Entities))
	snapshot.Entities = nil
}

// Record returns a record of the state that the snapshot led to. The record
// shares nothing with the state, and its header is for the caller to fill.
func (s *State) Record(snapshot *decode.Snapshot, settings *decode.Settings) *record.Snapshot {
	rec := s.Outline(snapshot, settings)
	rec.Entities = s.EntityRecords()
	return rec
}

// Outline is like [State.Record], without the entities.
func (s *State) Outline(snapshot *decode.Snapshot, settings *decode.Settings) *record.Snapshot {
	rec := &record.Snapshot{Tick: s.Tick, Complete: s.Complete, Partial: snapshot.Partial, Filler: snapshot.Filler}
	rec.PartsMissing = s.Progress.Waits()
	if snapshot.BaselineBy != decode.NoBaseline {
		rec.Baseline = new(snapshot.Baseline)
	}
	if s.hasBaselineTick {
		rec.BaselineTick = new(s.baselineTick)
	}
	if snapshot.HasLastInput {
		rec.LastInput, rec.Epoch = new(snapshot.LastInput.Tick), snapshot.LastInput.Epoch
	}
	if fields := s.Player(settings); !fields.IsZero() {
		rec.Player = &record.Player{Fields: fields.Clone(), Pos: positionOf(fields, nil)}
	}
	return rec
}

// EntityRecords returns the entities for a record.
func (s *State) EntityRecords() []record.Entity {
	entities := s.entityStorage()
	for i, e := range s.entities {
		entity := &entities[i]
		entity.ID = e.id
		if s.hasSameNumbers(e, &entity.Fields) {
			continue
		}
		fields := s.fields(e)
		entity.Pos = positionOf(fields, entity.Pos)
		entity.Fields.CopyFrom(fields)
	}
	return entities
}

// hasSameNumbers reports whether fields equal an entity's, where all are known numbers.
func (s *State) hasSameNumbers(e entity, fields *decode.Fields) bool {
	onlyKnownNumbers := len(s.missing) == 0 && len(s.text) == 0 && len(fields.Missing) == 0 && len(fields.Text) == 0
	if !onlyKnownNumbers || fields.Layout != e.layout || !e.hasValues() {
		return false
	}
	return slices.Equal(fields.Raw, s.raw[e.offset:e.offset+len(e.layout.Fields)])
}

// entityStorage returns a list as long as the state's. It extends an old one
// with three allocations, rather than two for each entity.
func (s *State) entityStorage() []record.Entity {
	count := len(s.entities)
	if count == 0 {
		return []record.Entity{}
	}
	var old []record.Entity
	if spare, ok := spareLists.Get().(*[]record.Entity); ok {
		old = *spare
	}
	if cap(old) >= count {
		return old[:count]
	}
	entities := make([]record.Entity, count)
	kept := copy(entities, old[:cap(old)])
	values := 0
	for _, e := range s.entities[kept:] {
		values += len(e.layout.Fields)
	}
	raw := make([]int64, values)
	positions := make([]record.Position, count-kept)
	for i := kept; i < count; i++ {
		width := len(s.entities[i].layout.Fields)
		entities[i].Pos = &positions[i-kept]
		entities[i].Fields.Raw = slices.Clip(raw[:width])
		raw = raw[width:]
	}
	return entities
}

// positionOf is like [record.PositionOf], and uses storage unless that is nil.
func positionOf(fields decode.Fields, storage *record.Position) *record.Position {
	pos, ok := fields.Position()
	if !ok || !record.Position(pos).Finite() {
		return nil
	}
	if storage == nil {
		storage = new(record.Position)
	}
	*storage = pos
	return storage
}

// Weight estimates the bytes that a record takes in memory. A small delta can
// stand for a large world, so a count of records bounds nothing.
func Weight(rec record.Record) int {
	const (
		perRecord = 400
		perEntity = 120
		perValue  = 8
	)
	weight := perRecord
	if snapshot, ok := rec.(*record.Snapshot); ok && len(snapshot.Entities) > 0 {
		weight += len(snapshot.Entities) * (perEntity + perValue*len(snapshot.Entities[0].Fields.Raw))
	}
	return weight
}
