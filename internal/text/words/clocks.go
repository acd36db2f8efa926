package words

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// ShortClock is [Clock] to the second.
func ShortClock(seconds float64) string {
	return strings.TrimSuffix(Clock(math.Round(seconds)), ".00")
}

// ExactClock is [Clock] to the millisecond.
func ExactClock(seconds float64) string {
	if seconds < 0 {
		return "-" + ExactClock(-seconds)
	}
	milliseconds := int64(math.Round(seconds * 1000))
	return fmt.Sprintf("%s.%03d", ShortClock(float64(milliseconds/1000)), milliseconds%1000)
}

// Seconds is [Duration] for a length of time in seconds, as records give it.
func Seconds(seconds float64) string {
	return Duration(time.Duration(math.Round(seconds * float64(time.Second))))
}
