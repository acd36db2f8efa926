package client

import "github.com/tickscope/tickscope/internal/wire"

// keptSnapshots covers the oldest baseline of the latest packet that can be acked.
const keptSnapshots = wire.AckWindow + wire.MaxBaselineAge + 1

// maxKnownEntities bounds a world that a server only ever adds to.
const maxKnownEntities = 1024

// snapshots keeps rebuilt snapshots by sequence. Late ones are kept too, because
// the server may use any that was acked as a baseline.
type snapshots struct {
	kept   [keptSnapshots]keptSnapshot
	newest int64
	any    bool
}

type keptSnapshot struct {
	seq      int64
	valid    bool
	entities []wire.Entity
}

func (s *snapshots) slot(seq int64) *keptSnapshot { return &s.kept[seq&(keptSnapshots-1)] }

// rebuild returns a snapshot's full list of entities, if its baseline is kept.
func (s *snapshots) rebuild(seq int64, m *wire.Snapshot) (entities []wire.Entity, ok bool) {
	var baseline []wire.Entity
	if m.BaselineAge > 0 {
		older := seq - int64(m.BaselineAge)
		kept := s.slot(older)
		if !kept.valid || kept.seq != older || len(kept.entities) > maxKnownEntities {
			return nil, false
		}
		baseline = kept.entities
	}
	kept := s.slot(seq)
	*kept = keptSnapshot{seq: seq, valid: true, entities: m.Patch(kept.entities[:0], baseline)}
	return kept.entities, true
}

// takeSnapshot stores a snapshot, and reconciles on it if it is the newest.
func (c *Client) takeSnapshot(seq int64, m *wire.Snapshot) bool {
	newest := !c.snapshots.any || seq > c.snapshots.newest
	if newest && !c.predictor.covers(m.LastInput) {
		return false
	}
	entities, ok := c.snapshots.rebuild(seq, m)
	if !ok {
		return false
	}
	if newest {
		c.snapshots.newest, c.snapshots.any = seq, true
		c.view.Others, c.view.ServerTick = entities, m.Tick
		c.predictor.reconcile(c.view.Rules, m)
	}
	// What the events do to entities is in the snapshots already.
	c.predictor.explain(c.link.NewEvents(m.Events), c.link.EventsRun())
	return true
}
