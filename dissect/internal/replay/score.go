package replay

import (
	"cmp"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
)

// slowTickRate stands in for one that is not stated, so that the score decays generously.
const slowTickRate = 10

// score adds what failed at an input to the tamper score.
func (r *Replayer) score(id decode.InputID, settings *decode.Settings, failed []record.FailedCheck, at ledger.Moment) record.Tamper {
	r.tally.Add(id.Epoch, id.Tick, cmp.Or(settings.TickRate, slowTickRate), failed, at)
	points := r.tally.Points()
	r.Outcome.Scored = true
	r.Outcome.TamperScore = max(r.Outcome.TamperScore, points)
	return record.Tamper{Score: points, Failed: failed}
}

// scoreInputRate keeps the score where no claim is checked, so that only the
// input rate can raise it.
func (r *Replayer) scoreInputRate(s *stretch) {
	clean := len(r.inputRate.failures) == 0 && r.tally.Points() == 0
	if clean || s.to.Settings == nil {
		return
	}
	failed := r.inputRate.takeFailure(nil, s.to.LastInput)
	tamper := r.score(s.to.LastInput, s.to.Settings, failed, s.to.At)
	if rec := s.lastRecord(); rec != nil {
		rec.Tamper = new(tamper)
	}
}
