package world

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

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
	// Progress tells how far a split snapshot has come, and FirstSeq is the
	// lowest sequence among the packets of the snapshot.
	Progress Progress
	FirstSeq int64
	// ListedTwice is an entity that the snapshot lists more than once.
	ListedTwice    int64
	HasListedTwice bool

	seq int64
	// partSeqs are the sequences of a split snapshot's packets. Each names it as a baseline.
	partSeqs []int64
	// own is set where this state shows two series together: the one that the snapshot changed.
	own             *State
	secondary       bool
	baselineTick    int64
	hasBaselineTick bool
	// listKnown is false if the world may hold entities that were never listed.
	listKnown bool
	// shared keeps a state that a cloned store holds from being recycled.
	shared bool
	// playerOnly is as in the store.
	playerOnly bool

	player   entity
	entities []entity // in order of id
	raw      []int64
	// sameOffsets says that raw began as a copy of the baseline's, so that entities
	// keep their offsets. unused then counts the values of entities that are gone.
	sameOffsets bool
	unused      int
	// missing and text are parallel to raw as far as they reach.
	missing []bool
	text    []string
}

// reset empties the state and keeps its storage.
func (s *State) reset() {
	*s = State{entities: s.entities[:0], raw: s.raw[:0], missing: s.missing[:0], text: s.text[:0]}
}

// cameIn reports whether the packet with this sequence held the snapshot, or a part of it.
func (s *State) cameIn(seq int64) bool { return s.seq == seq || slices.Contains(s.partSeqs, seq) }

// entity has its values in the raw of its state, from offset on.
type entity struct {
	id     int64
	layout *decode.Layout
	offset int
}

// exists is false for the zero entity, which stands for none.
func (e entity) exists() bool { return e.layout != nil }

// noValues is the offset of an entity whose values are known, and not kept.
const noValues = -1

func (e entity) hasValues() bool { return e.exists() && e.offset != noValues }

func (s *State) fields(e entity) decode.Fields {
	if !e.hasValues() {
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

// Entities yields the id and the values of each entity, in order of id.
func (s *State) Entities() iter.Seq2[int64, decode.Fields] {
	return func(yield func(int64, decode.Fields) bool) {
		for _, e := range s.entities {
			if !yield(e.id, s.fields(e)) {
				return
			}
		}
	}
}

// BaselineTick returns the tick of the state that this one was built on, if that was found.
func (s *State) BaselineTick() (tick int64, found bool) { return s.baselineTick, s.hasBaselineTick }

// Player returns the values of the client's own player, or none. settings may be nil.
func (s *State) Player(settings *decode.Settings) decode.Fields {
	if !s.player.exists() && settings != nil && settings.HasPlayerEntity {
		return s.Entity(settings.PlayerEntity)
	}
	return s.fields(s.player)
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
