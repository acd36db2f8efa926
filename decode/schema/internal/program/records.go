package program

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// record is a group that becomes an input, event, snapshot, entity, player or
// prediction when it ends.
type record struct {
	role    role
	label   label
	at      *source.Node
	parent  *record
	columns []*column
	// states holds the roles of the fields inside it.
	states roleSet
	table  *table
	plans  []plan
	// number tells records apart. repeated marks an input that needs its own tick.
	number              int
	repeated, isHistory bool
}

// store holds what the packets of one datagram point into.
type store struct {
	entities []decode.EntityDelta
	changes  []decode.Change
	raw      []int64
	missing  []bool
	texts    []string
	// layouts holds those of events, by record and by the fields present.
	layouts map[string]*decode.Layout
	inputs  inputStore
	// plain holds what was decrypted.
	plain    []byte
	contents []values.Content
}

func (s *store) reset() {
	s.entities, s.changes, s.raw, s.missing, s.texts = s.entities[:0], s.changes[:0], s.raw[:0], s.missing[:0], s.texts[:0]
	s.plain, s.contents = s.plain[:0], s.contents[:0]
}

// openRecord starts the record that a group's role asks for, if any.
func (c *compiler) openRecord(l label, s *spec) *record {
	among := recordRoles
	if s.has("history") {
		among &^= 1 << roleInput
	}
	roles := c.placeRoles(s, among).list()
	if kind := s.get("kind"); kind != nil && !rolesOf(s).holds(roleEntity) {
		kind.Fail(`add "role: entity"`, `"kind" names a kind of entity`)
	}
	if len(roles) == 0 {
		return nil
	}
	if len(roles) > 1 {
		s.get("role").Fail("put one group inside the other", "a group cannot be both %s and %s", roles[0], roles[1])
	}
	tableName := roles[0].String()
	if kind := s.get("kind"); kind != nil {
		tableName += " " + kind.Word()
	}
	return c.beginRecord(roles[0], l, s.get("role"), tableName)
}

func (c *compiler) beginRecord(r role, l label, at *source.Node, tableName string) *record {
	for outer := c.record; outer != nil; outer = outer.parent {
		if outer.role == r && r != roleInput || outer.isHistory && (r != rolePrediction || !outer.states.holds(roleInputTick)) {
			at.Fail("move it out, or remove one of the roles", "this %s cannot lie inside the %s on line %d", r, outer.role, outer.at.Line)
		}
	}
	c.records++
	rec := &record{role: r, label: l, at: at, parent: c.record, number: c.records, repeated: c.needsOwnTick}
	if r != roleEvent && r != roleSnapshot {
		rec.table = c.tableFor(tableName)
		rec.table.records = append(rec.table.records, rec)
	}
	c.record, c.prefix, c.inList, c.conditional, c.variant, c.namedEvent, c.needsOwnTick = rec, "", false, false, nil, false, false
	return rec
}

// closeRecord returns the step that reads a record's fields and then makes it.
func (c *compiler) closeRecord(rec *record, fields step) step {
	var body step
	switch rec.role {
	case roleInput:
		c.needTick(rec, tickRoles)
		if rec.repeated && rec.states&tickRoles == 0 {
			rec.at.Fail(`give a field inside it the role input_tick, or add "history: {order: newest_first}"`, "these inputs would all have the same tick")
		}
		body = c.onlyFromPlayers(rec.label, rec.around(fields, 0, rec.finishInput))
	case rolePrediction:
		c.needTick(rec, tickRoles|1<<rolePredictionTick)
		body = c.onlyFrom(decode.ClientToServer, rec.label, rec.around(fields, 1<<rolePredictionTick, rec.finishPrediction))
	case roleEvent:
		c.claim(eventRoles)
		body = measureEvent(rec.around(fields, eventRoles, rec.finishEvent))
	case roleSnapshot:
		if c.claim(snapshotRoles); !c.stated.holds(roleServerTick) {
			rec.at.Fail("give a field inside or before it the role server_tick; a field can have several: [sequence, server_tick]", "this snapshot has no tick")
		}
		body = c.onlyFrom(decode.ServerToClient, rec.label, rec.around(rec.snapshot(fields), snapshotRoles, nil))
	case roleEntity:
		if !rec.states.holds(roleEntityID) {
			rec.at.Fail("give a field inside it the role entity_id; for a list without ids, add - id: {value: index, role: entity_id}", "this entity has no id")
		}
		body = rec.around(fields, entityRoles, rec.finishEntity)
	default:
		body = rec.around(fields, 0, rec.finishPlayer)
	}
	if rec.parent == nil && !c.namedMessage {
		return asMessage(rec.role.String(), body)
	}
	return body
}

