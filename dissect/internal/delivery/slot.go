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

	// AckAt is the first ack of the packet, and AckedWith the newest sequence
	// that this ack names.
	AckAt     ledger.Moment
	AckedWith int64
	// OvertakenBy is the newest sequence that arrived while this one had not.
	OvertakenBy int64
	// nackedBy is the sequence of the newest packet that nacks this one.
	nackedBy int64

	// Fate and Inferred are set when the slot settles.
	Fate     record.PacketFate
	Contents Contents

	// ownAck is what this packet acks of the other direction, if hasOwnAck.
	ownAck int64
	// passedAt is when the acks first named a later sequence.
	passedAt time.Duration

	// Size is the payload of its largest datagram, or 0 if that says nothing of the path.
	Size uint16

	Captured, Inferred bool
	// Skipped says that its fate is unknown since an ack with no ack bits went past it.
	Skipped   bool
	hasOwnAck bool
	// wantsAck says that the receiver acks this packet if it gets it.
	wantsAck bool
	// ackOnly says that it asks for no ack.
	ackOnly bool
	// acked overrules nacked, which says that an ack bit was clear or a nack named it.
	acked, nacked bool
	// capturedAfterNack says that the packet was still on its way at the last
	// nack, which then proves nothing.
	capturedAfterNack bool
	// overdue says that the receiver kept acking an older packet long after Due.
	overdue bool
	// inShortGap says that it is absent with too few others to make a burst.
	inShortGap bool
	absence    absence
	otherEnd   otherEnd
}

// absence is what explains a packet that is not in the capture.
type absence uint8

const (
	unexplained absence = iota
	// inCaptureGap lies among packets that the capture is known to have missed.
	inCaptureGap
	// amongDrops is one of a few absent in a row, while the capture keeps dropping packets.
	amongDrops
	// unread is in the capture after all, but too damaged or cut to show its sequence.
	unread
)

// Contents is what other analyses need to know about a packet once it settles.
type Contents struct {
	// Oldest and Newest bound the inputs that it carries.
	Oldest, Newest decode.InputID
	// Baseline is the sequence of the packet that its snapshot builds on.
	Baseline               int64
	HasInputs, HasBaseline bool
	// Records wait for the packet's fate: one for each of its datagrams, and one
	// for each message in it that is never resent.
	Records []record.Record
}

// firmNack is how many later packets must have arrived before a packet counts
// as lost rather than reordered. It matters only where the acks break off.
const firmNack = 8

// Overtaken reports whether an ack showed a later packet arriving first.
func (s *Slot) Overtaken() bool { return s.nacked }

// CaptureAtFault reports whether the capture itself explains an absent packet.
func (s *Slot) CaptureAtFault() bool { return !s.Captured && s.absence != unexplained }

// decide gives the slot its fate; docs/analysis.md has the rules as a table.
func (s *Slot) decide(acks *ackState) {
	lost := s.nacked && !s.capturedAfterNack && s.OvertakenBy-s.Seq >= acks.firmDepth()
	switch {
	case s.acked:
		s.setFate(record.PacketDelivered, record.PacketUncaptured)
	case lost:
		s.setFate(record.PacketLostAfter, record.PacketLostBefore)
		// Without ack bits an ack is sent once, and may itself be lost. On a path
		// that reorders, the packet may then have arrived after its nack.
		s.Inferred = acks.width == 0 && acks.reordering > 0 && s.Captured
	case s.otherEnd != notSighted:
		s.decideByOtherEnd()
	case s.overdue:
		s.setFate(record.PacketLostAfter, record.PacketLostBefore)
		s.Inferred = true
	default:
		s.setFate(record.PacketUnknown, record.PacketMissing)
		s.Skipped = s.Captured && !s.ackOnly && acks.seen && acks.width == 0 && s.Seq < acks.newest
	}
}

func (s *Slot) setFate(ifCaptured, ifAbsent record.PacketFate) {
	s.Fate = ifAbsent
	if s.Captured {
		s.Fate = ifCaptured
	}
}
