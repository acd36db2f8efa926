package delivery

import "time"

const (
	// ReorderWindow is how late a packet may be and still be expected.
	ReorderWindow = 100 * time.Millisecond
	// After a pause of breakIntervals, a receiver may have a backlog to read, so
	// that its next acks say nothing about what has reached its machine.
	breakIntervals = 6
	longestBreak   = 500 * time.Millisecond
)

// Stall follows what a receiver reports as the newest thing it got: a packet in
// its ack, or an input in its snapshot. If that sticks and then leaps, the stall
// tells what the receiver was still waiting for.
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
	s.last = at
	s.reported = true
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
