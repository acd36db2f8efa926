// Package tamper keeps a client's tamper score, and words the finding that a
// high one makes.
package tamper

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/tamperscore"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// quiet is the honest play that ends a finding.
	quiet = 10 * time.Second
	// maxChecks bounds the kinds of check, which a game names freely.
	maxChecks  = 32
	maxMoments = 16
)

// Tally is the score of one session.
type Tally struct {
	Ledger *ledger.Ledger

	score tamperscore.Score
	run   *ledger.Finding
	// The rest is about the failures since the score was 0 or a finding ended.
	moments   []ledger.Moment
	checks    []record.FailedCheck
	firstTick int64
	count     int64
}

// Points returns the score.
func (t *Tally) Points() float64 { return t.score.Points() }

// Add takes the checks, if any, that failed at an input. It gives them its tick.
func (t *Tally) Add(epoch int, tick int64, tickRate float64, failed []record.FailedCheck, at ledger.Moment) {
	t.score.Add(tick, tickRate, nil)
	if len(failed) == 0 {
		return
	}
	if !t.run.Continues(at.Time) && (t.run != nil || t.score.Points() == 0) {
		*t = Tally{Ledger: t.Ledger, score: t.score, firstTick: tick}
	}
	t.score.Add(tick, tickRate, failed)
	t.count++
	for i := range failed {
		failed[i].Tick = tick
		t.sum(failed[i])
	}
	if len(t.moments) < maxMoments {
		t.moments = append(t.moments, at)
	}
	if t.run == nil && t.score.Passed() {
		t.run = t.Ledger.Open(record.KindTamper, t.moments[0], quiet)
		t.run.Tick, t.run.Epoch, t.run.Score = new(t.firstTick), epoch, new(0.0)
		for _, moment := range t.moments {
			t.run.Extend(moment)
		}
	}
	if t.run != nil {
		t.run.Extend(at)
		t.describe(tick)
	}
}

// sum adds a failure to those of its check, and keeps the numbers of the worst.
func (t *Tally) sum(failure record.FailedCheck) {
	i := slices.IndexFunc(t.checks, func(c record.FailedCheck) bool { return c.Check == failure.Check })
	if i < 0 {
		if failure.EndTick, failure.Count = failure.Tick, 1; len(t.checks) < maxChecks {
			t.checks = append(t.checks, failure)
		}
		return
	}
	c := &t.checks[i]
	c.EndTick, c.Count = failure.Tick, c.Count+1
	if c.Measure == failure.Measure && math.Abs(failure.Actual-failure.Limit) > math.Abs(c.Actual-c.Limit) {
		c.Actual, c.Limit = failure.Actual, failure.Limit
	}
}

func (t *Tally) describe(tick int64) {
	f := t.run
	f.EndTick, f.Count, f.Checks, f.Score = new(tick), t.count, slices.Clone(t.checks), new(max(*f.Score, t.score.Points()))
	parts := make([]string, len(f.Checks))
	for i := range f.Checks {
		c := &f.Checks[i]
		when := fmt.Sprintf("%d times in inputs %s (at worst ", c.Count, words.Range(c.Tick, c.EndTick))
		if c.Count == 1 {
			when = fmt.Sprintf("at input %d (", c.Tick)
		}
		parts[i] = fmt.Sprintf("the %s check %s%s)", c.Check, when, tamperscore.Describe(c))
	}
	f.Message = fmt.Sprintf("The client's tamper score reached %.0f, past the threshold of %d: it failed %s.",
		math.Ceil(*f.Score), record.TamperThreshold, words.List(parts))
}
