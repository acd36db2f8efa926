package wire

import "github.com/tickscope/tickscope/internal/game/sim"

// maxGlide is the longest move between two snapshots that is drawn as a move.
const maxGlide = 8 * sim.Metre

// Frame is the entities of one snapshot, in order of id.
type Frame struct {
	Tick     int64
	Entities []Entity
}

// Time returns the frame's tick as a view time.
func (f *Frame) Time() ViewTime { return ViewTime(f.Tick) * ViewTick }

// Interpolate appends the entities at a time between two frames. The client
// draws with it and the server rewinds with it, so the two agree to the bit.
func Interpolate(out []Entity, older, newer Frame, at ViewTime) []Entity {
	part, whole := int64(at-older.Time()), int64(newer.Time()-older.Time())
	next := newer.Entities
	for _, entity := range older.Entities {
		for len(next) > 0 && next[0].ID < entity.ID {
			next = next[1:]
		}
		if len(next) > 0 && next[0].ID == entity.ID && part > 0 && part < whole {
			from, to := entity.Body().Pos, next[0].Body().Pos
			if Glides(from, to) {
				entity.Place(from.Add(to.Sub(from).Scale(part, whole)))
			}
		}
		out = append(out, entity)
	}
	return out
}

// Glides reports whether a change of position is a move, rather than a respawn.
func Glides(from, to sim.Vec) bool {
	for _, part := range to.Sub(from) {
		if part > maxGlide || part < -maxGlide {
			return false
		}
	}
	return true
}

// Place sets the entity's position.
func (e *Entity) Place(pos sim.Vec) {
	for axis, value := range pos {
		e.Values[axis] = int32(value)
	}
}

// Around returns the frames on either side of a time, or twice the nearest one
// if they do not enclose it. It asks for up to count sequences, from newest down.
func Around(at ViewTime, newest, count int64, frame func(seq int64) (Frame, bool)) (older, newer Frame) {
	found := false
	for seq := newest; seq > newest-count; seq-- {
		f, ok := frame(seq)
		if !ok {
			continue
		}
		if !found {
			newer, found = f, true
		}
		if f.Time() <= at {
			return f, newer
		}
		newer = f
	}
	return newer, newer
}

// Clamp returns the time nearest to at from one frame to the other.
func Clamp(at ViewTime, older, newer Frame) ViewTime { return max(older.Time(), min(at, newer.Time())) }
