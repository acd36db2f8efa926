package world

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// Differ compares each state of a series with the one before it, whatever their
// baselines. It looks only at numbers. The zero value starts from an empty world.
type Differ struct {
	entities []entity
	raw      []int64
}

// Edit is one entity that differs between two states.
type Edit struct {
	// Unchanged counts the entities between the edit before and this one.
	Unchanged int
	ID        int64
	// Existed says that the earlier state has the id. Fields is zero if the later one does not.
	Existed bool
	Fields  decode.Fields
}

// Gone reports whether the later state lacks the entity.
func (e *Edit) Gone() bool { return e.Fields.Layout == nil }

// Compare visits the edits that lead to a state, in order of id. The state must
// come from a store that keeps all values.
func (d *Differ) Compare(state *State, visit func(*Edit)) {
	var edit Edit
	emit := func(id int64, existed bool, fields decode.Fields) {
		edit.ID = id
		edit.Existed = existed
		edit.Fields = fields
		visit(&edit)
		edit.Unchanged = 0
	}
	before, after := d.entities, state.entities
	for {
		same := d.countSame(before, after, state.raw)
		edit.Unchanged += same
		before, after = before[same:], after[same:]
		switch {
		case len(before) == 0 && len(after) == 0:
			d.entities = append(d.entities[:0], state.entities...)
			d.raw = append(d.raw[:0], state.raw...)
			return
		case len(after) == 0 || (len(before) > 0 && before[0].id < after[0].id):
			emit(before[0].id, true, decode.Fields{})
			before = before[1:]
		case len(before) == 0 || after[0].id < before[0].id:
			emit(after[0].id, false, state.fields(after[0]))
			after = after[1:]
		default:
			emit(after[0].id, true, state.fields(after[0]))
			before, after = before[1:], after[1:]
		}
	}
}

// countSame returns how many entities two lists begin with that are the same.
func (d *Differ) countSame(before, after []entity, raw []int64) int {
	count := min(len(before), len(after))
	for i := range count {
		old, e := &before[i], &after[i]
		if old.id != e.id || old.layout != e.layout {
			return i
		}
		width := len(e.layout.Fields)
		if !slices.Equal(d.raw[old.offset:old.offset+width], raw[e.offset:e.offset+width]) {
			return i
		}
	}
	return count
}
