package tui

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

const maxWorldZoom = 10

// worldView is the game from above, at the cursor.
type worldView struct {
	// zoom doubles the scale with each step; at 0 the whole world fits.
	zoom int
	// entity is the one whose fields are shown, unless that is the player.
	entity    int64
	hasEntity bool
	list      list
	fields    pager
	reading   bool

	floor  job[floorKey, *floorPlan]
	stored job[int, []*record.Snapshot]
	camera camera
}

type floorKey struct {
	conn  int
	setup string
}

func newWorldView() *worldView { return &worldView{} }

func (*worldView) title() string { return "World" }

// snapshotAtCursor returns the snapshot that goes with the cursor, or nil: the one
// in its frame, the one that applies its input, or else the newest.
func snapshotAtCursor(s *session) *timeline.Snapshot {
	index := s.conn.index
	newest := index.SnapshotAt(s.cursor.time)
	if newest != nil && newest.Frame == s.cursor.frame {
		return newest
	}
	if t := s.tick(); t != nil && t.Captured() && t.Fate() != record.InputLost && t.Fate() != record.InputRecovered {
		if applying := index.Applying(t); applying != nil {
			return applying
		}
	}
	if newest == nil && len(index.Snapshots) > 0 {
		return &index.Snapshots[0]
	}
	return newest
}

func (v *worldView) prepare(s *session) {
	conn := s.conn.Conn
	if !s.hasBytes() {
		v.stored.want(s, conn, func(ctx context.Context) (snapshots []*record.Snapshot, err error) {
			err = s.capture.Analyse(ctx, conn, []record.Type{record.TypeSnapshot}, func(rec record.Record) error {
				snapshots = append(snapshots, rec.(*record.Snapshot))
				return nil
			})
			return snapshots, err
		})
		return
	}
	if snapshot := snapshotAtCursor(s); snapshot != nil {
		s.conn.wantDetail(s, snapshot.Frame)
	}
	if d := s.conn.detail.value; d != nil && d.Settings != nil {
		game, up := s.capture.Game(conn), s.conn.traits.Up
		v.floor.want(s, floorKey{conn, string(d.Settings.Setup)}, func(context.Context) (*floorPlan, error) {
			return planOf(game, *d.Settings, up), nil
		})
	}
}

func planOf(game *dissect.Game, settings decode.Settings, up decode.Role) *floorPlan {
	if game == nil || game.NewSimulation == nil {
		return nil
	}
	simulation := game.NewSimulation()
	if closer, ok := simulation.(interface{ Close() error }); ok {
		defer closer.Close()
	}
	if arena, ok := simulation.(dissect.Arena); ok && simulation.Configure(settings) == nil {
		return newFloorPlan(arena, groundOf(up))
	}
	return nil
}

// state returns the world as last rebuilt, or nil.
func (v *worldView) state(s *session) *record.Snapshot {
	if s.hasBytes() {
		if d := s.conn.detail.value; d != nil && len(d.States) > 0 {
			return d.States[len(d.States)-1].Snapshot
		}
		return nil
	}
	if wanted := snapshotAtCursor(s); wanted != nil && v.stored.has(s.conn.Conn) {
		if i := slices.IndexFunc(v.stored.value, func(rec *record.Snapshot) bool { return rec.Frame == wanted.Frame }); i >= 0 {
			return v.stored.value[i]
		}
	}
	return nil
}

// bodies returns what is in the world, and selects the row of the chosen one.
func (v *worldView) bodies(s *session) []body {
	state := v.state(s)
	if state == nil {
		return nil
	}
	bodies := bodiesOf(state)
	v.list.selected = max(0, slices.IndexFunc(bodies, func(b body) bool { return v.hasEntity && !b.player && b.id == v.entity }))
	return bodies
}

func (v *worldView) pick(b body) { v.entity, v.hasEntity = b.id, !b.player }

func (v *worldView) act(s *session, a action) bool {
	switch a {
	case up, down:
		if v.reading {
			return v.fields.scroll(a)
		}
		if bodies := v.bodies(s); v.list.move(a, len(bodies)) {
			v.pick(bodies[v.list.selected])
		}
	case nextPane, previousPane:
		v.reading = !v.reading
	case zoomIn:
		v.zoom = min(v.zoom+1, maxWorldZoom)
	case zoomOut:
		v.zoom = max(v.zoom-1, 0)
	case zoomToFit:
		v.zoom = choose(v.zoom == 0, 2, 0)
	case open:
		if snapshot := snapshotAtCursor(s); snapshot != nil {
			s.moveTo(snapshot.Time, snapshot.Frame)
			s.show(packetsID)
		}
	default:
		return s.moveAlong(a, 1, int(math.Ceil(1/s.conn.index.Period())))
	}
	return true
}

func (v *worldView) hints(s *session) []hint {
	hints := []hint{
		hintFor("step", left, right), hintFor(choose(v.reading, "scroll", "entity"), up, down), hintFor("zoom", zoomIn, zoomOut),
		hintFor("finding", nextFinding), hintFor(choose(v.reading, "entities", "fields"), nextPane), hintFor("packet", open),
	}
	if s.streaming() {
		return hints
	}
	return slices.Insert(hints, 0, hintFor(choose(s.playing.on, "pause", "play"), play))
}

