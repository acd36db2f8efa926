package events

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// An event is stalled once it has been resent for stallTime and for
	// stallRoundTrips. Resends prove that the sender saw no ack; a capture
	// without the ack does not.
	stallTime       = 1500 * time.Millisecond
	stallRoundTrips = 3
	stallQuiet      = time.Second
)

// stall is the events that wait for an ack at one time. It is worded after the first.
type stall struct {
	finding *ledger.Finding
	first   *event
}

func (t *Tracker) isStalled(e *event) bool {
	limit := max(stallTime, stallRoundTrips*t.roundTrip.Usual()) + t.ledger.CoarseStep
	return e.last.Time-e.waitingSince >= limit
}

func (t *Tracker) reportStall(e *event) {
	s := &t.stall
	// A sender that backs off resends ever more seldom, and it is still one stall.
	if !s.finding.Continues(e.waitingSince) {
		if e.stalled {
			return
		}
		begun := stall{finding: t.ledger.Open(record.KindEventStalled, e.first, stallQuiet), first: e}
		begun.finding.Dir = new(t.dir)
		begun.finding.Explains = begun.explainedBy
		*s = begun
	}
	f, first := s.finding, s.first
	f.Extend(e.last)
	if !e.stalled {
		e.stalled = true
		f.Count++
	} else if e != first {
		return
	}
	f.Message = fmt.Sprintf("The %s sent event %d (%q) %d times over %s without getting an ack%s.",
		words.Sender(t.dir), first.id, first.name, first.sends, words.Duration(first.last.Time-first.first.Time), words.More(f.Count-1))
}

// explainedBy reports whether a finding is what happened to the event's own copies, or to their acks.
func (s stall) explainedBy(cause *ledger.Finding) bool {
	e := s.first
	wait := e.last.Time - e.first.Time
	if cause.Kind == record.KindLatencySpike {
		return 2**cause.Actual >= words.Milliseconds(wait)
	}

	if cause.Kind == record.KindAckStuck {
		// The end that refuses the packets gets neither the events nor the acks in them.
		return 2*(min(cause.End, e.last.Time)-max(cause.Start, e.first.Time)) >= wait
	}
	if cause.Kind == record.KindMTUBlackHole {
		// Without packet acks, the black hole has only the unanswered copies to go by.
		tooLarge := float64(e.packetSize) >= *cause.Actual || (e.lostCopies == 0 && cause.Inferred)
		return *cause.Dir == *s.finding.Dir && tooLarge
	}

	overlap := min(cause.End, e.last.Time) - max(cause.Start, e.first.Time)
	// A sender that backs off waits far longer than the outage which took its first copies.
	tookFirstCopies := cause.Start <= e.first.Time+stallTime/3 && overlap >= stallTime/3
	lastedLong := tookFirstCopies || overlap >= wait/3
	isOutage := lastedLong && (cause.Unbroken || cause.Kind == record.KindSilence)
	copiesWereLost := e.lostCopies > 0 && 2*e.lostCopies >= e.sends-1
	if *cause.Dir != *s.finding.Dir {
		return isOutage && !copiesWereLost
	}
	arrivedBefore := e.isAcked() && e.acked.Time < cause.Start+wait/3
	tookCopies := copiesWereLost && cause.Start <= e.lastLost && e.first.Time <= cause.End
	return cause.Kind == record.KindPacketLoss && (tookCopies || (isOutage && !arrivedBefore))
}
