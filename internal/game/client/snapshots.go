package client

import (
	"time"

	"github.com/tickscope/tickscope/internal/game/wire"
)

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
	seq, tick int64
	valid     bool
	entities  []wire.Entity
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
	*kept = keptSnapshot{seq: seq, tick: m.Tick, valid: true, entities: m.Patch(kept.entities[:0], baseline)}
	return kept.entities, true
}

// takeSnapshot stores a snapshot, and reconciles on it if it is the newest.
func (c *Client) takeSnapshot(now time.Duration, seq int64, m *wire.Snapshot) bool {
	newest := !c.snapshots.any || seq > c.snapshots.newest
	// Under client authority, snapshots move the player only until it plays.
	ownMaster := c.authority == wire.AuthorityClient && c.input.Tick > 0
	if newest && !ownMaster && !c.predictor.covers(m.LastInput) {
		return false
	}
	entities, ok := c.snapshots.rebuild(seq, m)
	if !ok {
		return false
	}
	if newest {
		c.snapshots.newest, c.snapshots.any = seq, true
		c.see(now, wire.Frame{Tick: m.Tick, Entities: entities})
	}
	// What the events do to other entities is in the snapshots already.
	events := c.link.NewEvents(m.Events)
	if ownMaster {
		c.predictor.run(c.view.Rules, events)
		return true
	}
	if newest {
		c.predictor.reconcile(c.view.Rules, m)
	}
	c.predictor.explain(events, c.link.EventsRun())
	return true
}

// around returns the kept snapshots on either side of a time, or twice the
// nearest one if they do not enclose it.
func (s *snapshots) around(at wire.ViewTime) (older, newer wire.Frame) {
	return wire.Around(at, s.newest, keptSnapshots, func(seq int64) (wire.Frame, bool) {
		kept := s.slot(seq)
		return wire.Frame{Tick: kept.tick, Entities: kept.entities}, kept.valid && kept.seq == seq
	})
}