func (c *compiler) needTick(rec *record, roles roleSet) {
	if c.claim(roles); c.stated&roles == 0 {
		rec.at.Fail("give a field inside or before it the role input_tick", "this %s has no tick", rec.role)
	}
}

// around keeps the roles that a record states from leaking into the next one.
func (rec *record) around(fields step, own roleSet, finish step) step {
	own &= rec.states
	return func(m *machine) bool {
		before := m.has & own
		ok := fields(m) && (finish == nil || finish(m))
		m.has = m.has&^own | before
		return ok
	}
}

func (rec *record) snapshot(fields step) step {
	return func(m *machine) bool {
		m.snapshot = decode.Snapshot{}
		first := len(m.store.entities)
		if !fields(m) {
			return false
		}
		s := &m.snapshot
		s.Entities = slices.Clip(m.store.entities[first:])
		if !m.has.holds(roleServerTick) {
			return len(s.Entities) == 0 && !s.HasPlayer || m.fail(rec.label, m.Pos(), "the snapshot has no tick")
		}
		s.Tick = m.roles[roleServerTick].value
		if m.has.holds(roleLastInput) {
			s.LastInput.Tick, s.HasLastInput = m.state.lastInput(m.roles[roleLastInput], m.program.inputTickBits)
		}
		if !m.nameBaseline(s) {
			return m.fail(rec.label, m.Pos(), "the baseline needs a sequence, and this packet has none")
		}
		if m.has&partRoles != 0 && !m.numberPart(rec.label, s) {
			return false
		}
		m.packet.Snapshots = append(m.packet.Snapshots, *s)
		return true
	}
}

// numberPart makes a snapshot one part of a whole.
func (m *machine) numberPart(l label, s *decode.Snapshot) bool {
	stated := func(r role) int64 {
		if !m.has.holds(r) {
			return 0
		}
		return m.roles[r].value
	}
	part, parts := stated(roleSnapshotPart), stated(roleSnapshotParts)
	if parts == 0 && stated(roleLastPart) != 0 {
		parts = part + 1
	}
	if min(part, parts) < 0 || max(part, parts) > math.MaxInt32 {
		return m.fail(l, m.Pos(), "cannot be part %d of %d", part, parts)
	}
	s.Split = true
	s.Part, s.Parts = int(part), int(parts)
	return true
}

// nameBaseline finds the baseline, which lies in the past. A distance of 0 is none.
func (m *machine) nameBaseline(s *decode.Snapshot) bool {
	for r := roleBaselineSequence; r <= roleBaselineTickDistance; r++ {
		if !m.has.holds(r) {
			continue
		}
		now, by, mask := s.Tick, decode.BaselineByTick, lowBits(64)
		if r <= roleBaselineSequenceDistance {
			now, by, mask = m.roles[roleSequence].value, decode.BaselineBySeq, lowBits(m.program.traits.SeqBits)
			if !m.has.holds(roleSequence) {
				return false
			}
		}
		distance := m.roles[r].value
		if r == roleBaselineSequence || r == roleBaselineTick {
			distance = int64(uint64(now-distance) & lowBits(m.roles[r].width))
		}
		if distance != 0 {
			s.Baseline, s.BaselineBy = int64(uint64(now-distance)&mask), by
		}
	}
	return true
}

