package replay

import (
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/record"
)

// lockstepStretches in a row, in which the server's tick and its last input move
// by the same amount, are more than a lossy link gives a server that waits for its inputs.
const lockstepStretches = 16

// clockSigns tells whether the server may step by its own clock instead of waiting
// for each input. An input can then arrive, and still be too late for its tick.
type clockSigns struct {
	// proven says that the protocol states it, or that a snapshot has named an
	// input which the server did not have.
	proven bool
	// untilLockstep counts down from the last stretch in which the server's tick
	// and its last input moved by different amounts. At 0 they are in lockstep,
	// which suggests a clock.
	untilLockstep int
}

// observe takes a stretch, and the input that its last snapshot names as
// applied. That is nil if it is not known.
func (c *clockSigns) observe(s *stretch, named *inputs.Settled) {
	if s.to.Tick-s.from.Tick != s.inputTicks() {
		c.untilLockstep = lockstepStretches
	} else if c.untilLockstep > 0 {
		c.untilLockstep--
	}

	if named == nil || named.Proof.MayHaveUncapturedCopy(named.ID) {
		return
	}
	if named.Fate == record.InputLost || s.to.ackFallsShortOf(named) {
		c.proven = true
	}
}

// mayHaveMissed reports whether the server may have stepped an input's tick by
// its clock, before the input came.
func (c *clockSigns) mayHaveMissed(in *inputs.Settled, s *stretch) bool {
	// Lockstep alone puts only recovered inputs in doubt: they came at least a packet late.
	atRisk := c.proven || (c.untilLockstep == 0 && in.Fate == record.InputRecovered)
	if !atRisk {
		return false
	}
	ackedBeforeStretch := s.from.ackReaches(in)
	ackedAtOwnTick := in.ID == s.to.LastInput && s.to.ackReaches(in)
	return !ackedBeforeStretch && !ackedAtOwnTick
}
