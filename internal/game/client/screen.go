package client

import (
	"slices"
	"time"

	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

const (
	// interpolationDelay is how far behind the arriving snapshots others are drawn.
	interpolationDelay = 100 * time.Millisecond
	// maxCoast is how long extrapolation keeps going without a snapshot.
	maxCoast = time.Second
	// smoothing is the weight of the past in a running mean.
	smoothing = 8
)

// screen works out where to draw the other players.
type screen struct {
	// interval is the time between snapshots.
	interval time.Duration
	// offset turns the client's time into the server time of what then arrives.
	offset    time.Duration
	hasOffset bool

	roundTrip time.Duration
	sentAt    [256]time.Duration
	// nextSeq is that of the next input packet, and firstOpen that of the first
	// which can still time the round trip.
	nextSeq, firstOpen int64

	// arrived is when the newest snapshot did, and courses what it began.
	arrived        time.Duration
	courses, spare []course
}

// course takes an extrapolated entity from where it was drawn when a snapshot
// arrived to where it should be when the next one does.
type course struct {
	entity   int64
	from, to sim.Vec
}

func (s *screen) sent(seq int64, now time.Duration) {
	if s.nextSeq == 0 {
		s.firstOpen = seq
	}
	s.sentAt[seq%int64(len(s.sentAt))], s.nextSeq = now, seq+1
}

// acked takes when a packet's ack would have come, had the server not held it.
func (s *screen) acked(seq int64, at time.Duration) {
	if seq < s.firstOpen || seq >= s.nextSeq || s.nextSeq-seq > int64(len(s.sentAt)) {
		return
	}
	sample := max(at-s.sentAt[seq%int64(len(s.sentAt))], 0)
	if s.firstOpen = seq + 1; s.roundTrip == 0 {
		s.roundTrip = sample
	}
	s.roundTrip += (sample - s.roundTrip) / smoothing
}

// projection is how far ahead of a snapshot extrapolation aims.
func (s *screen) projection() time.Duration { return s.roundTrip/2 + s.interval }

// steer sets a new course for every entity of the newest snapshot.
func (s *screen) steer(now time.Duration, entities []wire.Entity) {
	next := s.spare[:0]
	for i := range entities {
		pos := entities[i].Body().Pos
		c := course{entity: entities[i].ID, from: pos, to: pos.Add(entities[i].Velocity().Scale(s.projection().Microseconds(), 1e6))}
		if drawn, ok := s.along(c.entity, now); ok && wire.Glides(drawn, pos) {
			c.from = drawn
		}
		next = append(next, c)
	}
	s.courses, s.spare, s.arrived = next, s.courses, now
}

// along returns where an entity's course has taken it.
func (s *screen) along(entity int64, now time.Duration) (pos sim.Vec, ok bool) {
	i := slices.IndexFunc(s.courses, func(c course) bool { return c.entity == entity })
	if i < 0 {
		return pos, false
	}
	c := &s.courses[i]
	return c.from.Add(c.to.Sub(c.from).Scale(min(now-s.arrived, maxCoast).Microseconds(), s.interval.Microseconds())), true
}

// see takes the newest snapshot.
func (c *Client) see(now time.Duration, frame wire.Frame) {
	s := &c.screen
	if c.view.Rules == nil {
		return
	}
	offset := link.TickTime(frame.Tick, c.view.Rules.TickRate) - now
	if !s.hasOffset {
		s.offset, s.hasOffset = offset, true
	}
	s.offset += (offset - s.offset) / smoothing
	if c.opts.View == wire.ViewExtrapolated {
		s.steer(now, frame.Entities)
	}
}

// draw puts the other players into the view.
func (c *Client) draw(now time.Duration) {
	view, s := &c.view, &c.screen
	inTicks := func(d time.Duration) wire.ViewTime {
		return wire.ViewTime(d.Microseconds()*view.Rules.TickRate) * wire.ViewTick / 1e6
	}
	if c.opts.View == wire.ViewInterpolated {
		at := max(inTicks(now+s.offset-interpolationDelay), view.Time)
		older, newer := c.snapshots.around(at)
		view.Time = wire.Clamp(at, older, newer)
		view.Others = wire.Interpolate(view.Others[:0], older, newer, view.Time)
		return
	}
	newest := c.snapshots.slot(c.snapshots.newest)
	view.Others, view.Time = append(view.Others[:0], newest.entities...), wire.ViewTime(newest.tick)*wire.ViewTick
	if len(s.courses) > 0 {
		view.Time += inTicks(s.roundTrip/2 + min(now-s.arrived, maxCoast))
	}
	for i := range view.Others {
		if pos, ok := s.along(view.Others[i].ID, now); ok {
			view.Others[i].Place(pos)
		}
	}
}
