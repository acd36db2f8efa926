package snapshots

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// maxDepartures bounds those of one view.
const maxDepartures = 1024

// Rebuilt is a complete snapshot, and the world that it leaves.
type Rebuilt struct {
	At       ledger.Moment
	Snapshot *decode.Snapshot
	// Baseline is nil for a full snapshot, and Settings if none are known.
	State, Baseline *world.State
	Settings        *decode.Settings
}

// EntityCounts add up over the sessions of a connection.
type EntityCounts struct {
	// Followed counts the snapshots that had entities, and Placed those in which some had a position.
	Followed, Placed int64
}

// Entities follows the entities of one connection from snapshot to snapshot. It
// finds values that flip, and shows the world for comparison with other clients'.
type Entities struct {
	Ledger   *ledger.Ledger
	Counts   *EntityCounts
	Sampling Sampling

	// tracks is in order of id, and spare is storage for the next.
	tracks, spare []*track
	player        track
	differ        world.Differ
	// active has the tracks that changed lately, and may have a step or flips to forget.
	active []*track
	// tick and seq are those of the last snapshot, if started.
	tick, seq int64
	started   bool
	// step is the fewest ticks between two snapshots.
	step int64
	// shown says that a view has been made since the start.
	shown      bool
	departures []ledger.Departure
	jitter     jitter
}

// track is one entity over time.
type track struct {
	ledger.Placed
	hasPos bool
	// farthest is the square of its greatest distance from the player.
	farthest float64
	values   []value
	// active says that it is listed as such, and gone that the entity is no more.
	active, gone bool
	// updatedAt is the last tick at which it differed from the snapshot before.
	updatedAt int64
}

// Add takes the next snapshot.
func (e *Entities) Add(r *Rebuilt) {
	tick, seq := r.State.Tick, r.State.FirstSeq
	if e.started && (seq < e.seq || tick == e.tick) {
		return
	}
	if e.started && tick < e.tick {
		*e = Entities{Ledger: e.Ledger, Counts: e.Counts, Sampling: e.Sampling}
	}
	if gap := tick - e.tick; e.started && (e.step == 0 || gap < e.step) {
		e.step = gap
	}
	before := e.player
	e.player.place(r.State.Player(r.Settings))
	e.follow(r)
	if e.player.Pos != before.Pos || !before.hasPos {
		e.measureFromPlayer(e.tracks)
	} else {
		e.measureFromPlayer(e.active)
	}
	if len(e.tracks) > 0 {
		e.Counts.Followed++
	}
	if slices.ContainsFunc(e.tracks, func(t *track) bool { return t.hasPos }) {
		e.Counts.Placed++
	}
	if e.Sampling.covers(tick, len(e.tracks)) {
		e.show(r)
	}
	e.tick, e.seq = tick, seq
	e.started = true
}

// follow updates the tracks of the entities that differ from the last snapshot.
// In a large world those are few.
func (e *Entities) follow(r *Rebuilt) {
	now := instant{at: r.At, tick: r.State.Tick}
	// Timestamps that serve as ticks are not evenly spaced.
	now.consecutive = 2*(now.tick-e.tick) <= 3*e.step
	remaining, next := e.tracks, e.spare[:0]
	e.differ.Compare(r.State, func(edit *world.Edit) {
		next = append(next, remaining[:edit.Unchanged]...)
		remaining = remaining[edit.Unchanged:]
		var t *track
		if edit.Existed {
			t = remaining[0]
			remaining = remaining[1:]
		}
		if edit.Gone() {
			e.depart(t, r)
			return
		}
		switch {
		case t == nil:
			t = newTrack(edit.ID, edit.Fields)
		case t.Layout != edit.Fields.Layout:
			t.gone = true
			t = newTrack(edit.ID, edit.Fields)
		default:
			e.update(t, edit.Fields, r.Baseline, &now)
		}
		e.activate(t, now.tick)
		next = append(next, t)
	})
	next = append(next, remaining...)
	e.tracks, e.spare = next, e.tracks
	e.active = slices.DeleteFunc(e.active, func(t *track) bool { return t.comesToRest(&now) })
}

func (e *Entities) activate(t *track, tick int64) {
	t.updatedAt = tick
	if !t.active {
		t.active = true
		e.active = append(e.active, t)
	}
}

