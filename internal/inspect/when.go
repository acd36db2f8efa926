package inspect

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tickscope/tickscope/internal/text/words"
)

// RangeSlack is how far a range may reach beyond the capture, as one from
// @14:32 to @14:33 may. Beyond that, the day or the time zone is likely wrong.
const RangeSlack = time.Minute

var (
	timeOfDayLayouts = []string{"15:04:05", "15:04"}
	dateLayouts      = []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"}
)

type whenForm uint8

const (
	sinceStart whenForm = iota
	timeOfDay
	dated
)

// When is a moment as a user gives it: a time from the start of the capture, a
// local time of day such as "@14:32:05", or an RFC 3339 time. The zero value is the start.
type When struct {
	form    whenForm
	elapsed time.Duration
	clock   time.Time
}

// ParseWhen reads any form of a [When].
func ParseWhen(text string) (When, error) {
	clockText, hasAt := strings.CutPrefix(text, "@")
	for _, layout := range timeOfDayLayouts {
		clock, err := time.Parse(layout, clockText)
		if hasAt && err == nil {
			return When{form: timeOfDay, clock: clock}, nil
		}
	}
	// RFC 3339 allows lower case, and a space after the date.
	clockText = strings.ToUpper(strings.Replace(clockText, " ", "T", 1))
	for _, layout := range dateLayouts {
		clock, err := time.ParseInLocation(layout, clockText, time.Local)
		if err == nil {
			return When{form: dated, clock: clock}, nil
		}
	}
	elapsed, err := words.ParseTime(text)
	if err != nil {
		return When{}, errors.New("write a time from the start of the capture, such as 12s or 1:05.5, or by the clock, such as @14:32:05 or 2026-03-01T14:32:05Z")
	}
	return When{elapsed: elapsed}, nil
}

// ByClock reports whether the moment depends on when the capture starts.
func (w When) ByClock() bool { return w.form != sinceStart }

// Since returns the time from a capture's start. A time of day means the first
// such time in the capture, or one just before it.
func (w When) Since(start time.Time) time.Duration {
	switch w.form {
	case dated:
		return w.clock.Sub(start)
	case timeOfDay:
		earliest := start.Add(-RangeSlack).Local()
		at := w.onDay(earliest)
		if at.Before(earliest) {
			at = w.onDay(earliest.AddDate(0, 0, 1))
		}
		return at.Sub(start)
	case sinceStart:
	}
	return w.elapsed
}

func (w When) onDay(day time.Time) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), w.clock.Hour(), w.clock.Minute(), w.clock.Second(), w.clock.Nanosecond(), time.Local)
}

// Within fails if a time by the clock lies outside a capture, which has the given
// start and length. It may lie as far before and after it as early and late say.
func (w When) Within(start time.Time, length, early, late time.Duration) error {
	if w.ByClock() && start.IsZero() {
		return fmt.Errorf("%v cannot be placed, since the input does not say when it was captured; give a time from its start, such as 30s", w)
	}
	at := w.Since(start)
	if !w.ByClock() || (at >= -early && at <= length+late) {
		return nil
	}
	err := fmt.Errorf("%v is outside the capture, which runs from %s to %s", w, LocalTime(start), LocalTime(start.Add(length)))
	return AbsentError{Err: err}
}

// LocalTime returns the like of "2026-03-01T14:32:05.25+01:00", which [ParseWhen] reads.
func LocalTime(t time.Time) string { return t.Local().Format("2006-01-02T15:04:05.999Z07:00") }

func (w When) String() string {
	switch w.form {
	case dated:
		return w.clock.Format(time.RFC3339Nano)
	case timeOfDay:
		return w.clock.Format("@15:04:05.999999999")
	case sinceStart:
	}
	return w.elapsed.String()
}
