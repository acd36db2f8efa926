package game

import (
	"time"

	"github.com/tickscope/tickscope/internal/game/bot"
	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/sim"
)

const (
	// dash is the length of a run for cover, and rest the pause at either end.
	dash = 3 * sim.Metre
	rest = time.Second
	// arrived is how near a runner gets to its mark before it lets go of the keys.
	arrived = sim.Metre / 2
)

// duel is the stage for two scripted players: one shoots from a post, and the
// other runs to and fro between two marks.
type duel struct {
	post  sim.Vec
	marks [2]sim.Vec
	// forCover says that the second mark is hidden, and that the shooter waits
	// until the runner gets there.
	forCover bool
	runner   *seat
}

// stagePointBlank puts the runner on a lane two metres in front of the post,
// where nothing comes between them.
func stagePointBlank(rules *sim.Rules) (d *duel) {
	for point := range int64(sim.SpawnPoints) {
		crossing := rules.World.SpawnPoint(0, point)
		d = &duel{
			post:  crossing.Add(sim.Vec{sim.Z: 2 * sim.Metre}),
			marks: [2]sim.Vec{crossing.Add(sim.Vec{sim.X: -dash / 2}), crossing.Add(sim.Vec{sim.X: dash / 2})},
		}
		if d.exposesRunner(rules) {
			break
		}
	}
	return d
}

// exposesRunner reports whether the post sees all of the run, and a metre beyond either end.
func (d *duel) exposesRunner(rules *sim.Rules) bool {
	eye := rules.Templates.Get(0).Eye(d.post)
	for sixths := int64(-2); sixths <= 8; sixths++ {
		if !rules.World.Visible(eye, d.along(sixths)) {
			return false
		}
	}
	return true
}

// along returns a point on the line from the first mark to the second.
func (d *duel) along(sixths int64) sim.Vec {
	return d.marks[0].Add(d.marks[1].Sub(d.marks[0]).Scale(sixths, 6))
}

// stageCover looks along the lanes for a run from the open into cover.
func stageCover(rules *sim.Rules) *duel {
	ways := []sim.Vec{{sim.X: 1}, {sim.Z: 1}, {sim.X: -1}, {sim.Z: -1}}
	for point := range int64(sim.SpawnPoints) {
		crossing := rules.World.SpawnPoint(0, point)
		for i, along := range ways {
			for _, across := range []sim.Vec{ways[(i+1)%4], ways[(i+3)%4]} {
				d := &duel{
					post:  crossing.Add(across.Scale(4*sim.Metre, 1)),
					marks: [2]sim.Vec{crossing, crossing.Add(along.Scale(dash, 1))}, forCover: true,
				}
				if d.hidesRunner(rules) {
					return d
				}
			}
		}
	}
	// Customised players can be too big for any cover.
	return stagePointBlank(rules)
}

// hidesRunner reports whether there is room for the duel, and cover all round the second mark.
func (d *duel) hidesRunner(rules *sim.Rules) bool {
	t := rules.Templates.Get(0)
	if !rules.World.Fits(d.post, t) {
		return false
	}
	for sixths := int64(4); sixths <= 7; sixths++ {
		if !rules.Hidden(t.Eye(d.post), sim.Body{Pos: d.along(sixths)}) {
			return false
		}
	}
	return true
}

// runner is the pilot that goes from mark to mark.
type runner struct {
	*duel
	seat      *seat
	next      int
	restUntil time.Duration
}

func (r *runner) Steer(view *client.View) (input sim.Input, chat string) {
	line := r.marks[r.next].Sub(view.Player.Pos)
	line[sim.Y], input.Yaw = 0, view.Player.Yaw
	switch {
	case view.Player.Health == 0:
		r.next = 0
	case view.Now < r.restUntil:
	case line.LengthSquared() < arrived*arrived:
		if r.next = 1 - r.next; r.forCover {
			r.restUntil = view.Now + rest
		}
	default:
		input.Keys = sim.Forward | sim.Shift
		input.Yaw, _ = bot.Aim(line)
	}
	r.seat.exchange.input = input
	return input, ""
}

// marksman is the pilot that stands at the post.
type marksman struct{ *duel }

func (m marksman) Steer(view *client.View) (input sim.Input, chat string) {
	input = sim.Input{Yaw: view.Player.Yaw, Pitch: view.Player.Pitch}
	eye := view.Rules.Templates.Get(view.Player.Template).Eye(view.Player.Pos)
	for i := range view.Others {
		body := view.Others[i].Body()
		if view.Others[i].ID != m.runner.entity {
			continue
		}
		t := view.Rules.Templates.Get(body.Template)
		middle := body.Pos.Add(sim.Vec{sim.Y: t.Height / 2})
		// The runner's back stays in sight the longest.
		for _, point := range []sim.Vec{middle, middle.Add(m.marks[0].Sub(m.marks[1]).Scale(t.Radius*3/4, dash))} {
			input.Yaw, input.Pitch = bot.Aim(point.Sub(eye))
			aimed := view.Player
			aimed.Yaw, aimed.Pitch = input.Yaw, input.Pitch
			if view.Shot(&aimed).Target == m.runner.entity {
				if !m.forCover || m.reachingCover(view.Rules, eye) {
					input.Keys = sim.MouseLeft
				}
				return input, ""
			}
		}
	}
	return input, ""
}

// reachingCover reports whether the runner is a moment from safety on its own screen.
func (d *duel) reachingCover(rules *sim.Rules, eye sim.Vec) bool {
	player, playing := d.runner.client.Player()
	for range rules.Ticks(100) {
		rules.Step(&player, d.runner.exchange.input)
	}
	return playing && rules.Hidden(eye, player.Body())
}
