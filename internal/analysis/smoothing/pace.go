package smoothing

const (
	// A teleport is this many times faster than the steps on either side of it,
	// and than entities usually move. Stairs and knockback pass only the first test.
	suddenFactor, fastFactor = 3, 6
	// paceMemory is the number of steps over which the usual speed is averaged.
	paceMemory = 1024
)

// Pace tells teleports and respawns from movement, whatever a game's units. The
// zero value has seen no movement.
type Pace struct {
	usual float64
	steps int
}

// Teleports reports whether a step at the given speed is a jump that no client
// would smooth, given the speeds of the steps before and after it (0 if none).
// It learns the usual speed from the other steps.
func (p *Pace) Teleports(before, speed, after float64) bool {
	if speed > suddenFactor*max(before, after) && speed > fastFactor*p.usual {
		return true
	}
	if speed > 0 {
		p.steps = min(p.steps+1, paceMemory)
		p.usual += (speed - p.usual) / float64(p.steps)
	}
	return false
}
