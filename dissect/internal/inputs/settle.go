package inputs

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/session"
)

const (
	// Beyond maxOpen open inputs, the oldest settle early.
	maxOpen = 1 << 13
	// maxHistory inputs on, a snapshot is no longer looked for.
	maxHistory = 128
	// sparseLossPackets must be absent in a row before a leap in timestamps is
	// taken to hide inputs, rather than a client that drew no frame.
	sparseLossPackets = 5
)

// Settle hands on the inputs whose fate is known by now, or all if force is set.
func (t *Tracker) Settle(force bool) {
	if force {
		t.carriers.allowForLaterPackets()
	}
	for t.open.Len() > 0 {
		in := t.open.Front()
		ready := force || t.carriers.allSettled(in.id) || t.open.Len() > maxOpen
		if !ready {
			return
		}
		t.settleGapBefore(in)
		t.settleCaptured(in)
		t.previous, t.hasPrevious = *in, true
		t.open.Pop()
	}
}

// settleCaptured settles the oldest open input.
func (t *Tracker) settleCaptured(in *input) {
	v := t.carriers.judge(in.id)
	unproven := v.fate == record.InputUnknown || (v.fate == record.InputLost && v.inferred)
	if unproven && t.provenApplied(&v) {
		v.fate = record.InputArrived
		v.inferred = false
	}
	t.inferLoss(&v, in.id, in.first.Time, in.last.Time, capturedMargin)
	if !t.carriers.denseTicks {
		t.settledIDs.add(in.id)
	}
	t.emitRecord(in, &v)
	t.conclude(in, &v)
}

// provenApplied reports whether a snapshot proves that the oldest open input
// arrived, by naming that input or a later one that cannot have come without it.
//
// A snapshot whose ack is below all of the input's packets proves nothing. It
// comes from a server that steps by its clock, and names ticks that it lacks.
func (t *Tracker) provenApplied(v *verdict) bool {
	oldest := t.open.Front()
	for i := range min(t.open.Len(), maxHistory) {
		named := t.open.At(i)
		if !named.applied || named.ackWhenApplied < v.firstSeq {
			continue
		}
		if i == 0 || named.id.Compare(v.firstSentWithout) < 0 {
			return true
		}
		// Some packets have the named input alone. Did they all come after the snapshot?
		return oldest.last.Frame > named.appliedFrame && oldest.id.Compare(named.heldFrom) >= 0
	}
	return false
}

// inferLoss turns an unknown fate into an inferred loss, if the server waited
// for the input and then leapt past it. See [lastApplied.skipped] for the times.
func (t *Tracker) inferLoss(v *verdict, id decode.InputID, due, lastCopy, margin time.Duration) {
	if t.HasAckBits || t.ledger.CoarseStep > 0 {
		return
	}
	skipped := t.lastApplied.skipped(id, due, lastCopy, margin)
	if skipped && v.fate == record.InputUnknown && v.mayBeLost {
		v.fate = record.InputLost
		v.inferred = true
	}
}

// settleGapBefore settles the ticks before the oldest open input that no
// captured packet carries, if there are any.
func (t *Tracker) settleGapBefore(next *input) {
	before := &t.previous
	hasGap := t.hasPrevious && before.id.Epoch == next.id.Epoch && next.id.Tick-before.id.Tick > 1
	if !hasGap {
		return
	}
	if t.carriers.denseTicks {
		t.settleAbsentInputs(before, next)
	} else {
		t.settleSparseGap(before, next)
	}
}

// settleAbsentInputs settles one input for each tick between two captured ones.
func (t *Tracker) settleAbsentInputs(before, next *input) {
	ticks := next.id.Tick - before.id.Tick
	elapsed := next.first.Time - before.first.Time
	if !session.Plausible(ticks, elapsed) {
		return
	}
	// The packet that ends the gap was sent at the tick of its newest input. If
	// it brings inputs 20-22 after input 10, the time elapsed is that of 12 ticks.
	perTick := elapsed / time.Duration(ticks+t.newerInSameFrame(next))
	for n := int64(1); n < ticks; n++ {
		id := decode.InputID{Epoch: next.id.Epoch, Tick: before.id.Tick + n}
		due := ledger.Moment{Frame: next.first.Frame, Time: before.first.Time + perTick*time.Duration(n)}
		v := t.carriers.judge(id)
		t.inferLoss(&v, id, due.Time, due.Time, absentMargin)
		t.conclude(&input{id: id, first: due, last: due}, &v)
	}
}

// newerInSameFrame counts the inputs that were first captured together with the
// oldest open one.
func (t *Tracker) newerInSameFrame(oldest *input) (count int64) {
	for i := 1; i < t.open.Len() && t.open.At(i).first.Frame == oldest.first.Frame; i++ {
		count++
	}
	return count
}

// settleSparseGap handles a gap between two timestamps. How many inputs it hides
// is not known, so none is counted, but it is a finding if they were all lost.
func (t *Tracker) settleSparseGap(before, next *input) {
	first := decode.InputID{Epoch: next.id.Epoch, Tick: before.id.Tick + 1}
	if !t.carriers.onlyAbsentCarry(first, next.id) {
		return
	}
	v := t.carriers.judge(first)
	t.inferLoss(&v, first, before.first.Time, before.first.Time, absentMargin)
	packets := v.lastSeq - v.firstSeq + 1
	if v.fate == record.InputLost && packets >= sparseLossPackets {
		t.findings.addLostGap(before, next, &v)
	}
}

// conclude counts an input's fate, and passes it to the findings and the callback.
func (t *Tracker) conclude(in *input, v *verdict) {
	t.counts.Add(v.fate, 1)
	if v.fate == record.InputLost {
		t.findings.addLost(in, &t.previous, v, &t.carriers)
	} else {
		t.findings.addNotLost(v.fate)
	}
	t.scratch = Settled{
		ID: in.id, Values: in.values, Frame: in.first.Frame, Proof: v.proof,
		Fate: v.fate, Inferred: v.inferred, Late: v.late, Conflict: in.conflict,
	}
	t.onSettled(&t.scratch)
}

func (t *Tracker) emitRecord(in *input, v *verdict) {
	if !t.ledger.Wants.Input {
		return
	}
	rec := &record.Input{
		Header: t.ledger.Header(record.TypeInput, in.first),
		Tick:   in.id.Tick, Epoch: in.id.Epoch, Ordinal: in.id.Ordinal,
		Fate: v.fate, Inferred: v.inferred, Late: v.late, Conflict: in.conflict,
		Sends: in.sends, LastFrame: in.last.Frame,
	}
	if anyKnown(in.values) {
		rec.Fields = in.values.Clone()
	}
	if i := in.values.Layout.WithRole(decode.RoleButtons); in.values.Known(i) {
		rec.Buttons = new(uint64(in.values.Raw[i]))
		rec.Keys = in.values.Layout.Fields[i].SetBits(*rec.Buttons)
	}
	t.Emit(rec)
}

func anyKnown(values decode.Fields) bool {
	for i := range values.Raw {
		if values.Known(i) {
			return true
		}
	}
	return false
}

// OldestOwed returns the earliest time of an input that has no fate yet.
func (t *Tracker) OldestOwed() time.Duration {
	oldest := ledger.Never
	for i := range t.open.Len() {
		oldest = min(oldest, t.open.At(i).first.Time)
	}
	return oldest
}
