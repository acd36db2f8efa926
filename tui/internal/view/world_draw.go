package view

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// ChosenDrawn returns the chosen entity as the overlay has it, or nil.
func (v *WorldView) ChosenDrawn(s *session.Session) *smoothing.Drawn {
	if scene := v.Overlay.current(s); scene != nil && v.hasEntity {
		return scene.Find(v.Entity)
	}
	return nil
}

// notes go under the plot. Their number does not change with the cursor, or the plot would jump.
func (v *WorldView) notes(s *session.Session) (lines []screen.Line) {
	if v.Overlay.on {
		lines = v.Overlay.lines(s, v.ChosenDrawn(s))
	}
	if !s.Conn.Index.HasShots {
		return lines
	}
	about := []screen.Line{{screen.Dim.Textf("No shot here; %s goes to the next.", keymap.NextShot.Key())}}
	if shot := s.RecentShot(); shot != nil {
		about = shotLines(shot, s.Conn.Index.Unit)
	}
	return append(lines, append(about, nil)[:2]...)
}

func (v *WorldView) Draw(s *session.Session, area screen.Area) {
	snapshot := snapshotAtCursor(s)
	if snapshot == nil {
		drawAbsence(s, area, "world state", "The connection has no snapshots, or the protocol does not decode them.")
		return
	}
	bodies := v.bodies(s)
	notes := v.notes(s)
	area, below := area.SplitY(area.H - min(len(notes), area.H/3))
	below.Padded().Lines(notes)
	plot, side := area.SplitX(area.W - widget.Choose(area.W >= 120, 42, min(26, area.W/3)))
	title := append(momentTitle(s), screen.Dim.Textf("  snapshot %d", snapshot.Tick))
	title = append(title, widget.CellIf(!snapshot.Complete, screen.Warning, " incomplete")...)
	title = append(title, widget.CellIf(s.Playing.On, screen.Good, "  ▶")...)
	v.drawPlot(s, plot.Box(false, title...), bodies)

	if area.H >= 26 && (s.Conn.Index.HasReplay || s.Conn.Index.HasPrediction) && side.W >= replayBoxWidth {
		var replay screen.Area
		replay, side = side.SplitY(7)
		drawFacts(replay, replayTitle(s), replayLines(s))
	}
	entities, fields := side.SplitY(2 + min(max(len(bodies), 1), side.H/4))
	v.list.Draw(entities.Box(!v.reading, screen.Bold.Text("entities")), len(bodies), !v.reading, func(i int, line screen.Area) {
		line.Print(0, 0, screen.Plain.Text(bodies[i].name))
		if line.W >= 34 {
			line.PrintRight(0, screen.Dim.Text(PositionText(bodies[i].pos)))
		}
	}, func(i int) { v.pick(bodies[i]) })
	if len(bodies) > 0 {
		chosen := bodies[v.list.Selected]
		box := fields.Box(v.reading, screen.Bold.Text(chosen.name))
		v.fields.Draw(box, fieldLines(chosen.fields, box.W))
	}
}

func (v *WorldView) drawPlot(s *session.Session, area screen.Area, bodies []body) {
	ground := groundOf(s.Conn.Traits.Up)
	var plan *floorPlan
	if v.floor.Key.conn == s.Conn.Conn {
		plan = v.floor.Value
	}
	tracks := playerTracks(s)
	bounds := [2]timeline.Range{s.Conn.Index.Path[ground.across], s.Conn.Index.Path[ground.along]}
	var focus *record.Position
	for i, b := range bodies {
		if b.pos != nil && plan == nil {
			bounds[0].Add(b.pos[ground.across])
			bounds[1].Add(b.pos[ground.along])
		}
		if i == v.list.Selected {
			focus = b.pos
		}
	}
	if plan != nil {
		bounds = plan.bounds()
	}
	if !bounds[0].Known {
		why := "The snapshots hold no positions, so there is nothing to plot. In a description, give fields the roles x, y and z."
		if err := s.Conn.Detail.Err; err != nil || !s.Conn.Detail.Done && s.HasBytes() {
			why = "The state is not available."
		}
		area.Paragraphs(screen.Line{screen.Dim.Text(why)})
		return
	}

	area, caption := area.SplitY(area.H - 1)
	p := v.camera.aim(area, ground, bounds, v.zoom, focus)
	if plan != nil {
		plan.Draw(p)
	}
	for _, t := range tracks {
		p.drawTrack(t)
	}
	v.drawBodies(s, p, bodies, tracks)
	area.OnPointer(func(pointer screen.Pointer) { v.point(s, p, bodies, pointer) })

	var legend screen.Line
	for _, t := range tracks {
		legend = append(legend, t.style.Textf("%c%c %s ", t.dot, t.head, t.name))
	}
	scale := screen.Dim.Text(p.ScaleBar(s.Conn.Index.Unit))
	caption, _ = caption.SplitX(caption.PrintRight(0, scale))
	caption.Print(0, 0, append(legend, widget.CellIf(len(tracks) > 1, screen.Bold, "@ all")...)...)
}

// drawBodies draws the entities with what the overlay and a shot say of them, and the player on top.
func (v *WorldView) drawBodies(s *session.Session, p Plot, bodies []body, player []track) {
	var drawn []track
	if scene := v.Overlay.current(s); scene != nil {
		if e := v.ChosenDrawn(s); e != nil {
			drawn = drawnTracks(widget.Choose(v.Overlay.Scene.Key.entity == e.ID, scene.trail, nil), *e)
		}
		for _, t := range drawn {
			p.drawTrack(t)
		}
		scene.drawOthers(p)
		bodies = slices.Clone(bodies)
		for i, b := range bodies {
			// Between two snapshots the entities have moved on.
			if e := scene.Find(b.id); e != nil && e.Server != nil && !b.player {
				bodies[i].pos = e.Server
			}
		}
	}
	marks := p.marksApart(drawn)
	if shot := s.RecentShot(); shot != nil {
		marks = append(marks, p.drawShot(shot)...)
	}
	p.drawEntities(bodies, v.list.Selected, append(marks, p.playerMarks(player)...))
}

func (v *WorldView) point(s *session.Session, p Plot, bodies []body, pointer screen.Pointer) {
	switch pointer.Gesture {
	case screen.WheelUp:
		v.Act(s, keymap.ZoomIn)
	case screen.WheelDown:
		v.Act(s, keymap.ZoomOut)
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
