package inputs

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// findings words the input_lost and history_conflict findings.
type findings struct {
	ledger *ledger.Ledger

	loss         *ledger.Finding
	lossFirstSeq int64
	// lossPackets and depth are as of the newest lost input. Each is 0 if it tells nothing.
	lossPackets, depth int64
	// unknown says that the last input's fate was unknown, and unknownBefore that
	// of the input before the loss.
	unknown, unknownBefore bool

	conflicts     *ledger.Finding
	firstConflict string
}

func (f *findings) open(kind record.Kind, id decode.InputID, at ledger.Moment, quiet time.Duration) *ledger.Finding {
	finding := f.ledger.Open(kind, at, quiet)
	finding.Dir, finding.Epoch = new(decode.ClientToServer), id.Epoch
	finding.Tick, finding.EndTick = new(id.Tick), new(id.Tick)
	return finding
}

// lost adds an input to the current run of lost ones.
func (f *findings) lost(e, previous *entry, verdict *evidence, packets *carriers) {
	if !f.loss.Continues(e.first.Time) || f.loss.Epoch != e.id.Epoch {
		f.loss, f.lossFirstSeq = f.open(record.KindInputLost, e.id, e.first, time.Second), verdict.firstSeq
		f.unknownBefore = f.unknown
		if e.sends == 0 {
			f.loss.Extend(previous.first)
		}
	}
	run := f.loss
	run.Extend(e.first)
	run.Count++
	run.EndTick, run.Inferred = new(e.id.Tick), run.Inferred || verdict.inferred

	f.lossPackets, f.depth, f.unknown = 0, 0, false
	if packets.dense {
		f.depth = packets.depth
	}
	if packets.dense && packets.numbered {
		f.lossPackets = verdict.lastSeq - f.lossFirstSeq + 1
	}
	f.describeLoss(f.unknownBefore)
}

// describeLoss words the current run. mayBeLonger says that it borders on inputs of unknown fate.
func (f *findings) describeLoss(mayBeLonger bool) {
	run, atLeast := f.loss, ""
	if mayBeLonger {
		atLeast = "at least "
	}
	run.Message = words.Plural(run.Count, "Input ", "Inputs ") + words.Range(*run.Tick, *run.EndTick) + seemingly(run) + " never reached the server: "
	if f.lossPackets == 0 {
		run.Message += "it went on reporting an older input, then leapt past"
	} else {
		run.Message += atLeast + words.Count(f.lossPackets, "packet") + words.Plural(f.lossPackets, " in a row was lost", " in a row were lost")
	}
	switch {
	case f.depth == 0:
		run.Message += "."
	case mayBeLonger:
		run.Message += fmt.Sprintf(" and the history holds %d. More may be lost, since the fate of the inputs beside them is unknown.", f.depth)
	default:
		run.Message += fmt.Sprintf(" and the history holds %d. A depth of %d would have covered it.", f.depth, f.depth+run.Count)
	}
}

func seemingly(f *ledger.Finding) string {
	if f.Inferred {
		return " evidently"
	}
	return ""
}

// notLost takes an input of any other fate.
func (f *findings) notLost(fate record.InputFate) {
	f.unknown = fate == record.InputUnknown
	if f.loss == nil {
		return
	}
	// A finding that is already released must not change.
	if f.unknown && f.loss.Continues(f.loss.End) {
		f.describeLoss(true)
	}
	f.loss.Close()
	f.loss = nil
}

// lostStretch reports the loss of whatever inputs lay between two timestamps.
func (f *findings) lostStretch(before, next *entry, verdict *evidence) {
	id := decode.InputID{Epoch: next.id.Epoch, Tick: before.id.Tick + 1}
	finding := f.open(record.KindInputLost, id, before.last, 0)
	finding.Extend(next.first)
	finding.EndTick, finding.Inferred = new(next.id.Tick-1), verdict.inferred
	finding.Message = fmt.Sprintf("The inputs between ticks %d and %d%s never reached the server: %d packets in a row are gone, more than the history covers.",
		before.id.Tick, next.id.Tick, seemingly(finding), verdict.lastSeq-verdict.firstSeq+1)
}

// conflict reports that a copy of an input differs from the first in one field.
func (f *findings) conflict(e *entry, other decode.Fields, field int, at ledger.Moment) {
	if !f.conflicts.Continues(at.Time) || f.conflicts.Epoch != e.id.Epoch {
		f.conflicts = f.open(record.KindHistoryConflict, e.id, at, time.Second)
		described := &other.Layout.Fields[field]
		f.conflicts.Field = described.Name
		f.conflicts.Expected = record.Number(described, e.values.Raw[field])
		f.conflicts.Actual = record.Number(described, other.Raw[field])
		f.conflicts.Extend(e.first)
		f.firstConflict = fmt.Sprintf("tick %d has %s %s in frame %d but %s in frame %d",
			e.id.Tick, described.Name, words.Value(e.values, field), e.first.Frame, words.Value(other, field), at.Frame)
	}
	run := f.conflicts
	run.Extend(at)
	run.Count++
	run.Tick, run.EndTick = new(min(*run.Tick, e.id.Tick)), new(max(*run.EndTick, e.id.Tick))
	run.Message = fmt.Sprintf("The client changed %s that it had already sent (%s %s): %s.",
		words.Count(run.Count, "input"), words.Plural(run.Count, "tick", "ticks"), words.Range(*run.Tick, *run.EndTick), f.firstConflict)
}
