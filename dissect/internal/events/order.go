package events

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A resend is slow if it takes slowResend, and slowRoundTrips besides the jitter.
	slowResend     = 350 * time.Millisecond
	slowRoundTrips = 3
	blockingQuiet  = 10 * time.Second
	// Copies closer than sameTick reach the game together.
	sameTick = 2 * time.Millisecond
)

// queue is the events that the receiver hands to the game in order. Its times are those
// at which copies passed the capture point, since all take about as long from there.
type queue struct {
	ordered bool
	// heldInSweep is the last call of Settle that left one of its events open.
	heldInSweep int64
	// head is the event that arrived last, of those that have settled.
	head head
}

// head is an event that later ones may have had to wait for.
type head struct {
	id int64
	// arrival is the earliest time at which it can have arrived.
	arrival time.Duration
	// resendAfter is how long its first resend took, or 0 if the capture lacks its first copy.
	resendAfter time.Duration
	packetSize  uint16
	// inferred says that an earlier copy may have arrived, and only its ack been lost.
	inferred, blocks bool
}

// blocking is the waits of one finding.
type blocking struct {
	finding *ledger.Finding
	// events counts those that have settled since the first wait, and total those up to the last.
	events, total int64
	// Of the heads that held others up, slow ones came after a slow resend, which the
	// capture shows for the timed ones. timedSum adds up how long those took.
	heads, slow, timed int64
	timedSum           time.Duration
	roundTrip          time.Duration
	worst              time.Duration
	worstHead          head
}

// Ordered reports whether any events are known to be handed over in order.
func (t *Tracker) Ordered() bool {
	for _, ch := range t.channels {
		if ch.queue.ordered {
			return true
		}
	}
	return len(t.queues) > 0
}

func (t *Tracker) queueOf(e *decode.Event, ch *channel) *queue {
	if e.Queue == 0 {
		return &ch.queue
	}
	if t.queues == nil {
		t.queues = map[int]*queue{}
	}
	q := t.queues[e.Queue]
	if q == nil && len(t.queues) == maxChannels {
		return &ch.queue
	}
	if q == nil {
		q = &queue{ordered: true}
		t.queues[e.Queue] = q
	}
	return q
}

// arrival returns the earliest and the latest time at which an event can have arrived.
func (t *Tracker) arrival(e *event) (earliest, latest time.Duration, inferred bool) {
	earliest, latest = e.firstNotLost, e.firstArrived
	switch {
	case t.inTransport && e.isAcked():
		// Any one packet may hold only a fragment, and a transport acks each part as it comes.
		latest = e.lastUnacked
		if e.sends > 1 && !t.link.AtReceiver(t.dir) {
			// Without the packets' fates, a lost ack looks like a lost copy.
			return latest, latest, e.lostCopies == 0
		}
	case t.inTransport:
		latest = never
		if e.stalled {
			return e.last.Time, never, e.lostCopies == 0
		}
	case e.isAcked():
		latest = min(latest, e.lastUnacked)
	}
	switch {
	case e.openCopies > 0 && earliest == never:
		earliest = e.first.Time
	case earliest == never && e.isAcked():
		// A copy that is not in the capture brought it.
		return e.last.Time, never, false
	case earliest == never:
		earliest = max(e.last.Time, t.losses.lastArrived)
	}
	return earliest, max(earliest, latest), false
}

// dequeue takes the events of an ordered queue in their order, and notes how long each waited.
func (t *Tracker) dequeue(e *event) {
	h := &e.queue.head
	earliest, latest, inferred := t.arrival(e)
	if t.blocking != nil {
		t.blocking.events++
	}
	if latest != never && h.arrival-latest > sameTick+t.ledger.CoarseStep && !t.cameUnseen(h, e) {
		wait := h.arrival - latest
		if e.rec != nil {
			e.rec.Blocked, e.rec.BlockedBy = new(words.Milliseconds(wait)), new(h.id)
			e.rec.Inferred = h.inferred
		}
		t.reportWait(e, h, wait)
	}
	if earliest > h.arrival {
		*h = head{id: e.id, arrival: earliest, resendAfter: e.firstResend, packetSize: e.packetSize, inferred: inferred}
	}
}

// cameUnseen reports whether a copy that the capture lacks may have brought the head before a later event.
func (t *Tracker) cameUnseen(h *head, e *event) bool {
	if !t.inTransport && e.isAcked() {
		// A cumulative ack covers the head too.
		return e.acked.Time < h.arrival
	}
	return h.resendAfter == 0 && t.losses.unseenBetween(e.first.Time-resendPatience, h.arrival)
}

func (t *Tracker) reportWait(e *event, h *head, wait time.Duration) {
	roundTrip := t.roundTrip.Usual()
	if roundTrip == 0 {
		return
	}
	if t.blocking == nil || !t.blocking.finding.Continues(e.first.Time) {
		b := &blocking{finding: t.ledger.Open(record.KindHeadOfLine, e.first, blockingQuiet), events: 1}
		b.finding.Dir = new(t.dir)
		b.finding.Word = b.describe
		b.finding.Explains = b.explainedBy
		t.blocking = b
	}
	b, f := t.blocking, t.blocking.finding
	b.roundTrip = roundTrip
	if !h.blocks {
		h.blocks = true
		b.addHead(h, wait, max(slowResend, slowRoundTrips*roundTrip+2*t.roundTrip.Jitter()))
	}
	if wait > b.worst {
		b.worst, b.worstHead = wait, *h
		f.Actual = new(words.Milliseconds(wait))
	}
	b.total = b.events
	f.Count++
	f.Inferred = f.Inferred || h.inferred
	f.Extend(e.first)
	f.ExtendTo(h.arrival)
	f.Draft = !b.resendsSlowly() && b.worst < max(stallTime, stallRoundTrips*roundTrip)
}

// addHead takes an event for which another waited so long.
func (b *blocking) addHead(h *head, wait, slow time.Duration) {
	b.heads++
	switch {
	case h.resendAfter >= slow:
		b.slow++
		b.timed++
		b.timedSum += h.resendAfter
	case h.resendAfter == 0 && wait >= slow:
		b.slow++
	}
}

// resendsSlowly reports whether the sender's timer is to blame for the waits. Where the
// first copy is not captured, one long wait may be that of several lost resends.
func (b *blocking) resendsSlowly() bool {
	const leastUntimed = 3
	return 2*b.slow > b.heads && (b.timed > 0 || b.slow >= leastUntimed)
}

func (b *blocking) explainedBy(cause *ledger.Finding) bool {
	if cause.Kind == record.KindMTUBlackHole {
		return float64(b.worstHead.packetSize) >= *cause.Actual || (b.worstHead.inferred && cause.Inferred)
	}
	// Some loss is to be expected, and a slow timer is a fault of its own.
	began := b.worstHead.arrival - b.worst
	return !b.resendsSlowly() && cause.Start <= began+stallTime/3 && cause.End >= began
}

func (b *blocking) describe() string {
	f := b.finding
	text := fmt.Sprintf("%d of the %s of that time reached the %s and had to wait behind a lost one, for up to %s (behind event %d).",
		f.Count, words.Count(b.total, "ordered event"), words.Receiver(*f.Dir), words.Duration(b.worst), b.worstHead.id)
	if b.timed == 0 || !b.resendsSlowly() {
		return text
	}
	resend := b.timedSum / time.Duration(b.timed)
	return text + fmt.Sprintf(" The %s resends after %s, which is %.0f round trips of %s.",
		words.Sender(*f.Dir), words.Duration(resend), float64(resend)/float64(b.roundTrip), words.Duration(b.roundTrip))
}
