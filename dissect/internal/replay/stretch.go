package replay

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// stretch is the replay from one snapshot to the next.
type stretch struct {
	from, to *Checkpoint
	// assumption is the first thing that had to be assumed. The stretch can still
	// be verified, but cannot be a desync.
	assumption reason
	// obstacle is the first thing that kept the simulation from running at all.
	obstacle reason
	ticks    int64
	// nextEffect is the place of the first effect not yet applied.
	nextEffect int
	records    []*record.Replay

	// fromClaim says that the simulation was set to the claim for the last input.
	fromClaim bool
	// claimUnproven says why one of the claims is not shown to follow from the inputs.
	claimUnproven reason
}

func (s *stretch) assume(why reason) { s.assumption.keepFirst(why) }

func (s *stretch) block(why reason) { s.obstacle.keepFirst(why) }

func (s *stretch) blocked() bool { return s.obstacle != noReason }

// inputTicks returns how far the last input applied moves.
func (s *stretch) inputTicks() int64 { return s.to.LastInput.Tick - s.from.LastInput.Tick }

// replayTo checks everything between the anchor and the next snapshot.
func (r *Replayer) replayTo(next *Checkpoint) {
	if !r.hasAnchor || !next.continues(&r.anchor) {
		r.configure(next.Settings)
		r.lastStep.forget()
		return
	}
	byClaims := clientAuthority(next.Settings)
	if byClaims {
		r.judgeClaims(func(c *claim) bool { return c.Input.Compare(next.LastInput) <= 0 })
	}

	s := stretch{from: &r.anchor, to: next, nextEffect: r.effects.placeAfter(r.anchor.NewestEvent)}
	r.begin(&s)
	r.clock.observe(&s, r.inputAt(next.LastInput))
	if r.Simulation != nil {
		if byClaims {
			r.followClaims(&s)
		} else {
			r.stepInputs(&s)
		}
		r.conclude(&s)
	}

	claimsAreScored := byClaims && r.configuration == settingsAccepted
	if !claimsAreScored {
		r.scoreInputRate(&s)
	}
	if next.LastInput != r.anchor.LastInput {
		r.checkPrediction(&s)
	}
	for _, rec := range s.records {
		r.Ledger.Emit(rec)
	}
}

// begin sets the simulation to the state at the start of a stretch.
func (r *Replayer) begin(s *stretch) {
	ready := r.configure(s.to.Settings)
	switch {
	case !s.from.Player.Complete() || !s.to.Player.Complete():
		s.block(stateIncomplete)
	case !ready:
		s.block(r.whyOff())
	default:
		r.Simulation.SetState(s.from.Player)
	}
	if !sameSetup(s.from.Settings, s.to.Settings) {
		s.assume(setupUnknown)
	}
	if !r.EventsSeen(s.from.NewestEvent+1, s.to.NewestEvent) {
		s.assume(eventAbsent)
	}
	if s.from.Applied.Complete() {
		r.lastStep.set(s.from.Applied, true)
	}
}

// applyEffects runs the events that took effect before the step for a tick.
func (r *Replayer) applyEffects(s *stretch, beforeTick int64) {
	for !s.blocked() && s.nextEffect < r.effects.Len() {
		effect := r.effects.At(s.nextEffect)
		if effect.ID > s.to.NewestEvent || effect.InputTick >= beforeTick {
			return
		}
		r.Simulation.Apply(*effect)
		s.nextEffect++
	}
}

// stateSoFar returns the state that a stretch has reached, unless it is blocked.
func (r *Replayer) stateSoFar(s *stretch) (state decode.Fields, ok bool) {
	if s.blocked() {
		return decode.Fields{}, false
	}
	state, ok = r.simulatedState()
	if !ok {
		s.block(r.whyOff())
	}
	return state, ok
}

// conclude gives a stretch its verdict, and completes its records.
func (r *Replayer) conclude(s *stretch) {
	r.applyEffects(s, s.to.LastInput.Tick+1)
	state, _ := r.stateSoFar(s)
	status, why := r.compareWithServer(s, state)
	if status == record.ReplayUnverified {
		r.Outcome.Unverified += s.ticks
	} else {
		r.Outcome.Verified += s.ticks
	}
	if status == record.ReplayDesync {
		r.Outcome.Differing += max(s.ticks, 1)
	}

	// The state can change between two snapshots that name the same input. Such
	// a desync needs a record too.
	if status == record.ReplayDesync && len(s.records) == 0 && r.Ledger.Wants.Replay {
		r.addRecord(s, s.to.LastInput)
	}
	for _, rec := range s.records {
		rec.Status, rec.Reason = status, string(why)
	}
	if last := s.lastRecord(); last != nil {
		last.ServerTick = new(s.to.Tick)
		last.ServerPos = record.PositionOf(s.to.Player)
		if !s.blocked() && !s.fromClaim {
			last.ReplayPos = positionIn(state, s.to.Player.Layout)
		}
	}
}

// compareWithServer returns the verdict on a stretch that ended in the given
// state, and reports a desync.
func (r *Replayer) compareWithServer(s *stretch, state decode.Fields) (record.ReplayStatus, reason) {
	if s.blocked() {
		return record.ReplayUnverified, s.obstacle
	}
	field := r.Tolerance.firstDifference(state, s.to.Player)
	agrees := field < 0
	switch {
	case agrees && s.claimUnproven != noReason:
		return record.ReplayUnverified, s.claimUnproven
	case agrees:
		return record.ReplayVerified, noReason
	case s.assumption != noReason:
		return record.ReplayUnverified, s.assumption
	default:
		r.desyncs.report(s, state, field)
		return record.ReplayDesync, noReason
	}
}

// addRecord starts the record for one tick of a stretch.
func (r *Replayer) addRecord(s *stretch, id decode.InputID) *record.Replay {
	rec := &record.Replay{Header: r.Ledger.Header(record.TypeReplay, s.to.At), Tick: id.Tick, Epoch: id.Epoch}
	if p := r.predictionAt(id); p != nil {
		rec.ClientPos = new(p.pos)
	}
	s.records = append(s.records, rec)
	return rec
}

// lastRecord returns the record for the tick that the snapshot names, if there is one.
func (s *stretch) lastRecord() *record.Replay {
	i := slices.IndexFunc(s.records, func(rec *record.Replay) bool { return rec.Tick == s.to.LastInput.Tick })
	if i < 0 {
		return nil
	}
	return s.records[i]
}
