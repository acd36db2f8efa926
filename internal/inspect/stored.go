package inspect

import (
	"slices"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// Report is what a bug report says about itself.
type Report struct {
	// Finding is the id of the finding that it is about.
	Finding int
	// Window bounds the stored records other than findings and connections.
	Window TimeRange
	// Explanation is the one that was saved, as JSON.
	Explanation []byte
	// Anonymized says that its names are stand-ins, and Unsettled that its trouble was still going on.
	Anonymized, Unsettled bool
}

// HasBytes reports whether there are datagrams to decode, measure or save. A bug
// report that cannot be analysed again has only the records stored in it.
func (in *Input) HasBytes() bool { return in.Source != nil }

// HasBytes is [Input.HasBytes].
func (c *Capture) HasBytes() bool { return c.Input.HasBytes() }

// Covered returns the times for which [Capture.Analyse] gives every record.
// Outside them, the absence of a record proves nothing.
func (c *Capture) Covered() TimeRange {
	if c.HasBytes() || c.Input.Report == nil {
		return AllTime()
	}
	return c.Input.Report.Window
}

// writeStored writes the stored records that are selected and of the given types.
func (in *Input) writeStored(selected Selection, types []record.Type, sink dissect.Sink) error {
	if types == nil {
		types = dissect.DefaultTypes()
	}
	for _, rec := range in.Stored {
		_, located := rec.(record.Located)
		wanted := located && slices.Contains(types, rec.RecordType()) && selected.Matches(rec)
		if !wanted {
			continue
		}
		if err := sink(withOwnEntities(rec)); err != nil {
			return err
		}
	}
	return nil
}

// withOwnEntities copies a snapshot's entities, since a sink may recycle them.
func withOwnEntities(rec record.Record) record.Record {
	stored, ok := rec.(*record.Snapshot)
	if !ok {
		return rec
	}
	snapshot := *stored
	snapshot.Entities = slices.Clone(stored.Entities)
	for i := range snapshot.Entities {
		entity := &snapshot.Entities[i]
		entity.Fields = entity.Fields.Clone()
		if entity.Pos != nil {
			entity.Pos = new(*entity.Pos)
		}
	}
	return &snapshot
}
