package replay

import (
	"cmp"

	"github.com/tickscope/tickscope/dissect/record"
)

const (
	noSnapshot  = "no snapshot follows"
	claimMissed = "a claim may not have reached the server in time"
)

// follow checks a stretch under client authority, where the server's state is
// the claim for its last input, with the events that the client had yet to run.
func (r *Replayer) follow(s *stretch) {
	from, to := s.from.LastInput, s.to.LastInput
	switch {
	case r.Traits.SparseTicks:
		s.block(claimUntimed)
	case to.Tick-from.Tick > maxQueued:
		s.block(tooLong)
	default:
		for id := from; id.Tick < to.Tick; s.ticks++ {
			id.Tick++
			c := r.claims.find(id)
			if c != nil {
				s.unreplayed = cmp.Or(s.unreplayed, c.unreplayed)
			}
			if r.Ledger.Wants.Replay {
				c.annotate(r.newRecord(s, id))
			}
		}
	}
	if from != to && s.blocked == "" {
		r.startFromClaim(s)
	}
}

// annotate adds what the judging found to a tick's record. The claim may be nil.
func (c *claim) annotate(rec *record.Replay) {
	if c != nil && c.checked {
		rec.ReplayPos, rec.Tamper = c.replayPos, new(c.tamper)
	}
}

func (r *Replayer) startFromClaim(s *stretch) {
	c := r.claims.find(s.to.LastInput)
	if c == nil {
		s.block(claimAbsent)
		return
	}
	if !r.whole(c) {
		s.block(claimPartial)
		return
	}
	s.claimed, s.nextEffect = true, r.effectAfter(c.NewestEvent)
	r.Simulation.SetState(c.State)
	if c.conflict {
		s.assume(claimsConflict)
	}
	switch in := r.inputAt(c.Input); {
	case in == nil || in.Proof.UnseenFrom.Compare(c.Input) <= 0:
		s.assume(unseenCopy)
	case in.Fate != record.InputDelivered && in.Fate != record.InputArrived, r.doubtAbout(in, s) == maybeSkipped:
		// A claim travels only in its input's first packet.
		s.assume(claimMissed)
	}
	if !r.effectsKnown(c.NewestEvent, s.to.NewestEvent) {
		s.assume(eventAbsent)
	}
}

// emitLastFailures writes the claims that failed a check after the last
// snapshot, as the one that gets a client kicked does.
func (r *Replayer) emitLastFailures() {
	for i := range r.claims.Len() {
		c := r.claims.At(i)
		if len(c.tamper.Failed) == 0 || r.hasAnchor && c.Input.Compare(r.anchor.LastInput) <= 0 {
			continue
		}
		rec := &record.Replay{
			Header: r.Ledger.Header(record.TypeReplay, c.at), Tick: c.Input.Tick, Epoch: c.Input.Epoch,
			Status: record.ReplayUnverified, Reason: noSnapshot, ClientPos: record.PositionOf(c.State),
		}
		c.annotate(rec)
		r.Ledger.Emit(rec)
	}
}
