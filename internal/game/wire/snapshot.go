package wire

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// Limits on a snapshot.
const (
	// MaxBaselineAge is how many packets before its snapshot a baseline may be.
	MaxBaselineAge = 31
	// maxEntityDeltas is what the count byte can say.
	maxEntityDeltas = 255
)

const (
	maskRemoved = 1 << EntityWidth
	hasSettings = 1
)

// Snapshot is the server's state as one client gets it.
type Snapshot struct {
	// Tick is the server's tick.
	Tick int64
	// BaselineAge is this packet's sequence minus the baseline's, or 0 for none.
	BaselineAge int

	Settings    Settings
	HasSettings bool

	// LastInput is the tick of the newest input applied, and Applied its values.
	LastInput int64
	Applied   InputValues
	// NewestEvent is the newest event id given out on this connection.
	NewestEvent int64
	Player      PlayerValues

	// Entities is in order of id, and each one's changes in order of field.
	Entities []decode.EntityDelta
	Events   []Event

	// SkipEntities makes parsing check the entities and keep none.
	SkipEntities bool

	changes []decode.Change
}

func (m *Snapshot) parse(r *reader) {
	r.Open("snapshot")
	m.Tick = r.varint("tick")
	m.BaselineAge = r.byteIn("baseline_age", 0, MaxBaselineAge)
	m.HasSettings = r.byteIn("has_settings", 0, hasSettings) == hasSettings
	m.LastInput = r.varint("last_input")
	m.NewestEvent = r.varint("newest_event")
	r.Close()
	if m.HasSettings {
		m.Settings.parse(r)
	}
	r.Open("applied")
	r.values(InputLayout, m.Applied[:])
	r.Close()
	r.Open("player")
	m.Player.parse(r)
	r.Close()
	m.parseEntities(r)
	m.Events = parseEvents(r, m.Events[:0], true)
}

func (m *Snapshot) parseEntities(r *reader) {
	r.Open("entities")
	count := r.byteIn("count", 0, maxEntityDeltas)
	m.Entities, m.changes = m.Entities[:0], m.changes[:0]
	if m.SkipEntities {
		count -= passEntities(r, count)
		defer func() { m.Entities = m.Entities[:0] }()
	}
	var id int64
	for i := 0; i < count && r.OK(); i++ {
		r.Open("entity")
		gap := r.varint("id_gap")
		id += gap
		if gap == 0 {
			r.Reject("is 0, but entity ids count from 1 and must rise")
		}
		mask := r.varint("changed")
		if mask > maskRemoved {
			r.Reject("0x%x names no set of fields, and is not the mark of a removal", mask)
			mask = 0
		}
		if r.Showing() {
			showEntity(r.Tree, id, mask)
		}
		var values [EntityWidth]int64
		first, changed := len(m.changes), uint(mask&^maskRemoved)
		r.someValues(EntityLayout, changed, values[:])
		m.addChanges(changed, &values)
		m.addDelta(id, mask == maskRemoved, first)
		r.Close()
	}
	r.Close()
}

// passEntities moves past up to count entities that are plainly valid, and returns
// their number. It leaves any other to the parser, which can say what is wrong.
func passEntities(r *reader, count int) (passed int) {
	data, end := r.Data(), r.offset()
	for ; passed < count && r.OK(); passed++ {
		gap, gapSize := base128(wordAt(data, end))
		mask, maskSize := base128(wordAt(data, end+gapSize))
		if gap == 0 || mask > maskRemoved || !fits32(gap, gapSize) || !fits32(mask, maskSize) {
			break
		}
		next, ok := afterShortVarints(data, end+gapSize+maskSize, bits.OnesCount64(uint64(mask&^maskRemoved)))
		if !ok {
			break
		}
		end = next
	}
	r.Seek(8 * end)
	return passed
}

