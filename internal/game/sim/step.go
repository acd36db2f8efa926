package sim

// diagonal is [One] over the square root of two.
const diagonal = 46341

// Actions tells what a step did besides moving the player.
type Actions struct {
	Jumped, Fired bool
}

// Step runs one input tick. A player whose template is unknown stays as it is.
func (r *Rules) Step(p *Player, in Input) (did Actions) {
	t := r.Templates.Get(p.Template)
	if t == nil {
		return did
	}
	for axis := range p.Vel {
		p.Vel[axis] = clamp(p.Vel[axis], MaxSpeed)
	}
	if p.Reload > 0 {
		p.Reload--
	}
	if t.Physics == PhysicsWalk && p.Health > 0 {
		p.Yaw, p.Pitch = in.Yaw, int32(clamp(int64(in.Pitch), QuarterTurn))
		t = r.changeStance(p, t, in.Keys)
	} else {
		in.Keys = 0
	}

	r.accelerate(p, t, in.Keys)
	if in.Keys&Jump != 0 && p.Grounded && t.JumpSpeed > 0 {
		p.Vel[Y], p.Grounded, did.Jumped = t.JumpSpeed, false, true
	}
	r.slide(p, t, X)
	r.slide(p, t, Z)
	r.fall(p, t)

	if in.Keys&MouseLeft != 0 && t.Flags&FlagArmed != 0 && p.Reload == 0 {
		p.Reload, did.Fired = r.Ticks(t.ReloadMillis), true
	}
	return did
}

// changeStance crouches or stands up where there is room, and returns the
// player's template.
func (r *Rules) changeStance(p *Player, t *Template, keys Keys) *Template {
	wanted := uint32(t.Standing)
	if keys&Ctrl != 0 {
		wanted = uint32(t.Crouched)
	}
	if next := &r.Templates[wanted]; next != t && r.World.Fits(p.Pos, next) {
		p.Template = wanted
		return next
	}
	return t
}

// accelerate moves the level velocity toward the one that the keys ask for.
func (r *Rules) accelerate(p *Player, t *Template, keys Keys) {
	ahead, aside := keys.axis(Forward, Backward), keys.axis(StrafeRight, StrafeLeft)
	steering := ahead != 0 || aside != 0
	var rate int64
	switch {
	case steering && p.Grounded:
		rate = t.Acceleration
	case steering:
		rate = t.AirAcceleration
	case p.Grounded:
		rate = t.Friction
	default:
		return
	}
	speed := t.Speed
	if keys&Shift != 0 {
		speed = t.SprintSpeed
	}
	if ahead != 0 && aside != 0 {
		speed = speed * diagonal / One
	}
	sin, cos := Sin(p.Yaw), Cos(p.Yaw)
	dx := (sin*ahead+cos*aside)*speed/One - p.Vel[X]
	dz := (cos*ahead-sin*aside)*speed/One - p.Vel[Z]
	if limit, square := rate/r.TickRate, dx*dx+dz*dz; square > limit*limit {
		length := Sqrt(square)
		dx, dz = dx*limit/length, dz*limit/length
	}
	p.Vel[X] += dx
	p.Vel[Z] += dz
}

func (k Keys) axis(positive, negative Keys) (sum int64) {
	if k&positive != 0 {
		sum++
	}
	if k&negative != 0 {
		sum--
	}
	return sum
}

// slide moves along x or z, up a step if need be, and stops at a wall.
func (r *Rules) slide(p *Player, t *Template, axis int) {
	w := &r.World
	move := p.Vel[axis] / r.TickRate
	free := w.sweep(p.Pos, t, axis, move)
	if free == move {
		p.Pos[axis] += move
		return
	}
	if p.Grounded {
		raised := p.Pos
		lift := w.sweep(raised, t, Y, t.StepHeight)
		raised[Y] += lift
		if w.sweep(raised, t, axis, move) == move {
			raised[axis] += move
			raised[Y] += w.sweep(raised, t, Y, -lift)
			p.Pos = raised
			return
		}
	}
	p.Pos[axis] += free
	p.Vel[axis] = 0
}

// fall applies gravity, moves along y and finds out whether the player stands.
func (r *Rules) fall(p *Player, t *Template) {
	p.Vel[Y] = max(p.Vel[Y]-t.Gravity/r.TickRate, -MaxSpeed)
	move := p.Vel[Y] / r.TickRate
	free := r.World.sweep(p.Pos, t, Y, move)
	p.Pos[Y] += free
	p.Grounded = p.Vel[Y] <= 0 && r.World.sweep(p.Pos, t, Y, -1) == 0
	if free != move || p.Grounded {
		p.Vel[Y] = 0
	}
}
