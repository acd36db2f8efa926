package ledger

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// causeWait outlasts the slowest verdict: a lost input is known only once
	// the ack bits have moved past every packet that carried it.
	causeWait = 5 * time.Second
	maxHeld   = 256
	maxRecent = 32
	maxFrames = 16
)

// Finding is a finding in the making.
type Finding struct {
	record.Finding
	// Cause shadows the record's id, which exists only once findings are numbered.
	Cause      *Finding
	Start, End time.Duration
	// Draft marks trouble too slight to report, unless more of it follows.
	Draft bool
	// Word, if set, makes the message when it is needed, for trouble too frequent to word each time.
	Word func() string

	ledger            *Ledger
	quiet, touched    time.Duration
	released, isCause bool
}

// Continues reports whether trouble at the given time belongs to this finding,
// which may be nil.
func (f *Finding) Continues(at time.Duration) bool {
	return f != nil && !f.released && at-f.End <= f.quiet
}

// Extend adds a moment to the evidence.
func (f *Finding) Extend(at Moment) {
	f.End, f.touched = max(f.End, at.Time), f.ledger.Now
	f.EndTime = record.Seconds(f.End)
	i, listed := slices.BinarySearch(f.Frames, at.Frame)
	if listed {
		return
	}
	f.Frames = slices.Insert(f.Frames, i, at.Frame)
	if len(f.Frames) > maxFrames {
		f.Frames = slices.Delete(f.Frames, maxFrames-1, maxFrames)
	}
}

// Close says that the run is over, so that its quiet time need not be waited out.
func (f *Finding) Close() { f.quiet = 0 }

// Record returns a copy of the finding as it stands.
func (f *Finding) Record() *record.Finding {
	rec := f.Finding
	rec.Frames = slices.Clone(rec.Frames)
	if f.Word != nil {
		rec.Message = f.Word()
	}
	if f.Cause != nil {
		rec.Cause = f.Cause.ID
	}
	return &rec
}
