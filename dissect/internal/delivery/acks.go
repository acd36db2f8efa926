package delivery

import (
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// report is one packet's ack, with its sequences unwrapped.
type report struct {
	at ledger.Moment
	// seq is that of the packet which carries the report.
	seq   int64
	ack   int64
	bits  uint64
	width int
}

// ackState is what the reports on one direction have said so far.
type ackState struct {
	seen bool
	// newest is the highest sequence acked, and reportSeq the highest report.
	newest, reportSeq int64
	width             int
	stall             Stall
	// reordering is the most packets by which one was overtaken, and yet arrived.
	reordering int64
}

func (r *report) covers(seq int64) bool { return r.ack-seq <= int64(r.width) }

func (r *report) confirms(seq int64) bool {
	return seq == r.ack || r.covers(seq) && r.bits>>(r.ack-seq-1)&1 != 0
}

// apply marks the slots that a report speaks of. half is the time that an ack
// usually takes to show at the capture point, or negative if that is not known.
func (s *stream) apply(r *report, half time.Duration) {
	advances := !s.acks.seen || r.ack > s.acks.newest
	if advances {
		s.pass(r, half)
	}
	for seq := max(s.firstOpen(), r.ack-int64(r.width)); seq <= r.ack; seq++ {
		switch slot := s.slot(seq); {
		case slot.acked:
		case r.confirms(seq):
			s.confirm(slot, r.at, r.ack)
		case !slot.denied || r.seq > slot.deniedBy:
			// An early report is applied long after it was captured.
			slot.denied, slot.deniedBy, slot.OvertakenBy, slot.belated = true, r.seq, r.ack, slot.Captured && slot.At.Frame > r.at.Frame
		}
	}
	if advances || r.seq > s.acks.reportSeq {
		s.acks.reportSeq = r.seq
		s.acks.stall.Report(r.at.Time, advances)
	}
	s.acks.seen, s.acks.width = true, max(s.acks.width, r.width)
}

// pass handles the slots that a report is the first to move past.
func (s *stream) pass(r *report, half time.Duration) {
	from := s.firstOpen()
	if s.acks.seen {
		from = max(from, s.acks.newest+1)
	}
	// Packets that arrive in a bunch after a stall outrun the ack bits too,
	// but then the bits are set.
	outage := half >= 0 && (r.width == 0 || !r.confirms(r.ack-int64(r.width)))
	for seq := from; seq <= r.ack; seq++ {
		slot := s.slot(seq)
		slot.passedAt = r.at.Time
		slot.overdue = outage && s.acks.stall.Outlasts(slot.Due+half, max(ReorderWindow, half))
	}
	s.acks.newest = r.ack
}

func (s *stream) confirm(slot *Slot, at ledger.Moment, ack int64) {
	slot.acked, slot.AckAt, slot.AckedWith = true, at, ack
	if slot.denied {
		s.acks.reordering = max(s.acks.reordering, slot.OvertakenBy-slot.Seq)
	}
	if slot.Captured {
		return
	}
	// The capture missed this one, so it is to blame for its absent neighbours too.
	for before := s.slot(slot.Seq - 1); before != nil; before = s.slot(before.Seq - 1) {
		if before.Captured || before.acked || before.denied || before.suspect {
			break
		}
		before.suspect = true
	}
}
