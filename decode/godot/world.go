package godot

import (
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

const (
	maxEntities = 8192
	// maxWorldFields bounds the fields of all entities together.
	maxWorldFields = 1 << 17
)

// entityKey identifies a node whose properties are sent.
type entityKey struct {
	// spawned is the spawned node that it is, or that it lies in if there is a path too.
	spawned ref
	path    string
	// unannounced is its path id, where its path is not known.
	unannounced ref
}

// world turns the properties that peers send into snapshots. Godot sends each
// node when it is due, so a snapshot is what one message changes, and builds on the one before.
type world struct {
	entities map[entityKey]*entity
	fields   int
	lastID   int64
	// player is the entity that is named after the client's peer id, or 0.
	player int64

	// changed and removed are what the next snapshot is to tell.
	changed []*entity
	removed []int64
	// tick is the server's sync counter, unless countsSnapshots is set for lack of one.
	countsSnapshots     bool
	tick, lastTick      int64
	hasCounter, started bool

	// deltas and changes are storage for one packet.
	deltas  []decode.EntityDelta
	changes []decode.Change
}

func newWorld(v version) world {
	return world{entities: map[entityKey]*entity{}, countsSnapshots: v == version3}
}

func (w world) clone() world {
	w.entities = maps.Clone(w.entities)
	for key, e := range w.entities {
		w.entities[key] = e.clone()
	}
	w.changed = slices.Clone(w.changed)
	for i, e := range w.changed {
		w.changed[i] = w.entities[e.key]
	}
	w.removed = slices.Clone(w.removed)
	w.deltas, w.changes = nil, nil
	return w
}

func (w *world) full() bool { return len(w.entities) >= maxEntities || w.fields >= maxWorldFields }

func (w *world) beginPacket() {
	w.deltas = w.deltas[:0]
	w.changes = w.changes[:0]
}

// setCounter moves the tick on. A late sync does not move it back.
func (w *world) setCounter(counter uint16) {
	if !w.hasCounter {
		w.hasCounter = true
		w.tick = int64(counter)
	}
	w.tick = max(w.tick, decode.Unwrap(uint64(counter), 16, w.tick))
}

// entity returns the entity of a source, or nil if it is new and there is no room.
func (w *world) entity(s *source, sender, client int32) *entity {
	e := w.entities[s.entity]
	if e == nil {
		if w.full() {
			return nil
		}
		w.lastID++
		e = &entity{id: w.lastID, key: s.entity, peer: sender}
		w.entities[s.entity] = e
	}
	// A name can get better, once an announcement that was lost is sent again.
	if e.label != s.entityLabel {
		e.label = s.entityLabel
		if client != 0 && w.player == 0 && path.Base(e.label) == strconv.Itoa(int(client)) {
			w.player = e.id
		}
	}
	return e
}

func (w *world) update(e *entity, values []value, from list, counter uint16) {
	before := len(e.raw)
	e.update(values, from, counter, min(maxFields, before+maxWorldFields-w.fields))
	w.fields += len(e.raw) - before
	if !e.changed {
		e.changed = true
		w.changed = append(w.changed, e)
	}
}

func (w *world) removeIf(test func(*entity) bool) {
	for key, e := range w.entities {
		if !test(e) {
			continue
		}
		delete(w.entities, key)
		w.fields -= len(e.raw)
		if e.reported {
			w.removed = append(w.removed, e.id)
		}
		if e.id == w.player {
			w.player = 0
		}
	}
	slices.Sort(w.removed)
	w.changed = slices.DeleteFunc(w.changed, test)
}

// flush adds a snapshot to a packet from the server, if anything has changed. What
// the client sends of its own nodes waits for that, since only a server has snapshots.
func (w *world) flush(packet *decode.Packet) {
	if len(w.changed) == 0 && len(w.removed) == 0 {
		return
	}
	first := len(w.deltas)
	for _, id := range w.removed {
		w.deltas = append(w.deltas, decode.EntityDelta{ID: id, Removed: true})
	}
	for _, e := range w.changed {
		start := len(w.changes)
		w.changes = e.appendChanges(w.changes)
		w.deltas = append(w.deltas, decode.EntityDelta{ID: e.id, Layout: e.layout, Changes: slices.Clip(w.changes[start:])})
		e.changed, e.reported = false, true
	}
	w.changed = w.changed[:0]
	w.removed = w.removed[:0]

	if w.countsSnapshots {
		w.tick++
	}
	snapshot := decode.Snapshot{Tick: w.tick, Entities: slices.Clip(w.deltas[first:]), Partial: true}
	if w.started {
		snapshot.Baseline, snapshot.BaselineBy = w.lastTick, decode.BaselineByTick
	}
	w.started = true
	w.lastTick = w.tick
	packet.Snapshots = append(packet.Snapshots, snapshot)
}
