package smoothing

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// maxWaiting bounds the updates, and maxPlaced the positions, that wait so that
	// later ones can set the clock. Usually they wait for longestPause.
	maxWaiting, maxPlaced = 4096, 1 << 20
	// The server's clock is set against the capture's every resync updates, and
	// follows it by at most the share slew, so that speeds stay true.
	resync, slew = 32, 0.02
	// stall is how late updates must come, and stay, for the server to have stood still.
	stall = 0.05
)

// Options say what to measure.
type Options struct {
	// Delay is how far interpolation runs behind the arrival of snapshots.
	Delay float64
	// Covers reports whether an instant is to be measured. Nil means all.
	Covers func(time float64) bool
	// RoundTrip replaces the measured round trip, unless it is nil.
	RoundTrip *time.Duration
}

// roundTrip applies RoundTrip, keeping the capture point where it was measured to be.
func (o *Options) roundTrip(measured *record.RoundTrip) *record.RoundTrip {
	if o.RoundTrip == nil {
		return measured
	}
	given := &record.RoundTrip{Mean: words.Milliseconds(*o.RoundTrip)}
	if measured != nil && measured.Mean > 0 {
		given.ClientSide = given.Mean * measured.ClientSide / measured.Mean
		given.Jitter = measured.Jitter
	}
	return given
}

func (o *Options) covers(time float64) bool { return o.Covers == nil || o.Covers(time) }

// Meter measures both methods over one connection, in bounded memory.
type Meter struct {
	scorer
	tracker tracker
	// buffer is a track with a point for every update.
	buffer *track

	stretch stretch
	// waiting and played are the updates after and before the one being
	// measured, in the server's order. Those played have lost their entities.
	waiting, played []*update
	placed          int
	// spare is the storage of the entities that were played last.
	spare []placed

	// at is the time of the last update played, and drift what it has yet to gain.
	at, drift float64
	count     int
}

// NewMeter returns a meter for a connection with the given timing.
func NewMeter(timing Timing, options Options) *Meter {
	m := &Meter{scorer: scorer{timing: timing, options: options}, buffer: &track{}}
	m.tracker = tracker{timing: timing, ended: m.endTrack}
	return m
}

// Add takes the connection's next whole snapshot, and keeps nothing of it.
func (m *Meter) Add(snapshot *record.Snapshot, fate Fate) {
	if snapshot.Filler {
		m.stretch = stretch{}
		return
	}
	u := newUpdate(snapshot, m.spare)
	m.spare = nil
	if m.stretch.add(u, m.timing) {
		m.endStretch()
	}
	u.fate = fate
	if len(m.played) > 0 && m.timing.since(m.played[len(m.played)-1], u) <= 0 {
		return
	}
	var inserted bool
	m.waiting, inserted = insertByTick(m.waiting, u)
	if !inserted {
		return
	}
	m.placed += len(u.entities)
	for len(m.waiting) > 1 && (u.captured-m.waiting[0].captured > longestPause || len(m.waiting) > maxWaiting || m.placed > maxPlaced) {
		m.play()
	}
}

// play measures up to the oldest waiting update.
func (m *Meter) play() {
	u := m.waiting[0]
	m.setClock(u)
	m.waiting[0], m.waiting = nil, m.waiting[1:]
	var next *update
	if len(m.waiting) > 0 {
		next = m.waiting[0]
	}
	m.tracker.add(u, next, m.at)
	m.buffer.add(point{at: m.at, arrival: m.timing.arrival(u, m.at)})
	m.frames(m.buffer, m.at, m.watchBuffer)
	// Overshoot looks an interval ahead.
	until := m.at - m.timing.Interval
	for _, k := range m.tracker.moving {
		m.advance(k, until, m.tracker.pace.usual)
	}
	m.tracker.still.forget(until - m.lag() - m.timing.Interval)
	if m.options.covers(u.captured) {
		m.tally.addUpdate(u)
	}

	m.placed -= len(u.entities)
	m.spare = u.entities
	u.entities = nil
	m.played = append(m.played, u)
	for len(m.played) > 1 && (u.captured-m.played[0].captured > longestPause || len(m.played) > maxWaiting) {
		m.played = m.played[1:]
	}
}

// setClock moves on to the time of an update: by its tick, which is free of
// jitter, and slowly toward the capture times around it, since clocks drift.
func (m *Meter) setClock(u *update) {
	m.count++
	if len(m.played) == 0 {
		m.at, m.drift = m.origin(u), 0
		return
	}
	step := m.timing.since(m.played[len(m.played)-1], u)
	if expected := m.at + step; u.captured-m.timing.FromServer > expected+stall {
		// The ticks lose the time for good only if most later updates are as late.
		if lost := m.timing.origin(u, m.waiting) - expected; lost > stall && m.waiting[len(m.waiting)-1].captured-u.captured > longestReorder {
			m.at += min(lost, u.captured-m.timing.FromServer-expected)
			m.drift, m.played = 0, m.played[len(m.played)-1:]
		}
	}
	if m.count%resync == 0 {
		m.drift = m.origin(u) - (m.at + step)
	}
	gain := max(-slew*step, min(m.drift, slew*step))
	m.drift -= gain
	m.at = max(m.at+step+gain, math.Nextafter(m.at, math.Inf(1)), m.at+shortestTick/2)
}

// origin looks no further ahead than back, lest a coming stall move the clock early.
func (m *Meter) origin(u *update) float64 {
	return m.timing.origin(u, m.played, m.waiting[:min(len(m.waiting), max(len(m.played), resync))])
}

func (m *Meter) endTrack(k *track, teleported bool) {
	if k.top > 0 {
		m.advance(k, k.last().at, m.tracker.pace.usual)
		m.endSwing(k)
	}
	if teleported && m.options.covers(m.at) {
		m.tally.teleports++
	}
}

func (m *Meter) endStretch() {
	for len(m.waiting) > 0 {
		m.play()
	}
	m.tracker.finish()
	m.played, m.buffer = nil, &track{}
}

// Finish measures what is left and returns the sums, or says why there are none.
func (m *Meter) Finish() (*Tally, error) {
	m.endStretch()
	switch {
	case m.tally.snapshots == 0:
		return nil, ErrNoSnapshots
	case m.tally.positions == 0:
		return nil, ErrNoPositions
	case m.tally.paths == 0:
		return nil, ErrNoMotion
	}
	return &m.tally, nil
}
