package delivery

import "time"

const (
	// ReorderWindow is how late a packet may be and still be expected.
	ReorderWindow = 100 * time.Millisecond
	// After a pause of breakIntervals, a receiver may have a backlog to read, so
	// that its next reports say nothing about what has reached its machine.
	breakIntervals = 6
	longestBreak   = 500 * time.Millisecond
)

// Stall follows a receiver's reports of the newest thing it got, to tell what
// it was still waiting for when they moved on.
type Stall struct {
	// From stuckSince to last, it has steadily reported the same.
	stuckSince, last time.Duration
	interval         time.Duration
	reported         bool
}

// Report notes a report at the given time, which may name something newer.
func (s *Stall) Report(at time.Duration, advances bool) {
	if advances || !s.Steady(at) {
		s.stuckSince = at
	}
	if s.reported {
		s.interval += (min(at-s.last, longestBreak) - s.interval) / smoothing
	}
	s.last, s.reported = at, true
}

// Steady reports whether a report at the given time follows the last closely.
func (s *Stall) Steady(at time.Duration) bool {
	return s.reported && at-s.last <= min(max(breakIntervals*s.interval, ReorderWindow), longestBreak)
}

// Outlasts reports whether the receiver steadily reported the same for margin,
// after the time when something newer should have shown in its reports.
func (s *Stall) Outlasts(expected, margin time.Duration) bool {
	return s.reported && s.last-max(s.stuckSince, expected) >= margin
}

// Plausible reports whether a counter can have advanced so far in so little
// time. A greater jump is a new numbering, not a loss.
func Plausible(advance int64, elapsed time.Duration) bool {
	const burst, perSecond, limit = 256, 1000, 1 << 15
	return advance <= min(burst+int64(max(elapsed, 0).Seconds()*perSecond), limit)
}
