package delivery

import "time"

const (
	// ReorderWindow is how late a packet may be and still be expected.
	ReorderWindow = 100 * time.Millisecond
	// reportBreak is a pause after which a receiver may have a backlog to read,
	// so that its next reports say nothing about what has reached its machine.
	reportBreak = 500 * time.Millisecond
)

// Stall follows a receiver's reports of the newest thing it got, to tell what
// it was still waiting for when they moved on.
type Stall struct {
	steadySince, last time.Duration
	reported          bool
}

// Report notes a report at the given time.
func (s *Stall) Report(at time.Duration) {
	if !s.Steady(at) {
		s.steadySince = at
	}
	s.last, s.reported = at, true
}

// Steady reports whether a report at the given time follows the last closely.
func (s *Stall) Steady(at time.Duration) bool { return s.reported && at-s.last <= reportBreak }

// Outlasts reports whether the receiver was reporting steadily from the time
// when something should have shown in its reports until margin after it.
func (s *Stall) Outlasts(expected, margin time.Duration) bool {
	return s.reported && s.steadySince <= expected && s.last >= expected+margin
}

// Plausible reports whether a counter can have advanced so far in so little
// time. A greater jump is a new numbering, not a loss.
func Plausible(advance int64, elapsed time.Duration) bool {
	const burst, perSecond, limit = 256, 1000, 1 << 15
	return advance <= min(burst+int64(elapsed.Seconds()*perSecond), limit)
}
