package view

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/analysis/floorplan"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/analysis/statediff"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const closeZoom, maxWorldZoom = 2, 10

// worldView is the game from above, at the cursor.
type worldView struct {
	// zoom doubles the scale with each step; at 0 the whole world fits.
	zoom   int
	camera camera
	// entity is the one whose fields are shown, or nil for the player.
	entity *int64
	focus  focus
	list   widget.List
	fields widget.Pager

	floor  session.Job[floorKey, *floorplan.Plan]
	stored session.Job[int64, []*record.Snapshot]

	overlay smoothingOverlay
	// wantsMover asks for the entity that shows the overlay best to be chosen,
	// and wantsTarget for that of the shot, once they are known.
	wantsMover, wantsTarget bool
}

type floorKey struct {
	conn  int
	setup string
}

func newWorldView() *worldView {
	return &worldView{overlay: smoothingOverlay{delay: smoothing.DefaultDelay * 1000}}
}

func (*worldView) Tab() session.Tab { return session.Tab{Title: "World"} }

func snapshotAtCursor(s *session.Session) *timeline.Snapshot {
	return s.Conn.Index.SnapshotFor(s.Cursor.Time, s.Cursor.Frame)
}

func (v *worldView) Prepare(s *session.Session) {
	snapshot := snapshotAtCursor(s)
	if snapshot == nil {
		return
	}
	v.followMover(s)
	v.followTarget(s)
	v.overlay.prepare(s, max(snapshot.Time, s.Cursor.Time), v.entity)
	if !s.HasBytes() {
		seeker, frame := s.Conn.Seeker, snapshot.Frame
		v.stored.Want(s, frame, func(ctx context.Context) ([]*record.Snapshot, error) { return seeker.Snapshots(ctx, frame, frame) })
		return
	}
	s.WantDetail(snapshot.Frame)
	if d := s.Conn.Detail.Value; d != nil && d.Settings != nil {
		game := s.Capture.Game(s.Conn.Conn)
		axes := floorplan.AxesFor(s.Conn.Traits.Up)
		v.floor.Want(s, floorKey{s.Conn.Conn, string(d.Settings.Setup)}, func(context.Context) (*floorplan.Plan, error) {
			return floorplan.Of(game, *d.Settings, axes), nil
		})
	}
}

// followMover zooms until interpolation lags some cells behind the fastest entity.
func (v *worldView) followMover(s *session.Session) {
	smoothed := v.overlay.current(s)
	if !v.wantsMover || smoothed == nil {
		return
	}
	v.wantsMover = false
	if id, lag := smoothed.Fastest(); lag > 0 {
		const cells = 8
		v.follow(id, int(min(max(math.Log2(cells*v.camera.scale/lag), closeZoom), maxWorldZoom/2)))
	}
}

func (v *worldView) followTarget(s *session.Session) {
	if !v.wantsTarget || s.AwaitsShot() {
		return
	}
	v.wantsTarget = false
	if shot := recentShot(s); shot != nil && fates.ShotTarget(shot) != nil {
		v.follow(*fates.ShotTarget(shot), closeZoom)
	}
}

// follow chooses an entity, and zooms in unless the user has.
func (v *worldView) follow(entity int64, zoom int) {
	v.entity = &entity
	v.zoom = cmp.Or(v.zoom, zoom)
}

// state returns the world as last rebuilt, or nil.
func (v *worldView) state(s *session.Session) *record.Snapshot {
	if d := s.Conn.Detail.Value; d != nil && len(d.States) > 0 {
		return d.States[len(d.States)-1].Snapshot
	}
	if stored := v.stored.Value; len(stored) > 0 && stored[0].Conn == s.Conn.Conn {
		return stored[len(stored)-1]
	}
	return nil
}