// comesToRest forgets the step and the flips of a track that this snapshot left
// as it was, and reports whether nothing more is left to forget.
func (t *track) comesToRest(now *instant) bool {
	if t.updatedAt == now.tick {
		return false
	}
	t.Step = [3]float64{}
	// A value may have flipped and come back in snapshots that are missing.
	if !now.consecutive && !t.gone {
		return false
	}
	for i := range t.values {
		t.values[i].flips = 0
	}
	t.active = false
	return true
}

func (e *Entities) measureFromPlayer(tracks []*track) {
	if !e.player.hasPos {
		return
	}
	for _, t := range tracks {
		if t.hasPos {
			t.farthest = max(t.farthest, squaredDistance(&t.Pos, &e.player.Pos))
		}
	}
}

func newTrack(id int64, fields decode.Fields) *track {
	t := &track{Placed: ledger.Placed{ID: id}, values: make([]value, len(fields.Raw))}
	for i, raw := range fields.Raw {
		t.values[i] = value{last: raw, other: raw}
	}
	t.place(fields)
	return t
}

func (e *Entities) update(t *track, fields decode.Fields, baseline *world.State, now *instant) {
	for i, raw := range fields.Raw {
		v := &t.values[i]
		if raw == v.last && v.flips == 0 {
			continue
		}
		if v.add(raw, now) {
			e.jitter.add(e.Ledger, t, i, now)
		}
	}
	t.place(fields)
	t.noteChange(fields, baseline, now.tick)
}

// place takes the entity's position from its values.
func (t *track) place(fields decode.Fields) {
	pos, ok := fields.Position()
	ok = ok && record.Position(pos).Finite()
	t.Step = [3]float64{}
	if ok && t.hasPos {
		for axis := range pos {
			t.Step[axis] = pos[axis] - t.Pos[axis]
		}
	}
	t.Layout = fields.Layout
	t.Pos = pos
	t.hasPos = ok
}

func (e *Entities) depart(t *track, r *Rebuilt) {
	t.gone = true
	if t.hasPos && len(e.departures) < maxDepartures {
		e.departures = append(e.departures, ledger.Departure{ID: t.ID, At: r.At, Tick: r.State.Tick, LastTick: e.tick, Farthest: math.Sqrt(t.farthest)})
	}
}

func (e *Entities) show(r *Rebuilt) {
	view := &ledger.View{
		At: r.At, Tick: r.State.Tick, First: !e.shown, Full: r.Baseline == nil, Summed: sumsPositions(r.Snapshot),
		Player: e.player.Placed, HasPlayer: e.player.hasPos,
		Entities: make([]ledger.Placed, 0, len(e.tracks)), Departures: e.departures,
	}
	if r.Settings != nil && r.Settings.HasPlayerEntity {
		view.Player.ID = r.Settings.PlayerEntity
		view.HasPlayerID = true
	}
	for _, t := range e.tracks {
		if t.hasPos {
			view.Entities = append(view.Entities, t.Placed)
		}
	}
	e.departures = nil
	e.shown = true
	e.Ledger.Show(view)
}

// noteChange leaves out what only comes of going back to the baseline's values.
// An entity that gets no updates keeps doing that, since each snapshot has another baseline.
func (t *track) noteChange(fields decode.Fields, baseline *world.State, tick int64) {
	var old decode.Fields
	if baseline != nil {
		old = baseline.Entity(t.ID)
	}
	if !slices.Equal(old.Raw, fields.Raw) {
		t.ChangedAt = tick
		t.Changed = true
	}
	if pos, ok := old.Position(); ok {
		for axis := range pos {
			if pos[axis] == t.Pos[axis] {
				t.Step[axis] = 0
			}
		}
	}
}

func sumsPositions(snapshot *decode.Snapshot) bool {
	for i := range snapshot.Entities {
		delta := &snapshot.Entities[i]
		for j := range delta.Changes {
			change := &delta.Changes[j]
			if change.Sum.Bits != 0 && !delta.Removed && delta.Layout.Fields[change.Field].Role >= decode.RoleX {
				return true
			}
		}
	}
	return false
}

// Distance is [record.Position.Distance] without its guard against overflow,
// which finite positions do not need and which is slow.
func Distance(a, b [3]float64) float64 { return math.Sqrt(squaredDistance(&a, &b)) }

func squaredDistance(a, b *[3]float64) float64 {
	x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
	// The conversions forbid a fused multiply-add, whose result would differ between processors.
	return float64(x*x) + float64(y*y) + float64(z*z)
}
