package sim

// traceStride is the distance between the points that a trace tests. It is no
// more than the smallest radius, so a trace cannot pass through a player's middle.
const traceStride = Metre / 16

// Hurt takes health from the player and pushes it.
func (p *Player) Hurt(damage int64, push Vec) {
	p.Health = max(p.Health-damage, 0)
	p.Vel = p.Vel.Add(push)
}

// Spawn returns a fresh player, or one with no health if the template is unknown.
func (r *Rules) Spawn(template uint32, pos Vec) Player {
	p := Player{Pos: pos, Template: template}
	if t := r.Templates.Get(template); t != nil {
		p.Health = t.Health
	}
	return p
}

// Body is an entity as a shot meets it.
type Body struct {
	Pos      Vec
	Template uint32
}

// Body returns the player as a shot meets it.
func (p *Player) Body() Body { return Body{Pos: p.Pos, Template: p.Template} }

// Trace follows a shot from a point in a direction of length [One]. It returns
// the index of the first shootable body that it meets within reach, or -1.
func (r *Rules) Trace(from, direction Vec, reach int64, bodies []Body) int {
	for distance := int64(0); distance <= reach; distance += traceStride {
		point := from.Add(direction.Scale(distance, One))
		if r.World.SolidAt(point) {
			break
		}
		for i := range bodies {
			if t := r.Templates.Get(bodies[i].Template); t != nil && t.Flags&FlagShootable != 0 && t.contains(bodies[i].Pos, point) {
				return i
			}
		}
	}
	return -1
}

func (t *Template) contains(pos, point Vec) bool {
	x, y, z := point[X]-pos[X], point[Y]-pos[Y], point[Z]-pos[Z]
	return x >= -t.Radius && x < t.Radius && z >= -t.Radius && z < t.Radius && y >= 0 && y < t.Height
}

// Visible reports whether no solid cell lies on the line between two points.
func (w *World) Visible(from, to Vec) bool {
	if w.SolidAt(from) || w.SolidAt(to) {
		return false
	}
	line := to.Sub(from)
	points := Sqrt(line.LengthSquared())/traceStride + 1
	for i := range points {
		if w.SolidAt(from.Add(line.Scale(i, points))) {
			return false
		}
	}
	return true
}

// Hidden reports whether cover hides a body from an eye: its corners and the
// middles of its edges and faces. It is false for what cannot be in the world.
func (r *Rules) Hidden(eye Vec, body Body) bool {
	t := r.Templates.Get(body.Template)
	if t == nil || r.World.SolidAt(eye) || !r.World.Fits(body.Pos, t) {
		return false
	}
	low, high := t.box(body.Pos)
	for _, y := range [...]int64{high[Y], (low[Y] + high[Y]) / 2, low[Y]} {
		for _, x := range [...]int64{body.Pos[X], low[X], high[X]} {
			for _, z := range [...]int64{body.Pos[Z], low[Z], high[Z]} {
				if r.World.Visible(eye, Vec{x, y, z}) {
					return false
				}
			}
		}
	}
	return true
}
