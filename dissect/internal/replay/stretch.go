package replay

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/record"
)

// The reasons for which a stretch is unverified.
const (
	noState      = "the player's state is not complete in the capture"
	noSetup      = "the game's settings are not known, or changed"
	tooLong      = "the snapshots are too far apart"
	inputAbsent  = "an input is not in the capture"
	inputUnread  = "an input cannot be read"
	conflicting  = "the client sent different copies of an input"
	unseenCopy   = "the server may have used a copy that is not in the capture"
	maybeSkipped = "an input may not have reached the server in time"
	noRule       = "what the server does for a missing input is not known"
	eventAbsent  = "an event that may affect the player is not in the capture"
)

// stretch is the replay from one snapshot to the next.
type stretch struct {
	from, to *Checkpoint
	// doubt is the first thing that had to be assumed, and blocked the first
	// that could not even be.
	doubt, blocked string
	ticks          int64
	// claimed says that it starts from the claim for its last input, and
	// unreplayed why the inputs are not shown to lead to all of its claims.
	claimed    bool
	unreplayed string
	// nextEffect is the place of the first effect not yet applied.
	nextEffect int
	records    []*record.Replay
}

func (s *stretch) assume(doubt string) {
	if s.doubt == "" {
		s.doubt = doubt
	}
}

func (s *stretch) block(reason string) {
	if s.blocked == "" {
		s.blocked = reason
	}
}

// advance checks everything between the anchor and the next snapshot.
func (r *Replayer) advance(next *Checkpoint) {
	if !r.hasAnchor || next.LastInput.Epoch != r.anchor.LastInput.Epoch || next.LastInput.Tick < r.anchor.LastInput.Tick {
		r.configure(next.Settings)
		r.lastStep.CopyFrom(decode.Fields{})
		return
	}
	ofClaims := byClient(next.Settings)
	if ofClaims {
		r.judgeClaims(func(c *claim) bool { return c.Input.Compare(next.LastInput) <= 0 })
	}
	s := stretch{from: &r.anchor, to: next, nextEffect: r.effectAfter(r.anchor.NewestEvent)}
	r.begin(&s)
	r.stepping.addStretch(&s)
	r.stepping.addNamed(r.inputAt(next.LastInput), next)
	switch {
	case r.Simulation == nil:
	case ofClaims:
		r.follow(&s)
		r.conclude(&s)
	default:
		r.run(&s)
		r.conclude(&s)
	}
	if !ofClaims || !r.ready {
		r.scorePace(&s)
	}
	if next.LastInput != r.anchor.LastInput {
		r.checkPrediction(&s)
	}
	for _, rec := range s.records {
		r.Ledger.Emit(rec)
	}
}

func (r *Replayer) begin(s *stretch) {
	ready := r.configure(s.to.Settings)
	switch {
	case !s.from.Player.Complete() || !s.to.Player.Complete():
		s.block(noState)
	case !ready:
		s.block(r.Outcome.Off)
	default:
		r.Simulation.SetState(s.from.Player)
	}
	if !sameSetup(s.from.Settings, s.to.Settings) {
		s.assume(noSetup)
	}
	if !r.EventsSeen(s.from.NewestEvent+1, s.to.NewestEvent) {
		s.assume(eventAbsent)
	}
	if s.from.Applied.Complete() {
		r.lastStep.CopyFrom(s.from.Applied)
		r.lastStepSure = true
	}
}

// run steps the ticks of a stretch.
func (r *Replayer) run(s *stretch) {
	from, to := s.from.LastInput, s.to.LastInput
	if r.Traits.SparseTicks {
		for i := 0; i < r.inputs.Len() && r.inputs.At(i).ID.Compare(to) <= 0; i++ {
			if in := r.inputs.At(i); in.ID.Compare(from) > 0 {
				r.step(s, in.ID, in)
			}
		}
		return
	}
	if to.Tick-from.Tick > maxQueued {
		s.block(tooLong)
		r.lastStep.CopyFrom(decode.Fields{})
		return
	}
	place := 0
	for id := from; id.Tick < to.Tick; {
		id.Tick++
		for place < r.inputs.Len() && r.inputs.At(place).ID.Compare(id) < 0 {
			place++
		}
		in := &inputs.Settled{ID: id, Fate: record.InputUnknown}
		if place < r.inputs.Len() && r.inputs.At(place).ID == id {
			in = r.inputs.At(place)
		}
		r.step(s, id, in)
	}
}

func (r *Replayer) step(s *stretch, id decode.InputID, in *inputs.Settled) {
	s.ticks++
	r.applyEffects(s, id.Tick)
	substituted := in.Fate == record.InputLost || in.Late
	steps := true
	if substituted {
		steps = r.substitute(s, in)
	} else {
		r.take(s, in)
	}
	if steps && s.blocked == "" {
		r.Simulation.Step(r.lastStep)
	}
	if !r.Ledger.Wants.Replay {
		return
	}
	rec := r.newRecord(s, id)
	rec.Substituted = substituted
	if s.blocked == "" && id != s.to.LastInput {
		if state, ok := r.state(s); ok {
			rec.ReplayPos = positionIn(state, s.to.Player.Layout)
		}
	}
}

