// Package margin times each input at the server. If the server steps by its
// clock, an input has a margin: how long before its tick it arrived. If the
// server waits for its inputs, it has a wait: how long it lay there until a
// snapshot showed it applied. Both are the time from its arrival to its tick.
//
// Every time here is as the server's snapshots show it at the capture point. An
// input that passes at 100 ms, where the way to the server and back takes 50 ms,
// arrives at 150 ms: a snapshot that passes later than that can reflect it.
package margin

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/pace"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// Beyond maxOpen inputs, the oldest are given up.
	maxOpen = 1024
	// longestWait is how long a settled input is kept for a snapshot to name it.
	longestWait = 10 * time.Second
)

// facts is what is known about an input so far.
type facts uint16

const (
	// captured says that a packet has brought it past the capture point.
	captured facts = 1 << iota
	// resent says that the capture lacks an earlier packet that may have carried it.
	resent
	// acked says that the server's acks have reached a packet with it, and named that its snapshots have.
	acked
	named
	// vague says that its ack leaves open whether its first copy arrived, or any.
	vague
	// missed says that the server named it without having it, and suspected that it named a later one so.
	missed
	suspected
	// inStall says that its tick fell into a stall of the server.
	inStall
	// untimed says that its arrival or its tick cannot be dated.
	untimed
	settled
	// reached and lost tell its fate, unless that is unknown.
	reached
	lost
)

// input is one input on its way to being applied.
type input struct {
	id decode.InputID
	// at is its first captured copy.
	at ledger.Moment
	// arrival is set once it is acked, and due, the time of its tick, once it is named.
	arrival, due time.Duration
	// rec is its record, if that is wanted and has to wait for the timing.
	rec   *record.Input
	facts facts
}

func (in *input) is(all facts) bool { return in.facts&all == all }

func (in *input) isAny(some facts) bool { return in.facts&some != 0 }

// Config is what a tracker works with.
type Config struct {
	Ledger *ledger.Ledger
	Traits *decode.Traits
	Pace   *pace.Tracker
	Totals *Totals
}

// Tracker follows the inputs of one session.
type Tracker struct {
	Config
	// byClock says that the protocol states so, or that a snapshot has named an
	// input which the server did not have.
	byClock bool
	// active says that snapshots have come by which inputs can be timed.
	active bool

	// open holds the inputs after done, in order.
	open deque.Deque[input]
	done decode.InputID
	// last is the newest snapshot, and received the newest input that acks have reached.
	last     Snapshot
	received decode.InputID
	path     path
	// results are those of the concluded inputs whose records are still to come.
	results deque.Deque[result]

	level   level
	late    *lateInputs
	backlog backlog
}

var beforeAllInputs = decode.InputID{Epoch: math.MinInt}

// New returns a tracker that has seen nothing.
func New(config Config) *Tracker {
	return &Tracker{Config: config, byClock: config.Traits.StepsByClock, done: beforeAllInputs, received: beforeAllInputs}
}

// Add takes the inputs of a packet. afterGap says that the packet before it is not in the capture.
func (t *Tracker) Add(ids []decode.InputID, at ledger.Moment, afterGap bool) {
	if !t.active {
		return
	}
	// Going back from the newest, all but the first one or two are known already.
	for row := len(ids) - 1; row >= 0 && ids[row].Compare(t.done) > 0; row-- {
		in := t.entry(ids[row])
		if in.is(captured) {
			break
		}
		in.at = at
		in.facts |= captured
		if afterGap && row < len(ids)-1 {
			in.facts |= resent
		}
		if in.id.Compare(t.received) <= 0 {
			in.facts |= acked | untimed
		}
	}
	t.conclude(false)
}

func (t *Tracker) place(id decode.InputID) (place int, found bool) {
	place = t.open.Search(func(in *input) bool { return in.id.Compare(id) >= 0 })
	return place, place < t.open.Len() && t.open.At(place).id == id
}

