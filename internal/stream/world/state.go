package world

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// maxEntities bounds a world that deltas only ever add to.
const maxEntities = 8192

// State is the world as one snapshot leaves it. All values lie in one slice, so
// that building the next state is mostly copying.
type State struct {
	// Tick is the server's tick.
	Tick int64
	// Complete says that every entity and every value is known.
	Complete bool
	// BaselineSeq is the unwrapped sequence of the baseline's packet.
	BaselineSeq    int64
	HasBaselineSeq bool

	seq             int64
	baselineTick    int64
	hasBaselineTick bool
	// listKnown is false if the world may hold entities that were never listed.
	listKnown bool
	// shared keeps a state that a cloned store holds from being recycled.
	shared bool

	player   entity // no layout if there is none
	entities []entity
	raw      []int64
	// inPlace says that raw began as a copy of the baseline's, in which unused
	// values belong to entities that are gone.
	inPlace bool
	unused  int
	// missing and text are parallel to raw as far as they reach.
	missing []bool
	text    []string
}

type entity struct {
	id     int64
	layout *decode.Layout
	offset int
}

func (s *State) fields(e entity) decode.Fields {
	if e.layout == nil {
		return decode.Fields{}
	}
	end := e.offset + len(e.layout.Fields)
	fields := decode.Fields{Layout: e.layout, Raw: s.raw[e.offset:end:end]}
	if len(s.missing) >= end {
		fields.Missing = s.missing[e.offset:end:end]
	}
	if len(s.text) >= end {
		fields.Text = s.text[e.offset:end:end]
	}
	return fields
}

// Entity returns the values of an entity, or none if it is not there.
func (s *State) Entity(id int64) decode.Fields {
	i, found := slices.BinarySearchFunc(s.entities, id, func(e entity, id int64) int { return cmp.Compare(e.id, id) })
	if !found {
		return decode.Fields{}
	}
	return s.fields(s.entities[i])
}

// Player returns the values of the client's own player, or none. settings may be nil.
func (s *State) Player(settings *decode.Settings) decode.Fields {
	if s.player.layout == nil && settings != nil && settings.HasPlayerEntity {
		return s.Entity(settings.PlayerEntity)
	}
	return s.fields(s.player)
}

// build makes s the result of a snapshot. deltas is in order of id.
func (s *State) build(base *State, snapshot *decode.Snapshot, deltas []*decode.EntityDelta) {
	s.listKnown = base.listKnown
	values := len(base.raw)
	if values == 0 && len(deltas) > 0 && !deltas[0].Removed {
		values = len(deltas) * len(deltas[0].Layout.Fields)
	}
	s.raw, s.entities = emptyFor(s.raw, values), emptyFor(s.entities, max(len(base.entities), len(deltas)))
	if s.inPlace = len(base.missing) == 0 && len(base.text) == 0 && base.unused <= len(base.raw)/8; s.inPlace {
		s.raw, s.unused = append(s.raw, base.raw...), base.unused
	}
	switch {
	case snapshot.HasPlayer:
		s.player = s.change(base, base.player, &snapshot.Player)
	case base.player.layout != nil:
		s.player = s.keep(base, base.player)
	}

	old := base.entities
	for _, delta := range deltas {
		for ; len(old) > 0 && old[0].id < delta.ID; old = old[1:] {
			s.entities = append(s.entities, s.keep(base, old[0]))
		}
		source, before := base, entity{}
		if len(old) > 0 && old[0].id == delta.ID {
			before, old = old[0], old[1:]
		} else if last := len(s.entities) - 1; last >= 0 && s.entities[last].id == delta.ID {
			// An entity listed twice takes both changes.
			source, before, s.entities = s, s.entities[last], s.entities[:last]
		}
		if !delta.Removed {
			s.entities = append(s.entities, s.change(source, before, delta))
		} else {
			s.drop(before)
		}
	}
	for _, e := range old {
		s.entities = append(s.entities, s.keep(base, e))
	}
	if len(s.entities) > maxEntities {
		s.entities, s.listKnown, s.unused = s.entities[:maxEntities], false, len(s.raw)
	}
	s.Complete = s.listKnown && !slices.Contains(s.missing, true)
}

func (s *State) drop(e entity) {
	if s.inPlace && e.layout != nil {
		s.unused += len(e.layout.Fields)
	}
}

// keep takes over the values of one of source's entities unchanged.
func (s *State) keep(source *State, e entity) entity {
	if s.inPlace {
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

// change appends an entity's values as a delta leaves them. before has no layout
// if source lacks the entity.
func (s *State) change(source *State, before entity, delta *decode.EntityDelta) entity {
	var e entity
	if before.layout == delta.Layout {
		e = s.keep(source, before)
		e.id = delta.ID
	} else {
		s.drop(before)
		e = s.create(source.listKnown || before.layout != nil, delta)
	}
	for i := range delta.Changes {
		change := &delta.Changes[i]
		at := e.offset + change.Field
		if change.Sum.Bits != 0 {
			if at >= len(s.missing) || !s.missing[at] {
				s.raw[at] = Changed(s.raw[at], change)
			}
			continue
		}
		s.raw[at] = change.Raw
		if at < len(s.missing) {
			s.missing[at] = false
		}
		if change.Text != "" || at < len(s.text) {
			s.text = padded(s.text, len(s.raw))
			s.text[at] = change.Text
		}
	}
	return e
}

// Changed returns the raw value that a change makes of a known one.
func Changed(old int64, change *decode.Change) int64 {
	if change.Sum.Bits == 0 {
		return change.Raw
	}
	spare := 64 - min(change.Sum.Bits, 64)
	sum := (old + change.Raw) << spare
	if change.Sum.Signed {
		return sum >> spare
	}
	return int64(uint64(sum) >> spare)
}

// create appends an entity that the baseline does not list. Unless it is surely
// new, it may have values from a snapshot that the capture lacks.
func (s *State) create(surelyNew bool, delta *decode.EntityDelta) entity {
	e := entity{id: delta.ID, layout: delta.Layout, offset: len(s.raw)}
	s.raw = padded(s.raw, e.offset+len(delta.Layout.Fields))
	if surelyNew && !delta.InitialUnknown {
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

// LengthUnit names the unit of a layout's positions. The layout may be nil.
func LengthUnit(layout *decode.Layout) string {
	if layout != nil {
		if i := layout.WithRole(decode.RoleX); i >= 0 && layout.Fields[i].Unit != "" {
			return layout.Fields[i].Unit
		}
	}
	return "units"
}
