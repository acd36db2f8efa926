package enet

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// The newest keptAcked commands remain even if acked, since a lost ack
	// brings a resend. Older ones wait for their ack during ackDatagrams.
	keptAcked    = 128
	ackDatagrams = 2048
	maxSent      = 2048
	// keptCopies covers a resend timer that doubles until ENet gives up.
	keptCopies = 8
)

// eventName is as much of an event as its resends and its ack need.
type eventName struct {
	channel int
	id      int64
	name    string
}

// sentCommand is a command that wants an ack.
type sentCommand struct {
	channel uint8
	number  int64
	acked   bool
	// digest stands for its payload.
	digest uint32
	// start is the number of fragment 0, if this is a fragment. Its events are
	// then kept with the whole message.
	start      int64
	isFragment bool
	events     []eventName

	// The latest copies went in these datagrams, with these sent times.
	copies    int
	datagrams [keptCopies]uint64
	times     [keptCopies]uint16
}

func (c *sentCommand) addCopy(datagram uint64, sentTime uint16) {
	c.datagrams[c.copies%keptCopies], c.times[c.copies%keptCopies] = datagram, sentTime
	c.copies++
}

// copySentAt returns the datagram that an echoed time names, if it names exactly one.
func (c *sentCommand) copySentAt(sentTime uint16) (datagram uint64, ok bool) {
	matches := 0
	for i, time := range c.times[:min(c.copies, keptCopies)] {
		if time == sentTime {
			datagram = c.datagrams[i]
			matches++
		}
	}
	return datagram, matches == 1
}

// sentLog lists the recent commands of one direction that want an ack, oldest first.
type sentLog struct {
	commands deque.Deque[sentCommand]
}

// add returns a new entry, which is valid until the next call.
func (l *sentLog) add(channel uint8, number int64, datagram uint64) *sentCommand {
	for l.commands.Len() >= keptAcked {
		oldest := l.commands.Front()
		if !oldest.acked && datagram-oldest.datagrams[0] < ackDatagrams && l.commands.Len() < maxSent {
			break
		}
		l.commands.Pop()
	}
	c := l.commands.Push()
	*c = sentCommand{channel: channel, number: number, events: c.events[:0]}
	return c
}

// find returns the newest command with a wire sequence, or nil.
func (l *sentLog) find(channel uint8, sequence uint32) *sentCommand {
	for i := l.commands.Len() - 1; i >= 0; i-- {
		if c := l.commands.At(i); uint16(c.number) == uint16(sequence) && c.channel == channel {
			return c
		}
	}
	return nil
}

func (l *sentLog) clone() (clone sentLog) {
	for i := range l.commands.Len() {
		c := clone.commands.Push()
		*c = *l.commands.At(i)
		c.events = slices.Clone(c.events)
	}
	return clone
}

func appendNames(names []eventName, events []decode.Event) []eventName {
	for i := range events {
		names = append(names, eventName{events[i].Channel, events[i].ID, events[i].Name})
	}
	return names
}

func appendResends(packet *decode.Packet, events []eventName) {
	for _, e := range events {
		packet.Events = append(packet.Events, decode.Event{Channel: e.channel, ID: e.id, Name: e.name})
	}
}

func appendAcks(packet *decode.Packet, events []eventName) {
	for _, e := range events {
		packet.EventAcks = append(packet.EventAcks, decode.EventAck{Channel: e.channel, ID: e.id})
	}
}
