package inputs

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// runQuiet is the time without further trouble that ends a finding.
const runQuiet = time.Second

// findings makes the input_lost and history_conflict findings.
type findings struct {
	ledger *ledger.Ledger

	loss lossRun
	// lastFateUnknown is about the input that settled last.
	lastFateUnknown bool

	conflicts *ledger.Finding
	// firstConflict describes the first conflict of that finding.
	firstConflict string
}

// lossRun is a run of lost inputs.
type lossRun struct {
	// finding is nil between runs.
	finding *ledger.Finding
	// The lost packets are those from firstSeq on. Their number, and the depth of
	// the history, are 0 where the protocol does not reveal them.
	firstSeq, packets, depth int64
	// afterUnknown says that the input before the run has an unknown fate.
	afterUnknown bool
}

func (f *findings) open(kind record.Kind, id decode.InputID, at ledger.Moment, quiet time.Duration) *ledger.Finding {
	finding := f.ledger.Open(kind, at, quiet)
	finding.Dir = new(decode.ClientToServer)
	finding.Epoch = id.Epoch
	finding.Tick, finding.EndTick = new(id.Tick), new(id.Tick)
	return finding
}

// addLost adds an input to the current run of lost ones, or starts a run.
// previous is the captured input before it.
func (f *findings) addLost(in, previous *input, v *verdict, packets *carriers) {
	run := &f.loss
	if !run.finding.Continues(in.first.Time) || run.finding.Epoch != in.id.Epoch {
		*run = lossRun{
			finding:      f.open(record.KindInputLost, in.id, in.first, runQuiet),
			firstSeq:     v.firstSeq,
			afterUnknown: f.lastFateUnknown,
		}
		if !in.captured() {
			// The evidence for an absent input is the frames on both sides of the gap.
			run.finding.Extend(previous.first)
		}
	}
	f.lastFateUnknown = false

	if packets.denseTicks {
		run.depth = packets.depth
	}
	if packets.denseTicks && packets.numbered {
		run.packets = v.lastSeq - run.firstSeq + 1
	}
	finding := run.finding
	finding.Extend(in.first)
	finding.Count++
	finding.Inputs.Add(in.id.Tick, in.id.Tick)
	if packets.numbered {
		finding.Packets.Add(v.firstSeq, v.lastSeq)
	}
	finding.EndTick = new(in.id.Tick)
	finding.Inferred = finding.Inferred || v.inferred
	finding.Message = run.describe(run.afterUnknown)
}

// addNotLost takes an input of any other fate, which ends the current run.
func (f *findings) addNotLost(fate record.InputFate) {
	f.lastFateUnknown = fate == record.InputUnknown
	finding := f.loss.finding
	if finding == nil {
		return
	}
	if f.lastFateUnknown && !finding.Released() {
		finding.Message = f.loss.describe(true)
	}
	finding.Close()
	f.loss = lossRun{}
}

// describe words the run. mayBeLonger says that it borders on an input of unknown fate.
func (r *lossRun) describe(mayBeLonger bool) string {
	f := r.finding
	what := words.Plural(f.Count, "Input ", "Inputs ") + words.Range(*f.Tick, *f.EndTick) + neverReached(f.Inferred)

	why := "every packet that carried " + words.Plural(f.Count, "it", "them") + " was lost"
	if f.Inferred {
		why = "it went on reporting an older input, then leapt past"
	}
	if r.packets != 0 {
		why = words.Count(r.packets, "packet") + words.Plural(r.packets, " in a row was lost", " in a row were lost")
		if mayBeLonger {
			why = "at least " + why
		}
	}
	if r.depth == 0 {
		return fmt.Sprintf("%s: %s.", what, why)
	}

	advice := "More may be lost, since the fate of the inputs beside them is unknown."
	if !mayBeLonger {
		advice = fmt.Sprintf("A depth of %d would have covered it.", r.depth+f.Count)
	}
	return fmt.Sprintf("%s: %s and the history holds %d. %s", what, why, r.depth, advice)
}

func neverReached(inferred bool) string {
	if inferred {
		return " evidently never reached the server"
	}
	return " never reached the server"
}

// addLostGap reports the loss of whatever inputs lay between two timestamps.
func (f *findings) addLostGap(before, next *input, v *verdict) {
	first := decode.InputID{Epoch: next.id.Epoch, Tick: before.id.Tick + 1}
	finding := f.open(record.KindInputLost, first, before.last, 0)
	finding.Extend(next.first)
	finding.EndTick = new(next.id.Tick - 1)
	finding.Inferred = v.inferred
	finding.Inputs.Add(*finding.Tick, *finding.EndTick)
	finding.Packets.Add(v.firstSeq, v.lastSeq)
	finding.Message = fmt.Sprintf("The inputs between ticks %d and %d%s: %d packets in a row are gone, more than the history covers.",
		before.id.Tick, next.id.Tick, neverReached(v.inferred), v.lastSeq-v.firstSeq+1)
}

// addConflict reports that a later copy of an input differs from the first in a field.
func (f *findings) addConflict(in *input, later decode.Fields, field int, at ledger.Moment) {
	if !f.conflicts.Continues(at.Time) || f.conflicts.Epoch != in.id.Epoch {
		f.openConflicts(in, later, field, at)
	}
	run := f.conflicts
	run.Extend(at)
	run.Count++
	run.Inputs.Add(in.id.Tick, in.id.Tick)
	run.Tick = new(min(*run.Tick, in.id.Tick))
	run.EndTick = new(max(*run.EndTick, in.id.Tick))
	run.Message = fmt.Sprintf("The client changed %s that it had already sent (%s %s): %s.",
		words.Count(run.Count, "input"), words.Plural(run.Count, "tick", "ticks"), words.Range(*run.Tick, *run.EndTick), f.firstConflict)
}

func (f *findings) openConflicts(in *input, later decode.Fields, i int, at ledger.Moment) {
	field := &later.Layout.Fields[i]
	run := f.open(record.KindHistoryConflict, in.id, at, runQuiet)
	run.Field = field.Name
	run.Expected = record.Number(field, in.values.Raw[i])
	run.Actual = record.Number(field, later.Raw[i])
	run.Extend(in.first)
	f.conflicts = run
	f.firstConflict = fmt.Sprintf("tick %d has %s %s in frame %d but %s in frame %d",
		in.id.Tick, field.Name, words.Value(in.values, i), in.first.Frame, words.Value(later, i), at.Frame)
}
