package bot

import (
	"slices"

	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// aimRate is how many degrees a second a bot turns toward its target.
const aimRate = 540

// findTarget returns the nearest entity that is fair game, or 0.
func (b *Bot) findTarget(view *client.View) (target int64) {
	var best int64
	for i := range view.Others {
		other := &view.Others[i]
		distance := other.Body().Pos.Sub(view.Player.Pos).LengthSquared()
		if target != 0 && distance >= best {
			continue
		}
		if _, ok := b.lineOfFire(view, other); ok {
			target, best = other.ID, distance
		}
	}
	return target
}

// lineOfFire returns the line from the bot's eye to an entity's middle, if that
// is in range and in the open, and on its present course will stay so.
func (b *Bot) lineOfFire(view *client.View, other *wire.Entity) (line sim.Vec, ok bool) {
	body := other.Body()
	own, theirs := view.Rules.Templates.Get(view.Player.Template), view.Rules.Templates.Get(body.Template)
	if own == nil || theirs == nil || view.Player.Health == 0 || theirs.Flags&sim.FlagShootable == 0 || b.Spared != nil && b.Spared(other.ID) {
		return line, false
	}
	eye, middle := own.Eye(view.Player.Pos), body.Pos.Add(sim.Vec{sim.Y: theirs.Height / 2})
	if line = middle.Sub(eye); line.LengthSquared() > own.Range*own.Range {
		return line, false
	}
	course := other.Velocity()
	course[sim.Y] = 0
	for eighths := range int64(4) {
		if !view.Rules.World.Visible(eye, middle.Add(course.Scale(eighths, 8))) {
			return line, false
		}
	}
	return line, true
}

// attack turns toward the target and fires once on it.
func (b *Bot) attack(view *client.View) {
	var line sim.Vec
	index := slices.IndexFunc(view.Others, func(e wire.Entity) bool { return e.ID == b.target })
	ok := index >= 0
	if ok {
		line, ok = b.lineOfFire(view, &view.Others[index])
	}
	if !ok {
		b.target, b.until = 0, view.Now
		return
	}
	limit := aimRate * degree / view.Rules.TickRate
	yaw, pitch := Aim(line)
	off := int64(int32(yaw - b.input.Yaw))
	b.input.Yaw += uint32(max(-limit, min(off, limit)))
	if off >= -limit && off <= limit {
		b.input.Pitch = pitch
		b.input.Keys |= sim.MouseLeft
	}
}

// Aim returns the angles that look along a line.
func Aim(line sim.Vec) (yaw uint32, pitch int32) {
	level := sim.Sqrt(line[sim.X]*line[sim.X] + line[sim.Z]*line[sim.Z])
	return bearing(line[sim.X], line[sim.Z]), int32(bearing(line[sim.Y], level))
}

// bearing returns the angle whose sine and cosine are in the ratio of the
// arguments. It bisects in integers, so that a seed plays the same everywhere.
func bearing(sine, cosine int64) (angle uint32) {
	if sine < 0 {
		angle = 2 * sim.QuarterTurn
	}
	for step := uint32(sim.QuarterTurn); step >= 1<<16; step /= 2 {
		if try := angle + step; sine*sim.Cos(try) >= cosine*sim.Sin(try) {
			angle = try
		}
	}
	return angle
}
