package replay

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/record"
)

// lastStep is the input that the server stepped last. It outlives its stretch,
// since a server may repeat it for a missing input.
type lastStep struct {
	values decode.Fields
	// certain is false if the server may have stepped other values.
	certain bool
}

func (l *lastStep) set(values decode.Fields, certain bool) {
	l.values.CopyFrom(values)
	l.certain = certain
}

func (l *lastStep) forget() { l.values.CopyFrom(decode.Fields{}) }

// stepInputs runs a stretch under server authority.
func (r *Replayer) stepInputs(s *stretch) {
	switch {
	case r.Traits.SparseTicks:
		r.stepEachInput(s)
	case s.inputTicks() > maxQueued:
		s.block(stretchTooLong)
		r.lastStep.forget()
	default:
		r.stepEachTick(s)
	}
}

// stepEachInput is for ticks that are timestamps: there is a step for each known input.
func (r *Replayer) stepEachInput(s *stretch) {
	for i := range r.inputs.Len() {
		in := r.inputs.At(i)
		if in.ID.Compare(s.to.LastInput) > 0 {
			return
		}
		if in.ID.Compare(s.from.LastInput) > 0 {
			r.step(s, in)
		}
	}
}

// stepEachTick is for ticks that count inputs: there is a step for each tick,
// whether or not its input is known.
func (r *Replayer) stepEachTick(s *stretch) {
	place := 0
	id := s.from.LastInput
	for id.Tick < s.to.LastInput.Tick {
		id.Tick++
		for place < r.inputs.Len() && r.inputs.At(place).ID.Compare(id) < 0 {
			place++
		}
		if place < r.inputs.Len() && r.inputs.At(place).ID == id {
			r.step(s, r.inputs.At(place))
		} else {
			r.step(s, &inputs.Settled{ID: id, Fate: record.InputUnknown})
		}
	}
}

// step does what the server did for one input.
func (r *Replayer) step(s *stretch, in *inputs.Settled) {
	s.ticks++
	r.applyEffects(s, in.ID.Tick)

	serverLackedIt := in.Fate == record.InputLost || in.Late
	if serverLackedIt {
		r.useSubstitute(s, in)
	} else {
		r.useInput(s, in)
	}
	serverSkippedTick := serverLackedIt && r.Traits.MissingInput == decode.MissingSkip
	if !serverSkippedTick && !s.blocked() {
		r.Simulation.Step(r.lastStep.values)
	}

	if !r.Ledger.Wants.Replay {
		return
	}
	rec := r.addRecord(s, in.ID)
	rec.Substituted = serverLackedIt
	if in.ID == s.to.LastInput {
		return // its position follows in conclude, after the last effects
	}
	if state, ok := r.stateSoFar(s); ok {
		rec.ReplayPos = positionIn(state, s.to.Player.Layout)
	}
}

// useInput makes an input that is believed to have arrived the one to step.
func (r *Replayer) useInput(s *stretch, in *inputs.Settled) {
	doubt := r.doubtAbout(in, s)
	if doubt == noReason {
		r.lastStep.set(in.Values, true)
		return
	}
	snapshotHasValues := in.ID == s.to.LastInput && s.to.Applied.Complete()
	if snapshotHasValues {
		r.lastStep.set(s.to.Applied, true)
		return
	}
	if in.Values.Complete() {
		s.assume(doubt)
	} else {
		s.block(doubt)
	}
	r.lastStep.set(in.Values, false)
}

// doubtAbout says why the server may not have stepped an input's captured
// values in a stretch, if there is such a reason.
func (r *Replayer) doubtAbout(in *inputs.Settled, s *stretch) reason {
	switch {
	case in.Values.IsZero():
		return inputAbsent
	case !in.Values.Complete():
		return inputUnreadable
	case in.Conflict:
		return inputConflict
	case in.Proof.MayHaveUncapturedCopy(s.to.LastInput):
		return uncapturedCopy
	case r.mayHaveComeTooLate(in, s):
		return inputMaybeLate
	default:
		return noReason
	}
}

// mayHaveComeTooLate reports whether the server may have passed an input's tick without it.
func (r *Replayer) mayHaveComeTooLate(in *inputs.Settled, s *stretch) bool {
	cameAfterSnapshot := in.Frame > s.to.At.Frame || s.to.ackFallsShortOf(in)
	return cameAfterSnapshot || in.Proof.MayBeSkipped(s.to.LastInput) || r.clock.mayHaveMissed(in, s)
}

// useSubstitute follows the server's rule for an input that it did not have.
func (r *Replayer) useSubstitute(s *stretch, in *inputs.Settled) {
	if in.Inferred || in.Late {
		// The server may have had it after all.
		s.assume(inputMaybeLate)
	}
	switch r.Traits.MissingInput {
	case decode.MissingSkip:
		return
	case decode.MissingUnknown:
		s.block(noMissingRule)
	case decode.MissingRepeat:
		if !r.lastStep.certain {
			s.assume(uncapturedCopy)
		}
	case decode.MissingZero:
		clear(r.lastStep.values.Raw)
	}
	if !r.lastStep.values.Complete() {
		s.block(inputAbsent)
	}
}
