package inputs

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
)

// Add takes a packet's history, and notes in contents which inputs it spans.
// contents may be nil.
func (t *Tracker) Add(history *decode.Inputs, at ledger.Moment, contents *delivery.Contents) {
	start := t.find(history.IDs[0])
	repeats := t.addRepeats(history, start, at)

	oldest := history.IDs[0]
	newest := history.IDs[max(repeats-1, 0)]
	likelyPlace := start + repeats
	for row := repeats; row < len(history.IDs); row++ {
		id := history.IDs[row]
		if id.Compare(newest) > 0 {
			newest = id
		} else if id.Compare(oldest) < 0 {
			oldest = id
		}
		if t.settledThrough(id) {
			t.addOld(id, history.Row(row), at)
			continue
		}
		place := likelyPlace
		if !t.isOpenAt(place, id) {
			place = t.find(id)
		}
		if t.isOpenAt(place, id) {
			t.addCopy(t.open.At(place), history.Row(row), at)
		} else {
			in := t.open.Insert(place)
			*in = input{id: id, first: at, last: at, sends: 1, values: in.values} // reuses the values' storage
			in.values.CopyFrom(history.Row(row))
		}
		likelyPlace = place + 1
	}

	if oldest.Compare(t.heldFrom) > 0 {
		t.heldFrom = oldest
	}
	if contents != nil {
		contents.Oldest, contents.Newest = oldest, newest
		contents.HasInputs = true
	}
}

// addRepeats is the fast path of Add: all rows of a history but the last are
// usually exact copies of open inputs. It takes the leading rows that match the
// open inputs from the place start on, and returns their number.
func (t *Tracker) addRepeats(history *decode.Inputs, start int, at ledger.Moment) int {
	if len(history.Missing) > 0 {
		return 0
	}
	width := len(history.Layout.Fields)
	rows := min(len(history.IDs), t.open.Len()-start)
	raw := history.Raw
	for row := range rows {
		in := t.open.At(start + row)
		if in.id != history.IDs[row] || len(in.values.Missing) > 0 || !slices.Equal(in.values.Raw, raw[:width]) {
			return row
		}
		in.sends++
		in.last = at
		raw = raw[width:]
	}
	return rows
}

// addCopy takes a further copy of an open input. The copy fills in values that
// were unreadable so far, and is a conflict if it differs in a known one.
func (t *Tracker) addCopy(in *input, values decode.Fields, at ledger.Moment) {
	if in.last.Frame != at.Frame {
		in.sends++
	}
	in.last = at
	if values.Layout != in.values.Layout {
		return
	}
	for i, raw := range values.Raw {
		if !values.Known(i) {
			continue
		}
		if !in.values.Known(i) {
			in.values.Raw[i] = raw
			in.values.Missing[i] = false
		} else if raw != in.values.Raw[i] && !in.conflict {
			in.conflict = true
			t.findings.addConflict(in, values, i, at)
		}
	}
}

// addOld takes an input that is no newer than the settled ones. Where ticks
// count inputs, that can only be a repeat. Where they are timestamps, the client
// may have set its clock back: the input is then new, and its fate unknown.
func (t *Tracker) addOld(id decode.InputID, values decode.Fields, at ledger.Moment) {
	if t.carriers.denseTicks {
		return
	}
	isNew := t.settledIDs.add(id)
	if !isNew {
		return
	}
	t.counts.Add(record.InputUnknown, 1)
	t.emitRecord(&input{id: id, first: at, last: at, sends: 1, values: values}, &verdict{fate: record.InputUnknown})
}

// maxIDs bounds an idSet.
const maxIDs = 1024

// idSet remembers the very oldest input that it was given, and the newest ones.
type idSet struct {
	sorted deque.Deque[decode.InputID]
}

// add remembers an input, and reports whether it is new.
func (s *idSet) add(id decode.InputID) bool {
	ids := &s.sorted
	place := ids.Search(func(other *decode.InputID) bool { return other.Compare(id) >= 0 })
	if place < ids.Len() && *ids.At(place) == id {
		return false
	}
	if ids.Len() == maxIDs {
		// Drop the second oldest, since a clock is mostly set back to its very start.
		*ids.At(1) = *ids.Front()
		ids.Pop()
		place = max(place-1, 0)
	}
	*ids.Insert(place) = id
	return true
}
