package margin

import (
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Totals adds up a connection's inputs, over all its sessions.
type Totals struct {
	// Named says that some snapshot has named the last input applied, and Acked that
	// such a one came with an ack.
	Named, Acked bool
	// Due counts the inputs whose tick has come. Of those, Judged were timed, or
	// accounted for by their loss, their lateness or a stall of the server.
	Due, Judged int64

	timed, late      int64
	sum, least, most time.Duration
	byClock          bool
	doubt            time.Duration
}

func (t *Totals) add(in *input, margin time.Duration, timed, late bool) {
	if in.is(named) && in.isAny(captured|settled) {
		t.Due++
		// A queue shows in the inputs around one that has no figure, but lateness does not.
		inQueue := !t.byClock && in.is(acked)
		if timed || inQueue || in.isAny(missed|inStall|lost) {
			t.Judged++
		}
	}
	if late {
		t.late++
	}
	if !timed {
		return
	}
	if t.timed == 0 {
		t.least, t.most = margin, margin
	}
	t.timed++
	t.sum += margin
	t.least, t.most = min(t.least, margin), max(t.most, margin)
}

// Record sums up the timed inputs, or returns nil if there are none.
func (t *Totals) Record() *record.InputTiming {
	if t.timed == 0 {
		return nil
	}
	return &record.InputTiming{
		StepsByClock: t.byClock, Timed: t.timed, Late: t.late,
		Mean:  words.Milliseconds(t.sum / time.Duration(t.timed)),
		Min:   words.Milliseconds(t.least),
		Max:   words.Milliseconds(t.most),
		Doubt: words.Milliseconds(t.doubt),
	}
}
