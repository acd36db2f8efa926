package margin

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// result is what timing adds to an input's record. Either can be ready first.
type result struct {
	id                   decode.InputID
	margin               time.Duration
	timed, late, byClock bool
}

func (r *result) addTo(rec *record.Input) {
	rec.Late = rec.Late || r.late
	switch {
	case r.timed && r.byClock:
		rec.Margin = new(words.Milliseconds(r.margin))
	case r.timed:
		rec.Wait = new(words.Milliseconds(r.margin))
	}
}

// Emit writes an input's record, once its timing is known. It comes before [Tracker.Settle].
func (t *Tracker) Emit(rec *record.Input) {
	id := decode.InputID{Epoch: rec.Epoch, Tick: rec.Tick, Ordinal: rec.Ordinal}
	if in := t.find(id); in != nil && in.rec == nil {
		in.rec = rec
		return
	}
	for t.results.Len() > 0 && t.results.Front().id.Compare(id) <= 0 {
		if r := t.results.Front(); r.id == id {
			r.addTo(rec)
		}
		t.results.Pop()
	}
	t.Ledger.Emit(rec)
}

// write completes the record that waits for an input's result, or keeps the result for it.
func (t *Tracker) write(in *input, r result) {
	switch {
	case in.rec != nil:
		r.addTo(in.rec)
		t.Ledger.Emit(in.rec)
	case r.timed && t.results.Len() < maxResults:
		*t.results.Push() = r
	}
}

// maxResults is as many inputs as can lack their fate.
const maxResults = 1 << 13

// OldestOwed returns the earliest time of a record that waits for its timing.
func (t *Tracker) OldestOwed() time.Duration {
	oldest := ledger.Never
	for i := range t.open.Len() {
		if rec := t.open.At(i).rec; rec != nil {
			oldest = min(oldest, ledger.TimeOf(&rec.Header))
		}
	}
	return oldest
}
