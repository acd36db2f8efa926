package quake3

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

const (
	entityBits    = 10
	endOfEntities = 1<<entityBits - 1
	maxDistance   = 31
	maxAreaBytes  = 32

	flagNotInPlay = 2
)

type snapshot struct {
	tick, distance int32
	flags          int
	player         []decode.Change
	entities       []decode.EntityDelta
	// changes is the storage of the player's and all entities' changes.
	changes []decode.Change
}

func (d *decoder) readSnapshot() {
	r, m := &d.reader, &d.message
	if m.hasSnapshot {
		r.Fail("snapshot", r.mark, "the message has one already")
		return
	}
	m.kind, m.hasSnapshot = "snapshot", true
	s := &m.snapshot
	s.tick = r.signed("tick")
	s.distance = r.within("baseline distance", 8, 0, maxDistance)
	s.flags = r.unsigned("flags", 8)
	r.opaque("visible areas", int(r.within("area bytes", 8, 0, maxAreaBytes)))

	r.open("playerstate")
	s.changes = readPlayer(r, s.changes)
	s.player = s.changes
	r.close()

	r.open("entities")
	s.readEntities(r)
	r.close()
}

func readPlayer(r *reader, changes []decode.Change) []decode.Change {
	count := int(r.within("field count", 8, 0, int32(len(playerScalars))))
	for i := r.unchanged(count); i < count; i += 1 + r.unchanged(count-i-1) {
		r.takeBit(playerFields[i].name)
		changes = append(changes, readPlayerField(r, i))
	}
	if !r.flag("arrays changed") {
		return changes
	}
	for i := range playerArrays {
		name := playerArrays[i].name
		var slots uint32
		if r.takeBit(name) {
			slots = r.take(name, arraySlots)
		}
		if r.Showing() {
			r.note(name, fmt.Sprintf("%d changed", bits.OnesCount32(slots)))
		}
		r.mark = r.Pos()
		for ; slots != 0; slots &= slots - 1 {
			changes = append(changes, readPlayerField(r, len(playerScalars)+i*arraySlots+bits.TrailingZeros32(slots)))
		}
	}
	return changes
}

func readPlayerField(r *reader, index int) decode.Change {
	field := &playerFields[index]
	raw := r.takeValue(field)
	r.noteValue(field, raw)
	return decode.Change{Field: index, Raw: raw}
}

func (s *snapshot) readEntities(r *reader) {
	const name = "number"
	for previous := -1; r.OK(); {
		number := int(r.take(name, entityBits))
		if number == endOfEntities {
			r.note("end of entities", "")
			return
		}
		if number <= previous {
			r.Fail(name, r.mark, "entity %d follows entity %d", number, previous)
			return
		}
		previous = number

		r.open("entity")
		markEntity(r, number)
		r.noteNumber(name, int64(number))
		first := len(s.changes)
		entity := decode.EntityDelta{ID: int64(number), Layout: entityLayout}
		s.changes, entity.Removed = readEntity(r, s.changes)
		entity.Changes = s.changes[first:len(s.changes):len(s.changes)]
		s.entities = append(s.entities, entity)
		r.close()
	}
}

func markEntity(r *reader, number int) {
	if r.Showing() {
		r.Tree.MarkEntity(int64(number))
		r.Tree.Summarize(strconv.Itoa(number))
	}
}

// readEntity appends the changes of one entity record.
func readEntity(r *reader, changes []decode.Change) (_ []decode.Change, removed bool) {
	if r.flag("removed") {
		return changes, true
	}
	if !r.flag("changed") {
		return changes, false
	}
	count := int(r.within("field count", 8, 0, int32(len(entityFields))))
	for i := r.unchanged(count); i < count; i += 1 + r.unchanged(count-i-1) {
		const changedAndNotZero = 0b11
		field := &entityFields[i]
		var raw int64
		if r.takeRaw(field.name, 2) == changedAndNotZero {
			raw = r.takeValue(field)
		}
		r.noteValue(field, raw)
		changes = append(changes, decode.Change{Field: i, Raw: raw})
	}
	return changes, false
}

func (d *decoder) commitSnapshot(seq uint32, packet *decode.Packet) {
	s, level := &d.message.snapshot, d.levels.bySequence(seq)
	for i := range s.entities {
		entity := &s.entities[i]
		entity.Initial, entity.InitialUnknown = level.baselines.of(entity.ID), !level.stated
	}
	out := decode.Snapshot{
		Tick:      int64(s.tick),
		Player:    decode.EntityDelta{ID: d.settings.PlayerEntity, Layout: playerLayout, Changes: s.player},
		HasPlayer: true,
		Entities:  s.entities,
		Filler:    s.flags&flagNotInPlay != 0,
	}
	if s.distance != 0 {
		out.BaselineBy, out.Baseline = decode.BaselineBySeq, int64((seq-uint32(s.distance))&(1<<sequenceBits-1))
	}
	out.LastInput, out.HasLastInput = d.lastInput(seq, s, level)
	// Filler ahead of the gamestate is normal, and no fault of the capture.
	if !level.stated && !out.Filler {
		packet.Unreadable = noBaselines
	}
	packet.Snapshots = append(packet.Snapshots, out)
}
