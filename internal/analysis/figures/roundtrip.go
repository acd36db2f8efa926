package figures

import (
	"fmt"
	"math"

	"github.com/tickscope/tickscope/dissect/record"
)

// RoundTrip returns the mean and the jitter as "149 ±12 ms", or "" if there are
// none. It leaves out a jitter that the capture's timestamps are too coarse to show.
func RoundTrip(rtt *record.RoundTrip) string {
	switch {
	case rtt == nil:
		return ""
	case rtt.Resolution > 0:
		return RoundTripTime(rtt, rtt.Mean)
	}
	return fmt.Sprintf("%s%.0f ±%.0f ms", roundTripMark(rtt), rtt.Mean, rtt.Jitter)
}

// RoundTripTime returns one of a connection's round trips as "149 ms", no finer
// than the capture's timestamps. rtt may be nil.
func RoundTripTime(rtt *record.RoundTrip, milliseconds float64) string {
	if rtt != nil && rtt.Resolution > 0 {
		milliseconds = max(math.Round(milliseconds/rtt.Resolution), 1) * rtt.Resolution
	}
	return fmt.Sprintf("%s%.0f ms", roundTripMark(rtt), milliseconds)
}

// RoundTripRange returns the like of "40 ms to 70 ms", or one time if the two look the same.
func RoundTripRange(rtt *record.RoundTrip, least, most float64) string {
	from, to := RoundTripTime(rtt, least), RoundTripTime(rtt, most)
	if from == to {
		return from
	}
	return from + " to " + to
}

// RoundTripP95 returns what 95% of the round trips stay within, or "" if that is not known.
func RoundTripP95(rtt *record.RoundTrip) string {
	if rtt == nil || rtt.P95 == 0 {
		return ""
	}
	return RoundTripTime(rtt, rtt.P95)
}

func roundTripMark(rtt *record.RoundTrip) (marks string) {
	if rtt != nil && rtt.IncludesWait {
		marks = atMost
	}
	if rtt != nil && rtt.Resolution > 0 {
		marks += about
	}
	return marks
}
