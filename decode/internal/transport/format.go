// Package transport is a kit for reliable UDP libraries. A [Format] only parses
// datagrams. The kit does the rest: it unwraps numbers, tells resends from
// duplicates, joins fragments, follows acks, tells sessions apart, detects the
// traffic, and hands each whole message to the game's decoder.
package transport

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// Format is all that a transport writes. Its methods may be called concurrently.
type Format interface {
	// Name identifies the transport in flags, records and descriptions.
	Name() string
	// Title is its name in a sentence, such as "ENet".
	Title() string
	// NewParser returns a parser for one connection.
	NewParser() Parser
}

// Parser reads the datagrams of one connection.
type Parser interface {
	// Parse fills d, which the caller has reset, and records every field in tree.
	// It learns nothing from the datagram. d may point into the payload, and into
	// the parser's storage until the next call.
	Parse(dir decode.Direction, payload []byte, d *Datagram, tree *decode.Tree) error
	// Commit says that the datagram parsed last belongs to the session, so that the
	// parser may learn from it. restarts says that it is the first of a new one.
	Commit(dir decode.Direction, restarts bool)
	// Clone returns a parser that goes on independently from the same state.
	Clone() Parser
}

// Datagram is what one datagram says, with its numbers as on the wire.
type Datagram struct {
	// Token and ID are as in [session.Evidence].
	Token, ID session.Label
	Handshake Handshake
	// Connecting says that the sender has not been given an ID yet.
	Connecting bool
	// LikeServer is a weak sign that the sender is the server.
	LikeServer bool
	// Unusual says that the library itself would not have made the datagram. Bytes
	// that merely happen to parse seldom fail to be unusual.
	Unusual bool

	Checksum Checksum
	// Damage and Key go with a wrong checksum. Key is the token with which it would be right.
	Damage error
	Key    uint64

	// Opaque, if set, is the kind of a datagram whose parts cannot be read.
	Opaque string
	// Note becomes [decode.Packet.Unreadable].
	Note   string
	Closes bool
	Parts  []Part
}

func (d *Datagram) reset() { *d = Datagram{Parts: d.Parts[:0]} }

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
	// Ack says that the other end's Reliable part with this number arrived.
	Ack
)

// Part is one item of a datagram: a message, a fragment, an ack or a command.
type Part struct {
	Kind Kind
	// Name is the transport's name for it. A packet is named after one of its parts.
	Name string
	// Own says that it is the transport's and not the game's, and KeepAlive that
	// it says nothing more than that the sender is there.
	Own, KeepAlive bool
	// Channel is the game's.
	Channel int

	// Counter tells apart the counters of one direction. Number is its value, which wraps at Bits.
	Counter int
	Number  uint64
	Bits    int
	// Round is for a Counted part whose numbers start again after each Reliable
	// part of its counter. It is the number of the last such part.
	Round uint64
	// Stamp is the time at which a Reliable part was sent, which its Ack echoes.
	Stamp session.Label

	Data       []byte
	Place      Place
	Fragment   Fragment
	IsFragment bool
}

// Fragment says which piece of a message a part holds. Reliable fragments have
// consecutive numbers; Counted ones all have the number of their message.
type Fragment struct {
	Index uint32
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
	buffer string
	bit    int
	node   int
}

// PlaceOf returns the place of the data that a reader has just read and shown as one
// field. For a part that has none, it is the place of its last field.
func PlaceOf(r *decode.Reader, data []byte) Place {
	place := Place{buffer: r.Buffer, bit: r.Pos() - 8*len(data)}
	if r.Tree != nil {
		place.node = len(r.Tree.Nodes) - 1
	}
	return place
}
