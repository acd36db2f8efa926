// Package tamperscore turns failed checks into a tamper score, for the reference
// server and the inspector alike. It knows no game.
package tamperscore

import (
	"fmt"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// point is the unit of a score, which is an integer so that a generated game
	// kicks at the same tick on every machine.
	point = 1000
	// decay is in points for each second of input ticks. Ticks need no timestamps.
	decay = 4
	// ceiling lets any score decay within a minute.
	ceiling = 2 * record.TamperThreshold
)

// weight is small for the checks that a cheat fails at every tick. No single
// claim, whatever it fails, passes the threshold.
func weight(failed []record.FailedCheck) (points int64) {
	for i := range failed {
		switch failed[i].Check {
		case record.CheckTeleport, record.CheckInputRate:
			points += 45
		case record.CheckSpeed, record.CheckAcceleration, record.CheckFlight:
			points += 8
		case record.CheckReplay:
			points += 4
		default:
			points += 20
		}
	}
	return min(points, record.TamperThreshold/2)
}

// Score is a client's tamper score. The zero value is a clean record.
type Score struct {
	value, tick int64
}

// Add lets the score decay up to a claim's tick, and adds what the claim failed.
func (s *Score) Add(tick int64, tickRate float64, failed []record.FailedCheck) {
	if tick > s.tick && tickRate > 0 {
		s.value -= int64(min(float64(tick-s.tick)*decay*point/tickRate, float64(s.value)))
	}
	s.value, s.tick = min(s.value+weight(failed)*point, ceiling*point), tick
}

// Points returns the score.
func (s *Score) Points() float64 { return float64(s.value) / point }

// Passed reports whether the score is above the threshold.
func (s *Score) Passed() bool { return s.value > record.TamperThreshold*point }

// Describe gives a failure's numbers, as in "speed 12 m/s, limit 6 m/s".
func Describe(f *record.FailedCheck) string {
	return fmt.Sprintf("%s %s, limit %s", f.Measure, words.Quantity(f.Actual, f.Unit), words.Quantity(f.Limit, f.Unit))
}

// Trigger measures the time between a client's shots.
type Trigger struct {
	lastShot, affected int64
	any                bool
}

// Affected notes a claim before which an event may have changed the player. A
// respawn reloads, so the time since the last shot then says nothing.
func (t *Trigger) Affected(tick int64) { t.affected = tick }

// Pull notes a shot, and appends the ticks since the last if the rules bound them.
func (t *Trigger) Pull(gaps []int64, tick int64) []int64 {
	if t.any && t.affected <= t.lastShot {
		gaps = append(gaps, max(tick-t.lastShot, 0))
	}
	t.lastShot, t.any = max(t.lastShot, tick), true
	return gaps
}
