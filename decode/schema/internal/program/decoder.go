package program

import (
	"maps"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// Traits implements [decode.Protocol] and [decode.Payloads].
func (p *Program) Traits() decode.Traits { return p.traits }

// NewDecoder implements [decode.Protocol], for messages that are whole datagrams.
func (p *Program) NewDecoder() decode.Decoder { return &datagramDecoder{p.newSession()} }

// NewMessageDecoder implements [decode.Payloads].
func (p *Program) NewMessageDecoder() decode.MessageDecoder { return &messageDecoder{p.newSession()} }

// session is a machine and what it has told its caller.
type session struct {
	machine
	announced *decode.Settings
}

func (p *Program) newSession() session {
	return session{machine: machine{
		program: p, state: state{settings: p.settings}, interned: map[string]string{},
		registers: make([]int64, p.registers), set: make([]bool, p.registers), texts: make([]string, p.texts),
	}}
}

func (s *session) clone() session {
	clone := s.program.newSession()
	clone.state, clone.memory.facts, clone.announced = s.state, maps.Clone(s.memory.facts), s.announced
	return clone
}

type datagramDecoder struct{ session }

func (d *datagramDecoder) Clone() decode.Decoder { return &datagramDecoder{d.clone()} }

func (d *datagramDecoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	return d.decode(decode.Message{Dir: dir, Data: payload, First: true}, packet, tree)
}

type messageDecoder struct{ session }

func (d *messageDecoder) Clone() decode.MessageDecoder { return &messageDecoder{d.clone()} }

func (d *messageDecoder) DecodeMessage(message decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	return d.decode(message, packet, tree)
}

func (s *session) decode(message decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	m, before := &s.machine, s.state
	m.begin(message, packet, tree)
	ok := m.program.layout(m) && m.finishPart(wholeMessage, m.program.complete)
	if m.unreadable != "" {
		packet.Unreadable = m.unreadable
		m.skipTo(m.end, "unreadable")
	} else if !ok {
		m.state = before
		m.memory.rollBack()
		return m.err
	}
	m.memory.commit()
	m.finishInputs()
	m.finishAck()
	packet.Kind = m.kind()
	if m.dir == decode.ClientToServer {
		m.state.sinceConnect++
	}
	if m.state.settings != s.announced {
		packet.Settings, s.announced = m.state.settings, m.state.settings
	}
	return nil
}

var wholeMessage = label{name: "message", path: "message"}

func (m *machine) begin(message decode.Message, packet *decode.Packet, tree *decode.Tree) {
	m.reading = reading{data: message.Data, end: 8 * len(message.Data), dir: message.Dir, packet: packet, tree: tree}
	clear(m.registers)
	clear(m.set)
	m.registers[senderRegister], m.registers[channelRegister] = int64(message.Dir), int64(message.Channel)
	m.kinds = m.kinds[:0]
	if message.First {
		m.store.reset()
	}
	m.beginInputs()
	if m.program.msbFirst {
		tree.MarkMSBFirst()
	}
}

// addKind notes the name of one of the messages in a datagram.
func (m *machine) addKind(name string) {
	const most = 6
	if len(m.kinds) < most && !slices.Contains(m.kinds, name) {
		m.kinds = append(m.kinds, name)
	}
}

func (m *machine) kind() string {
	switch len(m.kinds) {
	case 0:
		return "packet"
	case 1:
		return m.kinds[0]
	}
	m.buffer = m.buffer[:0]
	for _, name := range m.kinds {
		m.buffer = append(append(m.buffer, name...), '+')
	}
	return m.intern(m.buffer[:len(m.buffer)-1])
}

func (m *machine) finishAck() {
	packet, mask := m.packet, lowBits(m.program.traits.SeqBits)
	if m.has.holds(roleSequence) {
		packet.Seq, packet.HasSeq = uint64(m.roles[roleSequence].value)&mask, true
	}
	if !m.has.holds(roleAck) || m.has.holds(roleNoAck) {
		return
	}
	packet.Ack, packet.HasAck = decode.Ack{Seq: uint64(m.roles[roleAck].value) & mask}, true
	if m.has.holds(roleAckBits) {
		packet.Ack.Bits, packet.Ack.Width = uint64(m.roles[roleAckBits].value), m.roles[roleAckBits].width
	}
}
