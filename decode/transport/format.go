// Package transport is a kit for reliable UDP libraries. A [Format] only parses
// datagrams. The kit does the rest: it unwraps numbers, tells resends from
// duplicates, joins fragments, follows acks, tells sessions apart, detects the
// traffic, and hands each whole message to the game's decoder.
//
// The structs here may gain fields, so name those that you set.
package transport

import (
	"github.com/tickscope/tickscope/decode"
)

// Format is all that a transport writes.
type Format struct {
	// Name identifies the transport in flags, records and descriptions. Title is its
	// name in a sentence, such as "ENet".
	Name, Title string
	// SeqBits is the width of [Datagram.Seq], or 0 if the wire does not number datagrams.
	SeqBits int
	// NeverResends says that the library only acks datagrams, and leaves it to the game to
	// send its events again. [decode.Traits.EventsAckedByPacket] is then the game's to state.
	NeverResends bool
	// NewParser returns a parser for one connection. It may be called concurrently.
	NewParser func() Parser
}

// Parser reads the datagrams of one connection.
type Parser interface {
	// Parse fills d, which the caller has reset, and records every field in tree.
	// It learns nothing from the datagram. d may point into the payload, and into
	// the parser's storage until the next call.
	//
	// To detect a flow, the kit parses its datagrams and commits none. It then also
	// uses what Parse filled in before failing on one that a snap length has cut.
	Parse(dir decode.Direction, payload []byte, d *Datagram, tree *decode.Tree) error
	// Commit says that the datagram parsed last belongs to the session, so that the
	// parser may learn from it. restarts says that it is the first of a new one.
	Commit(dir decode.Direction, restarts bool)
	// Clone returns a parser that goes on independently from the same state.
	Clone() Parser
}

// Datagram is what one datagram says, with its numbers as on the wire.
type Datagram struct {
	// Token names the session for both ends, as a handshake's random number does.
	// A new one starts a new session at once.
	Token Label
	// ID is what this end puts in all its datagrams. Damage can change it, so it
	// takes four in a row with another to start a new session.
	ID        Label
	Handshake Handshake
	// ConnectData goes with a Request, and becomes [decode.Message.ConnectData].
	ConnectData uint32
	// Connecting says that the sender has not been given an ID yet.
	Connecting bool
	// LikeServer is a weak sign that the sender is the server.
	LikeServer bool
	// Unusual says that the library itself would not have made the datagram. Bytes
	// that merely happen to parse seldom fail to be unusual.
	Unusual bool
	// Likeness is how much a datagram that is not unusual proves.
	Likeness Likeness

	// Seq is the datagram's own number, if it has one. AckRanges and Nacks name
	// datagrams of the other end by theirs, and an ack covers their Reliable parts.
	Seq              Label
	AckRanges, Nacks []decode.SeqRange
	// SharesSeq says that Seq is that of a fragmented message. Only the datagram
	// that completes the message then counts as having it.
	SharesSeq bool
	// Ack and HasAck become those of the packet. They ack no Reliable part.
	Ack    decode.Ack
	HasAck bool

	Checksum Checksum
	// Damage and Key go with a wrong checksum. Key is the token with which it would be right.
	Damage error
	Key    uint64

	// Opaque, if set, is the kind of a datagram whose parts cannot be read.
	Opaque string
	// Note becomes [decode.Packet.Unreadable].
	Note string
	// These become the members of [decode.Packet] that have the same names.
	Locked, Probe, AckOnly, Closes bool
	Reason                         string

	Parts []Part
}

// Reset empties the datagram and keeps its storage, as for another way of reading it.
func (d *Datagram) Reset() {
	parts := d.Parts
	ackRanges, nacks := d.AckRanges, d.Nacks
	*d = Datagram{}
	d.Parts = parts[:0]
	d.AckRanges, d.Nacks = ackRanges[:0], nacks[:0]
}

// Add appends a part for the caller to fill in. It is valid until the next is added.
func (d *Datagram) Add(kind Kind, name string) *Part {
	d.Parts = append(d.Parts, Part{})
	part := &d.Parts[len(d.Parts)-1]
	part.Kind, part.Name = kind, name
	return part
}

// Likeness is how strongly a datagram speaks for the transport. A flow without a
// handshake is claimed on four signs, such as numbers that carry on from earlier ones.
type Likeness uint8

// The degrees of likeness.
const (
	// Ordinary gives only the signs in its numbers.
	Ordinary Likeness = iota
	// Vague could be of many protocols. A flow of nothing else is claimed only if
	// it is long, and both ends keep to one and the same ID.
	Vague
	// Telling is a sign in itself, as lengths that add up exactly are.
	Telling
	// Conclusive is enough alone, as a magic number is.
	Conclusive
)

