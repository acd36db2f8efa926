// Package traffic measures what needs no decoding: sizes, rates and pauses.
package traffic

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// Packets closer than this are one burst, and belong to one tick.
	burstSpacing = 2 * time.Millisecond
	// A gap is at least gapTime and gapFactor usual intervals long.
	gapTime   = 250 * time.Millisecond
	gapFactor = 5
	// warmIntervals must have passed before any is called usual.
	warmIntervals = 8
	// The usual pause is the mean of the first smoothing pauses, and a moving average from then on.
	smoothing = 2 * warmIntervals
	// beatShare of the intervals must be about equally long to suggest a tick rate.
	beatShare = 0.7
)

// Meter measures one direction of a flow.
type Meter struct {
	// Counts holds the running totals; its owner adds those that need decoding.
	Counts record.Traffic
	// Skipped counts the packets that the acks went past without a word.
	Skipped int64

	minSize, maxSize int
	// first and last are the times of packets, and burstStart that of the first in the current tick.
	first, last, burstStart time.Duration
	usualPause, longestGap  time.Duration
	// intervals counts those between bursts.
	intervals int64
	histogram histogram
}

// Add counts a datagram, and returns the pause before it if that is a gap.
func (m *Meter) Add(datagram *decode.Datagram, now time.Duration) (gap time.Duration) {
	if m.Counts.Packets == 0 {
		m.minSize = datagram.Length
		m.first, m.last = now, now
		m.burstStart = now
	}
	m.Counts.Packets++
	m.Counts.Bytes += int64(datagram.Length)
	m.Counts.WireBytes += int64(datagram.WireLength)
	m.minSize = min(m.minSize, datagram.Length)
	m.maxSize = max(m.maxSize, datagram.Length)

	pause := now - m.last
	m.last = now
	if pause < burstSpacing {
		return 0
	}
	m.histogram.add(now - m.burstStart)
	m.burstStart = now
	if m.IsGap(pause) {
		gap = pause
		m.Counts.Gaps++
		m.longestGap = max(m.longestGap, gap)
		// Count it as a short gap: one long gap must not hide the next, yet a
		// sender that has slowed down for good must become usual.
		pause = gapFactor * m.usualPause
	}
	m.intervals++
	m.usualPause += (pause - m.usualPause) / time.Duration(min(m.intervals, smoothing))
	return gap
}

// Last returns the time of the last datagram.
func (m *Meter) Last() time.Duration { return m.last }

// Due returns when the next datagram is to be expected.
func (m *Meter) Due() time.Duration { return m.last + m.usualPause }

// IsPrompt reports whether the sender was still keeping a brisk pace at the given time.
func (m *Meter) IsPrompt(at time.Duration) bool {
	return m.intervals >= warmIntervals && at-m.last < gapTime
}

// Rate returns the datagrams in a second, or 0 if that is not known.
func (m *Meter) Rate() float64 {
	if m.last <= m.first {
		return 0
	}
	return float64(m.Counts.Packets-1) / (m.last - m.first).Seconds()
}

// IsGap reports whether a pause is far longer than this sender's usual ones.
func (m *Meter) IsGap(pause time.Duration) bool {
	return m.intervals >= warmIntervals && pause >= max(gapTime, gapFactor*m.usualPause)
}

// likelyTickRate returns the beat that most intervals keep, or 0.
func (m *Meter) likelyTickRate() float64 {
	if m.intervals < warmIntervals {
		return 0
	}
	if narrow := m.histogram.fullestBand(narrowBand); float64(narrow.count) < beatShare*float64(m.intervals) {
		return 0
	}
	band := m.histogram.fullestBand(wideBand)
	return tenths(float64(band.count) / float64(band.seconds))
}

// Record returns the measurements so far.
func (m *Meter) Record() record.Traffic {
	rec := m.Counts
	if rec.Fates != nil {
		rec.Fates = new(*rec.Fates)
	}
	if rec.Packets == 0 {
		return rec
	}
	rec.Sizes = &record.Sizes{Min: m.minSize, Mean: tenths(float64(rec.Bytes) / float64(rec.Packets)), Max: m.maxSize}
	if record.GivesRate(rec.Packets, (m.last - m.first).Seconds()) {
		rec.Rate = tenths(m.Rate())
		rec.KbitPerSecond = tenths(8 * float64(rec.WireBytes) / 1000 / (m.last - m.first).Seconds())
	}
	AllowForSkipped(&rec, m.Skipped)
	StateLoss(&rec)
	rec.LikelyTickRate = m.likelyTickRate()
	rec.LongestGap = record.Seconds(m.longestGap)
	return rec
}

// AllowForSkipped makes loss a lower bound if the acks skipped more than a few packets. Where
// most packets get an ack of their own, those that get none are the likeliest to be lost.
func AllowForSkipped(rec *record.Traffic, skipped int64) {
	const atStart, negligible = 4, 1000
	many := skipped > atStart && skipped*negligible > rec.Packets
	// A capture at the other end shows what became of them.
	rec.LossAtLeast = many && rec.Path == nil
}

// StateLoss fills in the loss that a direction's counts add up to, if it can be told.
func StateLoss(rec *record.Traffic) {
	if loss := rec.LossFigure(); loss.Basis != record.LossUnknown {
		rec.LossPercent = new(math.Round(1e5*loss.Share()) / 1e3)
		rec.LossAtLeast = loss.Basis == record.LossAtLeast
	}
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }
