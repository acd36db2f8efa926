package figures

import (
	"fmt"

	"github.com/tickscope/tickscope/dissect/record"
)

// RoundTrip returns the mean as "149 ms", or "" if there is none. A mean that
// includes each end's wait to ack is an upper bound, and starts with "≤".
func RoundTrip(rtt *record.RoundTrip) string {
	if rtt == nil {
		return ""
	}
	return fmt.Sprintf("%s%.0f ms", upperBoundMark(rtt), rtt.Mean)
}

// RoundTripWithJitter is the summary's form of [RoundTrip]: "149 ±12 ms".
func RoundTripWithJitter(rtt *record.RoundTrip) string {
	if rtt == nil {
		return ""
	}
	return fmt.Sprintf("%s%.0f ±%.0f ms", upperBoundMark(rtt), rtt.Mean, rtt.Jitter)
}

// RoundTripWithRange adds the least and the greatest. It marks no upper bound.
func RoundTripWithRange(rtt *record.RoundTrip) string {
	if rtt == nil {
		return ""
	}
	return fmt.Sprintf("%.1f ms, from %.1f to %.1f, jitter %.1f", rtt.Mean, rtt.Min, rtt.Max, rtt.Jitter)
}

func upperBoundMark(rtt *record.RoundTrip) string {
	if rtt.IncludesWait {
		return "≤"
	}
	return ""
}
