package bandwidth

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/world"
)

// omitted counts the values, other than zeros, that full snapshots would have
// added to the deltas. The zero value is empty.
type omitted struct {
	byLayout map[ownedLayout][]int64
	// Most entities have the layout of the one before them.
	last       ownedLayout
	lastCounts []int64
}

type ownedLayout struct {
	kind   ownerKind
	layout *decode.Layout
}

// counts returns the count of each field of a layout.
func (o *omitted) counts(kind ownerKind, layout *decode.Layout) []int64 {
	key := ownedLayout{kind, layout}
	if key != o.last {
		o.choose(key)
	}
	return o.lastCounts
}

func (o *omitted) choose(key ownedLayout) {
	if o.byLayout == nil {
		o.byLayout = map[ownedLayout][]int64{}
	}
	if o.byLayout[key] == nil {
		o.byLayout[key] = make([]int64, len(key.layout.Fields))
	}
	o.last = key
	o.lastCounts = o.byLayout[key]
}

// add counts all the values of a state, less those that its snapshot sent.
func (o *omitted) add(snapshot *decode.Snapshot, state *world.State) {
	if player := state.Player(nil); !player.IsZero() {
		o.addValues(ownerPlayer, &player)
	}
	for _, fields := range state.Entities() {
		o.addValues(ownerEntity, &fields)
	}
	deltas(snapshot, func(who owner, delta *decode.EntityDelta) {
		counts := o.counts(who.kind, delta.Layout)
		for i := range delta.Changes {
			change := &delta.Changes[i]
			raw := change.Raw
			if change.Sum.Bits != 0 {
				raw = resultOf(change, delta.Layout, valuesOf(state, who))
			}
			if raw != 0 || change.Text != "" {
				counts[change.Field]--
			}
		}
	})
}

func (o *omitted) addValues(kind ownerKind, fields *decode.Fields) {
	counts := o.counts(kind, fields.Layout)
	for i, raw := range fields.Raw {
		empty := raw == 0 && (i >= len(fields.Text) || fields.Text[i] == "")
		unknown := i < len(fields.Missing) && fields.Missing[i]
		if !empty && !unknown {
			counts[i]++
		}
	}
}

// resultOf returns the value that a difference led to, or 0 if that is unknown.
func resultOf(change *decode.Change, layout *decode.Layout, after decode.Fields) int64 {
	if after.Layout != layout || !after.Known(change.Field) {
		return 0
	}
	return after.Raw[change.Field]
}

// bits estimates the size of the omitted values, by the mean size of those sent under the same names.
func (o *omitted) bits(table *fieldTable) (total int64) {
	type ownedName struct {
		kind ownerKind
		name string
	}
	sent := tally[ownedName]{}
	for i := range table.fields {
		f := &table.fields[i]
		sent.add(ownedName{ownerPlayer, f.name}, f.ofPlayer.bits, f.ofPlayer.count)
		sent.add(ownedName{ownerEntity, f.name}, f.ofEntity.bits, f.ofEntity.count)
	}
	left := map[ownedName]int64{}
	for key, counts := range o.byLayout {
		for i, count := range counts {
			left[ownedName{key.kind, key.layout.Fields[i].Name}] += count
		}
	}
	for key, count := range left {
		if size := sent[key]; size != nil && size.count > 0 && count > 0 {
			total += int64(float64(count) * float64(size.bits) / float64(size.count))
		}
	}
	return total
}
