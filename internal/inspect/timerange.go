package inspect

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// TimeRange is a range of seconds from the start of the capture. It includes
// both ends, and an open end is infinite.
type TimeRange struct{ From, To float64 }

// Between returns the range from one time to another.
func Between(from, to float64) TimeRange { return TimeRange{From: from, To: to} }

// AllTime returns the range that is open at both ends.
func AllTime() TimeRange { return Between(math.Inf(-1), math.Inf(1)) }

// OptionalRange returns the range between two limits, where 0 means no limit.
// With neither it returns nil.
func OptionalRange(from, to time.Duration) *TimeRange {
	if from == 0 && to == 0 {
		return nil
	}
	times := AllTime()
	if from != 0 {
		times.From = record.Seconds(from)
	}
	if to != 0 {
		times.To = record.Seconds(to)
	}
	return &times
}

// TimesOf returns the times that a record is about. For a packet that the
// capture lacks, that is when it was due.
func TimesOf(rec record.Record) TimeRange {
	located, ok := rec.(record.Located)
	if !ok {
		return TimeRange{}
	}
	return Between(record.Span(located))
}

// Holds reports whether a time lies in the range.
func (r TimeRange) Holds(at float64) bool { return at >= r.From && at <= r.To }

// Covers reports whether all of another range lies in this one.
func (r TimeRange) Covers(other TimeRange) bool { return r.Holds(other.From) && r.Holds(other.To) }

// Overlaps reports whether the ranges have a time in common.
func (r TimeRange) Overlaps(other TimeRange) bool { return other.To >= r.From && other.From <= r.To }

// Intersect returns the part that both ranges share. If there is none, the result holds no time.
func (r TimeRange) Intersect(other TimeRange) TimeRange {
	return Between(max(r.From, other.From), min(r.To, other.To))
}

// String returns the like of "0:05.00-0:12.50", or "from 0:05.00" if the end is open.
func (r TimeRange) String() string {
	from := r.From
	if math.IsInf(from, -1) {
		from = 0
	}
	if math.IsInf(r.To, 1) {
		return "from " + words.Clock(from)
	}
	return words.Clock(from) + "-" + words.Clock(r.To)
}