func showEntity(tree *decode.Tree, id, mask int64) {
	tree.MarkEntity(id)
	if !tree.WantsValues() {
		return
	}
	tree.Summarize(fmt.Sprint(id))
	tree.Describe(fmt.Sprintf("0b%0*b", EntityWidth, mask))
	if mask == maskRemoved {
		tree.Describe("removed")
	}
}

// addChanges adds the values whose bits are set in mask. It fills them in place:
// nothing here sets a change's other members, and building each whole is slow.
func (m *Snapshot) addChanges(mask uint, values *[EntityWidth]int64) {
	first, count := len(m.changes), bits.OnesCount(mask)
	m.changes = slices.Grow(m.changes, count)[:first+count]
	added := m.changes[first:]
	for i := range added {
		field := bits.TrailingZeros(mask)
		added[i].Field = field
		added[i].Raw = values[field]
		mask &= mask - 1
	}
}

// addDelta adds an entity whose changes are those from index first on.
func (m *Snapshot) addDelta(id int64, removed bool, first int) {
	end := len(m.changes)
	m.Entities = append(m.Entities, decode.EntityDelta{})
	delta := &m.Entities[len(m.Entities)-1]
	delta.ID = id
	delta.Removed = removed
	delta.Layout = EntityLayout
	delta.Changes = m.changes[first:end:end]
}

// Append appends the message's body.
func (m *Snapshot) Append(out []byte) []byte {
	var settings byte
	if m.HasSettings {
		settings = hasSettings
	}
	out = append(appendVarint(out, m.Tick), byte(m.BaselineAge), settings)
	out = appendVarint(appendVarint(out, m.LastInput), m.NewestEvent)
	if m.HasSettings {
		out = m.Settings.append(out)
	}
	out = appendValues(out, InputLayout, m.Applied[:])
	out = appendValues(out, PlayerLayout, m.Player[:])

	out = append(out, byte(len(m.Entities)))
	var id int64
	for i := range m.Entities {
		delta := &m.Entities[i]
		var mask int64
		if delta.Removed {
			mask = maskRemoved
		}
		for _, change := range delta.Changes {
			mask |= 1 << change.Field
		}
		out = appendVarint(appendVarint(out, delta.ID-id), mask)
		for _, change := range delta.Changes {
			out = appendValue(out, &EntityLayout.Fields[change.Field], change.Raw)
		}
		id = delta.ID
	}
	return appendEvents(out, m.Events, true)
}

// Diff sets Entities to what turns baseline into current. Both are in order of id.
func (m *Snapshot) Diff(baseline, current []Entity) {
	m.Entities, m.changes = m.Entities[:0], m.changes[:0]
	for len(baseline) > 0 || len(current) > 0 {
		if len(current) == 0 || len(baseline) > 0 && baseline[0].ID < current[0].ID {
			m.addDelta(baseline[0].ID, true, len(m.changes))
			baseline = baseline[1:]
			continue
		}
		var before Entity
		if len(baseline) > 0 && baseline[0].ID == current[0].ID {
			before, baseline = baseline[0], baseline[1:]
		}
		if now := &current[0]; *now != before {
			first := len(m.changes)
			for field, value := range now.Values {
				if value != before.Values[field] {
					m.changes = append(m.changes, decode.Change{Field: field, Raw: int64(value)})
				}
			}
			m.addDelta(now.ID, false, first)
		}
		current = current[1:]
	}
}

// Patch undoes [Snapshot.Diff]: it appends to out the baseline with the changes made.
func (m *Snapshot) Patch(out, baseline []Entity) []Entity {
	for i := range m.Entities {
		delta := &m.Entities[i]
		entity := Entity{ID: delta.ID}
		for ; len(baseline) > 0 && baseline[0].ID <= delta.ID; baseline = baseline[1:] {
			if baseline[0].ID == delta.ID {
				entity = baseline[0]
			} else {
				out = append(out, baseline[0])
			}
		}
		for _, change := range delta.Changes {
			entity.Values[change.Field] = int32(change.Raw)
		}
		if !delta.Removed {
			out = append(out, entity)
		}
	}
	return append(out, baseline...)
}
