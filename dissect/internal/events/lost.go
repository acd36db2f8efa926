package events

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A resend is no longer expected after resendPatience and resendRoundTrips.
	resendPatience   = 2 * time.Second
	resendRoundTrips = 4

	lostQuiet   = 10 * time.Second
	maxUnseen   = 16
	maxGaps     = 64
	maxGapWidth = 256
	maxLostIDs  = 12
)

// losses finds the events that were lost and never sent again.
type losses struct {
	// unseen has the times of packets that may have brought copies which the capture does not show.
	unseen []interval
	// lastArrived is when the newest packet that arrived was sent.
	lastArrived   time.Duration
	slowestResend time.Duration

	gaps []gap
	// skipsIDs says that ids have been absent with no loss to explain it.
	skipsIDs bool
	run      *lostRun
}

type interval struct{ from, to time.Duration }

func (l *losses) addUnseen(at time.Duration) {
	if len(l.unseen) == maxUnseen {
		// The oldest two become one, with the time between them.
		l.unseen[1] = interval{min(l.unseen[0].from, l.unseen[1].from), max(l.unseen[0].to, l.unseen[1].to)}
		l.unseen = slices.Delete(l.unseen, 0, 1)
	}
	l.unseen = append(l.unseen, interval{at, at})
}

func (l *losses) unseenBetween(from, to time.Duration) bool {
	return slices.ContainsFunc(l.unseen, func(i interval) bool { return i.from <= to && i.to >= from })
}

// gap is a row of ids that the capture lacked when a later one came.
type gap struct {
	channel       *channel
	first, last   int64
	before, after ledger.Moment
	// explained says that a packet between the two was lost before the capture point.
	explained, acked bool
}

// lostRun is the lost events of one finding.
type lostRun struct {
	finding *ledger.Finding
	ids     []int64
	// name is that of the first which was captured.
	name string
}

func (l *losses) addPacket(slot *delivery.Slot) {
	if slot.Fate.Arrived() {
		l.lastArrived = slot.Due
	}
	if slot.Captured {
		return
	}
	if !slot.Fate.Lost() {
		l.addUnseen(slot.Due)
		return
	}
	for i := range l.gaps {
		g := &l.gaps[i]
		g.explained = g.explained || (slot.Due >= g.before.Time && slot.Due <= g.after.Time)
	}
}

func (t *Tracker) fateOf(e *event) record.EventFate {
	switch {
	case e.isAcked(), e.firstArrived != never && !t.inTransport:
		return record.EventDelivered
	case e.lostCopies == e.sends && t.givenUp(e.first.Time, e.last.Time):
		return record.EventLost
	}
	return record.EventUnknown
}

// givenUp reports whether the sender's packets went on arriving for so long after an event's
// last copy that a resend was due, and the capture shows all that arrived until then.
func (t *Tracker) givenUp(first, last time.Duration) bool {
	l := &t.losses
	// A sender that backs off may double its wait each time.
	patience := max(resendPatience, resendRoundTrips*t.roundTrip.Usual(), 2*l.slowestResend, 2*(last-first))
	return !l.unseenBetween(first, last+patience) && l.lastArrived-last >= patience+t.ledger.CoarseStep
}

// noteGap takes an event whose id leaves out some after the channel's newest.
func (t *Tracker) noteGap(ch *channel, e *event) {
	l := &t.losses
	if t.inTransport || l.skipsIDs || len(l.gaps) == maxGaps || uint64(e.id-ch.newest) > maxGapWidth {
		return
	}
	l.gaps = append(l.gaps, gap{channel: ch, first: ch.newest + 1, last: e.id - 1, before: ch.newestAt, after: e.first})
}

func (l *losses) ackGaps(ack decode.EventAck) {
	for i := range l.gaps {
		g := &l.gaps[i]
		covered := ack.ID >= g.first && (ack.Cumulative || ack.ID <= g.last)
		g.acked = g.acked || (covered && g.channel.number == ack.Channel)
	}
}

// settleGaps judges the events that were lost before the capture point.
func (t *Tracker) settleGaps(force bool) {
	l := &t.losses
	l.gaps = slices.DeleteFunc(l.gaps, func(g gap) bool {
		if g.channel.seen.holds(g.first, g.last) {
			return true
		}
		if !force && t.ledger.Now-g.after.Time < ackWait {
			return false
		}
		if !t.givenUp(g.before.Time, g.after.Time) {
			return true
		}
		l.skipsIDs = l.skipsIDs || !g.explained || g.acked
		for id := g.first; id <= g.last && !l.skipsIDs; id++ {
			if !g.channel.seen.holds(id, id) {
				t.reportLost(g.after, id, "").Inferred = true
			}
		}
		return true
	})
}

// reportLost adds an event to the finding. One that is not in the capture has no name.
func (t *Tracker) reportLost(at ledger.Moment, id int64, name string) *ledger.Finding {
	l := &t.losses
	if l.run == nil || !l.run.finding.Continues(at.Time) {
		run := &lostRun{finding: t.ledger.Open(record.KindEventLost, at, lostQuiet)}
		run.finding.Dir = new(t.dir)
		run.finding.Word = run.describe
		run.finding.Stands = func() bool { return run.name != "" || !l.skipsIDs }
		l.run = run
	}
	run := l.run
	run.finding.Extend(at)
	run.finding.Count++
	if len(run.ids) < maxLostIDs {
		run.ids = append(run.ids, id)
	}
	if run.name == "" {
		run.name = name
	}
	return run.finding
}

func (r *lostRun) describe() string {
	f := r.finding
	ids := words.Strings(r.ids...)
	if rest := f.Count - int64(len(ids)); rest > 0 {
		ids = append(ids, fmt.Sprintf("%d more", rest))
	}
	text := fmt.Sprintf("%s to the %s %s lost and never sent again: %s %s", words.Count(f.Count, "reliable event"),
		words.Receiver(*f.Dir), words.Plural(f.Count, "was", "were"), words.Plural(f.Count, "id", "ids"), words.List(ids))
	if r.name == "" {
		return text + ", which the capture lacks where packets were lost."
	}
	return text + fmt.Sprintf(" (%s%q).", words.Plural(f.Count, "", "the first is "), r.name)
}
