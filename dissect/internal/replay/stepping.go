package replay

import (
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/record"
)

// steadyStretches in a row are more than a lossy link gives a server that waits for its inputs.
const steadyStretches = 16

// stepping tells whether the server may step by its own clock instead of waiting
// for each input. An input can then arrive, and still be too late for its tick.
type stepping struct {
	// unsteady counts down from the last stretch in which the server's tick and
	// its last input moved by different amounts.
	unsteady int
	// ranAhead says that the server once named an input that it did not have,
	// or is known to do so.
	ranAhead bool
}

func (p *stepping) addStretch(s *stretch) {
	if p.unsteady = max(p.unsteady-1, 0); s.to.Tick-s.from.Tick != s.to.LastInput.Tick-s.from.LastInput.Tick {
		p.unsteady = steadyStretches
	}
}

// addNamed takes the input that a snapshot names as the last applied. It may be nil.
func (p *stepping) addNamed(in *inputs.Settled, by *Checkpoint) {
	if in != nil && in.Proof.UnseenFrom.Compare(in.ID) > 0 {
		p.ranAhead = p.ranAhead || in.Fate == record.InputLost || cameAfter(in, by)
	}
}

// mayHaveMissed reports whether the server may have stepped an input's tick
// before the input came.
func (p *stepping) mayHaveMissed(in *inputs.Settled, s *stretch) bool {
	suspect := p.ranAhead || p.unsteady == 0 && in.Fate == record.InputRecovered
	return suspect && !ackedBy(in, s.from) && (in.ID != s.to.LastInput || !ackedBy(in, s.to))
}

// cameAfter reports whether a snapshot's ack was still short of the packet that brought an input.
func cameAfter(in *inputs.Settled, by *Checkpoint) bool {
	return in.Proof.HasArrivalSeq && by.HasAck && in.Proof.ArrivalSeq > by.Ack
}

// ackedBy reports whether a snapshot's ack had reached the packet that brought an input.
func ackedBy(in *inputs.Settled, by *Checkpoint) bool {
	return in.Proof.HasArrivalSeq && by.HasAck && in.Proof.ArrivalSeq <= by.Ack
}
