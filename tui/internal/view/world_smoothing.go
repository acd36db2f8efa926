package view

import (
	"context"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/analysis/statediff"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

// The interpolation delay is in milliseconds.
const delayStep, longestDelay = 10, 5000

// smoothingOverlay shows where the client would have drawn the other entities,
// under interpolation and under extrapolation.
type smoothingOverlay struct {
	on    bool
	delay int

	timing   session.Memo[timingKey, timingResult]
	smoothed session.Job[smoothedKey, *timeline.Smoothed]
}

type timingKey struct {
	version session.IndexVersion
	rtt     *record.RoundTrip
}

type timingResult struct {
	timing smoothing.Timing
	err    error
}

type smoothedKey struct {
	version session.IndexVersion
	request timeline.Smoothing
}

func (o *smoothingOverlay) changeDelay(by int) { o.delay = min(max(o.delay+by, 0), longestDelay) }

func (o *smoothingOverlay) delaySeconds() float64 { return float64(o.delay) / 1000 }

func (o *smoothingOverlay) timingOf(c *session.Connection) (smoothing.Timing, error) {
	result := o.timing.Get(timingKey{c.Version(), c.RTT}, func() timingResult {
		timing, err := c.Index.Timing(c.RTT)
		return timingResult{timing, err}
	})
	return result.timing, result.err
}

// prepare has the entities smoothed for the instant whose state passes the
// capture point at a time. entity may be nil.
func (o *smoothingOverlay) prepare(s *session.Session, time float64, entity *int64) {
	if !o.on {
		return
	}
	timing, err := o.timingOf(s.Conn)
	if err != nil {
		return
	}
	request := timeline.Smoothing{Timing: timing, Now: time - timing.FromServer, Delay: o.delaySeconds()}
	if entity != nil {
		request.Entity = *entity
	}
	key := smoothedKey{s.Conn.Version(), request}
	if o.smoothed.Has(key) {
		return
	}
	stretch, seeker := request.Stretch(s.Conn.Index), s.Conn.Seeker
	o.smoothed.Want(s, key, func(ctx context.Context) (*timeline.Smoothed, error) { return request.Draw(ctx, seeker, stretch) })
}

// current returns the connection's last result, or nil.
func (o *smoothingOverlay) current(s *session.Session) *timeline.Smoothed {
	if !o.on || o.smoothed.Key.version.Index != s.Conn.Index {
		return nil
	}
	return o.smoothed.Value
}

// smoothedTracks returns an entity's three accounts.
func smoothedTracks(trail []smoothing.Drawn, now smoothing.Drawn) (interpolated, extrapolated, server track) {
	interpolated = track{name: "interpolated", dot: '∘', head: 'I', style: screen.Good}
	extrapolated = track{name: "extrapolated", dot: '+', head: 'E', style: screen.Warning}
	server = track{name: "server", dot: '·', head: '●', style: screen.Accent}
	for _, d := range append(slices.Clip(trail), now) {
		interpolated.Add(d.Interpolated)
		extrapolated.Add(d.Extrapolated)
		server.Add(d.Server)
	}
	return interpolated, extrapolated, server
}

// draw marks both methods for every entity, and returns the marks of the chosen
// one, which may be nil. Where the methods fall on an entity, it will cover them.
func (o *smoothingOverlay) draw(p plot, smoothed *timeline.Smoothed, chosen *smoothing.Drawn) []mark {
	var tracks []track
	if chosen != nil {
		var trail []smoothing.Drawn
		if o.smoothed.Key.request.Entity == chosen.ID {
			trail = smoothed.Trail
		}
		interpolated, extrapolated, server := smoothedTracks(trail, *chosen)
		// The server's is last, so the others show only where they part from it.
		tracks = []track{interpolated, extrapolated, server}
	}
	for _, t := range tracks {
		p.drawTrack(t)
	}
	for _, e := range smoothed.Entities {
		interpolated, extrapolated, _ := smoothedTracks(nil, e)
		for _, t := range []track{interpolated, extrapolated} {
			if t.Now != nil {
				p.drawAt(*t.Now, t.style.Symbol(t.head))
			}
		}
	}
	return p.marksApart(tracks)
}

// movedOn returns the bodies where they are at the overlay's instant, between two snapshots.
func movedOn(bodies []statediff.Body, smoothed *timeline.Smoothed) []statediff.Body {
	bodies = slices.Clone(bodies)
	for i, b := range bodies {
		if e := smoothed.Find(b.ID); e != nil && e.Server != nil && !b.Player {
			bodies[i].Pos = e.Server
		}
	}
	return bodies
}

// lines says for each method what it does, and how far off it has an entity, which may be nil.
func (o *smoothingOverlay) lines(c *session.Connection, e *smoothing.Drawn) []screen.Line {
	timing, err := o.timingOf(c)
	switch {
	case err != nil:
		return []screen.Line{screen.Warning.Linef("Interpolation and extrapolation cannot be drawn for this connection: %v.", err)}
	case o.smoothed.Err != nil:
		return []screen.Line{screen.Error.Line(o.smoothed.Err.Error())}
	}
	interpolated, extrapolated, _ := smoothedTracks(nil, smoothing.Drawn{})
	behind := screen.Line{
		interpolated.label(),
		screen.Dim.Textf("%.0f ms behind ", 1000*timing.Lag(o.delaySeconds())),
		screen.Bold.Textf("(delay %d ms)", o.delay),
	}
	ahead := screen.Line{extrapolated.label(), screen.Dim.Textf("%.0f ms ahead", 1000*timing.Projection())}
	if e != nil {
		behind = append(behind, howFarOff(e, e.Interpolated, c.Index.Unit))
		ahead = append(ahead, howFarOff(e, e.Extrapolated, c.Index.Unit))
		if e.Dry {
			behind = append(behind, screen.Warning.Text(", buffer dry"))
		}
	}
	return []screen.Line{behind, ahead}
}

func howFarOff(e *smoothing.Drawn, drawnAt *record.Position, unit string) screen.Span {
	switch {
	case e.Server == nil:
		return screen.Plain.Textf(": entity %d has no known true place", e.ID)
	case drawnAt == nil:
		return screen.Plain.Textf(": entity %d is not drawn", e.ID)
	}
	return screen.Plain.Textf(": entity %d is %s off", e.ID, distanceText(drawnAt.Distance(*e.Server), unit))
}
