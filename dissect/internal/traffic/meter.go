// Package traffic measures what needs no decoding: sizes, rates and pauses.
package traffic

import (
	"math"
	"math/bits"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// Packets closer than this belong to one tick.
	burstSpacing = 2 * time.Millisecond
	// A gap is at least gapTime and gapFactor usual intervals long.
	gapTime   = 250 * time.Millisecond
	gapFactor = 5
	// warmIntervals must have passed before any is called usual.
	warmIntervals = 8

	// The histogram has four buckets to each doubling, from 1 ms to 4 s.
	bucketsPerOctave = 4
	buckets          = 12 * bucketsPerOctave
	// A beat is a band of this many buckets that holds most intervals.
	beatBuckets = 6
	beatShare   = 0.7
)

// Meter measures one direction of a flow.
type Meter struct {
	// Counts holds the running totals; its owner adds those that need decoding.
	Counts record.Traffic

	minSize, maxSize        int
	first, last, burstStart time.Duration
	usual, longestGap       time.Duration
	intervals               int64
	histogram               *[buckets]bucket
}

type bucket struct {
	count   uint32
	seconds float32
}

// Add counts a datagram, and returns the pause before it if that is a gap.
func (m *Meter) Add(datagram *decode.Datagram, now time.Duration) (gap time.Duration) {
	if m.Counts.Packets == 0 {
		m.minSize, m.first, m.last, m.burstStart = datagram.Length, now, now, now
	}
	m.Counts.Packets++
	m.Counts.Bytes += int64(datagram.Length)
	m.Counts.WireBytes += int64(datagram.WireLength)
	m.minSize, m.maxSize = min(m.minSize, datagram.Length), max(m.maxSize, datagram.Length)

	pause := now - m.last
	m.last = now
	if pause < burstSpacing {
		return 0
	}
	m.addInterval(now - m.burstStart)
	m.burstStart = now
	if m.IsGap(pause) {
		m.Counts.Gaps++
		m.longestGap, gap = max(m.longestGap, pause), pause
		// One gap must not hide the next, yet a slower pace must become usual.
		pause = gapFactor * m.usual
	}
	m.intervals++
	m.usual += (pause - m.usual) / time.Duration(min(m.intervals, 2*warmIntervals))
	return gap
}

// IsGap reports whether a pause is far longer than this sender's usual ones.
func (m *Meter) IsGap(pause time.Duration) bool {
	return m.intervals >= warmIntervals && pause >= max(gapTime, gapFactor*m.usual)
}

func (m *Meter) addInterval(interval time.Duration) {
	// In units of 1/1024 ms the leading bit gives the octave, and the next two the bucket.
	units := uint64(interval * 1024 / time.Millisecond)
	octave := bits.Len64(units) - 11
	if interval > time.Minute || octave < 0 || octave >= buckets/bucketsPerOctave {
		return
	}
	if m.histogram == nil {
		m.histogram = new([buckets]bucket)
	}
	b := &m.histogram[octave*bucketsPerOctave+int(units>>(octave+8)&3)]
	b.count++
	b.seconds += float32(interval.Seconds())
}

// likelyTickRate returns the beat that most intervals keep, or 0.
func (m *Meter) likelyTickRate() float64 {
	if m.histogram == nil || m.intervals < warmIntervals {
		return 0
	}
	var best bucket
	for from := range buckets - beatBuckets + 1 {
		var band bucket
		for _, b := range m.histogram[from : from+beatBuckets] {
			band.count += b.count
			band.seconds += b.seconds
		}
		if band.count > best.count {
			best = band
		}
	}
	if float64(best.count) < beatShare*float64(m.intervals) {
		return 0
	}
	return tenths(float64(best.count) / float64(best.seconds))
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
	if m.last > m.first {
		rec.Rate = tenths(float64(rec.Packets-1) / (m.last - m.first).Seconds())
	}
	rec.LikelyTickRate, rec.LongestGap = m.likelyTickRate(), record.Seconds(m.longestGap)
	return rec
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }
