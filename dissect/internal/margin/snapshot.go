package margin

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// Snapshot is a snapshot that names the last input applied.
type Snapshot struct {
	At        ledger.Moment
	Tick      int64
	LastInput decode.InputID
	// HasAck says that it acks the client's packets. If HasReceived, the packet that it
	// names is in the capture: it passed at AckedAt, and held the inputs
	// from ReceivedFrom to Received.
	HasAck, HasReceived    bool
	ReceivedFrom, Received decode.InputID
	AckedAt                time.Duration
	// AckDelay is how long the server held the ack, if HasAckDelay.
	AckDelay    time.Duration
	HasAckDelay bool
	// AfterGap says that packets of the server's are absent since the snapshot before.
	AfterGap bool
}

// AddSnapshot takes a snapshot, after the pace tracker has.
func (t *Tracker) AddSnapshot(s *Snapshot) {
	s.LastInput.Ordinal = math.MaxInt
	t.Totals.Named = true
	t.Totals.Acked = t.Totals.Acked || s.HasAck
	if !t.active {
		// Without acks, a wait at the server cannot be told from a slow path.
		t.active = s.HasAck || t.byClock
		t.done = s.LastInput
		t.last = *s
		return
	}
	if s.LastInput.Epoch == t.last.LastInput.Epoch && s.Tick <= t.last.Tick {
		t.addReordered(s)
		return
	}
	if s.HasReceived {
		t.addAck(s)
	}
	if s.LastInput.Compare(t.last.LastInput) > 0 {
		t.addApplied(s)
	} else {
		s.LastInput = t.last.LastInput
	}
	t.last = *s
	t.conclude(false)
}

// addReordered takes a snapshot that later ones overtook. Its time says nothing, but its ack holds.
func (t *Tracker) addReordered(s *Snapshot) {
	if !t.byClock || !s.HasReceived || s.Tick == t.last.Tick {
		return
	}
	for i := t.after(s.Received); i < t.open.Len() && t.open.At(i).id.Compare(s.LastInput) <= 0; i++ {
		if in := t.open.At(i); in.is(named) {
			in.facts |= missed
		}
	}
}

// after returns the place of the first open input after the given one.
func (t *Tracker) after(id decode.InputID) int {
	return t.open.Search(func(in *input) bool { return in.id.Compare(id) > 0 })
}

// addAck dates the arrival of the inputs that a snapshot is the first to ack.
func (t *Tracker) addAck(s *Snapshot) {
	if s.Received.Compare(t.received) <= 0 {
		return
	}
	// The ack of the snapshot before fell short, so they arrived between the two.
	earliest := time.Duration(math.MinInt64)
	if t.last.HasReceived {
		earliest = t.last.At.Time
	}
	t.path.add(s, earliest)
	for i := t.after(t.received); i < t.open.Len() && t.open.At(i).id.Compare(s.Received) <= 0; i++ {
		if in := t.open.At(i); in.is(captured) {
			in.arrival = min(max(in.at.Time+t.path.delay(), earliest), s.At.Time)
			in.facts |= acked
			if s.AfterGap || in.id.Compare(s.ReceivedFrom) < 0 {
				in.facts |= vague
			}
		}
	}
	t.received = s.Received
}

// addApplied dates the ticks of the inputs that a snapshot is the first to name.
func (t *Tracker) addApplied(s *Snapshot) {
	newest := s.LastInput.Tick
	lacksNewest := t.lacks(s, decode.InputID{Epoch: s.LastInput.Epoch, Tick: newest})
	t.byClock = t.byClock || lacksNewest
	if t.byClock {
		t.expect(s)
	}
	stalled := t.Pace.Stalled(s.At.Time)
	for i := t.after(t.last.LastInput); i < t.open.Len() && t.open.At(i).id.Compare(s.LastInput) <= 0; i++ {
		in := t.open.At(i)
		in.facts |= named
		in.due = s.At.Time
		switch {
		case in.id.Epoch != s.LastInput.Epoch:
			in.facts |= untimed
			continue
		case t.byClock && s.AfterGap && in.id.Tick < newest && in.id.Compare(t.last.Received) > 0:
			// Only the absent snapshot could tell whether it came in time.
			in.facts |= untimed
		case t.byClock:
			in.due -= t.Pace.InputTick() * time.Duration(min(newest-in.id.Tick, maxOpen))
		case s.AfterGap || s.At.Time-t.last.At.Time > 2*t.Pace.Interval():
			// An earlier snapshot may have named it, and the ack that dates its arrival.
			in.facts |= untimed
		}
		if stalled {
			in.facts |= inStall
		}
		if lacksNewest && t.lacks(s, in.id) {
			in.facts |= missed
		} else if lacksNewest && !s.AfterGap {
			in.facts |= suspected
		}
	}
}

// lacks reports whether the server had provably not received an input when it took a snapshot.
func (t *Tracker) lacks(s *Snapshot, id decode.InputID) bool {
	if t.Traits.SparseTicks && !t.byClock {
		return false
	}
	if s.HasAck {
		// An ack that runs backwards proves nothing.
		return s.HasReceived && s.Received == t.received && id.Compare(s.Received) > 0
	}
	// With no ack to go by, it is missed if it has not even passed the capture point.
	in := t.find(id)
	return t.byClock && (in == nil || !in.is(captured))
}

// expect opens the inputs that a snapshot names before they have been captured.
func (t *Tracker) expect(s *Snapshot) {
	id := t.last.LastInput
	ticks := s.LastInput.Tick - id.Tick
	if t.Traits.SparseTicks || id.Epoch != s.LastInput.Epoch || ticks < 0 || ticks > maxLeap {
		return
	}
	id.Ordinal = 0
	for range ticks {
		id.Tick++
		if id.Compare(t.done) > 0 {
			t.entry(id)
		}
	}
}

// maxLeap bounds the work that one snapshot can ask for.
const maxLeap = 128
