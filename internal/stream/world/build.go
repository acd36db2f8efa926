package world

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// maxEntities bounds a world that deltas only ever add to.
const maxEntities = 8192

// build makes s the result of a snapshot. deltas is in order of id.
func (s *State) build(base *State, snapshot *decode.Snapshot, deltas []*decode.EntityDelta) {
	s.listKnown = base.listKnown
	s.prepareStorage(base, deltas)
	switch {
	case snapshot.HasPlayer:
		s.player = s.applyDelta(base, base.player, &snapshot.Player)
	case base.player.exists():
		s.player = s.keep(base, base.player)
	}
	s.mergeEntities(base, deltas)

	if len(s.entities) > maxEntities {
		s.entities = s.entities[:maxEntities]
		s.listKnown = false
		s.unused = len(s.raw) // makes the next state leave out the values that were cut off
	}
	s.Complete = s.listKnown && !snapshot.Partial && !slices.Contains(s.missing, true)
}

// prepareStorage makes room for the state. Usually it copies all of the
// baseline's values at once. If it cannot, or too many of them are unused, the
// entities are copied one by one as they are kept.
func (s *State) prepareStorage(base *State, deltas []*decode.EntityDelta) {
	values := len(base.raw)
	if values == 0 && len(deltas) > 0 && !deltas[0].Removed && !s.playerOnly {
		values = len(deltas) * len(deltas[0].Layout.Fields) // a guess, for a full snapshot
	}
	s.raw = emptyFor(s.raw, values)
	s.entities = emptyFor(s.entities, max(len(base.entities), len(deltas)))

	onlyKnownNumbers := len(base.missing) == 0 && len(base.text) == 0
	fewUnused := base.unused <= len(base.raw)/8
	s.sameOffsets = onlyKnownNumbers && fewUnused
	if s.sameOffsets {
		s.raw = append(s.raw, base.raw...)
		s.unused = base.unused
	}
}

// mergeEntities walks the baseline's entities and the deltas together, both in order of id.
func (s *State) mergeEntities(base *State, deltas []*decode.EntityDelta) {
	remaining := base.entities
	for _, delta := range deltas {
		for len(remaining) > 0 && remaining[0].id < delta.ID {
			s.entities = append(s.entities, s.keep(base, remaining[0]))
			remaining = remaining[1:]
		}

		// Find the entity as it was before this delta, and the state that has its values.
		var before entity
		source := base
		last := len(s.entities) - 1
		switch {
		case len(remaining) > 0 && remaining[0].id == delta.ID:
			before = remaining[0]
			remaining = remaining[1:]
		case last >= 0 && s.entities[last].id == delta.ID:
			// An entity listed twice takes both changes.
			s.ListedTwice, s.HasListedTwice = delta.ID, true
			before = s.entities[last]
			source = s
			s.entities = s.entities[:last]
		}

		if delta.Removed {
			s.drop(before)
		} else {
			s.entities = append(s.entities, s.applyDelta(source, before, delta))
		}
	}
	for _, e := range remaining {
		s.entities = append(s.entities, s.keep(base, e))
	}
}

// drop notes that an entity's values are no longer in use.
func (s *State) drop(e entity) {
	if s.sameOffsets && e.hasValues() {
		s.unused += len(e.layout.Fields)
	}
}

// keep takes over the values of one of source's entities unchanged.
func (s *State) keep(source *State, e entity) entity {
	if s.sameOffsets || source == s || e.offset == noValues {
		return e
	}
	return s.appendCopy(source, e)
}

func (s *State) appendCopy(source *State, e entity) entity {
	start, end := e.offset, e.offset+len(e.layout.Fields)
	e.offset = len(s.raw)
	s.raw = append(s.raw, source.raw[start:end]...)
	if len(source.missing) >= end && slices.Contains(source.missing[start:end], true) {
		s.missing = append(padded(s.missing, e.offset), source.missing[start:end]...)
	}
	if len(source.text) >= end {
		s.text = append(padded(s.text, e.offset), source.text[start:end]...)
	}
	return e
}

