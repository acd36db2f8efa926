package session

import (
	"time"

	"github.com/tickscope/tickscope/decode"
)

// WindowSize is how many values a [Window] remembers.
const WindowSize = 4096

// Window follows a counter, and remembers which of its latest values were seen.
// The zero value has seen none, and a copy goes on independently.
type Window struct {
	newest  int64
	started bool
	seen    [WindowSize / 64]uint64
}

// Started reports whether the counter has had any value.
func (w *Window) Started() bool { return w.started }

// Newest returns the highest value that the counter has reached.
func (w *Window) Newest() int64 { return w.newest }

// Unwrap widens a value that wraps at the given width.
func (w *Window) Unwrap(wire uint64, bits int) int64 {
	if !w.started {
		return int64(wire)
	}
	return decode.Unwrap(wire, bits, w.newest)
}

// Forgot reports whether a value is too old for the window to know of.
func (w *Window) Forgot(value int64) bool { return w.started && w.newest-value >= WindowSize }

// Holds reports whether a value is known to have been seen.
func (w *Window) Holds(value int64) bool {
	word, mask := w.bit(value)
	return value <= w.newest && !w.Forgot(value) && *word&mask != 0
}

// Advance notes that the counter has reached a value, seen or not.
func (w *Window) Advance(value int64) {
	if !w.started || value-w.newest >= WindowSize {
		*w = Window{newest: value, started: true}
	}
	for w.newest < value {
		w.newest++
		word, mask := w.bit(w.newest)
		*word &^= mask
	}
}

// Add notes a value as seen, and reports whether it is new.
func (w *Window) Add(value int64) bool {
	if w.Forgot(value) {
		// No sender lags so far, so the newest value was damaged.
		*w = Window{}
	}
	w.Advance(value)
	word, mask := w.bit(value)
	isNew := *word&mask == 0
	*word |= mask
	return isNew
}

func (w *Window) bit(value int64) (word *uint64, mask uint64) {
	place := uint64(value) % WindowSize
	return &w.seen[place/64], 1 << (place % 64)
}

// Plausible reports whether a counter can have advanced so far in so little
// time. A greater jump is a new numbering, not a loss.
func Plausible(advance int64, elapsed time.Duration) bool {
	const burst, perSecond, limit = 256, 1000, 1 << 15
	if advance <= burst {
		return true
	}
	return advance <= min(burst+int64(max(elapsed, 0).Seconds()*perSecond), limit)
}
