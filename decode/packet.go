package decode

import "time"

// Packet is what one datagram says. A message that spans datagrams appears in
// the packet that completes it. Ticks and event ids never wrap here: a decoder
// widens narrow ones with [Unwrap].
type Packet struct {
	// Kind names the packet for a list, such as "input" or "connect".
	Kind string

	// Seq is the packet's sequence as on the wire.
	Seq    uint64
	HasSeq bool
	// Part tells apart the datagrams that share one sequence, from 0.
	Part int

	// A packet needs no sequence of its own to ack, in any of these ways.
	Ack    Ack
	HasAck bool
	// AckRanges lists sequences of the other direction that arrived. Unlike ack
	// bits, they say nothing of the sequences between them. Ack.Delay applies to the newest.
	AckRanges []SeqRange
	// Nacks lists sequences of the other direction that had not arrived when a
	// later one did. An ack overrules a nack, which reordering can cause.
	Nacks []SeqRange
	// Confirms lists further sequences of the other direction that arrived.
	Confirms []uint64
	// Counts numbers the messages in it that are never resent, where the wire
	// has no packet sequence to show loss by.
	Counts []MessageCount
	// CountsMaySkip says that the sender may drop a message after numbering it, so
	// that a gap in the counts need not be loss.
	CountsMaySkip bool
	// WantsAck says that the receiver answers this very datagram, in Confirms.
	WantsAck bool
	// AckOnly says that the datagram asks for no ack, and may never get one if it is overtaken.
	AckOnly bool
	// Probe says that the datagram is padded to find the path's MTU, and is meant
	// to be lost if it is too large.
	Probe bool

	Inputs    Inputs
	Events    []Event
	EventAcks []EventAck
	Snapshots []Snapshot

	// Checksums are the sender's own, in a game between peers. There both ends send Inputs.
	Checksums []Checksum

	// Messages lists the game's whole messages, where a [Transport] carries them.
	// MessageAcks has the IDs of those of the other direction that arrived.
	Messages    []Carried
	MessageAcks []int64

	// Prediction is the client's own idea of its player.
	Prediction    Prediction
	HasPrediction bool

	// Settings is set when they first become known or change. It holds all
	// that is known so far, and the decoder never changes it afterwards.
	Settings *Settings

	// Restarts says that a new session begins between the same two addresses,
	// so that no sequence, tick or id continues from earlier packets, and no
	// settings hold until they are given again.
	Restarts bool
	// Repeats says that the datagram is a copy of one that was decoded before.
	Repeats bool
	// Stray says that the datagram belongs to another session, and is not read.
	Stray bool
	// Closes says that the sender is ending the session. Reason says why, if
	// that is known and not the usual leaving.
	Closes bool
	Reason string
	// Unreadable says why some of an intact packet cannot be read, and what
	// the user can do about it.
	Unreadable string
	// Locked says that the reason is a key that is missing or wrong. What the
	// clear header says is still given.
	Locked bool
	// Rejected is the error of the first message that does not decode, in a
	// datagram whose other parts do and still count.
	Rejected error

	// PlayerOnly is set by the caller, who wants of a snapshot only the player and
	// whether the world is complete. A decoder may then leave out Snapshot.Entities
	// if they have no bearing on either. It must still reject what it otherwise would.
	PlayerOnly bool

	// Scratch is the decoder's, and outlasts Reset. One packet serves many
	// connections, so storage that it points into is cheaper here than in each decoder.
	Scratch any
}

// Reset empties the packet and keeps its storage.
func (p *Packet) Reset() {
	// Clearing it in place is quicker than building a new one and copying that.
	in, scratch := p.Inputs, p.Scratch
	ackRanges, nacks := p.AckRanges, p.Nacks
	confirms, counts := p.Confirms, p.Counts
	events, eventAcks := p.Events, p.EventAcks
	messages, messageAcks := p.Messages, p.MessageAcks
	snapshots, checksums := p.Snapshots, p.Checksums
	*p = Packet{}
	p.Scratch = scratch
	p.Inputs.IDs, p.Inputs.Keys = in.IDs[:0], in.Keys[:0]
	p.Inputs.Raw, p.Inputs.Missing = in.Raw[:0], in.Missing[:0]
	p.AckRanges, p.Nacks = ackRanges[:0], nacks[:0]
	p.Confirms, p.Counts = confirms[:0], counts[:0]
	p.Events, p.EventAcks = events[:0], eventAcks[:0]
	p.Messages, p.MessageAcks = messages[:0], messageAcks[:0]
	p.Snapshots, p.Checksums = snapshots[:0], checksums[:0]
}

// Checksum sums up a peer's world after the step for an input tick.
type Checksum struct {
	Tick  int64
	Value uint64
}

// Ack reports which packets of the other direction have arrived.
type Ack struct {
	// Seq is the newest sequence received.
	Seq uint64
	// Bits has bit i set if Seq-1-i was received too, for i below Width.
	Bits  uint64
	Width int
	// Delay is how long the sender held this ack after Seq arrived.
	Delay    time.Duration
	HasDelay bool
}

// SeqRange is the sequences from First to Last, inclusive, as on the wire. It may wrap.
type SeqRange struct{ First, Last uint64 }

// MessageCount is a message's place in a series that its sender numbers one by
// one, so that a gap shows messages which are not in the capture. A decoder
// reports each message once.
type MessageCount struct {
	// Series tells apart the counters of one direction, such as by channel.
	Series int
	// Round rises each time the counter starts again from 1.
	Round, Number int64
}

// Event is one copy of a reliable event.
type Event struct {
	// Channel and ID identify the event within its direction.
	Channel int
	ID      int64
	Name    string
	// Text is the event's words, if it has any.
	Text    string
	HasText bool
	Fields  Fields
	// Replaces is set on the first copy of an event that takes the id of an
	// earlier one, which its sender has given up.
	Replaces bool
	// EarlierSends counts resends of its parts before it was first complete.
	EarlierSends int
	// Bits is the room that this copy takes, if that is known.
	Bits int
	// Queue, unless it is 0, names the events that the receiver hands to the game in
	// order. Those of a channel with cumulative acks are taken to be in order anyway.
	Queue int
	// Once says that no resend of it can show: it has no id on the wire, or it
	// travels in an unreliable message.
	Once bool
	// AffectsPlayer says that the event changed this client's player, after
	// the step for input tick InputTick and before the next.
	AffectsPlayer bool
	InputTick     int64
	// Shot is set on a client's event that reports one, and Verdict on a
	// server's event that judges one, whoever fired it.
	Shot    *Shot
	Verdict *Verdict
}

// EventAck says that an event of the other direction arrived.
type EventAck struct {
	Channel int
	ID      int64
	// Cumulative extends the ack to all lower ids of the channel.
	Cumulative bool
}

// Settings is what a connection has revealed about its game. Zero values are
// not known.
type Settings struct {
	// Player is the name of the client's player, and Map that of the level.
	Player, Map string
	// TickRate is the number of input ticks in a second.
	TickRate float64
	// PlayerEntity is the client's own entity.
	PlayerEntity    int64
	HasPlayerEntity bool
	// ClientAuthority says that the server accepts the client's predictions
	// instead of simulating its inputs. The client runs each event that affects
	// its player before its next step, and the server's state is the newest
	// prediction with the later events applied.
	ClientAuthority bool
	// Setup is what the game's simulation needs besides the player's state,
	// such as the world, in an encoding that the two agree on.
	Setup []byte
}
