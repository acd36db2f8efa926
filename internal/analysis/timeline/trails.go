package timeline

import "github.com/tickscope/tickscope/dissect/record"

// Trail is one account of where something has been.
type Trail struct {
	// Path is oldest first, and Now the latest position if that is known.
	Path []record.Position
	Now  *record.Position
}

// Add moves on to a position, which is nil if it is not known.
func (t *Trail) Add(pos *record.Position) {
	t.Now = pos
	if pos != nil {
		t.Path = append(t.Path, *pos)
	}
}

// PlayerTrails is the way of the client's own player, by three accounts.
type PlayerTrails struct {
	Client, Replay, Server Trail
}

// PlayerTrails returns the last seconds up to a moment, given as to [Index.SnapshotFor].
func (x *Index) PlayerTrails(time float64, frame int64, seconds float64) PlayerTrails {
	column := x.ColumnAt(time)
	var trails PlayerTrails
	for _, t := range x.Ticks[x.TickFrom(x.ColumnAt(time-seconds)):x.TickFrom(column+1)] {
		if t.Replay != nil {
			trails.add(t.Replay)
		}
	}
	if x.ReplayAt(column) == nil {
		trails.Client.Now = nil
		trails.Replay.Now = nil
		trails.Server.Now = nil
	}

	switch snapshot := x.SnapshotFor(time, frame); {
	case snapshot == nil:
	case len(trails.Server.Path) == 0:
		// Without replay, the snapshots alone give the server's account.
		for i := x.SnapshotFrom(snapshot.Time - seconds); i < len(x.Snapshots) && x.Snapshots[i].Time <= snapshot.Time; i++ {
			trails.Server.Add(x.Snapshots[i].Pos)
		}
	case trails.Server.Now == nil && trails.Replay.Now == nil:
		trails.Server.Now = snapshot.Pos
	}
	return trails
}

func (t *PlayerTrails) add(r *Replay) {
	t.Client.Add(r.Client)
	t.Replay.Add(r.Replayed)
	t.Server.Add(r.Server)
	if r.Server == nil && r.Replayed != nil && r.Status() == record.ReplayVerified {
		// Between two snapshots that replay agrees with, its path stands for the server's.
		t.Server.Path = append(t.Server.Path, *r.Replayed)
	}
}
