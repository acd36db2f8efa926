package program

import (
	"encoding/binary"

	"github.com/tickscope/tickscope/decode"
)

func (rec *record) finishEvent(m *machine) bool {
	event := decode.Event{Name: m.eventName, HasText: m.has.holds(roleText)}
	if m.eventName = ""; event.Name == "" {
		event.Name = rec.label.name
	}
	if event.HasText {
		event.Text = m.eventText
	}
	var ok bool
	if event.Channel, ok = m.eventChannel(rec.label); !ok {
		return false
	}
	key := factKey{topic(m.dir), int64(event.Channel)}
	ids := m.memory.facts[key]
	switch {
	case m.has.holds(roleEventID):
		event.ID = ids.advance(m.roles[roleEventID])
		// An id that is stated before a list counts up through it.
		m.roles[roleEventID].value++
	case rec.states.holds(roleEventID):
		return true
	case m.program.carried:
		event.ID = decode.Unnumbered
	default:
		// Ids of this record must not run into those that others state.
		event.Channel, key.id = unnumberedChannel, unnumberedChannel
		ids = m.memory.facts[key]
		event.ID = ids.advance(counted{ids.near + 1, 64})
		event.Once = true
	}
	m.memory.put(key, ids)
	event.Fields = rec.eventFields(m)
	m.packet.Events = append(m.packet.Events, event)
	if node := m.shownValue(); node != nil && node.Group {
		node.Value = event.Name
	} else if m.Tree != nil {
		m.Tree.Summarize(event.Name)
	}
	return true
}

// measureEvent notes how much room the event takes that a step reads.
func measureEvent(read step) step {
	return func(m *machine) bool {
		start, before := m.Pos(), len(m.packet.Events)
		ok := read(m)
		if events := m.packet.Events; len(events) > before {
			events[len(events)-1].Bits = max(m.Pos()-start, 0)
		}
		return ok
	}
}

const unnumberedChannel = maxChannel + 1

func (m *machine) eventChannel(l label) (int, bool) {
	channel := m.registers[channelRegister]
	if m.has.holds(roleEventChannel) {
		channel = m.roles[roleEventChannel].value
	} else if m.program.roles&eventAckRoles != 0 {
		// The game's own acks need not travel on the channel of their events.
		channel = 0
	}
	if channel < 0 || channel > maxChannel {
		return 0, m.fail(l, m.Pos(), "the channel is %d, and the last is %d", channel, maxChannel)
	}
	if m.program.overPayload {
		// The transport numbers the format's own events, by channel.
		channel += unnumberedChannel + 1
	}
	return int(channel), true
}

func (m *machine) ackEvent(l label, id counted, cumulative bool) bool {
	channel, ok := m.eventChannel(l)
	// An ack before any event tells nothing, and may be a stand-in for "none".
	if ids, seen := m.memory.facts[factKey{topic(m.dir.Reverse()), int64(channel)}]; ok && seen {
		if wide, known := ids.mention(id, ids.width); known {
			m.packet.EventAcks = append(m.packet.EventAcks, decode.EventAck{Channel: channel, ID: wide, Cumulative: cumulative})
		}
	}
	return ok
}

// eventFields returns the fields that this event has, in a layout of just those.
func (rec *record) eventFields(m *machine) decode.Fields {
	store := &m.store
	first := len(store.raw)
	m.buffer = binary.LittleEndian.AppendUint16(m.buffer[:0], uint16(rec.number))
	for i, col := range rec.columns {
		if !m.holds(col) {
			continue
		}
		text := ""
		if col.kind == decode.KindText {
			text = m.texts[col.register]
		}
		store.raw, store.texts = append(store.raw, m.registers[col.register]), append(store.texts, text)
		m.buffer = binary.LittleEndian.AppendUint16(m.buffer, uint16(i))
	}
	layout := store.layouts[string(m.buffer)]
	if layout == nil {
		layout = &decode.Layout{}
		for _, col := range rec.columns {
			if m.holds(col) {
				layout.Fields = append(layout.Fields, col.field)
			}
		}
		if store.layouts == nil || len(store.layouts) == maxInterned {
			store.layouts = map[string]*decode.Layout{}
		}
		store.layouts[string(m.buffer)] = layout
	}
	return decode.Fields{Layout: layout, Raw: store.raw[first:], Text: store.texts[first:]}
}

// holds reports whether this very column was read, and not only another that
// shares its register.
func (m *machine) holds(col *column) bool {
	return m.set[col.mark] && m.set[col.register] && col.kept()
}