// bodies returns what is in the world, and selects the row of the chosen one.
func (v *worldView) bodies(s *session.Session) []statediff.Body {
	state := v.state(s)
	if state == nil {
		return nil
	}
	bodies := statediff.Distinct(state)
	isChosen := func(b statediff.Body) bool { return v.entity != nil && !b.Player && b.ID == *v.entity }
	v.list.Selected = max(0, slices.IndexFunc(bodies, isChosen))
	return bodies
}

func (v *worldView) pick(b statediff.Body) {
	v.entity = nil
	if !b.Player {
		v.entity = &b.ID
	}
}

func (v *worldView) Act(s *session.Session, a keymap.Action) bool {
	switch a {
	case keymap.Up, keymap.Down:
		if v.focus == onText {
			return v.fields.Scroll(a)
		}
		bodies := v.bodies(s)
		moved := v.list.Move(a, len(bodies))
		if moved {
			v.pick(bodies[v.list.Selected])
		}
	case keymap.NextPane, keymap.PreviousPane:
		v.focus = v.focus.other()
	case keymap.ZoomIn:
		v.zoom = min(v.zoom+1, maxWorldZoom)
	case keymap.ZoomOut:
		v.zoom = max(v.zoom-1, 0)
	case keymap.ZoomToFit:
		if v.zoom == 0 {
			v.zoom = closeZoom
		} else {
			v.zoom = 0
		}
	case keymap.ToggleSmoothing:
		v.setOverlay(!v.overlay.on)
	case keymap.ShorterDelay:
		v.setOverlay(true)
		v.overlay.changeDelay(-delayStep)
	case keymap.LongerDelay:
		v.setOverlay(true)
		v.overlay.changeDelay(delayStep)
	case keymap.NextShot, keymap.PreviousShot:
		s.StepShot(a == keymap.NextShot)
		v.wantsTarget = true
	case keymap.Open:
		if snapshot := snapshotAtCursor(s); snapshot != nil {
			s.MoveTo(snapshot.Time, snapshot.Frame)
			s.Show(session.PacketsTab)
		}
	default:
		columnsInASecond := int(math.Ceil(1 / s.Conn.Index.Period()))
		return s.MoveAlong(a, 1, columnsInASecond)
	}
	return true
}

// setOverlay looks for an entity to show the overlay on, if that is coming on and none is chosen.
func (v *worldView) setOverlay(on bool) {
	v.wantsMover = on && !v.overlay.on && v.entity == nil
	v.overlay.on = on
}

func (v *worldView) Hints(s *session.Session) []keymap.Hint {
	arrows, otherPane := "entity", "fields"
	if v.focus == onText {
		arrows, otherPane = "scroll", "entities"
	}
	overlay := keymap.HintFor("smoothing", keymap.ToggleSmoothing)
	if v.overlay.on {
		overlay = keymap.HintFor("delay", keymap.ShorterDelay, keymap.LongerDelay)
	}
	hints := withShotHint(s, []keymap.Hint{
		keymap.HintFor("step", keymap.Left, keymap.Right),
		keymap.HintFor(arrows, keymap.Up, keymap.Down),
		keymap.HintFor("zoom", keymap.ZoomIn, keymap.ZoomOut),
		overlay,
	})
	hints = append(hints,
		keymap.HintFor("finding", keymap.NextFinding),
		keymap.HintFor(otherPane, keymap.NextPane),
		keymap.HintFor("packet", keymap.Open),
	)
	switch {
	case s.Streaming():
		return hints
	case s.Playing():
		return slices.Insert(hints, 0, keymap.HintFor("pause", keymap.Play))
	}
	return slices.Insert(hints, 0, keymap.HintFor("play", keymap.Play))
}

func (v *worldView) Selected(s *session.Session) string {
	bodies := v.bodies(s)
	if len(bodies) == 0 {
		return ""
	}
	chosen := bodies[v.list.Selected]
	return chosen.Name + "\n" + widget.PlainText(bodyLines(chosen, widget.ProseWidth))
}
