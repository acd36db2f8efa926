package tamperscore

import (
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
)

const rate = 30

func failing(checks ...record.Check) (failed []record.FailedCheck) {
	for _, check := range checks {
		failed = append(failed, record.FailedCheck{Check: check})
	}
	return failed
}

func TestScoreRisesDecaysAndIsCapped(t *testing.T) {
	var score Score
	for _, step := range []struct {
		tick   int64
		failed []record.FailedCheck
		want   float64
	}{
		{1, failing(record.CheckSpeed, record.CheckReplay), 12},
		{31, nil, 8},
		{31, failing("a game's own"), 28},
		{1000, nil, 0},
		{1000, failing(record.CheckTeleport, record.CheckWalls, record.CheckInputRate), 50},
		{1000, failing(record.CheckTeleport, record.CheckWalls), 100},
	} {
		score.Add(step.tick, rate, step.failed)
		if score.Points() != step.want || score.Passed() {
			t.Errorf("after %+v the score is %v, passed %v", step, score.Points(), score.Passed())
		}
	}
	for range 10 {
		score.Add(1000, rate, failing(record.CheckTeleport))
	}
	if score.Points() != 200 || !score.Passed() {
		t.Errorf("the score is %v", score.Points())
	}
}

// failuresOf runs a minute of inputs past the check. clocks gives each one's arrival.
func failuresOf(patience int, clocks func(onTime time.Duration) Instant) (failed []record.FailedCheck) {
	pace := Pace{Patience: patience}
	for tick := range int64(60 * rate) {
		at := clocks(time.Duration(tick) * time.Second / rate)
		failed = pace.MadeBy(failed, tick, at, rate)
		pace.MadeAfter(tick, at)
	}
	return failed
}

func both(at time.Duration) Instant { return Instant{Wall: at, Server: at} }

func TestPaceLetsHonestClocksPass(t *testing.T) {
	for name, clocks := range map[string]func(time.Duration) Instant{
		"on time":               both,
		"one percent fast":      func(at time.Duration) Instant { return both(at * 99 / 100) },
		"slow":                  func(at time.Duration) Instant { return both(at * 2) },
		"in bunches":            func(at time.Duration) Instant { return both((at + 5*time.Second - 1).Truncate(5 * time.Second)) },
		"a capture's slow time": func(at time.Duration) Instant { return Instant{Wall: at / 3, Server: at} },
		"a server that lags":    func(at time.Duration) Instant { return Instant{Wall: at, Server: at / 3} },
	} {
		if failed := failuresOf(0, clocks); len(failed) > 0 {
			t.Errorf("%s: %+v", name, failed[0])
		}
	}
	stalledAtFirst := func(at time.Duration) Instant { return both(max(at, 8*time.Second)) }
	if without, with := failuresOf(0, stalledAtFirst), failuresOf(1, stalledAtFirst); len(without) != 1 || len(with) != 0 {
		t.Errorf("one gain fails %d times without patience, and %d with it", len(without), len(with))
	}
}

func TestPaceCatchesAFastClock(t *testing.T) {
	failed := failuresOf(1, func(at time.Duration) Instant { return both(at * 2 / 3) })
	if len(failed) < 30 || Describe(&failed[0]) != "rate 45 Hz, limit 30 Hz" {
		t.Errorf("%d failures: %+v", len(failed), failed)
	}
}

func TestTriggerSkipsTheGapThatAnEventMayHaveShortened(t *testing.T) {
	var trigger Trigger
	gaps := trigger.Pull(trigger.Pull(nil, 10), 22)
	trigger.Affected(23)
	gaps = trigger.Pull(trigger.Pull(trigger.Pull(gaps, 24), 27), 27)
	if !slices.Equal(gaps, []int64{12, 3, 0}) {
		t.Errorf("the gaps are %v", gaps)
	}
}
