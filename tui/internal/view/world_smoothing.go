package view

import (
	"context"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const (
	// The interpolation delay is in milliseconds.
	delayStep, longestDelay = 10, 5000
	// The chosen entity's trails reach back drawnTrail seconds, in drawnSteps.
	drawnTrail, drawnSteps = 1.0, 30
)

// smoothingOverlay shows where the client would have drawn the other entities,
// under interpolation and under extrapolation.
type smoothingOverlay struct {
	on    bool
	delay int

	timing session.Memo[timingKey, timingResult]
	Scene  session.Job[sceneKey, *DrawnScene]
}

type timingKey struct {
	session.IndexVersion
	rtt *record.RoundTrip
}

type timingResult struct {
	smoothing.Timing
	err error
}

type sceneKey struct {
	session.IndexVersion
	Timing     smoothing.Timing
	Now, Delay float64
	entity     int64
}

// DrawnScene is every entity at one instant, and the way of one of them there.
type DrawnScene struct {
	// before is every entity at the time that interpolation shows.
	Entities, before []smoothing.Drawn
	trail            []smoothing.Drawn
}

func (o *smoothingOverlay) adjust(steps int) {
	o.on, o.delay = true, min(max(o.delay+steps*delayStep, 0), longestDelay)
}

func (o *smoothingOverlay) timingOf(c *session.Connection) timingResult {
	return o.timing.Get(timingKey{c.Version(), c.RTT}, func() timingResult {
		timing, err := c.Index.Timing(c.RTT)
		return timingResult{timing, err}
	})
}

// Prepare has the scene worked out for the instant whose state passes the capture point at a time.
func (o *smoothingOverlay) Prepare(s *session.Session, time float64, entity int64) {
	if !o.on || o.timingOf(s.Conn).err != nil {
		return
	}
	timing := o.timingOf(s.Conn).Timing
	key := sceneKey{s.Conn.Version(), timing, time - timing.FromServer, float64(o.delay) / 1000, entity}
	if o.Scene.Has(key) {
		return
	}
	from, to := timing.Window(key.Now, key.Delay)
	stretch, seeker := s.Conn.Index.Stretch(from-drawnTrail, to), s.Conn.Seeker
	o.Scene.Want(s, key, func(ctx context.Context) (*DrawnScene, error) { return key.build(ctx, seeker, stretch) })
}

func (key sceneKey) build(ctx context.Context, seeker *timeline.Seeker, stretch timeline.Stretch) (*DrawnScene, error) {
	snapshots, err := seeker.Snapshots(ctx, stretch.First, stretch.Last)
	if err != nil {
		return nil, err
	}
	all, one := make([]smoothing.Sighting, len(snapshots)), make([]smoothing.Sighting, len(snapshots))
	for i, snapshot := range snapshots {
		alone := *snapshot
		alone.Entities = slices.DeleteFunc(slices.Clone(snapshot.Entities), func(e record.Entity) bool { return e.ID != key.entity })
		lost := stretch.Lost[snapshot.Frame]
		all[i], one[i] = smoothing.Sighting{Snapshot: snapshot, Lost: lost}, smoothing.Sighting{Snapshot: &alone, Lost: lost}
	}
	scene := &DrawnScene{
		Entities: smoothing.Draw(key.Timing, key.Delay, key.Now, all),
		before:   smoothing.Draw(key.Timing, key.Delay, key.Now-key.Timing.Lag(key.Delay), all),
	}
	for step := drawnSteps; step > 0; step-- {
		scene.trail = append(scene.trail, smoothing.Draw(key.Timing, key.Delay, key.Now-drawnTrail*float64(step)/drawnSteps, one)...)
	}
	return scene, nil
}

// current returns the last scene of the connection, or nil.
func (o *smoothingOverlay) current(s *session.Session) *DrawnScene {
	if !o.on || o.Scene.Key.Index != s.Conn.Index {
		return nil
	}
	return o.Scene.Value
}

func (d *DrawnScene) Find(id int64) *smoothing.Drawn {
	if i := slices.IndexFunc(d.Entities, func(e smoothing.Drawn) bool { return e.ID == id }); i >= 0 {
		return &d.Entities[i]
	}
	return nil
}

// fastest returns the entity that moves most, with how far interpolation trails
// it, or 0 if none moves. One that has just jumped does not count.
func (d *DrawnScene) fastest() (id int64, trails float64) {
	for _, before := range d.before {
		if e := d.Find(before.ID); e != nil && e.Server != nil && e.Interpolated != nil && before.Server != nil {
			if distance := min(e.Server.Distance(*e.Interpolated), e.Server.Distance(*before.Server)); distance > trails {
				id, trails = e.ID, distance
			}
		}
	}
	return id, trails
}

// drawnTracks returns an entity's three accounts. The server's is last, so the
// others show only where they part from it.
func drawnTracks(trail []smoothing.Drawn, now smoothing.Drawn) []track {
	tracks := []track{
		{name: "interpolated", dot: '∘', head: 'I', style: screen.Good},
		{name: "extrapolated", dot: '+', head: 'E', style: screen.Warning},
		{name: "server", dot: '·', head: '●', style: screen.Accent},
	}
	for _, d := range append(slices.Clip(trail), now) {
		tracks[0].add(d.Interpolated)
		tracks[1].add(d.Extrapolated)
		tracks[2].add(d.Server)
	}
	return tracks
}

// drawOthers marks both methods for every entity. Where they fall on the entity, it covers them.
func (d *DrawnScene) drawOthers(p Plot) {
	for _, e := range d.Entities {
		for _, t := range drawnTracks(nil, e)[:2] {
			if t.now != nil {
				x, y := p.cell(*t.now)
				p.Put(x, y, t.head, t.style)
			}
		}
	}
}

// lines says for each method what it does, and how far off it has an entity, which may be nil.
func (o *smoothingOverlay) lines(s *session.Session, e *smoothing.Drawn) []screen.Line {
	timing := o.timingOf(s.Conn)
	switch {
	case timing.err != nil:
		return []screen.Line{{screen.Warning.Textf("Interpolation and extrapolation cannot be drawn for this connection: %v.", timing.err)}}
	case o.Scene.Err != nil:
		return []screen.Line{{screen.Error.Text(o.Scene.Err.Error())}}
	}
	tracks := drawnTracks(nil, *widget.Choose(e != nil, e, &smoothing.Drawn{}))
	lines := []screen.Line{
		{tracks[0].label(), screen.Dim.Textf("%.0f ms behind ", 1000*timing.Lag(float64(o.delay)/1000)), screen.Bold.Textf("(delay %d ms)", o.delay)},
		{tracks[1].label(), screen.Dim.Textf("%.0f ms ahead", 1000*timing.Projection())},
	}
	for i := 0; e != nil && i < len(lines); i++ {
		how := "is not drawn"
		if e.Server == nil {
			how = "has no known true place"
		} else if drawn := tracks[i].now; drawn != nil {
			how = "is " + DistanceText(drawn.Distance(*e.Server), s.Conn.Index.Unit) + " off"
		}
		lines[i] = append(lines[i], screen.Plain.Textf(": entity %d %s", e.ID, how))
	}
	if e != nil && e.Dry {
		lines[0] = append(lines[0], screen.Warning.Text(", buffer dry"))
	}
	return lines
}