// applyDelta returns an entity as a delta leaves it. before is the entity in
// source, where it need not exist.
func (s *State) applyDelta(source *State, before entity, delta *decode.EntityDelta) entity {
	var e entity
	if before.layout == delta.Layout {
		e = s.keep(source, before)
		e.id = delta.ID
	} else {
		// It is new, or takes the id of an entity of another kind.
		surelyNew := source.listKnown || before.exists()
		s.drop(before)
		e = s.create(surelyNew, delta)
	}
	if e.hasValues() {
		s.applyChanges(e, delta.Changes)
	}
	return e
}

func (s *State) applyChanges(e entity, changes []decode.Change) {
	for i := range changes {
		change := &changes[i]
		at := e.offset + change.Field
		unknown := at < len(s.missing) && s.missing[at]
		if isDifference(change) {
			// A difference from an unknown value leaves it unknown.
			if !unknown {
				s.raw[at] = Changed(s.raw[at], change)
			}
			continue
		}
		s.raw[at] = change.Raw
		if unknown {
			s.missing[at] = false
		}
		if change.Text != "" || at < len(s.text) {
			s.text = padded(s.text, len(s.raw))
			s.text[at] = change.Text
		}
	}
}

func isDifference(change *decode.Change) bool { return change.Sum.Bits != 0 }

// Changed returns the raw value that a change makes of a known one.
func Changed(old int64, change *decode.Change) int64 {
	if !isDifference(change) {
		return change.Raw
	}
	if change.Sum.Float {
		return decode.RawFloat(changedFloat(math.Float64frombits(uint64(old)), change))
	}
	sum := old + change.Raw
	if change.Sum.XOR {
		sum = old ^ change.Raw
	}
	// Shifting up and back down wraps the sum at its width, and extends its sign.
	spareBits := 64 - min(change.Sum.Bits, 64)
	sum <<= spareBits
	if change.Sum.Signed {
		return sum >> spareBits
	}
	return int64(uint64(sum) >> spareBits)
}

func changedFloat(old float64, change *decode.Change) float64 {
	raw := uint64(change.Raw)
	single := change.Sum.Bits <= 32
	switch {
	case change.Sum.XOR && single:
		return float64(math.Float32frombits(math.Float32bits(float32(old)) ^ uint32(raw)))
	case change.Sum.XOR:
		return math.Float64frombits(math.Float64bits(old) ^ raw)
	case single:
		return float64(float32(old) + float32(math.Float64frombits(raw)))
	}
	return old + math.Float64frombits(raw)
}

// create appends an entity that the baseline does not list. Unless it is surely
// new, it may have values from a snapshot that the capture lacks.
func (s *State) create(surelyNew bool, delta *decode.EntityDelta) entity {
	e := entity{id: delta.ID, layout: delta.Layout, offset: len(s.raw)}
	known := surelyNew && !delta.InitialUnknown
	// Values that are known stay so, and matter only if this may be the player. It
	// is not, once the player is sent apart.
	if known && s.playerOnly && s.player.exists() {
		e.offset = noValues
		return e
	}
	s.raw = padded(s.raw, e.offset+len(delta.Layout.Fields))
	if known {
		copy(s.raw[e.offset:], delta.Initial)
		return e
	}
	s.missing = padded(s.missing, len(s.raw))
	for i := e.offset; i < len(s.raw); i++ {
		s.missing[i] = true
	}
	return e
}

// emptyFor returns an empty slice with room for about the given length. States
// are most of a connection's memory, so they do not double as append would.
func emptyFor[T any](storage []T, length int) []T {
	if cap(storage) < length {
		return make([]T, 0, length+length/4)
	}
	return storage[:0]
}

// padded extends a slice with zero values up to the given length.
func padded[T any](values []T, length int) []T {
	if cap(values) < length {
		values = append(emptyFor(values, length), values...)
	}
	return append(values, make([]T, max(0, length-len(values)))...)
}
