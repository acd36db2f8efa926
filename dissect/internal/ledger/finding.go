package ledger

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
)

// maxFrames bounds the frames that a finding lists: the first ones, and the last.
const maxFrames = 16

// Finding is a finding in the making: a run of the same trouble, which may still grow.
type Finding struct {
	record.Finding
	// Cause shadows the record's id, which exists only once findings are numbered.
	Cause      *Finding
	Start, End time.Duration
	// StartDoubt is how long before Start trouble that sets in gradually may have begun.
	StartDoubt time.Duration
	// Draft marks trouble too slight to report, unless more of it follows.
	Draft bool
	// Stands, if set, tells whether the evidence so far bears the finding out.
	Stands func() bool
	// Packets and Inputs are the sequences and input ticks that a cause struck. For
	// an effect they are those that its cause must have struck.
	Packets, Inputs Span
	// Explains, if set, has the last word on whether a finding can be the cause of this one.
	Explains func(cause *Finding) bool
	// Accounts, if set, has the last word on whether this finding can be the cause of another.
	Accounts func(effect *Finding) bool
	// FirstSample is the first round trip of a latency spike, which began that long before it showed.
	FirstSample time.Duration
	// Burst is set on a traffic burst.
	Burst *Burst
	// Unbroken says that the trouble lasted from Start to End without a pause, as an outage does.
	Unbroken bool
	// OfWholeCapture says that every connection would find the same, so that one is enough.
	OfWholeCapture bool
	// Word, if set, makes the message when it is needed, for trouble too frequent to word each time.
	Word func() string

	ledger *Ledger
	// quiet is the time without further trouble that ends the run.
	quiet time.Duration
	// extendedAt is what the ledger's clock read when the run last grew. That can
	// be seconds after End, since a verdict has to wait for acks.
	extendedAt        time.Duration
	released, isCause bool
}

// Continues reports whether trouble at the given time belongs to this finding,
// which may be nil.
func (f *Finding) Continues(at time.Duration) bool {
	return f != nil && !f.released && at-f.End <= f.quiet
}

func (f *Finding) stands() bool { return !f.Draft && (f.Stands == nil || f.isCause || f.Stands()) }

// Released reports whether the ledger has let go of the finding, which must then
// not change any more.
func (f *Finding) Released() bool { return f.released }

// Extend adds a moment to the evidence.
func (f *Finding) Extend(at Moment) {
	f.End = max(f.End, at.Time)
	f.EndTime = record.Seconds(f.End)
	f.extendedAt = f.ledger.Now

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

// ExtendTo makes the trouble last until a time that no frame stands for.
func (f *Finding) ExtendTo(end time.Duration) { f.Extend(Moment{Frame: f.Frames[0], Time: end}) }
