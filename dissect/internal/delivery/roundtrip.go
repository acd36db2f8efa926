package delivery

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// smoothing is the weight of the past in a running mean, as in TCP.
	smoothing = 8
	// stampError is how far below zero coarse timestamps can push a half.
	stampError = 2 * time.Millisecond

	// A spike doubles the usual round trip, adds at least spikeRise, and lasts
	// for spikeSamples in a row. After spikeLimit it is the new normal.
	spikeRise    = 100 * time.Millisecond
	spikeSamples = 3
	spikeLimit   = 10 * time.Second
	warmSamples  = 10
)

// RoundTrip measures the round trip as the sum of two halves: from the capture
// point to the server and back, and to the client and back.
type RoundTrip struct {
	ledger *ledger.Ledger

	latest, smooth [2]time.Duration
	known          [2]bool
	// exact says that the latest half of each direction left out the ack's wait.
	exact [2]bool

	// Sample is the newest round trip, and SampleFrame the frame that gave it.
	Sample      time.Duration
	SampleFrame int64

	samples     int64
	least, most time.Duration
	spread      spread
	// calm leaves the spikes out, or one stall would pass for a slow network.
	// beforeHigh is calm as it was before the current row of high samples.
	calm, beforeHigh totals

	usual, peak time.Duration
	heldUntil   time.Duration
	highInRow   int
	spike       *ledger.Finding
}

// totals add up samples.
type totals struct {
	count                 int64
	sum, variations, last time.Duration
	// clientSide is the part of sum that lies between the capture point and the client.
	clientSide time.Duration
}

func (t *totals) add(sample, clientSide time.Duration) {
	if t.count > 0 {
		t.variations += (sample - t.last).Abs()
	}
	t.count++
	t.sum += sample
	t.last = sample
	t.clientSide += clientSide
}

// NewRoundTrip returns a measurement with no samples.
func NewRoundTrip(l *ledger.Ledger) *RoundTrip { return &RoundTrip{ledger: l} }

// Half returns the usual time from a packet passing the capture point to its
// ack passing, or -1 if that is not known.
func (r *RoundTrip) Half(dir decode.Direction) time.Duration {
	if !r.known[dir] || r.ledger.CoarseStep > 0 {
		return -1
	}
	return r.smooth[dir]
}

// isAtSender reports whether nearly all of the path lies beyond the capture point.
func (r *RoundTrip) isAtSender(dir decode.Direction) bool {
	const nearly = 4
	return r.known == [2]bool{true, true} && nearly*r.smooth[dir.Reverse()] < r.smooth[dir]
}

// Usual returns the round trip outside spikes, or 0 if it is not known.
func (r *RoundTrip) Usual() time.Duration { return r.usual }

// HoldUsual keeps the usual round trip as it is until the given time. A queue that
// fills slowly would otherwise take it along, and never make a spike.
func (r *RoundTrip) HoldUsual(until time.Duration) { r.heldUntil = max(r.heldUntil, until) }

// Jitter returns the mean difference between one sample and the next, outside spikes.
func (r *RoundTrip) Jitter() time.Duration {
	return r.calm.variations / time.Duration(max(r.calm.count-1, 1))
}

// AddHalf takes the time that a packet sent in the given direction took to be acked.
func (r *RoundTrip) AddHalf(dir decode.Direction, half time.Duration, at ledger.Moment) {
	if half < -stampError || r.ledger.CoarseStep > 0 {
		return
	}
	half = max(half, 0)
	if !r.known[dir] {
		r.smooth[dir], r.known[dir] = half, true
	}
	r.latest[dir] = half
	r.smooth[dir] += (half - r.smooth[dir]) / smoothing

	// Sampling at both halves would count each variation once, and then a zero.
	other := dir.Reverse()
	if r.known[other] && r.smooth[dir] >= r.smooth[other] {
		r.addSample(half+r.latest[other], at)
	}
}

func (r *RoundTrip) addSample(sample time.Duration, at ledger.Moment) {
	if r.samples == 0 {
		r.least, r.usual = sample, sample
	} else {
		r.ledger.Seconds.AddVariation(at.Time, sample-r.Sample)
	}
	r.ledger.Seconds.AddRoundTrip(at.Time, sample, r.latest[decode.ServerToClient])
	r.samples++
	r.spread.add(sample)
	r.calm.add(sample, r.latest[decode.ServerToClient])
	r.least, r.most = min(r.least, sample), max(r.most, sample)
	r.Sample, r.SampleFrame = sample, at.Frame

	if r.samples > warmSamples && sample > max(2*r.usual, r.usual+spikeRise) {
		r.addHigh(sample, at)
		return
	}
	r.highInRow = 0
	r.beforeHigh = r.calm
	if at.Time >= r.heldUntil || r.samples <= warmSamples {
		r.usual += (sample - r.usual) / time.Duration(min(r.samples, 4*smoothing))
	}
}

func (r *RoundTrip) addHigh(sample time.Duration, at ledger.Moment) {
	if !r.spike.Continues(at.Time) {
		r.spike = r.ledger.Open(record.KindLatencySpike, at, time.Second)
		r.spike.Draft = true
		r.spike.FirstSample = sample
		r.peak = 0
		r.highInRow = 0
	}
	r.highInRow++
	r.peak = max(r.peak, sample)
	f := r.spike
	f.Extend(at)
	f.Count++
	if r.highInRow >= spikeSamples {
		f.Draft = false
		r.calm = r.beforeHigh
	}
	f.Expected, f.Actual = new(words.Milliseconds(r.usual)), new(words.Milliseconds(r.peak))
	rise := fmt.Sprintf("The round trip rose from %s to %s", words.Duration(r.usual), words.Duration(r.peak))
	switch length := f.End - f.Start; {
	case length < ReorderWindow:
		f.Message = fmt.Sprintf("%s: %d answers came in a bunch, as after a stall.", rise, f.Count)
	case length < spikeLimit:
		f.Message = fmt.Sprintf("%s for %s.", rise, words.Duration(length))
	default:
		f.Message = rise + " and stayed high."
		r.usual = sample
		r.spike = nil
	}
}

// Record sums up the samples, or returns nil if there are none.
func (r *RoundTrip) Record() *record.RoundTrip {
	if r.samples == 0 {
		return nil
	}
	return &record.RoundTrip{
		Mean:    words.Milliseconds(r.calm.sum / time.Duration(r.calm.count)),
		Min:     words.Milliseconds(r.least),
		Max:     words.Milliseconds(r.most),
		Jitter:  words.Milliseconds(r.Jitter()),
		P95:     words.Milliseconds(min(max(r.spread.percentile(95), r.least), r.most)),
		Samples: r.samples,

		ClientSide:   words.Milliseconds(r.calm.clientSide / time.Duration(r.calm.count)),
		IncludesWait: r.exact != [2]bool{true, true},
	}
}
