package program

import (
	"maps"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// Traits implements [decode.Protocol] and [decode.Payloads].
func (p *Program) Traits() decode.Traits { return p.traits }

// Layers implements [decode.Layered]. They are the ciphers and the payload formats, if there are any.
func (p *Program) Layers() []string {
	if len(p.layers) == 0 {
		return []string{p.traits.Name}
	}
	return slices.Clone(p.layers)
}

// NewDecoder implements [decode.Protocol], for messages that are whole datagrams.
func (p *Program) NewDecoder() decode.Decoder { return &datagramDecoder{instance: p.newInstance()} }

// NewMessageDecoder implements [decode.Payloads].
func (p *Program) NewMessageDecoder() decode.MessageDecoder { return &messageDecoder{p.newInstance()} }

// instance is a machine and what it has told its caller.
type instance struct {
	machine
	announced *decode.Settings
}

func (p *Program) newInstance() instance {
	return instance{machine: machine{
		program: p, state: state{settings: p.settings}, interned: map[string]string{},
		registers: make([]int64, p.registers), set: make([]bool, p.registers), texts: make([]string, p.texts),
		captured: make([][]byte, p.captures),
	}}
}

func (s *instance) clone() instance {
	clone := s.program.newInstance()
	clone.state = s.state
	clone.memory.facts = maps.Clone(s.memory.facts)
	clone.announced = s.announced
	return clone
}

type messageDecoder struct{ instance }

func (d *messageDecoder) Clone() decode.MessageDecoder { return &messageDecoder{d.clone()} }

func (d *messageDecoder) DecodeMessage(message decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	before := d.state
	return d.conclude(d.read(message, packet, tree), &before)
}

// read reports whether a message decodes. Either conclude or undo must follow.
func (s *instance) read(message decode.Message, packet *decode.Packet, tree *decode.Tree) bool {
	m := &s.machine
	m.begin(message, packet, tree)
	ok := m.program.layout(m) && m.finishPart(wholeMessage, m.program.complete)
	if m.unreadable != "" {
		packet.Unreadable = m.unreadable
		m.skipRest("unreadable")
		return true
	}
	return ok
}

func (s *instance) undo(before *state) {
	s.state = *before
	s.memory.rollBack()
}

func (s *instance) conclude(ok bool, before *state) error {
	m, packet := &s.machine, s.packet
	if !ok {
		s.undo(before)
		return m.Err()
	}
	m.memory.commit()
	if len(m.program.decryptions) > 0 && !m.choseKey {
		// A clear message, such as a handshake, may name the key of those that follow.
		m.program.decryptions[0].chooseKey(m)
	}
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
	m.reading = reading{Reader: decode.NewReader(message.Data, tree), dir: message.Dir, packet: packet}
	m.outerMessage = len(packet.Messages) - 1
	m.carriedMessage = m.outerMessage >= 0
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
	m.lastKind = name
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
