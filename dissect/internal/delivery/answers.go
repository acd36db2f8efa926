package delivery

import (
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// keptUnanswered bounds the times that answers remembers.
const keptUnanswered = 32

// answers counts how one end acks the captured packets that want an ack. Its acks
// travel as its messages do, so they show whether that path loses anything.
type answers struct {
	asked, unanswered int64
	// latest has the times of the last packets that went unanswered.
	latest []time.Duration
}

// add takes the slots of the other direction as they settle.
func (a *answers) add(slot *Slot) {
	a.asked++
	if slot.acked {
		return
	}
	a.unanswered++
	a.latest = append(a.latest, slot.At.Time)
	if len(a.latest) > keptUnanswered {
		a.latest = slices.Delete(a.latest, 0, 1)
	}
}

func (a *answers) lossShare() float64 { return float64(a.unanswered+1) / float64(a.asked+2) }

// gapsAreLoss reports whether a share of missing messages can be loss, where the
// sender may also skip numbers. It goes by the acks that travel the same way.
func (l *Link) gapsAreLoss(dir decode.Direction, f *ledger.Finding, share float64) bool {
	a := &l.messages[dir].answers
	if f.Unbroken {
		// A throttle closes by degrees, so it makes long gaps only among many short ones.
		const throttledShare = 1.0 / 3
		during := func(at time.Duration) bool { return at >= f.Start && at <= f.End }
		return share < throttledShare || slices.ContainsFunc(a.latest, during)
	}
	// Acks would be lost at the same rate, give or take this factor.
	const tolerance = 3
	if a.unanswered > 0 {
		return tolerance*float64(a.unanswered) >= share*float64(a.asked)
	}
	const likely = 0.1
	return math.Pow(1-share, float64(a.asked)) > likely && !l.RoundTrip.isAtSender(dir)
}