func (m *machine) delta(id int64, p *plan) decode.EntityDelta {
	first := len(m.store.changes)
	for _, from := range p.sources {
		if m.set[from.register] {
			change := decode.Change{Field: from.field, Raw: m.registers[from.register], Sum: from.sum}
			if p.layout.Fields[from.field].Kind == decode.KindText {
				change.Text = m.texts[from.register]
			}
			m.store.changes = append(m.store.changes, change)
		}
	}
	return decode.EntityDelta{ID: id, Layout: p.layout, Changes: m.store.changes[first:], Initial: p.initial}
}

func (rec *record) finishEntity(m *machine) bool {
	if !m.has.holds(roleEntityID) {
		return true
	}
	id := m.roles[roleEntityID].value
	m.Tree.MarkEntity(id)
	if node := m.shownValue(); node != nil {
		node.Entity, node.HasEntity = id, true
	}
	if m.has.holds(roleRemoved) {
		m.store.entities = append(m.store.entities, decode.EntityDelta{ID: id, Removed: true})
		return true
	}
	m.store.entities = append(m.store.entities, m.delta(id, rec.planFor(m, id)))
	return true
}

// kindOf returns an entity's kind, as sent now or when last sent.
func (m *machine) kindOf(id int64) (kind int64, known bool) {
	if m.has.holds(roleEntityKind) {
		return m.roles[roleEntityKind].value, true
	}
	fact, known := m.memory.facts[factKey{entityKinds, id}]
	return fact.near, known && m.has.holds(roleEntityID)
}

// entityKind is the operand of a switch on the kind of the entity being read.
func (m *machine) entityKind() (int64, bool) {
	kind, known := m.kindOf(m.roles[roleEntityID].value)
	if !known {
		m.unreadable = "Some snapshots cannot be read, because the kind of an entity was sent before the capture began. Capture from the start of the connection."
	}
	return kind, known
}

// planFor picks an entity's layout by its kind.
func (rec *record) planFor(m *machine, id int64) *plan {
	other := &rec.plans[len(rec.plans)-1]
	if len(rec.plans) == 1 {
		return other
	}
	if kind, known := m.kindOf(id); known {
		m.memory.put(factKey{entityKinds, id}, counter{near: kind})
		for i := range rec.plans {
			if rec.plans[i].kinds.covers(kind) {
				return &rec.plans[i]
			}
		}
	}
	return other
}

func (rec *record) finishPlayer(m *machine) bool {
	m.snapshot.Player, m.snapshot.HasPlayer = m.delta(m.state.settings.PlayerEntity, &rec.plans[0]), true
	return true
}

func (rec *record) finishPrediction(m *machine) bool {
	var tick int64
	switch ids := m.packet.Inputs.IDs; {
	case m.has.holds(rolePredictionTick):
		var known bool
		if tick, known = m.state.inputTick.mention(m.roles[rolePredictionTick], m.program.inputTickBits); !known {
			return true
		}
	case m.has.holds(roleInputTick) && (rec.parent != nil || len(ids) == 0):
		tick = m.roles[roleInputTick].value
	case len(ids) > 0:
		tick = ids[len(ids)-1].Tick
	default:
		return true
	}
	if m.packet.HasPrediction && m.packet.Prediction.Input.Tick > tick {
		return true
	}
	p, store := &rec.plans[0], &m.store
	first, firstMissing := len(store.raw), len(store.missing)
	for range p.layout.Fields {
		store.raw, store.missing, store.texts = append(store.raw, 0), append(store.missing, true), append(store.texts, "")
	}
	state := decode.Fields{Layout: p.layout, Raw: store.raw[first:], Missing: store.missing[firstMissing:], Text: store.texts[first:]}
	for _, change := range m.delta(0, p).Changes {
		state.Raw[change.Field], state.Text[change.Field], state.Missing[change.Field] = change.Raw, change.Text, false
	}
	m.packet.Prediction, m.packet.HasPrediction = decode.Prediction{Input: decode.InputID{Tick: tick}, State: state}, true
	return true
}
