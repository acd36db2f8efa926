package delivery

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
)

// Slot is what is known about one sequence number of one direction.
type Slot struct {
	// Seq is unwrapped.
	Seq int64
	// At is where the packet was captured, or where its absence showed. Due is
	// when it passed the capture point, or should have.
	At  ledger.Moment
	Due time.Duration

	// AckAt is the first report of its arrival, and AckedWith the newest
	// sequence that this report names.
	AckAt     ledger.Moment
	AckedWith int64
	// OvertakenBy is the newest sequence that arrived while this one had not.
	OvertakenBy int64
	// deniedBy is the sequence of the newest report that says it had not arrived.
	deniedBy int64

	// Fate and Inferred are set when the slot settles.
	Fate     record.PacketFate
	Contents Contents

	// ack is the packet's own report on the other direction, unwrapped.
	ack int64
	// parts has a bit for each captured datagram of this sequence.
	parts uint64
	// passedAt is when the acks first named a later sequence.
	passedAt time.Duration

	Captured, Inferred    bool
	acked, denied, hasAck bool
	// belated says that it passed the capture point after the last denial, which then proves nothing.
	belated bool
	// overdue says that the receiver kept reporting an older ack long after Due.
	overdue bool
	// suspect blames the capture for an absence; unread says that the datagram
	// is there, but damaged or cut.
	suspect, unread bool
}

// Contents is what other analyses need to know about a packet once it settles.
type Contents struct {
	// Oldest and Newest bound the inputs that it carries.
	Oldest, Newest decode.InputID
	// Baseline is the sequence of the packet that its snapshot builds on.
	Baseline               int64
	HasInputs, HasBaseline bool
	// Records has one entry for each of its datagrams, if they are wanted.
	Records []*record.Packet
}

// firmDenial is how many later packets must have arrived before a packet counts
// as lost rather than reordered. It matters only where the acks break off,
// and rises on a path that has shown deeper reordering.
const firmDenial = 8

// Overtaken reports whether an ack showed a later packet arriving first.
func (s *Slot) Overtaken() bool { return s.denied }

func (s *Slot) decide(acks *ackState) {
	firm := max(int64(min(firmDenial, (acks.width+1)/2)), min(2*acks.reordering, int64(acks.width)))
	denied := s.denied && !s.belated && s.OvertakenBy-s.Seq >= firm
	s.Inferred = !s.acked && !denied && s.overdue
	switch {
	case s.acked:
		s.Fate = s.either(record.PacketDelivered, record.PacketUncaptured)
	case denied || s.overdue:
		s.Fate = s.either(record.PacketLostAfter, record.PacketLostBefore)
	default:
		s.Fate = s.either(record.PacketUnknown, record.PacketMissing)
	}
}

func (s *Slot) either(captured, absent record.PacketFate) record.PacketFate {
	if s.Captured {
		return captured
	}
	return absent
}
