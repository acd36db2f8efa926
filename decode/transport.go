package decode

import "math"

// Transport is a layer beneath a game's own messages, such as ENet.
//
// The transport detects the traffic, expands and reassembles it, and hands each
// message over once, in the order in which the capture completes them. It owns
// the packet's sequence, acks and Restarts, and overwrites what the message
// decoder puts there, so snapshots must name their baselines by tick.
//
// It also turns its own resends and acks into the model, for the events that
// the message decoder found in a reliable message: a resend is another copy of
// them, and they are acked once every fragment of the message is.
type Transport interface {
	// Name identifies the transport in a description, such as "enet".
	Name() string
	// Carry returns the protocol of a game that sends its messages this way.
	Carry(payloads Payloads) Protocol
}

// Tunnel is a [Transport] that only encrypts and numbers datagrams, such as DTLS,
// so that another protocol or transport can lie within it.
type Tunnel interface {
	Transport
	// Enclose returns inner within the tunnel. It claims only flows that it can
	// decrypt, and that inner then detects.
	Enclose(inner Protocol) Protocol
	// Assume is like Enclose, and also claims the flows that it cannot decrypt.
	Assume(inner Protocol) Protocol
}

// Payloads is the format of the messages that a [Transport] carries. Its
// methods may be called concurrently.
type Payloads interface {
	// Traits become those of the protocol, except for SeqBits, ImplicitSeq and
	// EventsAckedByPacket, which the transport sets.
	Traits() Traits
	// NewMessageDecoder returns a decoder for one session.
	NewMessageDecoder() MessageDecoder
}

// Message is one whole message of a game. Data is valid only during the call.
type Message struct {
	Dir     Direction
	Channel int
	Data    []byte
	// First is set on the first message that is decoded into a packet. From
	// then on, no earlier packet needs the decoder's storage.
	First bool
	// ConnectData is the number that the client's game gave when it connected, as
	// ENet lets it. It is 0 if there is none, or the capture lacks the handshake.
	ConnectData uint32
}

// Carried is one send of a whole message that a [Transport] carried.
type Carried struct {
	// ID tells apart the messages of one direction of a session.
	ID int64
	// Resend says that an earlier packet had the message. Only ID is set then.
	Resend   bool
	Channel  int
	Reliable bool
	// Fragmented says that earlier packets held parts of it, and EarlierSends
	// counts the resends of those.
	Fragmented   bool
	EarlierSends int
	// Name is the message decoder's name for it, if it has one.
	Name string
	// Data is the message as the game wrote it: joined, decrypted and expanded.
	Data []byte
	// Content is nil unless the message decoder sets it. While that runs, its
	// message is the last of [Packet.Messages], if there are any.
	Content Content
}

// MessageDecoder decodes the messages of one session.
type MessageDecoder interface {
	// DecodeMessage appends what the message says to packet, which holds the
	// earlier messages of the same datagram, and sets packet.Kind to its name.
	// The transport then puts the rows of packet.Inputs in order.
	//
	// An event keeps the Channel and ID given here, normally the message's
	// channel and the game's own id. If the game has none, the ID is
	// [Unnumbered], and the transport supplies both.
	//
	// Bit offsets, in tree and in an [*Error], count from the start of the
	// message; the transport moves them to where the message lies.
	//
	// After an error the decoder's state is as it was before the call. The
	// transport takes back what was appended to packet, closes the groups left
	// open in tree, reports the error in [Packet.Rejected], and goes on with
	// its own state and the other messages intact.
	DecodeMessage(message Message, packet *Packet, tree *Tree) error
	// Clone returns a decoder that goes on independently from the same state.
	Clone() MessageDecoder
}

// Unnumbered is the ID of an [Event] that a [Transport] is to number.
const Unnumbered int64 = math.MinInt64

// Embed calls read, which records bytes that begin at the given bit of the
// current buffer as if they began at bit 0, and moves its nodes into place. Any
// groups that read leaves open are closed where its last field ends.
func (t *Tree) Embed(start int, read func()) {
	if t == nil {
		read()
		return
	}
	first, depth, buffer := len(t.Nodes), len(t.open), t.buffer
	read()
	for len(t.open) > depth {
		t.Close(max(t.innermost().Start, t.Nodes[len(t.Nodes)-1].End))
	}
	t.buffer = buffer
	for i := first; i < len(t.Nodes); i++ {
		if node := &t.Nodes[i]; node.Buffer == buffer {
			node.Start, node.End = node.Start+start, node.End+start
		}
	}
}
