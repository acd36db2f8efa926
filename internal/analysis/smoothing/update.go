package smoothing

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// farthest keeps squared speeds finite. No game's world reaches it.
	farthest = 1e15
	// longestPause is the longest silence that a game is taken to survive.
	longestPause = 10.0
	// longestReorder is how far ticks may run backwards, and leap how far ahead of
	// the promptest update, before they are taken to have started anew.
	longestReorder, leap = 2.0, 0.15
	// forgetting lets the promptest update age faster than any clock drifts.
	forgetting = 0.01
)

// update is what matters here of a snapshot.
type update struct {
	tick     int64
	captured float64
	epoch    int
	hasEpoch bool
	fate     Fate
	// entities is in order of id.
	entities []placed
}

type placed struct {
	id  int64
	pos vector
}

// newUpdate keeps the entities in storage, which may be nil.
func newUpdate(s *record.Snapshot, storage []placed) *update {
	u := &update{
		tick: s.Tick, captured: s.Time, epoch: s.Epoch, hasEpoch: s.LastInput != nil,
		entities: slices.Grow(storage[:0], len(s.Entities)),
	}
	for i := range s.Entities {
		e := &s.Entities[i]
		if e.Pos == nil || IsOwn(s, e) {
			continue
		}
		if pos := (vector{e.Pos[0], e.Pos[1], e.Pos[2]}); pos.dot(pos) < farthest*farthest {
			u.entities = append(u.entities, placed{e.ID, pos})
		}
	}
	return u
}

// IsOwn reports whether an entity is the client's own player, which some
// protocols list among the others.
func IsOwn(s *record.Snapshot, e *record.Entity) bool {
	return s.Player != nil && s.Player.Pos != nil && e.Pos != nil && *e.Pos == *s.Player.Pos
}

func (u *update) find(id int64) (pos vector, ok bool) {
	i, ok := slices.BinarySearchFunc(u.entities, id, func(e placed, id int64) int { return cmp.Compare(e.id, id) })
	if ok {
		pos = u.entities[i].pos
	}
	return pos, ok
}

// since returns the server time that has passed since an earlier update.
func (t Timing) since(earlier, u *update) float64 { return float64(u.tick-earlier.tick) * t.Tick }

// stretch follows a stretch of play, in which ticks keep pace with time. A new
// map or session starts another. The zero value has not begun.
type stretch struct {
	// promptest is the update that took the least time to the capture point.
	latest, promptest *update
}

// add takes the next update in capture order, and reports whether it starts a new stretch.
func (s *stretch) add(u *update, timing Timing) (starts bool) {
	before := s.latest
	if s.latest = u; before == nil {
		s.promptest = u
		return true
	}
	waited := u.captured - s.promptest.captured
	late := waited - timing.since(s.promptest, u)
	starts = before.hasEpoch && u.hasEpoch && before.epoch != u.epoch ||
		math.Abs(u.captured-before.captured) >= longestPause ||
		timing.since(before, u) < -longestReorder || late < -leap
	if starts || late <= waited*forgetting {
		s.promptest = u
	}
	return starts
}

// insertByTick keeps updates in the server's order, with one for each tick.
func insertByTick(updates []*update, u *update) (_ []*update, inserted bool) {
	i, repeated := slices.BinarySearchFunc(updates, u, func(a, b *update) int { return cmp.Compare(a.tick-b.tick, 0) })
	if repeated {
		return updates, false
	}
	return slices.Insert(updates, i, u), true
}

// origin returns when the server held the state of base, if a typical one among
// the updates took the usual time to the capture point.
func (t Timing) origin(base *update, updates ...[]*update) float64 {
	const usualCount = 512
	estimates := make([]float64, 0, usualCount)
	for _, some := range updates {
		for _, u := range some {
			estimates = append(estimates, u.captured-t.since(base, u))
		}
	}
	return median(estimates) - t.FromServer
}

// arrival returns when the client got an update whose state the server held at
// the given time. That is never if it was lost.
func (t Timing) arrival(u *update, at float64) float64 {
	if u.fate == Lost {
		return math.Inf(1)
	}
	return max(u.captured+t.ToClient, at)
}
