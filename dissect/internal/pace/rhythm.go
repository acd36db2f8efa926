package pace

import "time"

// rhythm is the usual interval of something that repeats, and its mean deviation.
type rhythm struct {
	last, interval, jitter time.Duration
	count                  int64
}

func (r *rhythm) add(at time.Duration) {
	gap := max(at-r.last, 0)
	r.last = at
	r.count++
	if r.count == 1 {
		return
	}
	if r.count > warmBeats {
		// One stall must not hide the next.
		gap = min(gap, 2*r.interval+time.Millisecond)
	}
	weight := time.Duration(min(r.count-1, smoothing))
	r.interval += (gap - r.interval) / weight
	r.jitter += ((gap - r.interval).Abs() - r.jitter) / weight
}

// longest returns the longest interval that is still usual.
func (r *rhythm) longest() time.Duration { return r.interval + 2*r.jitter }

// echo follows a counter of one end, such as its sequence, and how far the
// other end has confirmed it.
type echo struct {
	sent, confirmed       int64
	hasSent, hasConfirmed bool
	first                 int64
	firstAt, sentAt       time.Duration
}

func (e *echo) send(number int64, at time.Duration) {
	if !e.hasSent {
		e.first, e.firstAt = number, at
	} else if number <= e.sent {
		return
	}
	e.sent, e.sentAt = number, at
	e.hasSent = true
}

func (e *echo) confirm(number int64) {
	if !e.hasConfirmed || number > e.confirmed {
		e.confirmed, e.hasConfirmed = number, true
	}
}

func (e *echo) known() bool { return e.hasSent && e.hasConfirmed }

// behind returns how far the confirmations trail the counter.
func (e *echo) behind() int64 { return max(e.sent-e.confirmed, 0) }

// unit returns the mean time in which the counter rises by one, or 0.
func (e *echo) unit() time.Duration {
	if e.sent <= e.first {
		return 0
	}
	return (e.sentAt - e.firstAt) / time.Duration(max(e.sent-e.first, 1))
}

// age is behind as a time. It grows with the delay of the path beyond the capture point.
func (e *echo) age() time.Duration { return ticksTime(e.behind(), e.unit()) }
