// Package words puts numbers and untrusted text into sentences.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/jsontext"
)

// Count returns the like of "1 packet" or "3 packets".
func Count[N int | int64 | uint64](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, Plural(n, noun, noun+"s"))
}

// Plural picks the form that goes with n.
func Plural[N int | int64 | uint64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Range returns "7" or "7-9".
func Range(first, last int64) string {
	if first == last {
		return strconv.FormatInt(first, 10)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

// Duration returns the like of "250 ms" or "1.2 s".
func Duration(d time.Duration) string {
	if d.Round(time.Millisecond) < time.Second {
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// Clock returns a time in the capture, given in seconds, as "1:05.50" or "1:02:05.50".
func Clock(seconds float64) string {
	if seconds < 0 {
		return "-" + Clock(-seconds)
	}
	hundredths := int64(math.Round(seconds * 100))
	whole := hundredths / 100
	if whole >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d.%02d", whole/3600, whole/60%60, whole%60, hundredths%100)
	}
	return fmt.Sprintf("%d:%02d.%02d", whole/60, whole%60, hundredths%100)
}

// Bytes returns the like of "512 B" or "1.2 MB", in powers of 1000.
func Bytes(n int64) string {
	size, unit := float64(n), "B"
	for _, larger := range []string{"kB", "MB", "GB", "TB"} {
		if math.Abs(size) < 1000 {
			break
		}
		size, unit = size/1000, larger
	}
	if unit == "B" {
		return fmt.Sprintf("%d B", n)
	}
	return fmt.Sprintf("%.1f %s", size, unit)
}

// Quantity returns a value to three decimals at most, with its unit if it has one.
func Quantity(value float64, unit string) string {
	text := strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64)
	if value != 0 && math.Abs(value) < 0.001 {
		text = strconv.FormatFloat(value, 'g', 2, 64)
	}
	switch unit {
	case "", "°":
		return text + unit
	default:
		return text + " " + unit
	}
}

// Value returns one of a protocol's values as a person would read it: a bitmap
// by the names of its bits, a number in its unit.
func Value(fields decode.Fields, i int) string {
	field := &fields.Layout.Fields[i]
	raw := fields.Raw[i]
	switch {
	case !fields.Known(i):
		return "unknown"
	case field.Kind == decode.KindText:
		return strconv.Quote(fields.TextAt(i))
	case len(field.BitNames) > 0 && raw == 0:
		return "none"
	case len(field.BitNames) > 0:
		return strings.Join(field.SetBits(uint64(raw)), "+")
	case field.Kind == decode.KindUint && field.Scale == 0 && field.Offset == 0 && field.Unit == "":
		return strconv.FormatUint(uint64(raw), 10)
	default:
		return Quantity(field.Scaled(raw), field.Unit)
	}
}

// Sender names the end that sends in a direction: "client" or "server".
func Sender(dir decode.Direction) string {
	if dir == decode.ClientToServer {
		return "client"
	}
	return "server"
}

// Receiver names the end that receives in a direction.
func Receiver(dir decode.Direction) string { return Sender(dir.Reverse()) }

// Clip cuts text that has more than the given number of characters, and marks the cut.
func Clip(text string, most int) string {
	if len(text) <= most || utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s…", most-1, text)
}

// Printable returns text from a capture with everything that a terminal would
// act on spelt out, as in "\x1b".
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, jsontext.Steers) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		invalid := r == utf8.RuneError && size == 1
		if invalid || jsontext.Steers(r) {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// More ends the description of the first of a run, of which n others followed.
func More(n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more like it)", n)
}

// Milliseconds converts a duration to milliseconds, to the microsecond.
func Milliseconds(d time.Duration) float64 {
	return float64(d.Round(time.Microsecond).Microseconds()) / 1000
}
