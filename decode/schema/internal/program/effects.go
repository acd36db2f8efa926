package program

import (
	"math"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
)

const maxChannel = 255

// effect is what a role does with the value of its field.
type effect func(m *machine, value int64) bool

func (m *machine) note(r role, value int64, width int) {
	m.roles[r] = counted{value, width}
	m.has |= 1 << r
}

func (c *compiler) addRoles(n *number, s *spec, sym *symbol) {
	sym.roles = c.placeRoles(s, math.MaxUint64)
	n.roleSet = sym.roles
	if s.has("ack_order", "includes_ack") && !sym.roles.holds(roleAckBits) {
		s.at.Fail(`add "role: ack_bits"`, `"ack_order" and "includes_ack" describe ack bits`)
	}
	if sym.roles.holds(rolePosition) && !s.repeats() {
		s.get("role").Fail(`add "repeat: 2" or "repeat: 3"; one coordinate has the role x, y or z`, "a position is a group or a list of 2 or 3 numbers")
	}
	width := sym.width
	if width == 0 {
		width = 64
	}
	for _, r := range sym.roles.list() {
		if sym.kind == decode.KindFloat && roleRules[r].on&familyFloat == 0 {
			s.get("role").Fail(formula.WholeHint, "the role %s needs a whole number", r)
		}
		switch r {
		case roleButtons:
			n.field.Role = decode.RoleButtons
		case roleX, roleY, roleZ:
			n.field.Role = decode.RoleX + decode.Role(r-roleX)
		case rolePosition:
		case roleAckBits:
			n.roles = append(n.roles, ackBits(s, width))
		default:
			n.roles = append(n.roles, c.effect(r, n, width))
		}
	}
}

func (c *compiler) effect(r role, n *number, width int) effect {
	p := c.program
	switch r {
	case roleSequence, roleAck:
		// Where the two differ, the bits that both have are what can be compared.
		if p.traits.SeqBits == 0 || width < p.traits.SeqBits {
			p.traits.SeqBits = width
		}
		if r == roleSequence {
			return sequenceEffect(width)
		}
	case roleInputTick, roleOldestInputTick:
		p.inputTickBits = max(p.inputTickBits, width)
		p.traits.InputTickBits = p.inputTickBits
		return tickEffect(r, width, decode.ClientToServer)
	case roleServerTick:
		p.traits.ServerTickBits = max(p.traits.ServerTickBits, width)
		return tickEffect(r, width, decode.ServerToClient)
	case roleChecksum, roleChecksumTick:
		return c.checksumEffect(r, width)
	case roleEventAck, roleEventAckSingle:
		return func(m *machine, id int64) bool { return m.ackEvent(n.label, counted{id, width}, r == roleEventAck) }
	case roleNoAck, roleConnect, roleDisconnect, roleRemoved:
		return func(m *machine, value int64) bool {
			if value != 0 {
				m.raise(r)
			}
			return true
		}
	case roleRemovedID:
		return func(m *machine, id int64) bool {
			m.store.entities = append(m.store.entities, decode.EntityDelta{ID: id, Removed: true})
			return true
		}
	case rolePlayerEntity, roleTickRate:
		return settingEffect(r, n)
	case roleMap, roleEventName:
		return func(m *machine, value int64) bool {
			name := n.enum[value]
			if name == "" {
				m.buffer = strconv.AppendInt(append(append(m.buffer[:0], n.label.name...), ' '), value, 10)
				name = m.intern(m.buffer)
			}
			textEffects[r](m, name)
			return true
		}
	default:
	}
	return func(m *machine, value int64) bool {
		m.note(r, value, width)
		return true
	}
}

func sequenceEffect(width int) effect {
	return func(m *machine, value int64) bool {
		m.state.clock(m.dir).pass(counted{value, width}, m.has&(tickRoles|1<<roleServerTick) != 0)
		m.note(roleSequence, value, width)
		return true
	}
}

// tickEffect widens a tick. In the other direction it does nothing, so that a
// header which both ends send can hold the tick of either.
func tickEffect(r role, width int, dir decode.Direction) effect {
	return func(m *machine, value int64) bool {
		ofPeer := m.program.peers && r != roleServerTick
		if m.dir != dir && !ofPeer {
			return true
		}
		m.has &^= tickRoles
		m.note(r, m.state.clock(m.dir).tick(counted{value, width}), width)
		return true
	}
}

func settingEffect(r role, n *number) effect {
	if r == roleTickRate {
		return func(m *machine, value int64) bool {
			if rate := n.field.Scaled(value); rate > 0 && rate <= maxTickRate && rate != m.state.settings.TickRate {
				m.settings().TickRate = rate
			}
			return true
		}
	}
	return func(m *machine, id int64) bool {
		if known := m.state.settings; !known.HasPlayerEntity || known.PlayerEntity != id {
			changed := m.settings()
			changed.PlayerEntity, changed.HasPlayerEntity = id, true
		}
		return true
	}
}

// ackBits brings ack bits into the model's form: lowest bit first, from the
// packet before the ack.
func ackBits(s *spec, fixedWidth int) effect {
	asRead := s.has("width") && !s.has("wrap")
	// Bits that were never sent must not be taken for packets that never came.
	if fixedWidth == 64 && s.width != 64 && !asRead && !s.has("wrap") {
		s.get("role").Fail(`add the like of "wrap: 32"`, "nothing says how many packets these ack bits cover")
	}
	highest := s.get("ack_order").OneOf("order", "newest_lowest", "newest_highest") == 1
	includesAck := s.get("includes_ack").True()
	return func(m *machine, value int64) bool {
		width := fixedWidth
		if asRead {
			width = m.statedWidth
		}
		if width == 0 {
			return true
		}
		bitmap := uint64(value) & lowBits(width)
		if highest {
			bitmap = reversed(bitmap, width)
		}
		if !includesAck {
			m.note(roleAckBits, int64(bitmap), width)
			return true
		}
		if bitmap&1 == 0 {
			m.raise(roleNoAck)
		}
		m.note(roleAckBits, int64(bitmap>>1), width-1)
		return true
	}
}

// raise acts on a role that is a flag.
func (m *machine) raise(r role) {
	m.has |= 1 << r
	switch r {
	case roleConnect:
		m.connect()
	case roleDisconnect:
		m.packet.Closes, m.state.closed = true, true
	default:
	}
}

// withGroupRoles raises a group's flags before its fields are read.
func (c *compiler) withGroupRoles(s *spec, body step) step {
	among := ^(recordRoles | 1<<rolePosition)
	if s.family != familyGroup {
		among = math.MaxUint64
	}
	flags := c.placeRoles(s, among).list()
	if len(flags) == 0 {
		return body
	}
	return func(m *machine) bool {
		for _, r := range flags {
			m.raise(r)
		}
		return body(m)
	}
}

var textEffects = map[role]func(*machine, string){
	rolePlayerName: func(m *machine, name string) {
		if name != m.state.settings.Player {
			m.settings().Player = name
		}
	},
	roleMap: func(m *machine, name string) {
		if name != m.state.settings.Map {
			m.settings().Map = name
		}
	},
	roleEventName: func(m *machine, name string) { m.eventName = name },
	roleText: func(m *machine, text string) {
		m.eventText = text
		m.has |= 1 << roleText
	},
}

func (c *compiler) textRoles(s *spec) (effects []func(*machine, string)) {
	for _, r := range c.placeRoles(s, math.MaxUint64).list() {
		effects = append(effects, textEffects[r])
	}
	return effects
}
