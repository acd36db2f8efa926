// Package inputs works out the fate of every input from the fates of the packets
// that carried it, and reports lost inputs and histories that contradict
// themselves.
package inputs

import (
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	maxOpen = 1 << 13
	// keptIDs settled inputs are remembered where ticks can run backwards.
	keptIDs = 1024
)

// Settled is an input whose fate is known. It is valid during the callback.
type Settled struct {
	ID decode.InputID
	// Values are those of its first captured copy; an absent input has none.
	Values decode.Fields
	// Frame is where that copy is.
	Frame                    int64
	Fate                     record.InputFate
	Inferred, Late, Conflict bool
	Proof                    Proof
}

// entry is a captured input whose fate is open.
type entry struct {
	id          decode.InputID
	first, last ledger.Moment
	sends       int
	values      decode.Fields
	// named says that the server reported it as the last input applied, when the
	// newest packet that it can have had was namedWith.
	namedWith       int64
	named, conflict bool
}

// Tracker follows the inputs of one session.
type Tracker struct {
	// HasAckBits turns off the inference from the last input applied, which ack
	// bits make needless and can contradict.
	HasAckBits bool

	// byClock says that the server names ticks whether or not it has their inputs.
	byClock  bool
	ledger   *ledger.Ledger
	counts   *record.InputCounts
	settled  func(*Settled)
	open     deque.Deque[entry]
	carriers carriers
	applied  applied
	findings findings

	// previous is the newest settled input that was captured.
	previous    entry
	hasPrevious bool
	settledIDs  deque.Deque[decode.InputID]
	scratch     Settled
}

// NewTracker returns a tracker that adds to counts, and hands each input to settled in order.
func NewTracker(l *ledger.Ledger, traits *decode.Traits, numbered bool, counts *record.InputCounts, settled func(*Settled)) *Tracker {
	return &Tracker{
		byClock: traits.StepsByClock, ledger: l, counts: counts, settled: settled,
		carriers: carriers{dense: !traits.SparseTicks, numbered: numbered},
		findings: findings{ledger: l},
	}
}

// Add takes a packet's history, and notes in contents what it spans. contents may be nil.
func (t *Tracker) Add(history *decode.Inputs, at ledger.Moment, contents *delivery.Contents) {
	oldest, newest := history.IDs[0], history.IDs[0]
	repeated, place := t.addRepeats(history, at)
	if repeated > 0 {
		newest = history.IDs[repeated-1]
	}
	for row := repeated; row < len(history.IDs); row++ {
		id := history.IDs[row]
		if id.Compare(newest) > 0 {
			newest = id
		} else if id.Compare(oldest) < 0 {
			oldest = id
		}
		if t.hasPrevious && id.Compare(t.previous.id) <= 0 {
			t.addStray(id, history.Row(row), at)
			continue
		}
		if place++; place >= t.open.Len() || t.open.At(place).id != id {
			place = t.find(id)
		}
		if place < t.open.Len() && t.open.At(place).id == id {
			t.addCopy(t.open.At(place), history.Row(row), at)
			continue
		}
		e := t.open.Insert(place)
		*e = entry{id: id, first: at, last: at, sends: 1, values: e.values}
		e.values.CopyFrom(history.Row(row))
	}
	if contents != nil {
		contents.Oldest, contents.Newest, contents.HasInputs = oldest, newest, true
	}
}

// addRepeats takes the leading rows that only repeat open inputs, as all but the
// last mostly do. It returns their number, and the place of the last of them.
func (t *Tracker) addRepeats(history *decode.Inputs, at ledger.Moment) (rows, place int) {
	first := t.find(history.IDs[0])
	raw, width := history.Raw, len(history.Layout.Fields)
	if len(history.Missing) > 0 {
		return 0, first - 1
	}
	for limit := min(len(history.IDs), t.open.Len()-first); rows < limit; rows, raw = rows+1, raw[width:] {
		e := t.open.At(first + rows)
		if e.id != history.IDs[rows] || len(e.values.Missing) > 0 || !slices.Equal(e.values.Raw, raw[:width]) {
			break
		}
		e.sends++
		e.last = at
	}
	return rows, first + rows - 1
}

