package world

import "github.com/tickscope/tickscope/dissect/record"

// Weight estimates the bytes that a record takes in memory. A small delta can
// stand for a large world, so a count of records bounds nothing.
func Weight(rec record.Record) int {
	const perRecord, perEntity, perValue = 400, 120, 8
	weight := perRecord
	if snapshot, ok := rec.(*record.Snapshot); ok && len(snapshot.Entities) > 0 {
		weight += len(snapshot.Entities) * (perEntity + perValue*len(snapshot.Entities[0].Fields.Raw))
	}
	return weight
}
