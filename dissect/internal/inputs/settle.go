package inputs

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// sparseLossPackets must be absent in a row before a leap in timestamps is
// taken to hide inputs, rather than a client that drew no frame.
const sparseLossPackets = 5

// Settle hands on the inputs whose fate is known by now, or all if force is set.
func (t *Tracker) Settle(force bool) {
	if force {
		t.carriers.finish()
	}
	for t.open.Len() > 0 {
		e := t.open.Front()
		if !force && !t.carriers.passed(e.id) && t.open.Len() <= maxOpen {
			return
		}
		if t.hasPrevious && t.previous.id.Epoch == e.id.Epoch && e.id.Tick-t.previous.id.Tick > 1 {
			t.settleGap(e)
		}
		t.settleCaptured(e)
		t.previous, t.hasPrevious = *e, true
		t.open.Pop()
	}
}

func (t *Tracker) settleCaptured(e *entry) {
	verdict := t.carriers.judge(e.id)
	unproven := verdict.fate == record.InputUnknown || verdict.fate == record.InputLost && verdict.inferred
	if unproven && t.provenByName(&verdict) {
		verdict.fate, verdict.inferred = record.InputArrived, false
	}
	t.infer(&verdict, e.id, e.first.Time, e.last.Time, true)
	if !t.carriers.dense {
		t.remember(e.id)
	}
	t.emit(e, &verdict)
	t.conclude(e, &verdict)
}

// provenByName reports whether the server named the oldest open input, or a later
// one that never travelled without it. A server that steps by its clock names
// ticks that it lacks; its ack, which is short of their packets, shows that.
func (t *Tracker) provenByName(verdict *evidence) bool {
	for i := 0; i < t.open.Len() && (i == 0 || t.open.At(i).id.Compare(verdict.companyEnd) < 0); i++ {
		if e := t.open.At(i); e.named && e.namedWith >= verdict.firstSeq {
			return true
		}
	}
	return false
}

// settleGap handles the ticks that no captured packet carries, up to the input next.
func (t *Tracker) settleGap(next *entry) {
	before := &t.previous
	if !t.carriers.dense {
		t.settleSparseGap(next)
		return
	}
	ticks, elapsed := next.id.Tick-before.id.Tick, next.first.Time-before.first.Time
	if !session.Plausible(ticks, elapsed) {
		return
	}
	// The packet that ends the gap was sent at the turn of its newest input.
	perTick := elapsed / time.Duration(ticks+t.sameFrame(next))
	for n := int64(1); n < ticks; n++ {
		due := ledger.Moment{Frame: next.first.Frame, Time: before.first.Time + perTick*time.Duration(n)}
		absent := entry{id: decode.InputID{Epoch: next.id.Epoch, Tick: before.id.Tick + n}, first: due, last: due}
		verdict := t.carriers.judge(absent.id)
		t.infer(&verdict, absent.id, due.Time, due.Time, false)
		t.conclude(&absent, &verdict)
	}
}

// sameFrame counts the later inputs that were first captured together with e,
// which is the oldest open one.
func (t *Tracker) sameFrame(e *entry) (later int64) {
	for i := 1; i < t.open.Len() && t.open.At(i).first.Frame == e.first.Frame; i++ {
		later++
	}
	return later
}

// settleSparseGap reports a stretch of time whose inputs, however many, were all lost.
func (t *Tracker) settleSparseGap(next *entry) {
	before := &t.previous
	first := decode.InputID{Epoch: next.id.Epoch, Tick: before.id.Tick + 1}
	if !t.carriers.onlyAbsentCarry(first, next.id) {
		return
	}
	verdict := t.carriers.judge(first)
	t.infer(&verdict, first, before.first.Time, before.first.Time, false)
	if verdict.fate == record.InputLost && verdict.lastSeq-verdict.firstSeq+1 >= sparseLossPackets {
		t.findings.lostStretch(before, next, &verdict)
	}
}

func (t *Tracker) infer(verdict *evidence, id decode.InputID, due, lastCopy time.Duration, captured bool) {
	if t.HasAckBits {
		return
	}
	if t.applied.skipped(id, due, lastCopy, captured) && verdict.fate == record.InputUnknown && verdict.mayBeLost {
		verdict.fate, verdict.inferred = record.InputLost, true
	}
}

func (t *Tracker) conclude(e *entry, verdict *evidence) {
	t.counts.Add(verdict.fate, 1)
	if verdict.fate == record.InputLost {
		t.findings.lost(e, &t.previous, verdict, &t.carriers)
	} else {
		t.findings.notLost(verdict.fate)
	}
	t.scratch = Settled{
		ID: e.id, Values: e.values, Frame: e.first.Frame, Proof: verdict.proof,
		Fate: verdict.fate, Inferred: verdict.inferred, Late: verdict.late, Conflict: e.conflict,
	}
	t.settled(&t.scratch)
}

func (t *Tracker) emit(e *entry, verdict *evidence) {
	if !t.ledger.Wants.Input {
		return
	}
	rec := &record.Input{
		Header: t.ledger.Header(record.TypeInput, e.first),
		Tick:   e.id.Tick, Epoch: e.id.Epoch, Ordinal: e.id.Ordinal,
		Fate: verdict.fate, Inferred: verdict.inferred, Late: verdict.late, Conflict: e.conflict,
		Sends: e.sends, LastFrame: e.last.Frame,
	}
	for i := range e.values.Raw {
		if e.values.Known(i) {
			rec.Fields = e.values.Clone()
			break
		}
	}
	if i := e.values.Layout.WithRole(decode.RoleButtons); e.values.Known(i) {
		rec.Buttons = new(uint64(e.values.Raw[i]))
		rec.Keys = e.values.Layout.Fields[i].SetBits(*rec.Buttons)
	}
	t.ledger.Emit(rec)
}
