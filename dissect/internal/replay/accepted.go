package replay

import (
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
)

// followClaims runs a stretch under client authority. The server steps nothing
// there: its state is the claim that it accepted for the last input, plus the
// events that the client had yet to run.
func (r *Replayer) followClaims(s *stretch) {
	switch {
	case r.Traits.SparseTicks:
		s.block(claimSparseTicks)
	case s.inputTicks() > maxQueued:
		s.block(stretchTooLong)
	default:
		r.collectJudgements(s)
	}
	if s.from.LastInput != s.to.LastInput && !s.blocked() {
		r.startFromLastClaim(s)
	}
}

// collectJudgements adds to a stretch what was found about the claim of each tick.
func (r *Replayer) collectJudgements(s *stretch) {
	id := s.from.LastInput
	for id.Tick < s.to.LastInput.Tick {
		id.Tick++
		s.ticks++
		c := r.claims.find(id)
		if c != nil {
			s.claimUnproven.keepFirst(c.unproven)
		}
		if r.Ledger.Wants.Replay {
			c.annotate(r.addRecord(s, id))
		}
	}
}

// annotate adds what the judging found to a tick's record. The claim may be nil.
func (c *claim) annotate(rec *record.Replay) {
	if c != nil && c.scored {
		rec.ReplayPos = c.replayPos
		rec.Tamper = new(c.tamper)
	}
}

// startFromLastClaim sets the simulation to the claim that the server should have accepted last.
func (r *Replayer) startFromLastClaim(s *stretch) {
	c := r.claims.find(s.to.LastInput)
	if c == nil {
		s.block(claimAbsent)
		return
	}
	if !r.hasAllFields(c) {
		s.block(claimPartial)
		return
	}
	r.Simulation.SetState(c.State)
	s.fromClaim = true
	s.nextEffect = r.effects.placeAfter(c.NewestEvent)
	s.assume(r.doubtAboutClaim(c, s))
}

// doubtAboutClaim says why the server's state at the end of a stretch may rightly
// differ from the captured claim, if there is such a reason.
func (r *Replayer) doubtAboutClaim(c *claim, s *stretch) reason {
	if c.conflict {
		return claimConflict
	}
	in := r.inputAt(c.Input)
	if in == nil || in.Proof.MayHaveUncapturedCopy(c.Input) {
		return uncapturedCopy
	}
	// A claim travels only in its input's first packet, so no history recovers it.
	firstPacketMayHaveArrived := in.Fate == record.InputDelivered || in.Fate == record.InputArrived
	if !firstPacketMayHaveArrived || r.doubtAbout(in, s) == inputMaybeLate {
		return claimMaybeLate
	}
	if !r.effectsKnown(c.NewestEvent, s.to.NewestEvent) {
		return eventAbsent
	}
	return noReason
}

// emitLastFailures writes the claims that failed a check after the last
// snapshot, as the one that gets a client kicked does.
func (r *Replayer) emitLastFailures() {
	for i := range r.claims.Len() {
		c := r.claims.At(i)
		alreadyWritten := r.hasAnchor && c.Input.Compare(r.anchor.LastInput) <= 0
		if alreadyWritten || len(c.tamper.Failed) == 0 {
			continue
		}
		rec := &record.Replay{
			Header: r.Ledger.Header(record.TypeReplay, c.at), Tick: c.Input.Tick, Epoch: c.Input.Epoch,
			Status: record.ReplayUnverified, Reason: string(noSnapshot), ClientPos: record.PositionOf(c.State),
		}
		c.annotate(rec)
		r.Ledger.Emit(rec)
	}
}

// OldestOwed returns the earliest time of a snapshot or a claim that may still get a record.
func (r *Replayer) OldestOwed() time.Duration {
	oldest := ledger.Never
	for i := range r.waiting.Len() {
		oldest = min(oldest, r.waiting.At(i).At.Time)
	}
	for i := range r.claims.Len() {
		oldest = min(oldest, r.claims.At(i).at.Time)
	}
	return oldest
}
