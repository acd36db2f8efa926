package view

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const closeZoom, maxWorldZoom = 2, 10

// WorldView is the game from above, at the cursor.
type WorldView struct {
	// zoom doubles the scale with each step; at 0 the whole world fits.
	zoom int
	// entity is the one whose fields are shown, unless that is the player.
	Entity    int64
	hasEntity bool
	list      widget.List
	fields    widget.Pager
	reading   bool

	floor  session.Job[floorKey, *floorPlan]
	stored session.Job[int64, []*record.Snapshot]
	camera Camera

	Overlay smoothingOverlay
	// wantsMover asks for the entity that shows the overlay best to be chosen,
	// and wantsTarget for that of the shot.
	wantsMover, wantsTarget bool
}

type floorKey struct {
	conn  int
	setup string
}

func NewWorldView() *WorldView {
	return &WorldView{Overlay: smoothingOverlay{delay: smoothing.DefaultDelay * 1000}}
}

func (*WorldView) Title() string { return "World" }

// snapshotAtCursor returns the snapshot that goes with the cursor, or nil: the one
// in its frame, the one that applies its input, or else the newest.
func snapshotAtCursor(s *session.Session) *timeline.Snapshot {
	index := s.Conn.Index
	newest := index.SnapshotAt(s.Cursor.Time)
	if newest != nil && newest.Frame == s.Cursor.Frame {
		return newest
	}
	if t := s.Tick(); t != nil && t.Captured() && t.Fate() != record.InputLost && t.Fate() != record.InputRecovered {
		if applying := index.Applying(t); applying != nil {
			return applying
		}
	}
	if newest == nil && len(index.Snapshots) > 0 {
		return &index.Snapshots[0]
	}
	return newest
}

func (v *WorldView) Prepare(s *session.Session) {
	snapshot := snapshotAtCursor(s)
	if snapshot == nil {
		return
	}
	if scene := v.Overlay.current(s); scene != nil && v.wantsMover {
		if id, trails := scene.fastest(); trails > 0 {
			const cells = 8
			v.follow(id, int(min(max(math.Log2(cells*v.camera.Scale/trails), closeZoom), maxWorldZoom/2)))
		}
		v.wantsMover = false
	}
	if v.wantsTarget && s.Cursor.ShotIn == nil {
		if shot := s.RecentShot(); shot != nil && shotTarget(shot) != nil {
			v.follow(*shotTarget(shot), closeZoom)
		}
		v.wantsTarget = false
	}
	v.Overlay.Prepare(s, max(snapshot.Time, s.Cursor.Time), v.Entity)
	if !s.HasBytes() {
		seeker, frame := s.Conn.Seeker, snapshot.Frame
		v.stored.Want(s, frame, func(ctx context.Context) ([]*record.Snapshot, error) { return seeker.Snapshots(ctx, frame, frame) })
		return
	}
	s.Conn.WantDetail(s, snapshot.Frame)
	if d := s.Conn.Detail.Value; d != nil && d.Settings != nil {
		game, up := s.Capture.Game(s.Conn.Conn), s.Conn.Traits.Up
		v.floor.Want(s, floorKey{s.Conn.Conn, string(d.Settings.Setup)}, func(context.Context) (*floorPlan, error) {
			return planOf(game, *d.Settings, up), nil
		})
	}
}

// follow chooses an entity, and zooms in unless the user has.
func (v *WorldView) follow(entity int64, zoom int) {
	v.Entity, v.hasEntity, v.zoom = entity, true, cmp.Or(v.zoom, zoom)
}

// state returns the world as last rebuilt, or nil.
func (v *WorldView) state(s *session.Session) *record.Snapshot {
	if d := s.Conn.Detail.Value; d != nil && len(d.States) > 0 {
		return d.States[len(d.States)-1].Snapshot
	}
	if stored := v.stored.Value; len(stored) > 0 && stored[0].Conn == s.Conn.Conn {
		return stored[len(stored)-1]
	}
	return nil
}

// bodies returns what is in the world, and selects the row of the chosen one.
func (v *WorldView) bodies(s *session.Session) []body {
	state := v.state(s)
	if state == nil {
		return nil
	}
	bodies := bodiesOf(state)
	v.list.Selected = max(0, slices.IndexFunc(bodies, func(b body) bool { return v.hasEntity && !b.player && b.id == v.Entity }))
	return bodies
}

func (v *WorldView) pick(b body) { v.Entity, v.hasEntity = b.id, !b.player }

func (v *WorldView) Act(s *session.Session, a keymap.Action) bool {
	switch a {
	case keymap.Up, keymap.Down:
		if v.reading {
			return v.fields.Scroll(a)
		}
		if bodies := v.bodies(s); v.list.Move(a, len(bodies)) {
			v.pick(bodies[v.list.Selected])
		}
	case keymap.NextPane, keymap.PreviousPane:
		v.reading = !v.reading
	case keymap.ZoomIn:
		v.zoom = min(v.zoom+1, maxWorldZoom)
	case keymap.ZoomOut:
		v.zoom = max(v.zoom-1, 0)
	case keymap.ZoomToFit:
		v.zoom = widget.Choose(v.zoom == 0, closeZoom, 0)
	case keymap.ToggleSmoothing:
		v.Overlay.on = !v.Overlay.on
		v.wantsMover = v.Overlay.on && !v.hasEntity
	case keymap.ShorterDelay, keymap.LongerDelay:
		v.wantsMover = !v.Overlay.on && !v.hasEntity
		v.Overlay.adjust(widget.Choose(a == keymap.LongerDelay, 1, -1))
	case keymap.NextShot, keymap.PreviousShot:
		s.StepShot(a == keymap.NextShot)
		v.wantsTarget = true
	case keymap.Open:
		if snapshot := snapshotAtCursor(s); snapshot != nil {
			s.MoveTo(snapshot.Time, snapshot.Frame)
			s.Show(session.PacketsID)
		}
	default:
		return s.MoveAlong(a, 1, int(math.Ceil(1/s.Conn.Index.Period())))
	}
	return true
}

func (v *WorldView) Hints(s *session.Session) []keymap.Hint {
	hints := []keymap.Hint{
		keymap.HintFor("step", keymap.Left, keymap.Right), keymap.HintFor(widget.Choose(v.reading, "scroll", "entity"), keymap.Up, keymap.Down), keymap.HintFor("zoom", keymap.ZoomIn, keymap.ZoomOut),
		widget.Choose(v.Overlay.on, keymap.HintFor("delay", keymap.ShorterDelay, keymap.LongerDelay), keymap.HintFor("smoothing", keymap.ToggleSmoothing)),
		keymap.HintFor("finding", keymap.NextFinding), keymap.HintFor(widget.Choose(v.reading, "entities", "fields"), keymap.NextPane), keymap.HintFor("packet", keymap.Open),
	}
	if s.ShooterHere() != nil {
		hints = slices.Insert(hints, 0, keymap.HintFor("the shot", keymap.NextShot))
	} else if s.Conn.Index.HasShots {
		hints = slices.Insert(hints, 4, keymap.HintFor("shot", keymap.NextShot, keymap.PreviousShot))
	}
	if s.Streaming() {
		return hints
	}
	return slices.Insert(hints, 0, keymap.HintFor(widget.Choose(s.Playing.On, "pause", "play"), keymap.Play))
}

func (v *WorldView) Selected(s *session.Session) string {
	if bodies := v.bodies(s); len(bodies) > 0 {
		return bodies[v.list.Selected].name + "\n" + widget.PlainText(fieldLines(bodies[v.list.Selected].fields, widget.ProseWidth))
	}
	return ""
}
