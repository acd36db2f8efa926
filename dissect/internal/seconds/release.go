package seconds

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/traffic"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Due reports whether it is time to call [Tally.Release].
func (t *Tally) Due() bool {
	return t.last >= t.nextRelease && t.last-t.next > settleTime
}

// Release writes the seconds that can no longer change. whole is the connection's
// record so far: a figure that it does not give is left out of the seconds too.
func (t *Tally) Release(whole *record.Connection, emit func(record.Record)) {
	t.nextRelease = t.last + releaseInterval
	end := t.last - longestHold
	for i := 0; i < t.open.Len() && t.last-t.open.At(i).start >= settleTime; i++ {
		end = max(end, t.open.At(i).bothHeard)
	}
	t.releaseBefore(startOf(end), whole, emit)
}

// Finish writes the remaining seconds.
func (t *Tally) Finish(whole *record.Connection, emit func(record.Record)) {
	if t != nil && t.started {
		t.releaseBefore(startOf(t.last)+time.Second, whole, emit)
	}
}

func (t *Tally) releaseBefore(end time.Duration, whole *record.Connection, emit func(record.Record)) {
	for ; t.next < end; t.next += time.Second {
		s := second{start: t.next}
		if t.open.Len() > 0 && t.open.Front().start == t.next {
			s = *t.open.Front()
			t.open.Pop()
		}
		rec := s.record(whole)
		rec.Duration = record.Seconds(min(s.start+time.Second, t.last) - max(s.start, t.first))
		emit(rec)
	}
}

func (s *second) record(whole *record.Connection) *record.Series {
	rec := &record.Series{
		Header: record.Header{Type: record.TypeSeries, Conn: whole.Conn, Client: whole.Client, Frame: s.frame, Time: record.Seconds(s.start)},
		C2S:    s.traffic[0].record(&whole.C2S),
		S2C:    s.traffic[1].record(&whole.S2C),
	}
	if whole.RTT != nil && s.roundTrips.count > 0 {
		rec.RTT = s.roundTrip(whole.RTT)
	}
	if timing := whole.InputTiming; timing != nil && s.margins.count > 0 {
		rec.InputTiming = &record.InputTiming{
			StepsByClock: timing.StepsByClock, Timed: s.margins.count, Late: s.late, Doubt: timing.Doubt,
			Mean: words.Milliseconds(s.margins.mean()), Min: words.Milliseconds(s.margins.least), Max: words.Milliseconds(s.margins.most),
		}
	}
	if s.corrections.Checked > 0 {
		rec.Corrections = new(s.corrections)
	}
	return rec
}

func (s *second) roundTrip(whole *record.RoundTrip) *record.RoundTrip {
	step := time.Duration(math.Round(whole.Resolution * float64(time.Millisecond)))
	rounded := func(d time.Duration) float64 { return words.Milliseconds(d.Round(step)) }
	trips := &s.roundTrips
	return &record.RoundTrip{
		Mean: rounded(trips.mean()), Min: rounded(trips.least), Max: rounded(trips.most), Jitter: rounded(s.variations.mean()),
		Samples: trips.count, ClientSide: rounded(s.clientSide / time.Duration(trips.count)),
		Resolution: whole.Resolution, IncludesWait: whole.IncludesWait,
	}
}

func (c *counts) record(whole *record.Traffic) record.SeriesTraffic {
	rec := record.SeriesTraffic{Packets: c.packets, Bytes: c.bytes, WireBytes: c.wireBytes, KbitPerSecond: float64(8*c.wireBytes) / 1000}
	counted := c.lossCounts(whole)
	if counted.Messages.SenderSkips {
		return rec
	}
	loss := counted.LossFigure()
	rec.Sent = loss.Sent
	if loss.Basis != record.LossUnknown {
		traffic.StateLoss(&counted)
		rec.Lost = new(loss.Lost)
		rec.LossPercent = counted.LossPercent
		rec.LossAtLeast = counted.LossAtLeast
	}
	return rec
}

// lossCounts returns the counts of the kind on which the connection's own loss rests.
func (c *counts) lossCounts(whole *record.Traffic) record.Traffic {
	switch {
	case whole.Path != nil:
		return record.Traffic{Path: &record.Path{Sent: c.pathSent, Lost: c.pathLost}}
	case whole.Fates != nil:
		fates := c.fates
		// The connection may have cleared the capture of blame since.
		fates.CaptureFault = min(fates.CaptureFault, whole.Fates.CaptureFault)
		return record.Traffic{Fates: &fates}
	}
	messages := c.messages
	messages.SenderSkips = whole.Messages.SenderSkips
	return record.Traffic{Messages: messages}
}

// OldestOwed returns the start of the first second that is not yet written.
func (t *Tally) OldestOwed() time.Duration { return t.next }
