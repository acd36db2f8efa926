package connection

import (
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/internal/margin"
	"github.com/tickscope/tickscope/dissect/internal/pace"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// timing is a session's analyses of time: the pace of both ends, and the inputs' margins.
type timing struct {
	pace    pace.Tracker
	margins *margin.Tracker
}

// timed is what those analyses add up over all sessions.
type timed struct {
	pace    pace.Counts
	margins margin.Totals
}

func (s *session) startTiming() {
	t := &s.timing
	t.pace.Config = pace.Config{
		Ledger: &s.Ledger, Counts: &s.timed.pace, Half: s.roundTrip.Half,
		Numbered: s.numbered(), StepsByClock: s.traits.StepsByClock,
	}
	t.margins = margin.New(margin.Config{Ledger: &s.Ledger, Traits: s.traits, Pace: &t.pace, Totals: &s.timed.margins})
	s.inputs.Emit = t.margins.Emit
}

func (t *timing) finish() {
	t.pace.Finish()
	t.margins.Finish()
}

func (s *session) inputSettled(in *inputs.Settled) {
	missedTick := s.timing.margins.Settle(in.ID, in.Fate)
	in.Late = in.Late || missedTick
	s.replayer.AddInput(in)
}

func (s *session) timePacket(in *incoming, hasSeq bool) {
	t := &s.timing
	if s.settings != nil {
		t.pace.SetTickRate(s.settings.TickRate)
	}
	numbered := hasSeq && s.numbered()
	follows := t.pace.AddPacket(in.dir, in.at.Time, in.seq, numbered)
	if in.HasAck && s.numbered() {
		if acked, ok := s.link.Unwrap(in.dir.Reverse(), in.Ack.Seq); ok {
			t.pace.AddAck(in.dir.Reverse(), acked)
		}
	}
	if ids := in.Inputs.IDs; len(ids) > 0 && in.dir == decode.ClientToServer {
		t.pace.AddInput(ids[len(ids)-1], in.at)
		t.margins.Add(ids, in.at, !follows)
	}
}

// timeSnapshot takes a snapshot, and the newest packet that the server had by then.
func (s *session) timeSnapshot(in *incoming, snapshot *decode.Snapshot, ack int64, hasAck bool) {
	t := &s.timing
	if snapshot.Secondary {
		return
	}
	if s.idle() {
		t.pace.Interrupt()
		return
	}
	afterGap := t.pace.LacksPackets()
	const lastThree = 0b111
	t.pace.AddBeat(&pace.Beat{
		At: in.at, Tick: snapshot.Tick, LastInput: snapshot.LastInput, HasLastInput: snapshot.HasLastInput,
		AfterLoss: in.HasAck && in.Ack.Width >= 3 && in.Ack.Bits&lastThree == 0,
	})
	if t.pace.Stalled(in.at.Time) {
		s.baselines.ForgetBeat()
	}
	if !snapshot.HasLastInput {
		return
	}

	timed := margin.Snapshot{At: in.at, Tick: snapshot.Tick, LastInput: snapshot.LastInput, AfterGap: afterGap}
	timed.HasAck = hasAck && s.numbered()
	if slot := s.lastWithInputs(ack); timed.HasAck && slot != nil {
		timed.HasReceived = true
		timed.ReceivedFrom, timed.Received = slot.Contents.Oldest, slot.Contents.Newest
		timed.AckedAt = slot.At.Time
		if in.Ack.HasDelay && !snapshot.Split && slot.Seq == ack {
			timed.AckDelay, timed.HasAckDelay = in.Ack.Delay, true
		}
	}
	t.margins.AddSnapshot(&timed)
}

// lastWithInputs returns the client's newest packet with inputs up to a sequence,
// or nil if the capture does not show which that is.
func (s *session) lastWithInputs(seq int64) *delivery.Slot {
	const mostWithout = 16
	for back := range int64(mostWithout) {
		slot := s.link.Slot(decode.ClientToServer, seq-back)
		if slot == nil || !slot.Captured {
			return nil
		}
		if slot.Contents.HasInputs {
			return slot
		}
	}
	return nil
}

func (c *Connection) fineClock() coverage {
	return needs(c.stamps.resolution() < uselessStep, "the capture's timestamps are too coarse")
}

func (c *Connection) marginCoverage(rec *record.Connection) coverage {
	totals := &c.timed.margins
	switch {
	case rec.Inputs == nil:
		return off(noInputs)
	case !totals.Named:
		return off("no snapshot names the last input applied")
	case !totals.Acked && totals.Due == 0:
		return off("the snapshots come with no ack, so a wait at the server cannot be told from a slow path")
	case !totals.Acked:
		return worst(c.fineClock(), coverage{record.AnalysisInsufficient, "the snapshots come with no ack, so delay beyond the capture point does not show"})
	}
	reason := fmt.Sprintf("the capture dates the arrival and the tick of only %d of %s", totals.Judged, words.Count(totals.Due, "input"))
	return worst(c.fineClock(), share(totals.Judged, totals.Due, reason), c.unbroken())
}

func (c *Connection) paceCoverage(rec *record.Connection) coverage {
	counts := &c.timed.pace
	covered := worst(
		c.snapshotCoverage(rec),
		c.fineClock(),
		share(counts.Judged, counts.Beats, "the server does not say what it has received, so its delays cannot be told from the path's"),
		needs(counts.HasRate, "the server's ticks never keep one pace for two seconds"),
		c.unbroken(),
	)
	if !c.session.numbered() {
		return worst(covered, coverage{record.AnalysisInsufficient, "the packets are not numbered, so a stall that the server makes up for looks like loss"})
	}
	return covered
}

func (c *Connection) driftCoverage(rec *record.Connection) coverage {
	return worst(
		needs(rec.Inputs != nil, noInputs),
		c.snapshotCoverage(rec),
		c.fineClock(),
		needs(c.timed.pace.Windows >= pace.LeastWindows, "it needs five seconds in which both ends tick at a known rate, and a round trip"),
	)
}

// unbroken is the coverage of an analysis whose findings can lie wholly within a hole of the capture.
func (c *Connection) unbroken() coverage {
	holes := c.timed.pace.Holes
	if holes == 0 {
		return complete
	}
	return coverage{record.AnalysisPartial, "for " + words.Duration(holes) + " the capture has no packet of either end"}
}
