package smoothing

import (
	"maps"
	"math"
	"slices"
)

const (
	// bucketShift keeps 7 bits of a float's mantissa, so a bucket is under 1% wide.
	bucketShift = 52 - 7
	// negligible values are rounding error, and share one bucket.
	negligible = 1e-9
)

// histogram sums up values from 0 up in bounded memory. The zero value is empty.
type histogram struct {
	buckets    map[uint32]int64
	count      int64
	sum, worst float64
}

func (h *histogram) add(value float64) {
	if value < negligible {
		value = 0
	}
	if h.buckets == nil {
		h.buckets = map[uint32]int64{}
	}
	h.buckets[uint32(math.Float64bits(value)>>bucketShift)]++
	h.count++
	h.sum += value
	h.worst = max(h.worst, value)
}

func (h *histogram) merge(other *histogram) {
	if h.buckets == nil {
		h.buckets = map[uint32]int64{}
	}
	for bucket, count := range other.buckets {
		h.buckets[bucket] += count
	}
	h.count += other.count
	h.sum += other.sum
	h.worst = max(h.worst, other.worst)
}

func lowEdge(bucket uint32) float64 { return math.Float64frombits(uint64(bucket) << bucketShift) }

func (h *histogram) quantile(share float64) float64 {
	left := int64(math.Ceil(share * float64(h.count)))
	for _, bucket := range slices.Sorted(maps.Keys(h.buckets)) {
		if left -= h.buckets[bucket]; left <= 0 {
			return lowEdge(bucket)
		}
	}
	return 0
}

// meanUpTo leaves out the values above a limit, which is at least the median.
func (h *histogram) meanUpTo(limit float64) float64 {
	var sum, count float64
	for _, bucket := range slices.Sorted(maps.Keys(h.buckets)) {
		if value := lowEdge(bucket); value <= limit {
			sum += value * float64(h.buckets[bucket])
			count += float64(h.buckets[bucket])
		}
	}
	return sum / count
}
