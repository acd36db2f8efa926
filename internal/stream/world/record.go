package world

import (
	"slices"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// spareRecords holds snapshot records that nobody uses any more. They are most
// of what an export allocates.
var spareRecords = sync.Pool{New: func() any { return &record.Snapshot{} }}

// RecycleWhole is like [Recycle], for a record of which nothing at all is used any more.
func RecycleWhole(rec record.Record) {
	if snapshot, ok := rec.(*record.Snapshot); ok {
		spareRecords.Put(snapshot)
	}
}

// Recycle takes the entities out of a snapshot record, and leaves other records
// alone. Nothing may still point into them. [State.Record] then rewrites only
// those that differ, which in a large world are few.
func Recycle(rec record.Record) {
	snapshot, ok := rec.(*record.Snapshot)
	if !ok || len(snapshot.Entities) == 0 {
		return
	}
	spareRecords.Put(&record.Snapshot{Entities: snapshot.Entities})
	snapshot.Entities = nil
}

// Record returns a record of the state that the snapshot led to. The record
// shares nothing with the state, and its header is for the caller to fill.
func (s *State) Record(snapshot *decode.Snapshot, settings *decode.Settings) *record.Snapshot {
	rec, _ := spareRecords.Get().(*record.Snapshot)
	spare := rec.Entities
	s.outline(rec, snapshot, settings)
	rec.Entities = s.entityRecords(spare)
	return rec
}

// Outline is like [State.Record], without the entities.
func (s *State) Outline(snapshot *decode.Snapshot, settings *decode.Settings) *record.Snapshot {
	rec := &record.Snapshot{}
	s.outline(rec, snapshot, settings)
	return rec
}

// outline overwrites a record, and uses the storage of its player again.
func (s *State) outline(rec *record.Snapshot, snapshot *decode.Snapshot, settings *decode.Settings) {
	sparePlayer := rec.Player
	*rec = record.Snapshot{Tick: s.Tick, Complete: s.Complete, Partial: snapshot.Partial, Filler: snapshot.Filler}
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
		rec.Player = sparePlayer
		if rec.Player == nil {
			rec.Player = &record.Player{}
		}
		rec.Player.Fields.CopyFrom(fields)
		rec.Player.Pos = positionOf(fields, rec.Player.Pos)
	}
}

func (s *State) entityRecords(spare []record.Entity) []record.Entity {
	entities := s.entityStorage(spare)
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
func (s *State) entityStorage(old []record.Entity) []record.Entity {
	count := len(s.entities)
	if old != nil && cap(old) >= count {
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
