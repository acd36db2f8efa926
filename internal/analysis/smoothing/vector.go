package smoothing

import "math"

// vector is a position or a velocity.
type vector struct{ x, y, z float64 }

func (v vector) plus(o vector) vector   { return vector{v.x + o.x, v.y + o.y, v.z + o.z} }
func (v vector) minus(o vector) vector  { return vector{v.x - o.x, v.y - o.y, v.z - o.z} }
func (v vector) times(f float64) vector { return vector{v.x * f, v.y * f, v.z * f} }
func (v vector) dot(o vector) float64   { return v.x*o.x + v.y*o.y + v.z*o.z }
func (v vector) length() float64        { return math.Sqrt(v.dot(v)) }

// point is an entity's position in one snapshot.
type point struct {
	pos vector
	// at is when the server held it, and arrival when the client learnt of it.
	at, arrival float64
}

func (p *point) velocityTo(next *point) vector {
	return next.pos.minus(p.pos).times(1 / (next.at - p.at))
}

// between returns the position at a time on the straight way to the next point.
func (p *point) between(next *point, at float64) vector {
	return p.pos.plus(p.velocityTo(next).times(at - p.at))
}

// distanceToPath returns how far pos lies from the line through the points.
func distanceToPath(pos vector, path []point) float64 {
	offset := pos.minus(path[0].pos)
	nearest := offset.dot(offset)
	for i := 1; i < len(path); i++ {
		along, offset := path[i].pos.minus(path[i-1].pos), pos.minus(path[i-1].pos)
		if reach := offset.dot(along); reach > 0 {
			offset = offset.minus(along.times(min(reach/along.dot(along), 1)))
			nearest = min(nearest, offset.dot(offset))
		}
	}
	return math.Sqrt(nearest)
}
