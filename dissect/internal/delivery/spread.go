package delivery

import (
	"math/bits"
	"slices"
	"time"
)

// spreadBits gives each doubling 32 buckets, so that a percentile is within 2%.
const spreadBits = 5

// spread counts round trips by their length. It keeps only the buckets from the
// least sample to the greatest, which for most connections are a few.
type spread struct {
	first  int
	counts []uint32
	total  int64
}

// bucketOf reads a time as a float whose mantissa has spreadBits.
func bucketOf(sample time.Duration) int {
	microseconds := uint64(sample.Microseconds())
	shift := max(bits.Len64(microseconds)-1-spreadBits, 0)
	return shift<<spreadBits + int(microseconds>>shift)
}

func middleOf(bucket int) time.Duration {
	shift := max(bucket>>spreadBits-1, 0)
	low := int64(bucket-shift<<spreadBits) << shift
	return time.Duration(low+1<<shift/2) * time.Microsecond
}

func (s *spread) add(sample time.Duration) {
	bucket := bucketOf(sample)
	if len(s.counts) == 0 {
		s.first = bucket
	}
	if bucket < s.first {
		s.counts = slices.Insert(s.counts, 0, make([]uint32, s.first-bucket)...)
		s.first = bucket
	}
	for bucket-s.first >= len(s.counts) {
		s.counts = append(s.counts, 0)
	}
	s.counts[bucket-s.first]++
	s.total++
}

// percentile returns the time that the given percentage of the samples stay within.
func (s *spread) percentile(percent int64) time.Duration {
	var seen int64
	for i, count := range s.counts {
		seen += int64(count)
		if 100*seen >= percent*s.total {
			return middleOf(s.first + i)
		}
	}
	return 0
}
