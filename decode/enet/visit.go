package enet

import (
	"hash/crc32"

	"github.com/tickscope/tickscope/decode"
)

// unsequencedSeries counts the unsequenced groups, apart from every channel.
const unsequencedSeries = 256

// visit applies the commands of one intact datagram to the session.
type visit struct {
	*decoder
	dir  decode.Direction
	from *sender
	// seq numbers the datagram among those captured from its sender.
	seq    uint64
	packet *decode.Packet
	tree   *decode.Tree

	// decoded says that the message decoder has been called for this packet.
	decoded bool
	// kind names the weightiest part so far.
	kind   string
	weight int
}

// A packet is named after the first of its weightiest parts.
const (
	weightAck = iota + 1
	weightPing
	weightCommand
	weightMessage
)

func (v *visit) name(kind string, weight int) {
	if weight > v.weight && kind != "" {
		v.kind, v.weight = kind, weight
	}
}

func (v *visit) run() {
	v.sizes = v.sizes[:0]
	for _, c := range v.datagram.commands {
		c.open(v.tree)
		v.apply(c)
		c.close(v.tree)
	}
	v.packet.Kind = v.kind
	v.sortInputs()
}

func (v *visit) apply(c command) {
	weight := weightCommand
	switch c.kind() {
	case acknowledge:
		weight = weightAck
		v.acknowledge(c)
	case ping:
		weight = weightPing
	case connect, verifyConnect:
		v.handshake(c)
	case disconnect:
		v.packet.Closes = true
	case unreliable:
		channel := v.from.channel(c.channel())
		count := channel.place(c.get(sequenceField), c.get(unreliableSeq))
		v.once(c, count, channel.addUnreliable(count))
	case unsequenced:
		number := v.from.groups.widen(c.get(group))
		v.once(c, decode.MessageCount{Series: unsequencedSeries, Number: number}, v.from.groups.add(number))
	case unreliableFragment:
		v.unreliableFragment(c)
	default:
	}
	if c.kind() == reliable || c.kind() == fragment || c.wantsAck() && !c.isMessage() && c.kind() != acknowledge {
		v.reliable(c)
	}
	v.name(c.format().name, weight)
}

func (v *visit) handshake(c command) {
	v.session.connectID, v.session.hasConnectID = c.get(connectID), true
	if c.kind() != verifyConnect {
		return
	}
	// It stands in for the ack of the connect, but does not say of which copy.
	if asked := v.session.senders[v.dir.Reverse()].sent.find(controlChannel, 1); asked != nil {
		v.settle(asked)
	}
}

// once handles a whole message that is never resent, unless it is a duplicate.
func (v *visit) once(c command, count decode.MessageCount, fresh bool) {
	if !fresh {
		v.showRepeat(c, "duplicate")
		return
	}
	v.packet.Counts, v.from.rewound = append(v.packet.Counts, count), 0
	v.deliver(c, c.payload())
}

func (v *visit) reliable(c command) {
	window := &v.from.channel(c.channel()).reliable
	number := window.widen(c.get(sequenceField))
	if !window.add(number) {
		v.resend(c)
		return
	}
	sent := v.from.sent.add(c.channel(), number, v.seq)
	sent.digest, v.from.rewound = crc32.ChecksumIEEE(c.payload()), 0
	sent.addCopy(v.seq, v.datagram.sentTime)
	if c.kind() == fragment {
		sent.start, sent.isFragment = number-int64(c.get(fragmentIndex)), true
		v.reliableFragment(c, sent)
		return
	}
	sent.events = appendNames(sent.events, v.eventsOf(c, number, c.payload()))
}

func (v *visit) resend(c command) {
	v.showRepeat(c, "resend")
	sent := v.from.sent.find(c.channel(), c.get(sequenceField))
	if sent == nil {
		return
	}
	sent.addCopy(v.seq, v.datagram.sentTime)
	events := sent.events
	if message := v.from.messageOf(sent); message != nil {
		message.resends++
		events = message.events
	}
	appendResends(v.packet, events)
	v.name("resend", weightCommand)
}

func (v *visit) acknowledge(c command) {
	sent := v.session.senders[v.dir.Reverse()].sent.find(c.channel(), c.get(ackedSequence))
	if sent == nil {
		return
	}
	if datagram, ok := sent.copySentAt(uint16(c.get(echoedTime))); ok {
		v.packet.Confirms = append(v.packet.Confirms, datagram)
	}
	v.settle(sent)
}

// settle notes that a command of the other end arrived.
func (v *visit) settle(sent *sentCommand) {
	if sent.acked {
		return
	}
	sent.acked = true
	appendAcks(v.packet, sent.events)
	if message := v.session.senders[v.dir.Reverse()].messageOf(sent); message != nil {
		if message.acked++; message.acked == int(message.count) {
			appendAcks(v.packet, message.events)
		}
	}
}

func (c *sentCommand) messageKey() messageKey {
	return messageKey{decode.MessageCount{Series: int(c.channel), Number: c.start}, true}
}

// messageOf returns the message that a command is a fragment of, or nil.
func (s *sender) messageOf(sent *sentCommand) *assembly {
	if !sent.isFragment {
		return nil
	}
	return s.partial.find(sent.messageKey())
}

func (v *visit) reliableFragment(c command, sent *sentCommand) {
	message := v.collect(c, sent.messageKey())
	if message == nil {
		return
	}
	events := v.eventsOf(c, sent.start, v.whole)
	for i := range events {
		events[i].EarlierSends = message.resends
	}
	message.events = appendNames(message.events, events)
}

func (v *visit) unreliableFragment(c command) {
	count := v.from.channel(c.channel()).place(c.get(sequenceField), c.get(startSequence))
	if v.collect(c, messageKey{MessageCount: count}) != nil && v.from.channel(c.channel()).addUnreliable(count) {
		v.packet.Counts = append(v.packet.Counts, count)
		v.deliver(c, v.whole)
	}
}

// collect keeps a fragment. If that completes its message, it returns the
// message, whose bytes are then in v.whole.
func (v *visit) collect(c command, key messageKey) *assembly {
	c.showPayload(v.tree)
	if c.get(messageLength) > maxMessage || c.get(fragmentCount) > maxFragments {
		v.packet.Unreadable = tooLarge
		return nil
	}
	message := v.from.partial.find(key)
	if message == nil {
		message = v.from.partial.begin(key, c)
	}
	last, err := message.add(c)
	if !last {
		v.from.partial.trim()
	} else {
		if cap(v.whole) > keptBuffer {
			v.whole = nil
		}
		if v.whole, last = message.join(v.whole[:0]); !last {
			err = c.fault(fragmentOffset, "the fragments overlap or leave a gap")
		}
	}
	if err != nil {
		v.reject(v.datagram.locate(err))
	}
	if !last {
		return nil
	}
	return message
}

func (v *visit) reject(err error) {
	if v.packet.Rejected == nil {
		v.packet.Rejected = err
	}
}
