package smoothing

import (
	"iter"
	"math"
)

const (
	// bucketShift keeps 7 bits of a float's mantissa, so a bucket is under 1% wide.
	bucketShift = 52 - 7
	// negligible values are rounding error, and count as 0.
	negligible = 1e-9
	// vast values share the last bucket, which bounds their number.
	vast = 1e30
)

// histogram sums up values from 0 up in bounded memory. The zero value is empty.
type histogram struct {
	zeros int64
	// counts is by bucket, from the bucket first on.
	counts     []int64
	first      int
	count      int64
	sum, worst float64
}

func (h *histogram) add(value float64) {
	h.count++
	if value < negligible {
		h.zeros++
		return
	}
	bucket := int(min(math.Float64bits(value), math.Float64bits(vast)) >> bucketShift)
	if bucket < h.first || bucket >= h.first+len(h.counts) {
		h.cover(bucket)
	}
	h.counts[bucket-h.first]++
	h.sum += value
	h.worst = max(h.worst, value)
}

// cover makes room for a bucket, and for some beyond it.
func (h *histogram) cover(bucket int) {
	const margin = 256
	if len(h.counts) == 0 {
		h.first = bucket
	}
	if bucket < h.first {
		added := h.first - bucket + max(margin, len(h.counts))
		h.counts = append(make([]int64, added, added+len(h.counts)), h.counts...)
		h.first -= added
	}
	if lacking := bucket + 1 - h.first - len(h.counts); lacking > 0 {
		h.counts = append(h.counts, make([]int64, lacking)...)
	}
}

func (h *histogram) merge(other *histogram) {
	for bucket, count := range other.buckets() {
		h.cover(bucket)
		h.counts[bucket-h.first] += count
	}
	h.zeros += other.zeros
	h.count += other.count
	h.sum += other.sum
	h.worst = max(h.worst, other.worst)
}

// buckets yields the buckets that hold values, in rising order, and their counts.
func (h *histogram) buckets() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		for i, count := range h.counts {
			if count > 0 && !yield(h.first+i, count) {
				return
			}
		}
	}
}

func lowEdge(bucket int) float64 { return math.Float64frombits(uint64(bucket) << bucketShift) }

func (h *histogram) quantile(share float64) float64 {
	left := int64(math.Ceil(share*float64(h.count))) - h.zeros
	if left <= 0 {
		return 0
	}
	for bucket, count := range h.buckets() {
		left -= count
		if left <= 0 {
			return lowEdge(bucket)
		}
	}
	return 0
}

// meanUpTo leaves out the values above a limit, which is at least the median.
func (h *histogram) meanUpTo(limit float64) float64 {
	sum, total := 0.0, float64(h.zeros)
	for bucket, count := range h.buckets() {
		if value := lowEdge(bucket); value <= limit {
			sum += value * float64(count)
			total += float64(count)
		}
	}
	return sum / total
}
