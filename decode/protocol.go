package decode

import (
	"fmt"
	"net/netip"
)

// Protocol is one wire format. Its methods may be called concurrently.
type Protocol interface {
	Traits() Traits
	// Detect decides whether the first datagrams between two addresses, in
	// capture order and in both directions, are this protocol. It is asked
	// again as more arrive, so it should say no until it is sure. Some of the
	// datagrams may be damaged or truncated.
	Detect(flow []Datagram) (server netip.AddrPort, ok bool)
	// NewDecoder returns a decoder for one connection.
	NewDecoder() Decoder
}

// Roamer is a [Protocol] whose clients keep their connection when their UDP
// port changes.
type Roamer interface {
	// ClientID returns what identifies the client, among those at one IP
	// address, in a payload sent to the server.
	ClientID(payload []byte) (id uint64, ok bool)
}

// Decoder decodes the datagrams of one connection, in capture order. It must
// cope with datagrams that are absent, reordered or repeated.
type Decoder interface {
	// Decode fills packet, which the caller has reset. The packet may point
	// into the decoder's own storage until the next call. tree is nil unless
	// the caller wants the field tree. After an error, normally an [*Error],
	// the decoder goes on as if it had not seen the datagram, but a run of
	// errors may make it start a new session.
	Decode(dir Direction, payload []byte, packet *Packet, tree *Tree) error
	// Clone returns a decoder that goes on independently from the same state.
	Clone() Decoder
}

// Traits are the rules of a protocol that no single packet states.
type Traits struct {
	// Name identifies the protocol in flags and records.
	Name string
	// SeqBits is the width at which packet sequences and acks wrap, up to 64.
	SeqBits int
	// ImplicitSeq says that the wire has no packet sequence, and the decoder
	// counts the captured datagrams itself so that acks can name them.
	ImplicitSeq bool
	// SkipsSequences says that a sender now and then leaves out one sequence on purpose.
	SkipsSequences bool
	// SparseTicks says that input ticks are timestamps, so that a jump between
	// two ticks does not mean that inputs are missing.
	SparseTicks bool
	// MissingInput is what the server does for a tick whose input never came.
	MissingInput MissingInputRule
	// StepsByClock says that the server steps each tick on time, whether or not
	// its input has come, and reports that tick as the last input applied.
	StepsByClock bool
	// EventsAckedByPacket says that an event counts as acked once any packet
	// that carried it is.
	EventsAckedByPacket bool
	// RepeatsEvents says that by design every packet repeats the events that are not yet acked.
	RepeatsEvents bool
	// InputTickBits and ServerTickBits are the widths at which those ticks wrap on
	// the wire, or 0 if they do not.
	InputTickBits, ServerTickBits int
	// OwnKinds says that the kinds of packets are names that the protocol chose, and
	// never text from the wire. OwnEventNames says so of the names of events. An
	// anonymized bug report replaces any others.
	OwnKinds, OwnEventNames bool
	// WireFieldNames says that the names of fields are text from the wire, which
	// such a report replaces too.
	WireFieldNames bool
	// Up is the role of the vertical axis, [RoleY] or [RoleZ].
	Up Role
	// NoReplay says why this protocol cannot be replayed from a capture alone.
	NoReplay string
	// Encrypted says that the protocol decrypts with the user's keys, so that
	// whatever is saved of its records is plaintext.
	Encrypted bool
}

// MissingInputRule is a server's way to get past a tick with no input.
type MissingInputRule uint8

// The rules for a missing input.
const (
	MissingUnknown MissingInputRule = iota
	MissingRepeat                   // steps with the last input applied
	MissingSkip                     // does not step
	MissingZero                     // steps with every value zero
)

// Error says where and why a datagram does not decode.
type Error struct {
	// Field is the name of the field being read.
	Field string
	// Bit is that field's offset in Buffer.
	Bit int
	// Buffer is empty for the UDP payload, or else names the bytes derived
	// from it, such as "reassembled".
	Buffer string
	Reason string
}

func (e *Error) Error() string {
	if e.Buffer != "" {
		return fmt.Sprintf("%s at bit %d of the %s bytes: %s", e.Field, e.Bit, e.Buffer, e.Reason)
	}
	return fmt.Sprintf("%s at bit %d: %s", e.Field, e.Bit, e.Reason)
}

// BundleError is a decoder's answer to a datagram that holds several packets. The
// caller decodes each of them in its place.
type BundleError struct {
	// Sizes are those of two or more packets, and add up to the datagram's.
	Sizes []int
}

func (e *BundleError) Error() string {
	return fmt.Sprintf("the datagram holds %d packets, which must be decoded one by one", len(e.Sizes))
}

// Unwrap returns the number closest to near whose low bits are those of value.
// It turns a counter that wraps at the given width into one that does not.
func Unwrap(value uint64, bits int, near int64) int64 {
	shift := uint(64 - bits)
	return near + int64((value-uint64(near))<<shift)>>shift
}