func (t *Tracker) find(id decode.InputID) int {
	// Where ticks count inputs, the tick tells the place.
	if t.open.Len() > 0 {
		if guess := id.Tick - t.open.Front().id.Tick; guess >= 0 && guess < int64(t.open.Len()) && t.open.At(int(guess)).id == id {
			return int(guess)
		}
	}
	return t.open.Search(func(e *entry) bool { return e.id.Compare(id) >= 0 })
}

func (t *Tracker) addCopy(e *entry, values decode.Fields, at ledger.Moment) {
	if e.last.Frame != at.Frame {
		e.sends++
	}
	e.last = at
	if values.Layout != e.values.Layout {
		return
	}
	for i, raw := range values.Raw {
		switch {
		case raw == e.values.Raw[i] && len(e.values.Missing) == 0, !values.Known(i):
		case !e.values.Known(i):
			e.values.Raw[i], e.values.Missing[i] = raw, false
		case raw != e.values.Raw[i] && !e.conflict:
			e.conflict = true
			t.findings.conflict(e, values, i, at)
		}
	}
}

// addStray takes an input older than the settled ones. Counted ticks settle in
// order, so it is a repeat; a clock that was set back makes new ones.
func (t *Tracker) addStray(id decode.InputID, values decode.Fields, at ledger.Moment) {
	if t.carriers.dense || !t.remember(id) {
		return
	}
	t.counts.Add(record.InputUnknown, 1)
	t.emit(&entry{id: id, first: at, last: at, sends: 1, values: values}, &evidence{fate: record.InputUnknown})
}

// remember reports whether a settled input is new.
func (t *Tracker) remember(id decode.InputID) bool {
	ids := &t.settledIDs
	place := ids.Search(func(other *decode.InputID) bool { return other.Compare(id) >= 0 })
	if place < ids.Len() && *ids.At(place) == id {
		return false
	}
	if ids.Len() == keptIDs {
		// The second oldest goes, since a clock is mostly set back to its very start.
		*ids.At(1) = *ids.Front()
		ids.Pop()
		place = max(place-1, 0)
	}
	*ids.Insert(place) = id
	return true
}

// AddPacket takes the client's packets as they settle.
func (t *Tracker) AddPacket(slot *delivery.Slot) { t.carriers.add(slot) }

// NoAck stands for the ack of a report that has none.
const NoAck = math.MaxInt64

// Applied takes the server's report of the last input that it applied, and the
// ack beside it. If the report is the prompt answer to a captured input, it
// returns the time between.
func (t *Tracker) Applied(id decode.InputID, ack int64, at ledger.Moment) (delay time.Duration, ok bool) {
	id.Ordinal = 0
	fresh := t.applied.report(id, at.Time)
	place := t.find(id)
	if place == t.open.Len() || t.open.At(place).id != id {
		return 0, false
	}
	// Of the inputs that share a tick, the report does not say which it means.
	e := t.open.At(place)
	sharesTick := place+1 < t.open.Len() && t.open.At(place+1).id.Ordinal > 0
	if !sharesTick && !t.byClock && (!e.named || ack > e.namedWith) {
		e.named, e.namedWith = true, ack
	}
	if delay = at.Time - e.first.Time; !fresh || delay < 0 {
		return 0, false
	}
	t.applied.addDelay(delay)
	return delay, true
}

// NotApplied takes a snapshot that does not report on the inputs.
func (t *Tracker) NotApplied() { t.applied.interrupt() }

// Pending reports whether any input up to id has yet to settle.
func (t *Tracker) Pending(id decode.InputID) bool {
	return t.open.Len() > 0 && (!t.hasPrevious || t.previous.id.Compare(id) < 0)
}
