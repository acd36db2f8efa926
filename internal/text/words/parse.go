package words

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a time from the start of a capture: "12s", "1m5s", "12.5",
// "1:05.5" or "1:02:05".
func ParseTime(text string) (time.Duration, error) {
	errFormat := errors.New("write a time from the start of the capture, such as 12s or 1:05.5")
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	parts := strings.Split(text, ":")
	var seconds float64
	for i, part := range parts {
		value, err := strconv.ParseFloat(part, 64)
		decimal := err == nil && strings.Trim(part, "0123456789.") == ""
		overflows := i > 0 && value >= 60
		if !decimal || overflows || i > 2 {
			return 0, errFormat
		}
		seconds = seconds*60 + value
	}
	if seconds >= math.MaxInt64/float64(time.Second) {
		return 0, errFormat
	}
	return time.Duration(math.Round(seconds * float64(time.Second))), nil
}
