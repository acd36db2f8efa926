package traffic

import (
	"math/bits"
	"time"
)

const (
	// The histogram covers 12 doublings, from 1 ms to 4 s, with four buckets to each.
	octaves          = 12
	bucketBits       = 2
	bucketsPerOctave = 1 << bucketBits
	// A beat has most intervals within a narrow band of buckets, and its jitter within a wide one.
	narrowBand, wideBand = 3, 6
	// Intervals are measured in 1/1024 ms, so that 1 ms is a power of two.
	unitBits = 10
)

// histogram counts the intervals between bursts by their length.
type histogram struct {
	// buckets is nil until it is needed, since many flows have only a packet or two.
	buckets *[octaves * bucketsPerOctave]bucket
}

type bucket struct {
	count   uint32
	seconds float32
}

func (h *histogram) add(interval time.Duration) {
	if interval > time.Minute {
		return // it could overflow below
	}
	// The leading bit gives the octave, and the next two the bucket within it:
	// 5 ms is 101 in binary, which is octave 2 (4 to 8 ms) and bucket 01.
	units := uint64(interval * (1 << unitBits) / time.Millisecond)
	leadingBit := bits.Len64(units) - 1
	octave := leadingBit - unitBits
	if octave < 0 || octave >= octaves {
		return
	}
	withinOctave := int(units>>(leadingBit-bucketBits)) & (bucketsPerOctave - 1)

	if h.buckets == nil {
		h.buckets = new([octaves * bucketsPerOctave]bucket)
	}
	b := &h.buckets[octave*bucketsPerOctave+withinOctave]
	b.count++
	b.seconds += float32(interval.Seconds())
}

// fullestBand returns the sum of the band of buckets that holds the most intervals.
func (h *histogram) fullestBand(width int) (fullest bucket) {
	if h.buckets == nil {
		return bucket{}
	}
	for from := range len(h.buckets) - width + 1 {
		var band bucket
		for _, b := range h.buckets[from : from+width] {
			band.count += b.count
			band.seconds += b.seconds
		}
		if band.count > fullest.count {
			fullest = band
		}
	}
	return fullest
}