// Label is a number that a datagram may or may not have.
type Label struct {
	Value uint64
	Known bool
}

// LabelOf returns a label that is known.
func LabelOf(value uint64) Label { return Label{Value: value, Known: true} }

// Handshake is a datagram's place in the opening of a session.
type Handshake uint8

// The places in a handshake.
const (
	NoHandshake Handshake = iota
	Request               // from the client
	Accept                // from the server
)

// Checksum is what is known of a datagram's checksum.
type Checksum uint8

// The states of a checksum.
const (
	Unchecked Checksum = iota
	Right
	Wrong
	// OneBitOff is wrong in a way that a single flipped bit explains.
	OneBitOff
)

// Kind is how a part travels.
type Kind uint8

// The kinds of part.
const (
	// Plain has no number, and is never resent.
	Plain Kind = iota
	// Counted has a number and is never resent, so a gap in the numbers is loss.
	Counted
	// Reliable is resent under its number until it is acked.
	Reliable
	// Ack says that the other end's Reliable or Ping part with this number arrived.
	Ack
	// Ping has a number and is answered by an Ack, but is never resent and holds no message.
	Ping
)

// Part is one item of a datagram: a message, a fragment, an ack or a command.
type Part struct {
	Kind Kind
	// Name is the transport's name for it. A packet is named after one of its parts.
	Name string
	// Own says that it is the transport's and not the game's, and KeepAlive that
	// it says nothing more than that the sender is there.
	Own, KeepAlive bool
	// MaySkip says that the sender may drop a Counted part after numbering it.
	MaySkip bool
	// Channel is the game's.
	Channel int
	// Ordered says that the receiver holds a Reliable part back until it has the
	// earlier Ordered ones of its Channel.
	Ordered bool

	// Counter tells apart the counters of one direction, of which a parser may use a few
	// hundred. Number is its value, which wraps at Bits. All but a Plain part need Bits.
	Counter int
	Number  uint64
	Bits    int
	// Round is for a Counted part whose numbers start again after each Reliable
	// part of its counter. It is the number of the last such part.
	Round uint64
	// Stamp is the time at which a Reliable part was sent, which its Ack echoes.
	Stamp Label

	// Earlier extends an Ack to so many numbers before its own. The greatest value makes it cumulative.
	Earlier uint64
	// AckedApart says that only an Ack part acks this Reliable part, and not the ack of its datagram.
	AckedApart bool
	// SharesNumber marks a further whole message under the number of the Reliable part before it.
	SharesNumber bool

	// Data is the message or the fragment. All but an Ack or an Own Plain part need a Place.
	Data     []byte
	Place    Place
	Fragment Fragment
	// ReadHeader, if set, is given the message once it is whole. It serves a transport
	// that marks its own messages within their bytes. An error's bit counts from their start.
	ReadHeader func(message []byte) (Header, error)
}

// Header is what the start of a whole message says.
type Header struct {
	// Size is the number of bytes before the game's own. The message must have as many.
	Size int
	// Name, Own and KeepAlive replace those of the part.
	Name           string
	Own, KeepAlive bool
	// Closes says that the sender is ending the session.
	Closes bool
}

// Joining is the way in which fragments make up a message.
type Joining uint8

// The ways of joining.
const (
	// Whole is no fragment.
	Whole Joining = iota
	// ByOffset uses Index, Count, Length and Offset. Reliable fragments have
	// consecutive numbers; Counted ones all have the number of their message.
	ByOffset
	// ByIndex uses ID, Index and Count.
	ByIndex
	// ByCountdown is for a counter that starts at 0, and whose parts all say in Index
	// how many fragments follow. A message waits until the part before it is seen,
	// since nothing else shows where it starts.
	ByCountdown
)

// Fragment says which piece of a message a part holds.
type Fragment struct {
	Joining Joining
	// ID names the message within its counter. Index counts from 0, and is below any Count.
	ID, Index uint32
	// Count is the number of fragments, Length the size of the message, and Offset
	// where in it this one starts.
	Count, Length, Offset Stated
}

// Stated is a number with the bit at which it was read, for errors.
type Stated struct {
	Value uint32
	Bit   int
}

// Place is where a part's data lies, in the bytes and in the field tree.
type Place struct {
	buffer      string
	bit         int
	node, depth int
}

// PlaceOf returns the place of the data that a reader has just read and shown as one
// field. For a part that has none, it is the place of its last field.
func PlaceOf(r *decode.Reader, data []byte) Place {
	place := Place{buffer: r.Buffer, bit: r.Pos() - 8*len(data)}
	if r.Tree != nil && len(r.Tree.Nodes) > 0 {
		place.node = len(r.Tree.Nodes) - 1
		place.depth = r.Tree.Nodes[place.node].Depth
	}
	return place
}