func (r *Replayer) newRecord(s *stretch, id decode.InputID) *record.Replay {
	rec := &record.Replay{Header: r.Ledger.Header(record.TypeReplay, s.to.At), Tick: id.Tick, Epoch: id.Epoch}
	if p := r.predictionAt(id); p != nil {
		rec.ClientPos = new(p.pos)
	}
	s.records = append(s.records, rec)
	return rec
}

// take makes an input that is believed to have arrived the one to step.
func (r *Replayer) take(s *stretch, in *inputs.Settled) {
	doubt := r.doubtAbout(in, s)
	switch {
	case doubt != "" && in.ID == s.to.LastInput && s.to.Applied.Complete():
		// The snapshot itself says what the server used.
		r.lastStep.CopyFrom(s.to.Applied)
		r.lastStepSure = true
		return
	case doubt == inputAbsent || doubt == inputUnread:
		s.block(doubt)
	default:
		s.assume(doubt)
	}
	r.lastStep.CopyFrom(in.Values)
	r.lastStepSure = doubt == ""
}

// doubtAbout says why the server may not have stepped this input's captured
// values in a stretch, or returns "".
func (r *Replayer) doubtAbout(in *inputs.Settled, s *stretch) string {
	proof, by := &in.Proof, s.to
	switch {
	case in.Values.IsZero():
		return inputAbsent
	case !in.Values.Complete():
		return inputUnread
	case in.Conflict:
		return conflicting
	case proof.UnseenFrom.Compare(by.LastInput) <= 0:
		return unseenCopy
	case proof.SkippedFrom.Compare(by.LastInput) <= 0 && !proof.InTime,
		in.Frame > by.At.Frame, cameAfter(in, by), r.stepping.mayHaveMissed(in, s):
		return maybeSkipped
	}
	return ""
}

// substitute follows the server's rule for an input that it did not have, and
// reports whether there is a step.
func (r *Replayer) substitute(s *stretch, in *inputs.Settled) (steps bool) {
	if in.Inferred || in.Late {
		s.assume(maybeSkipped)
	}
	switch r.Traits.MissingInput {
	case decode.MissingSkip:
		return false
	case decode.MissingUnknown:
		s.block(noRule)
	case decode.MissingRepeat:
		if !r.lastStepSure {
			s.assume(unseenCopy)
		}
	case decode.MissingZero:
		clear(r.lastStep.Raw)
	}
	if !r.lastStep.Complete() {
		s.block(inputAbsent)
	}
	return true
}

// applyEffects runs the events that took effect before the step for a tick.
func (r *Replayer) applyEffects(s *stretch, beforeTick int64) {
	for ; s.blocked == "" && s.nextEffect < r.effects.Len(); s.nextEffect++ {
		effect := r.effects.At(s.nextEffect)
		if effect.ID > s.to.NewestEvent || effect.InputTick >= beforeTick {
			return
		}
		r.Simulation.Apply(*effect)
	}
}

func (r *Replayer) state(s *stretch) (decode.Fields, bool) {
	state, err := r.Simulation.State()
	if err != nil {
		r.Outcome.failed, r.Outcome.Off = true, err.Error()
		s.block(r.Outcome.Off)
	}
	return state, err == nil
}

// conclude compares the end of a stretch with the server's state.
func (r *Replayer) conclude(s *stretch) {
	r.applyEffects(s, s.to.LastInput.Tick+1)
	status, reason := record.ReplayUnverified, s.blocked
	var state decode.Fields
	if s.blocked == "" {
		state, _ = r.state(s)
		reason = s.blocked
	}
	if s.blocked == "" {
		switch field := r.Tolerance.firstDifference(state, s.to.Player); {
		case field < 0 && s.unreplayed != "":
			reason = s.unreplayed
		case field < 0:
			status = record.ReplayVerified
		case s.doubt != "":
			reason = s.doubt
		default:
			status = record.ReplayDesync
			r.desyncs.report(s, state, field)
		}
	}

	if status == record.ReplayUnverified {
		r.Outcome.Unverified += s.ticks
	} else {
		r.Outcome.Verified += s.ticks
	}
	if status == record.ReplayDesync && len(s.records) == 0 && r.Ledger.Wants.Replay {
		r.newRecord(s, s.to.LastInput)
	}
	for _, rec := range s.records {
		rec.Status, rec.Reason = status, reason
	}
	if last := s.lastRecord(); last != nil {
		last.ServerTick, last.ServerPos = new(s.to.Tick), record.PositionOf(s.to.Player)
		if s.blocked == "" && !s.claimed {
			last.ReplayPos = positionIn(state, s.to.Player.Layout)
		}
	}
}

// lastRecord returns the record for the tick that the snapshot names, if there is one.
func (s *stretch) lastRecord() *record.Replay {
	i := slices.IndexFunc(s.records, func(rec *record.Replay) bool { return rec.Tick == s.to.LastInput.Tick })
	if i < 0 {
		return nil
	}
	return s.records[i]
}