func (v *worldView) selected(s *session) string {
	if bodies := v.bodies(s); len(bodies) > 0 {
		return bodies[v.list.selected].name + "\n" + plainText(fieldLines(bodies[v.list.selected].fields))
	}
	return ""
}

func (v *worldView) draw(s *session, area screen.Area) {
	snapshot := snapshotAtCursor(s)
	if snapshot == nil {
		s.drawAbsence(area, "world state", "The connection has no snapshots, or the protocol does not decode them.")
		return
	}
	bodies := v.bodies(s)
	plot, side := area.SplitX(area.W - choose(area.W >= 120, 42, min(26, area.W/3)))
	title := append(momentTitle(s), screen.Dim.Textf("  snapshot %d", snapshot.Tick))
	title = append(title, cellIf(!snapshot.Complete, screen.Warning, " incomplete")...)
	title = append(title, cellIf(s.playing.on, screen.Good, "  ▶")...)
	v.drawPlot(s, plot.Box(false, title...), bodies)

	if area.H >= 30 && (s.conn.index.HasReplay || s.conn.index.HasPrediction) && side.W >= replayBoxWidth {
		var replay screen.Area
		replay, side = side.SplitY(7)
		drawFacts(replay, replayTitle(s), replayLines(s))
	}
	entities, fields := side.SplitY(2 + min(max(len(bodies), 1), side.H/4))
	v.list.draw(entities.Box(!v.reading, screen.Bold.Text("entities")), len(bodies), !v.reading, func(i int, line screen.Area) {
		line.Print(0, 0, screen.Plain.Text(bodies[i].name))
		if line.W >= 34 {
			line.PrintRight(0, screen.Dim.Text(positionText(bodies[i].pos)))
		}
	}, func(i int) { v.pick(bodies[i]) })
	if len(bodies) > 0 {
		chosen := bodies[v.list.selected]
		v.fields.draw(fields.Box(v.reading, screen.Bold.Text(chosen.name)), fieldLines(chosen.fields))
	}
}

func (v *worldView) drawPlot(s *session, area screen.Area, bodies []body) {
	ground := groundOf(s.conn.traits.Up)
	var plan *floorPlan
	if v.floor.key.conn == s.conn.Conn {
		plan = v.floor.value
	}
	tracks := playerTracks(s)
	bounds := [2]timeline.Range{s.conn.index.Path[ground.across], s.conn.index.Path[ground.along]}
	var focus *record.Position
	for i, b := range bodies {
		if b.pos != nil && plan == nil {
			bounds[0].Add(b.pos[ground.across])
			bounds[1].Add(b.pos[ground.along])
		}
		if i == v.list.selected {
			focus = b.pos
		}
	}
	if plan != nil {
		bounds = plan.bounds()
	}
	if !bounds[0].Known {
		why := "The snapshots hold no positions, so there is nothing to plot. In a description, give fields the roles x, y and z."
		if err := s.conn.detail.err; err != nil || !s.conn.detail.done && s.hasBytes() {
			why = "The state is not available."
		}
		area.Paragraphs(screen.Line{screen.Dim.Text(why)})
		return
	}

	area, caption := area.SplitY(area.H - 1)
	p := v.camera.aim(area, ground, bounds, v.zoom, focus)
	if plan != nil {
		plan.draw(p)
	}
	for _, t := range tracks {
		p.drawTrack(t)
	}
	v.drawEntities(p, bodies)
	p.drawHeads(tracks)
	area.OnPointer(func(pointer screen.Pointer) { v.point(s, p, bodies, pointer) })

	var legend screen.Line
	for _, t := range tracks {
		legend = append(legend, t.style.Textf("%c%c %s ", t.dot, t.head, t.name))
	}
	scale := screen.Dim.Text(p.scaleBar(lengthUnit(bodies)))
	caption, _ = caption.SplitX(caption.PrintRight(0, scale))
	caption.Print(0, 0, append(legend, cellIf(len(tracks) > 1, screen.Bold, "@ all")...)...)
}

func (v *worldView) drawEntities(p plot, bodies []body) {
	for i, b := range bodies {
		if b.pos != nil && !b.player {
			x, y := p.cell(*b.pos)
			style := choose(i == v.list.selected, screen.Accent|screen.Bold|screen.Inverse, screen.Accent|screen.Bold)
			if x >= 0 && x < p.W {
				p.Print(x, y, style.Text("●"), screen.Accent.Text(strconv.FormatInt(b.id, 10)))
			}
		}
	}
}

func (v *worldView) point(s *session, p plot, bodies []body, pointer screen.Pointer) {
	switch pointer.Gesture {
	case screen.WheelUp:
		v.act(s, zoomIn)
	case screen.WheelDown:
		v.act(s, zoomOut)
	default:
		for _, b := range bodies {
			if b.pos == nil {
				continue
			}
			if x, y := p.cell(*b.pos); y == pointer.Y && pointer.X >= x-1 && pointer.X <= x+2 {
				v.pick(b)
			}
		}
	}
}

func lengthUnit(bodies []body) string {
	for _, b := range bodies {
		if b.pos != nil && !b.fields.IsZero() {
			if i := b.fields.Layout.WithRole(decode.RoleX); i >= 0 && b.fields.Layout.Fields[i].Unit != "" {
				return b.fields.Layout.Fields[i].Unit
			}
		}
	}
	return "units"
}
