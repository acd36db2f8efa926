package smoothing

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
)

// settleUpdates is enough for extrapolation to forget where it started.
const settleUpdates = 6

// Sighting is a captured snapshot, and whether its packet was lost after that.
type Sighting struct {
	Snapshot *record.Snapshot
	Lost     bool
}

// Drawn is one entity at one instant. A position is nil where the entity is not
// drawn, or the server's is not known.
type Drawn struct {
	ID                                 int64
	Server, Interpolated, Extrapolated *record.Position
	// Dry says that interpolation holds the entity still for lack of a snapshot.
	Dry bool
}

// Window returns the capture times between which [Draw] needs the snapshots. If
// fewer than two of them reached the client, it needs the last two that did.
func (t Timing) Window(now, delay float64) (from, to float64) {
	passing := now + t.FromServer
	return passing - t.Lag(delay) - settleUpdates*t.Interval, passing + (knownGap+1)*t.Interval
}

// Draw returns the other entities at the instant now, in order of id, given the
// snapshots around it in capture order. The instant whose state a snapshot holds
// is its capture time less [Timing.FromServer].
func Draw(timing Timing, delay, now float64, around []Sighting) []Drawn {
	updates := stretchAt(timing, now+timing.FromServer, around)
	if len(updates) == 0 {
		return nil
	}
	origin := timing.origin(updates[0], updates)
	// A client drops an entity only once it learns that it has gone, so what it
	// draws depends on the latest update that has arrived, and the latest shown.
	shown := now - timing.Lag(delay)
	newestAt, shownAt := math.Inf(-1), math.Inf(-1)

	var tracks []*track
	tracker := tracker{timing: timing, ended: func(k *track, _ bool) { tracks = append(tracks, k) }}
	for i, u := range updates {
		var next *update
		if i+1 < len(updates) {
			next = updates[i+1]
		}
		at := origin + timing.since(updates[0], u)
		tracker.add(u, next, at)
		if timing.arrival(u, at) <= now {
			if newestAt = at; at <= shown {
				shownAt = at
			}
		}
	}
	tracker.finish()
	slices.SortStableFunc(tracks, func(a, b *track) int { return cmp.Compare(a.id, b.id) })

	var all []Drawn
	for _, k := range tracks {
		if len(all) == 0 || all[len(all)-1].ID != k.id {
			all = append(all, Drawn{ID: k.id})
		}
		drawn := &all[len(all)-1]
		k.receive(now, timing)
		if pos, _, known := k.truth(now, timing); known {
			drawn.Server = position(pos)
		} else if i := firstAfter(k.path, now+instant) - 1; i >= 0 && k.path[i].at > now-instant {
			drawn.Server = position(k.path[i].pos)
		}
		if k.informed && k.newest.at == newestAt {
			drawn.Extrapolated = position(k.extrapolated(now))
		}
		if pos, ok := k.interpolated(now, shown); ok && k.newest.at >= shownAt {
			drawn.Interpolated, drawn.Dry = position(pos), newestAt < shown-instant
		}
	}
	return slices.DeleteFunc(all, func(d Drawn) bool { return d == Drawn{ID: d.ID} })
}

func position(v vector) *record.Position { return &record.Position{v.x, v.y, v.z} }

// stretchAt returns the updates of the stretch of play that a capture time lies in.
func stretchAt(timing Timing, captured float64, around []Sighting) (updates []*update) {
	var current stretch
	for _, seen := range around {
		u := newUpdate(seen.Snapshot, nil)
		if seen.Snapshot.Filler || current.add(u, timing) {
			if u.captured > captured+instant {
				break
			}
			updates = nil
		}
		if seen.Snapshot.Filler {
			current = stretch{}
		} else {
			if seen.Lost {
				u.fate = Lost
			}
			updates, _ = insertByTick(updates, u)
		}
	}
	return updates
}
