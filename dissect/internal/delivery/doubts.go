package delivery

import (
	"math/bits"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// closeBehind is how soon after a packet the next must be sent to overtake it on an ordinary path.
const closeBehind = 5 * time.Millisecond

// skips tells loss from the sequences that a sender leaves out on purpose. Nothing marks
// those, but they are single, and ever rarer as the session goes on.
type skips struct {
	sent, excused int64
	// lossy says that more packets have been absent than skipping explains.
	lossy bool
}

// doubt withdraws a settled slot's loss where its protocol has another explanation.
func (l *Link) doubt(dir decode.Direction, slot *Slot) {
	w := &l.windows[dir]
	before, after := w.slot(slot.Seq-1), w.slot(slot.Seq+1)
	followed := after != nil && after.Captured
	// A receiver may never ack a late packet that asks for no ack.
	mayBeLate := slot.ackOnly && slot.Fate == record.PacketLostAfter && followed && after.At.Time-slot.At.Time < closeBehind
	single := followed && before != nil && before.Captured
	mayBeSkipped := l.SkipsSequences && l.skips[dir].explain(slot, single)
	if mayBeLate || mayBeSkipped {
		slot.Fate = record.PacketUnknown
		slot.Inferred = false
	}
}

func (s *skips) explain(slot *Slot, single bool) bool {
	s.sent++
	if slot.Captured || slot.acked || slot.CaptureAtFault() {
		return false
	}
	// The usual period starts at 256 and doubles.
	allowed := 1 + int64(bits.Len64(uint64(s.sent)/256))
	if !single || s.excused > allowed {
		s.lossy = true
	}
	if s.lossy {
		return false
	}
	s.excused++
	return true
}
