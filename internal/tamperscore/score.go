// Package tamperscore turns failed checks into a tamper score, for the reference
// server and the inspector alike. It knows no game.
package tamperscore

import (
	"fmt"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A score is kept as an integer, in thousandths of a point, so that a
	// generated game kicks at the same tick on every machine.
	point = 1000
	// decay is in points for each second of input ticks. Ticks need no timestamps.
	decay = 4
	// ceiling lets any score decay within a minute.
	ceiling = 2 * record.TamperThreshold
)

// weight returns the points for the checks that one claim failed. They are few
// for the checks that a cheat fails at every tick, and capped so that no single
// claim passes the threshold.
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
	// value is the score as of the input tick.
	value, tick int64
}

// Add lets the score decay up to a claim's tick, and adds what the claim failed.
func (s *Score) Add(tick int64, tickRate float64, failed []record.FailedCheck) {
	if tick > s.tick && tickRate > 0 {
		decayed := float64(tick-s.tick) * decay * point / tickRate
		s.value -= int64(min(decayed, float64(s.value)))
	}
	s.value = min(s.value+weight(failed)*point, ceiling*point)
	s.tick = tick
}

// Points returns the score.
func (s *Score) Points() float64 { return float64(s.value) / point }

// Passed reports whether the score is above the threshold.
func (s *Score) Passed() bool { return s.value > record.TamperThreshold*point }

// Describe gives a failure's numbers, as in "speed 12 m/s, limit 6 m/s".
func Describe(f *record.FailedCheck) string {
	return fmt.Sprintf("%s %s, limit %s", f.Measure, words.Quantity(f.Actual, f.Unit), words.Quantity(f.Limit, f.Unit))
}
