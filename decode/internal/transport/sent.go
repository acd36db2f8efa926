package transport

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// The newest keptAcked parts remain even if acked, since a lost ack brings a
	// resend. Older ones wait for their ack during ackDatagrams.
	keptAcked    = 128
	ackDatagrams = 2048
	maxSent      = 2048
	// keptSends covers a resend timer that doubles until the sender gives up.
	keptSends = 8
)

// contents is as much of a reliable message as its resends and its ack need.
type contents struct {
	// message is its id, or 0 for one of the transport's own.
	message int64
	events  []eventName
}

type eventName struct {
	channel int
	id      int64
	name    string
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
	if c.message != 0 {
		packet.Messages = append(packet.Messages, decode.Carried{ID: c.message, Resend: true})
	}
}

func (c *contents) reportAck(packet *decode.Packet) {
	for _, e := range c.events {
		packet.EventAcks = append(packet.EventAcks, decode.EventAck{Channel: e.channel, ID: e.id})
	}
	if c.message != 0 {
		packet.MessageAcks = append(packet.MessageAcks, c.message)
	}
}

// sentPart is a reliable part.
type sentPart struct {
	counter int
	number  int64
	// digest stands for its data.
	digest uint32
	acked  bool
	// A fragment's contents are kept with the whole message, whose fragment 0 has the number start.
	isFragment bool
	start      int64
	contents

	// The latest sends went in these datagrams, with these stamps.
	sends     int
	datagrams [keptSends]uint64
	stamps    [keptSends]uint32
}

func (s *sentPart) addSend(datagram uint64, p *Part) {
	s.datagrams[s.sends%keptSends] = datagram
	s.stamps[s.sends%keptSends] = uint32(p.Stamp.Value)
	s.sends++
}

// sendAckedBy returns the datagram that an ack's stamp names, if it names exactly one.
func (s *sentPart) sendAckedBy(ack *Part) (datagram uint64, ok bool) {
	if !ack.Stamp.Known {
		return 0, false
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

func (s *sentPart) messageKey() messageKey {
	return messageKey{MessageCount: decode.MessageCount{Series: s.counter, Number: s.start}, reliable: true}
}

// sentLog lists the recent reliable parts of one direction, oldest first.
type sentLog struct {
	parts deque.Deque[sentPart]
}

// add returns a new entry, which is valid until the next call.
func (l *sentLog) add(counter int, number int64, datagram uint64) *sentPart {
	for l.parts.Len() >= keptAcked {
		oldest := l.parts.Front()
		awaitsAck := !oldest.acked && datagram-oldest.datagrams[0] < ackDatagrams
		if awaitsAck && l.parts.Len() < maxSent {
			break
		}
		l.parts.Pop()
	}
	sent := l.parts.Push()
	*sent = sentPart{counter: counter, number: number, contents: contents{events: sent.events[:0]}}
	return sent
}

// find returns the newest entry with a part's counter and number, or nil.
func (l *sentLog) find(p *Part) *sentPart {
	mask := uint64(1)<<p.Bits - 1
	for i := l.parts.Len() - 1; i >= 0; i-- {
		if sent := l.parts.At(i); uint64(sent.number)&mask == p.Number && sent.counter == p.Counter {
			return sent
		}
	}
	return nil
}

func (l *sentLog) clone() (clone sentLog) {
	for i := range l.parts.Len() {
		sent := clone.parts.Push()
		*sent = *l.parts.At(i)
		sent.events = slices.Clone(sent.events)
	}
	return clone
}
