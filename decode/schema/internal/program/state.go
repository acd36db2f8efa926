package program

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// state is what a connection's earlier messages established. It is small, so
// that undoing a message that fails is one assignment.
type state struct {
	inputTick, serverTick clock
	// applied is the last input that a snapshot named, if hasApplied.
	applied    int64
	hasApplied bool
	settings   *decode.Settings
	// sinceConnect counts the client's messages after its last connect.
	sinceConnect int
	closed       bool
	// me is what the client last gave for $me.
	me string
	// keyIDs are those that the connection last named, by direction.
	keyIDs   [2]string
	assembly assembly
	// messages counts those that the program has listed, by direction.
	messages [2]int64
}

// counted is a number as on the wire, and the width at which it wraps.
type counted struct {
	value int64
	width int
}

// counter widens the values of one wrapping count.
type counter struct {
	near int64
	// width is that of the widest value so far, or 0.
	width int
}

// advance widens a value and makes it the reference for the next.
func (c *counter) advance(n counted) int64 {
	if n.width > c.width {
		c.near, c.width = int64(uint64(n.value)&lowBits(n.width)), n.width
	}
	c.near = decode.Unwrap(uint64(n.value), n.width, c.near)
	return c.near
}

// mention widens a value that refers to the count, whose own values have up to
// full bits. A shortened one means nothing until a full one has been seen.
func (c *counter) mention(n counted, full int) (int64, bool) {
	switch {
	case c.width > 0:
		return decode.Unwrap(uint64(n.value), min(n.width, c.width), c.near), true
	case n.width >= full:
		n.width = cmp.Or(full, n.width)
		return c.advance(n), true
	}
	return 0, false
}

// topic is what a fact in memory is about.
type topic uint8

const (
	clientEvents topic = iota // by channel; the order is that of decode.Direction
	serverEvents
	entityKinds // by entity id
)

const maxFacts = 1 << 14

type factKey struct {
	topic topic
	id    int64
}

// memory holds the state that grows with the traffic, and can undo a message.
type memory struct {
	facts map[factKey]counter
	undo  []change
}

type change struct {
	key     factKey
	old     counter
	existed bool
}

func (m *memory) put(key factKey, value counter) {
	old, existed := m.facts[key]
	if existed && old == value {
		return
	}
	if m.facts == nil {
		m.facts = map[factKey]counter{}
	}
	m.undo = append(m.undo, change{key, old, existed})
	m.facts[key] = value
}

func (m *memory) forget() {
	for key, old := range m.facts {
		m.undo = append(m.undo, change{key, old, true})
	}
	clear(m.facts)
}

func (m *memory) commit() {
	m.undo = m.undo[:0]
	if len(m.facts) <= maxFacts {
		return
	}
	// Entity ids mostly rise, so the lower ones are the likelier to be gone.
	ids := make([]int64, 0, len(m.facts))
	for key := range m.facts {
		ids = append(ids, key.id)
	}
	slices.Sort(ids)
	maps.DeleteFunc(m.facts, func(key factKey, _ counter) bool { return key.topic == entityKinds && key.id <= ids[len(ids)/2] })
}

func (m *memory) rollBack() {
	for _, c := range slices.Backward(m.undo) {
		if c.existed {
			m.facts[c.key] = c.old
		} else {
			delete(m.facts, c.key)
		}
	}
	m.undo = m.undo[:0]
}

// settledAfter client messages without a connect, another one starts a new
// session; sooner, it is taken for a late copy of the first.
const settledAfter = 32

func (m *machine) connect() {
	if m.dir != decode.ClientToServer {
		return
	}
	// A transport has its own idea of a session.
	if !m.program.carried && (m.state.closed || m.state.sinceConnect > settledAfter) {
		m.packet.Restarts = true
		settings := m.state.settings
		if m.state = (state{settings: m.program.settings}); m.changedSettings {
			m.state.settings = settings
		}
		m.memory.forget()
	}
	m.state.sinceConnect = 0
}

// settings returns the settings for changing. Those handed out stay as they are.
func (m *machine) settings() *decode.Settings {
	if !m.changedSettings {
		m.state.settings, m.changedSettings = new(*m.state.settings), true
	}
	return m.state.settings
}