// entry returns an open input, which it adds if need be.
func (t *Tracker) entry(id decode.InputID) *input {
	place, found := t.place(id)
	if !found {
		*t.open.Insert(place) = input{id: id}
	}
	return t.open.At(place)
}

// find returns an open input, or nil.
func (t *Tracker) find(id decode.InputID) *input {
	if id.Compare(t.done) <= 0 {
		return nil
	}
	if place, found := t.place(id); found {
		return t.open.At(place)
	}
	return nil
}

// Settle takes the fate of each input in order, and reports whether the input is known by now to be late.
func (t *Tracker) Settle(id decode.InputID, fate record.InputFate) (late bool) {
	in := t.find(id)
	if in == nil {
		return false
	}
	in.facts |= settled
	// Without acks, no fate is better known than that it passed the capture point.
	passed := !t.Totals.Acked && in.is(captured)
	if fate == record.InputLost {
		in.facts |= lost
	} else if fate != record.InputUnknown || passed {
		in.facts |= reached
	}
	// Its first captured copy dates it only if that is the one which arrived.
	dates := record.InputDelivered
	if in.is(resent) {
		dates = record.InputRecovered
	}
	if in.isAny(resent|vague) && fate != dates {
		in.facts |= untimed
	}
	if !t.Totals.Acked && (in.is(resent) || !in.is(captured)) {
		// The copy that the capture lacks may have come in time.
		in.facts &^= missed | suspected
	}
	late = in.is(missed | reached)
	t.conclude(false)
	return late
}

// Finish concludes every input.
func (t *Tracker) Finish() { t.conclude(true) }

// conclude hands on the oldest inputs, as far as nothing more is to be learnt of them.
func (t *Tracker) conclude(force bool) {
	for t.open.Len() > 0 {
		in := t.open.Front()
		if !force && !t.isReady(in) && t.open.Len() <= maxOpen {
			return
		}
		t.judge(in)
		t.done = in.id
		in.rec = nil
		t.open.Pop()
	}
}

func (t *Tracker) isReady(in *input) bool {
	if in.is(settled) {
		return in.is(named) || t.Ledger.Now-in.at.Time > longestWait
	}
	needsFate := !in.is(captured|acked) || in.isAny(missed|suspected|resent|vague)
	return in.is(named) && !needsFate
}

// judge gives an input its margin, and passes it to the findings.
func (t *Tracker) judge(in *input) {
	if in.is(captured) {
		t.notePause(in.at)
	}
	margin, timed := t.marginOf(in)
	// Between two snapshots, only the timing shows that an input missed its tick.
	inferred := timed && in.is(suspected) && margin < -t.path.doubt()-2*t.Pace.Jitter()
	late := in.is(reached) && (in.is(missed) || inferred)
	switch {
	case late:
		margin = min(margin, 0)
		t.addLate(in, margin, timed)
	case in.is(missed):
		timed = false
	case timed:
		margin = max(margin, 0)
		t.level.add(margin, in.at.Time, &t.path)
		t.watchBacklog(in, margin)
	}
	t.Totals.add(in, margin, timed, late)
	if timed {
		t.Ledger.Seconds.AddMargin(in.at.Time, margin)
	}
	if late {
		t.Ledger.Seconds.AddLateInput(in.at.Time)
	}
	t.Totals.byClock = t.byClock
	t.Totals.doubt = t.path.doubt()
	if t.Ledger.Wants.Input {
		t.write(in, result{id: in.id, margin: margin, timed: timed, late: late, byClock: t.byClock})
	}
}

func (t *Tracker) marginOf(in *input) (margin time.Duration, timed bool) {
	gone := in.is(settled) && !in.is(reached)
	if !in.is(captured|named) || in.isAny(untimed|inStall) || gone || t.Ledger.CoarseStep > 0 {
		return 0, false
	}
	if !in.is(acked) {
		// The capture ended first, or the protocol has no acks.
		return in.due - in.at.Time - t.path.delay(), t.byClock
	}
	return in.due - in.arrival, true
}
