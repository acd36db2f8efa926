package transport

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// A counter's newest keptParts stay in its log. An older part stays for a number
	// of its sender's datagrams: resendDatagrams in any case, since a lost ack brings
	// a resend, and longer while it waits for the rest of its message or for its ack.
	keptParts       = 32
	resendDatagrams = 128
	joinDatagrams   = 1024
	ackDatagrams    = 8192
	// maxSent bounds the logs of one direction.
	maxSent = 1 << 15
	// keptSends covers a resend timer that doubles until the sender gives up.
	keptSends = 8
)

// contents is as much of a reliable part's messages as their resends and acks need.
type contents struct {
	// The game's messages have consecutive ids from firstMessage.
	firstMessage, messages int64
	events                 []eventName
}

type eventName struct {
	channel int
	id      int64
	name    string
}

func (c *contents) addMessage(id int64) {
	if c.messages == 0 {
		c.firstMessage = id
	}
	c.messages++
}

func (c *contents) addEvents(events []decode.Event) {
	for i := range events {
		c.events = append(c.events, eventName{events[i].Channel, events[i].ID, events[i].Name})
	}
}

func (c *contents) reportResend(packet *decode.Packet) {
	for _, e := range c.events {
		packet.Events = append(packet.Events, decode.Event{Channel: e.channel, ID: e.id, Name: e.name})
	}
	for i := range c.messages {
		packet.Messages = append(packet.Messages, decode.Carried{ID: c.firstMessage + i, Resend: true})
	}
}

func (c *contents) reportAck(packet *decode.Packet) {
	for _, e := range c.events {
		packet.EventAcks = append(packet.EventAcks, decode.EventAck{Channel: e.channel, ID: e.id})
	}
	for i := range c.messages {
		packet.MessageAcks = append(packet.MessageAcks, c.firstMessage+i)
	}
}

// owedAcks lists the messages that were acked before they could be delivered.
type owedAcks []contents

func (o *owedAcks) add(c *contents) {
	if len(*o) < maxAssemblies {
		owed := *c
		owed.events = slices.Clone(c.events)
		*o = append(*o, owed)
	}
}

func (o *owedAcks) report(packet *decode.Packet) {
	for i := range *o {
		(*o)[i].reportAck(packet)
	}
	*o = nil
}

// role is what a reliable part is to its message.
type role uint8

const (
	wholePart role = iota
	// looseFragment belongs to a message that is not whole yet.
	looseFragment
	joinedFragment
)

// sentPart is a reliable part.
type sentPart struct {
	number int64
	// head is the number of the part that keeps the message's contents, and counts
	// its parts that are unacked. Unless it is a joined fragment, that is its own.
	head    int64
	unacked int
	contents
	role           role
	acked, stamped bool

	// lastSent counts the sender's datagrams up to the latest send.
	lastSent uint64
	// The latest sends went in these datagrams, with these stamps.
	sends     int
	datagrams [keptSends]uint64
	stamps    [keptSends]uint32
}

func (s *sentPart) addSend(seq, datagrams uint64, p *Part) {
	s.datagrams[s.sends%keptSends] = seq
	s.stamps[s.sends%keptSends] = uint32(p.Stamp.Value)
	s.stamped = p.Stamp.Known
	s.lastSent = datagrams
	s.sends++
}

// sendAckedBy returns the datagram that an ack answers, if only one can be meant.
func (s *sentPart) sendAckedBy(ack *Part) (datagram uint64, ok bool) {
	if !ack.Stamp.Known {
		return s.datagrams[0], s.sends == 1 && !s.stamped && !s.acked
	}
	matches := 0
	for i, stamp := range s.stamps[:min(s.sends, keptSends)] {
		if stamp == uint32(ack.Stamp.Value) {
			datagram = s.datagrams[i]
			matches++
		}
	}
	return datagram, matches == 1
}

// lifetime returns for how many datagrams after its last send the part is of use.
func (s *sentPart) lifetime() uint64 {
	switch {
	case s.unacked > 0 || !s.acked:
		return ackDatagrams
	case s.role == looseFragment:
		return joinDatagrams
	}
	return resendDatagrams
}

// sentLog lists the recent reliable parts of one counter, in order of number.
type sentLog struct {
	parts deque.Deque[sentPart]
	// ackedBelow lets a cumulative ack skip the parts that earlier ones covered.
	ackedBelow int64
}

// log returns a new entry in a counter's log, which is valid until the next call.
func (s *sender) log(c *counter, number int64) *sentPart {
	l := &c.sent
	for l.parts.Len() >= keptParts {
		oldest := l.parts.Front()
		if s.datagrams-oldest.lastSent < oldest.lifetime() && s.logged < maxSent {
			break
		}
		l.parts.Pop()
		s.logged--
	}
	if l.parts.Len() == 0 || number < l.ackedBelow {
		l.ackedBelow = number
	}
	s.logged++
	sent := l.parts.Insert(l.place(number))
	events := sent.events[:0]
	*sent = sentPart{}
	sent.number, sent.head = number, number
	sent.unacked = 1
	sent.events = events
	return sent
}

// place returns the position of the first part whose number is at least the given one.
func (l *sentLog) place(number int64) int {
	size := l.parts.Len()
	if size == 0 {
		return 0
	}
	behind := l.parts.Back().number - number
	if behind < 0 {
		return size
	}
	// Numbers mostly run on without a gap.
	if behind < int64(size) && l.parts.At(size-1-int(behind)).number == number {
		return size - 1 - int(behind)
	}
	return l.parts.Search(func(sent *sentPart) bool { return sent.number >= number })
}

// find returns the part with a number, or nil.
func (l *sentLog) find(number int64) *sentPart {
	if i := l.place(number); i < l.parts.Len() && l.parts.At(i).number == number {
		return l.parts.At(i)
	}
	return nil
}

// headOf returns the part that keeps the contents of a part's message, or nil.
func (l *sentLog) headOf(sent *sentPart) *sentPart {
	if sent.head == sent.number {
		return sent
	}
	return l.find(sent.head)
}

func (l *sentLog) ack(sent *sentPart, packet *decode.Packet) {
	if sent.acked {
		return
	}
	sent.acked = true
	if head := l.headOf(sent); head != nil {
		head.unacked--
		if head.unacked == 0 {
			head.reportAck(packet)
		}
	}
}

// bind joins the parts of a message that is now whole. It returns their head, which
// is the last of them, and how often they have been resent.
func (l *sentLog) bind(pieces []piece) (head *sentPart, resends int) {
	unacked := 0
	for _, p := range slices.Backward(pieces) {
		sent := l.find(p.number)
		// Nothing shows any more whether a part that the log has dropped was acked.
		if sent == nil || !sent.acked {
			unacked++
		}
		if sent == nil {
			continue
		}
		if head == nil {
			head = sent
		}
		sent.role = joinedFragment
		sent.head = head.number
		sent.unacked = 0
		resends += sent.sends - 1
	}
	if head == nil {
		head = &sentPart{}
	}
	head.unacked = unacked
	return head, resends
}

func (l *sentLog) clone() sentLog {
	clone := sentLog{ackedBelow: l.ackedBelow}
	clone.parts.Reserve(l.parts.Len())
	for i := range l.parts.Len() {
		sent := clone.parts.Push()
		*sent = *l.parts.At(i)
		sent.events = slices.Clone(sent.events)
	}
	return clone
}
