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

// Recycle lets [State.Record] use a record's storage again. Nothing may still
// point into it.
func Recycle(rec record.Record) {
	if snapshot, ok := rec.(*record.Snapshot); ok {
		spareRecords.Put(snapshot)
	}
}

// Record returns a record of the state that the snapshot led to. The record
// shares nothing with the state, and its header is for the caller to fill.
func (s *State) Record(snapshot *decode.Snapshot, settings *decode.Settings) *record.Snapshot {
	rec, _ := spareRecords.Get().(*record.Snapshot)
	sparePlayer := rec.Player
	entities := s.entityStorage(rec.Entities)
	*rec = record.Snapshot{Tick: s.Tick, Complete: s.Complete, Partial: snapshot.Partial, Filler: snapshot.Filler, Entities: entities}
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
	for i, e := range s.entities {
		fields := s.fields(e)
		entity := &entities[i]
		entity.ID = e.id
		entity.Pos = positionOf(fields, entity.Pos)
		entity.Fields.CopyFrom(fields)
	}
	return rec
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
