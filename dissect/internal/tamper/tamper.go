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
	maxChecks = 32
	// maxMoments bounds the evidence that is kept until there is a finding.
	maxMoments = 16
)

// Tally is the score of one session.
type Tally struct {
	Ledger *ledger.Ledger

	score   tamperscore.Score
	episode episode
}

// episode is the failures since the score was 0 or a finding ended.
type episode struct {
	// finding is nil until the score passes the threshold.
	finding   *ledger.Finding
	firstTick int64
	// failedInputs counts the inputs at which any check failed, and moments has the first few.
	failedInputs int64
	moments      []ledger.Moment
	// checks has one entry for all failures of each check.
	checks []record.FailedCheck
}

// Points returns the score.
func (t *Tally) Points() float64 { return t.score.Points() }

// Add takes the checks, if any, that failed at an input. It gives them its tick.
func (t *Tally) Add(epoch int, tick int64, tickRate float64, failed []record.FailedCheck, at ledger.Moment) {
	// Let the score decay first, to see whether it was back at 0 before these failures.
	t.score.Add(tick, tickRate, nil)
	if len(failed) == 0 {
		return
	}
	if t.episodeIsOver(at.Time) {
		t.episode = episode{firstTick: tick}
	}
	t.score.Add(tick, tickRate, failed)

	e := &t.episode
	e.add(tick, failed, at)
	if e.finding == nil && t.score.Passed() {
		e.openFinding(t.Ledger, epoch)
	}
	if e.finding != nil {
		e.updateFinding(tick, t.score.Points(), at)
	}
}

func (t *Tally) episodeIsOver(now time.Duration) bool {
	if finding := t.episode.finding; finding != nil {
		return !finding.Continues(now)
	}
	return t.score.Points() == 0
}

func (e *episode) add(tick int64, failed []record.FailedCheck, at ledger.Moment) {
	e.failedInputs++
	for i := range failed {
		failed[i].Tick = tick
		e.addFailure(failed[i])
	}
	if len(e.moments) < maxMoments {
		e.moments = append(e.moments, at)
	}
}

// addFailure adds a failure to those of its check, and keeps the numbers of the worst.
func (e *episode) addFailure(failure record.FailedCheck) {
	i := slices.IndexFunc(e.checks, func(c record.FailedCheck) bool { return c.Check == failure.Check })
	if i < 0 {
		if len(e.checks) < maxChecks {
			failure.EndTick = failure.Tick
			failure.Count = 1
			e.checks = append(e.checks, failure)
		}
		return
	}
	sum := &e.checks[i]
	sum.EndTick = failure.Tick
	sum.Count++
	if failure.Measure == sum.Measure && excess(&failure) > excess(sum) {
		sum.Actual, sum.Limit = failure.Actual, failure.Limit
	}
}

func excess(c *record.FailedCheck) float64 { return math.Abs(c.Actual - c.Limit) }

// openFinding dates the finding from the first failure, not from the one that passed the threshold.
func (e *episode) openFinding(l *ledger.Ledger, epoch int) {
	f := l.Open(record.KindTamper, e.moments[0], quiet)
	f.Tick, f.Epoch = new(e.firstTick), epoch
	f.Score = new(0.0)
	for _, moment := range e.moments {
		f.Extend(moment)
	}
	e.finding = f
}

func (e *episode) updateFinding(tick int64, points float64, at ledger.Moment) {
	f := e.finding
	f.Extend(at)
	f.EndTick = new(tick)
	f.Count = e.failedInputs
	f.Checks = slices.Clone(e.checks)
	f.Score = new(max(*f.Score, points))

	parts := make([]string, len(f.Checks))
	for i := range f.Checks {
		parts[i] = describeCheck(&f.Checks[i])
	}
	f.Message = fmt.Sprintf("The client's tamper score reached %.0f, past the threshold of %d: it failed %s.",
		math.Ceil(*f.Score), record.TamperThreshold, words.List(parts))
}

func describeCheck(c *record.FailedCheck) string {
	numbers := tamperscore.Describe(c)
	if c.Count == 1 {
		return fmt.Sprintf("the %s check at input %d (%s)", c.Check, c.Tick, numbers)
	}
	return fmt.Sprintf("the %s check %d times in inputs %s (at worst %s)", c.Check, c.Count, words.Range(c.Tick, c.EndTick), numbers)
}
