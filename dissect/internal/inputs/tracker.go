// Package inputs works out the fate of every input from the fates of the packets
// that carried it, and reports lost inputs and histories that contradict
// themselves.
//
// A client repeats its recent inputs in every packet, as a history. With a
// history of three:
//
//	packet 10: inputs 1 2 3
//	packet 11: inputs   2 3 4
//	packet 12: inputs     3 4 5
//	packet 13: inputs       4 5 6
//
// Packets 10 to 12 are the carriers of input 3. The input is delivered if packet
// 10 arrived, recovered if 10 was lost and 11 or 12 arrived, and lost if all
// three were lost. It stays open until packet 13, the first to leave it out,
// has its own fate. Then it settles.
package inputs

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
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

// input is what the capture has shown of one input.
type input struct {
	id decode.InputID
	// first and last are its first and last captured copy. If it has none, both
	// are an estimate of when it was due at the capture point.
	first, last ledger.Moment
	// sends counts the captured packets that carry it.
	sends  int
	values decode.Fields
	// applied says that a snapshot named it as the last input applied, and
	// ackWhenApplied is the highest packet ack that came with such a snapshot.
	ackWhenApplied int64
	applied        bool
	// appliedFrame has the first such snapshot. By then, the captured histories
	// had moved past the inputs before heldFrom.
	appliedFrame int64
	heldFrom     decode.InputID
	// conflict says that two of its copies differ.
	conflict bool
}

func (in *input) captured() bool { return in.sends > 0 }

// Tracker follows the inputs of one session.
type Tracker struct {
	// HasAckBits turns off the inference from the last input applied, which ack
	// bits make needless and can contradict.
	HasAckBits bool
	// Emit writes an input's record, by default straight to the ledger.
	Emit func(*record.Input)

	// stepsByClock says that the server names a tick as applied whether or not
	// it had the input.
	stepsByClock bool
	ledger       *ledger.Ledger
	counts       *record.InputCounts
	onSettled    func(*Settled)

	// open holds, in order, the captured inputs that have no fate yet.
	open        deque.Deque[input]
	carriers    carriers
	lastApplied lastApplied
	findings    findings

	// heldFrom is the furthest that the start of a history has moved.
	heldFrom decode.InputID

	// previous is the newest settled input that was captured.
	previous    input
	hasPrevious bool
	// settledIDs is kept only where ticks are timestamps, which can run backwards.
	settledIDs idSet
	// scratch saves an allocation for each call of onSettled.
	scratch Settled
}

// NewTracker returns a tracker that adds to counts, and hands each input to
// settled in order. numbered says that packets have sequences on the wire.
func NewTracker(l *ledger.Ledger, traits *decode.Traits, numbered bool, counts *record.InputCounts, settled func(*Settled)) *Tracker {
	return &Tracker{
		Emit:         func(rec *record.Input) { l.Emit(rec) },
		stepsByClock: traits.StepsByClock,
		ledger:       l,
		counts:       counts,
		onSettled:    settled,
		carriers:     carriers{denseTicks: !traits.SparseTicks, numbered: numbered},
		findings:     findings{ledger: l},
		heldFrom:     beforeAllInputs,
	}
}

// TrustOrder gives the tracker a way to ask whether the server gets the packets in the order of the capture.
func (t *Tracker) TrustOrder(arriveInOrder func() bool) { t.carriers.arriveInOrder = arriveInOrder }

// AddPacket takes the client's packets as they settle.
func (t *Tracker) AddPacket(slot *delivery.Slot) {
	switch {
	case slot.Contents.HasInputs:
		t.carriers.addCaptured(carrierOf(slot))
	case !slot.Captured:
		t.carriers.addAbsent(carrierOf(slot))
	}
}

// NoAck is the ack to give [Tracker.Applied] for a snapshot whose packet has none.
const NoAck = math.MaxInt64

// Applied takes the input that a snapshot names as the last applied, and the
// ack in the snapshot's packet. If this is the prompt answer to a captured
// input, it returns the time from the input to the snapshot.
func (t *Tracker) Applied(id decode.InputID, ack int64, at ledger.Moment) (delay time.Duration, ok bool) {
	id.Ordinal = 0
	prompt := t.lastApplied.add(id, at.Time)
	place := t.find(id)
	if !t.isOpenAt(place, id) {
		return 0, false
	}
	in := t.open.At(place)

	// A snapshot names only a tick, so it proves none of several inputs that share one.
	sharesTick := place+1 < t.open.Len() && t.open.At(place+1).id.Ordinal > 0
	provesArrival := !sharesTick && !t.stepsByClock
	if provesArrival && !in.applied {
		in.appliedFrame, in.heldFrom = at.Frame, t.heldFrom
	}
	if provesArrival && (!in.applied || ack > in.ackWhenApplied) {
		in.applied = true
		in.ackWhenApplied = ack
	}

	delay = at.Time - in.first.Time
	if !prompt || delay < 0 || t.ledger.CoarseStep > 0 {
		return 0, false
	}
	t.lastApplied.addDelay(delay)
	return delay, true
}

// NotApplied takes a snapshot that names no last input applied.
func (t *Tracker) NotApplied() { t.lastApplied.interrupt() }

// Pending reports whether any input up to id has yet to settle.
func (t *Tracker) Pending(id decode.InputID) bool {
	return t.open.Len() > 0 && !t.settledThrough(id)
}

// settledThrough reports whether this input, or a later one, has settled.
func (t *Tracker) settledThrough(id decode.InputID) bool {
	return t.hasPrevious && id.Compare(t.previous.id) <= 0
}

// find returns the place that an input has among the open ones, or would have.
func (t *Tracker) find(id decode.InputID) int {
	if t.open.Len() == 0 {
		return 0
	}
	// With one input to a tick and no gaps, the tick tells the place.
	guess := id.Tick - t.open.Front().id.Tick
	if guess >= 0 && guess < int64(t.open.Len()) && t.open.At(int(guess)).id == id {
		return int(guess)
	}
	return t.open.Search(func(in *input) bool { return in.id.Compare(id) >= 0 })
}

func (t *Tracker) isOpenAt(place int, id decode.InputID) bool {
	return place < t.open.Len() && t.open.At(place).id == id
}
