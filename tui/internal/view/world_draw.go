package view

import (
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/floorplan"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/analysis/statediff"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

func (v *worldView) Draw(s *session.Session, area screen.Area) {
	snapshot := snapshotAtCursor(s)
	if snapshot == nil {
		drawAbsence(s, area, "world state", "The connection has no snapshots, or the protocol does not decode them.")
		return
	}
	bodies := v.bodies(s)
	notes := v.notes(s)
	area, below := area.SplitY(area.H - min(len(notes), area.H/3))
	below.Padded().Lines(notes)

	sideWidth := min(26, area.W/3)
	if area.W >= 120 {
		sideWidth = 42
	}
	main, side := area.SplitX(area.W - sideWidth)
	title := append(momentTitle(s), screen.Dim.Textf("  snapshot %d", snapshot.Tick))
	if snapshot.Partial {
		title = append(title, screen.Dim.Text(" as sent so far"))
	} else if !snapshot.Complete {
		title = append(title, screen.Warning.Text(" incomplete"))
	}
	if s.Playing() {
		title = append(title, screen.Good.Text("  ▶"))
	}
	v.drawPlot(s, main.Box(false, title...), bodies)
	v.drawSide(s, side, bodies)
}

// notes go under the plot. Their number does not change with the cursor, or the plot would jump.
func (v *worldView) notes(s *session.Session) []screen.Line {
	var lines []screen.Line
	if v.overlay.on {
		lines = v.overlay.lines(s.Conn, v.chosenDrawn(s))
	}
	if !s.Conn.Index.HasShots {
		return lines
	}
	about := []screen.Line{screen.Dim.Linef("No shot here; %s goes to the next.", keymap.NextShot.Key()), nil}
	if shot := recentShot(s); shot != nil {
		copy(about, shotLines(shot, s.Conn.Index.Unit))
	}
	return append(lines, about...)
}

// chosenDrawn returns the chosen entity as the overlay has it, or nil.
func (v *worldView) chosenDrawn(s *session.Session) *smoothing.Drawn {
	if smoothed := v.overlay.current(s); smoothed != nil && v.entity != nil {
		return smoothed.Find(*v.entity)
	}
	return nil
}

// drawSide draws the list of bodies and the chosen one's fields, under the replay if there is room.
func (v *worldView) drawSide(s *session.Session, area screen.Area, bodies []statediff.Body) {
	if hasPositions(s.Conn.Index) && area.H >= 26 && area.W >= replayBoxWidth {
		var replay screen.Area
		replay, area = area.SplitY(7)
		drawReplayBox(s, replay)
	}
	entities, fields := area.SplitY(2 + min(max(len(bodies), 1), area.H/4))
	list := entities.Box(v.focus == onList, screen.Bold.Text("entities"))
	v.list.Draw(list, len(bodies), v.focus == onList,
		func(i int, line screen.Area) {
			if line.W >= 34 {
				line, _ = line.SplitX(line.PrintRight(0, screen.Dim.Text(" "+positionText(bodies[i].Pos))))
			}
			line.Print(0, 0, screen.Plain.Text(bodies[i].Name))
		},
		func(i int) { v.pick(bodies[i]) })
	if len(bodies) > 0 {
		chosen := bodies[v.list.Selected]
		box := fields.Box(v.focus == onText, screen.Bold.Text(chosen.Name))
		v.fields.Draw(box, bodyLines(chosen, box.W))
	}
}

// bodyLines lists a body's fields, and those of the player's entity if they are others.
func bodyLines(b statediff.Body, width int) []screen.Line {
	lines := fieldLines(b.Fields, width)
	if b.Entity == nil || b.Entity.Fields.Layout == b.Fields.Layout {
		return lines
	}
	lines = append(lines, screen.Bold.Line(b.Entity.Name))
	return append(lines, fieldLines(b.Entity.Fields, width)...)
}

func (v *worldView) drawPlot(s *session.Session, area screen.Area, bodies []statediff.Body) {
	axes := floorplan.AxesOf(s.Conn.Traits.Up, bodies)
	var plan *floorplan.Plan
	if v.floor.Key.conn == s.Conn.Conn {
		plan = v.floor.Value
	}
	bounds := worldBounds(plan, s.Conn.Index, axes, bodies)
	if !bounds.across.Known {
		area.Paragraphs(screen.Dim.Line(whyNoPlot(s)))
		return
	}
	var followed *record.Position
	if len(bodies) > 0 {
		followed = bodies[v.list.Selected].Pos
	}

	area, caption := area.SplitY(area.H - 1)
	p := v.camera.aim(area, axes, bounds, v.zoom, followed)
	if plan != nil {
		p.drawFloor(plan)
	}
	tracks := playerTracks(s)
	for _, t := range tracks {
		p.drawTrack(t)
	}
	v.drawBodies(s, p, bodies, tracks)
	area.OnPointer(func(pointer screen.Pointer) { v.point(s, p, bodies, pointer) })

	caption, _ = caption.SplitX(caption.PrintRight(0, screen.Dim.Text(p.scaleBar(s.Conn.Index.Unit))))
	caption.Print(0, 0, trackLegend(tracks)...)
}

// worldBounds is the arena, or without one the player's whole way and the bodies.
func worldBounds(plan *floorplan.Plan, index *timeline.Index, axes floorplan.Axes, bodies []statediff.Body) extent {
	if plan != nil {
		across, along := plan.Size()
		return extent{timeline.Range{Max: across, Known: true}, timeline.Range{Max: along, Known: true}}
	}
	bounds := extent{index.Path[axes.Across], index.Path[axes.Along]}
	for _, b := range bodies {
		if b.Pos != nil {
			bounds.across.Add(b.Pos[axes.Across])
			bounds.along.Add(b.Pos[axes.Along])
		}
	}
	return bounds
}

func whyNoPlot(s *session.Session) string {
	decoding := s.HasBytes() && !s.Conn.Detail.Done
	if decoding || s.Conn.Detail.Err != nil {
		return "The state is not available."
	}
	return "The snapshots hold no positions, so there is nothing to plot. In a description, give fields the roles x, y and z."
}

// drawBodies draws the entities with what the overlay and a shot say of them, and the player on top.
func (v *worldView) drawBodies(s *session.Session, p plot, bodies []statediff.Body, player []track) {
	var marks []mark
	if smoothed := v.overlay.current(s); smoothed != nil {
		marks = v.overlay.draw(p, smoothed, v.chosenDrawn(s))
		bodies = movedOn(bodies, smoothed)
	}
	if shot := recentShot(s); shot != nil {
		marks = append(marks, p.drawShot(shot)...)
	}
	p.drawEntities(bodies, v.list.Selected, append(marks, p.playerMarks(player)...))
}

func (v *worldView) point(s *session.Session, p plot, bodies []statediff.Body, pointer screen.Pointer) {
	switch pointer.Gesture {
	case screen.WheelUp:
		v.Act(s, keymap.ZoomIn)
	case screen.WheelDown:
		v.Act(s, keymap.ZoomOut)
	default:
		for _, b := range bodies {
			if b.Pos == nil {
				continue
			}
			if x, y := p.cell(*b.Pos); y == pointer.Y && pointer.X >= x-1 && pointer.X <= x+2 {
				v.pick(b)
			}
		}
	}
}
