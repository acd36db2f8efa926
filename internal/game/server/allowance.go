package server

import "time"

// What a client adds to the ring costs time, so that no flood can turn the ring
// over, or outgrow what the others' snapshots can carry.
const (
	// savings covers all that a client does during the longest outage.
	savings   = 12 * time.Second
	moveCost  = 250 * time.Millisecond
	churnCost = time.Second
)

func talkCost(text []byte) time.Duration {
	return time.Second + time.Duration(len(text))*20*time.Millisecond
}

// shotCost is less than the time that any weapon takes to reload.
func (s *Server) shotCost() time.Duration {
	return min(moveCost, time.Duration(s.limits.ReloadTicks)*time.Second/time.Duration(s.rules.TickRate)*4/5)
}

// allowance is time to spend, which comes in as time passes.
type allowance struct{ paidUntil time.Duration }

// allowances are apart, so that too much talk stops no shot.
type allowances struct{ talk, moves, shots allowance }

// newAllowances has nothing saved, so that connecting again gains nothing.
func newAllowances(now time.Duration) allowances {
	return allowances{allowance{now}, allowance{now}, allowance{now}}
}

func (a *allowance) left(now time.Duration) bool { return a.paidUntil <= now }

// spend pays a cost if anything is left, and reports whether it did.
func (a *allowance) spend(now, cost time.Duration) bool {
	if !a.left(now) {
		return false
	}
	a.paidUntil = max(a.paidUntil, now-savings) + cost
	return true
}
