package main

// State is one kart, under the names that kart.yaml gives its fields. Lengths
// are in 1/256 m, and angles in 1/1024 turn.
type State struct {
	X       int `json:"x"`
	Y       int `json:"y"`
	Z       int `json:"z"`
	Heading int `json:"heading"`
	Speed   int `json:"speed"`
	VY      int `json:"vy"`
}

// Input is what the player did in one tick.
type Input struct {
	Buttons int `json:"buttons"`
	Yaw     int `json:"yaw"`
}

// The buttons that move a kart.
const (
	forward  = 1 << 0
	backward = 1 << 1
	jump     = 1 << 4
	shift    = 1 << 5
)

const (
	fullTurn  = 1024
	worldSize = 1 << 17
)

// Step runs one input tick, exactly as the server does.
func (s *State) Step(in Input) {
	s.Heading = (s.Heading + clamp(centred(in.Yaw-s.Heading, fullTurn), -12, 12)) & (fullTurn - 1)
	switch {
	case in.Buttons&forward != 0 && in.Buttons&shift != 0:
		s.Speed += 9
	case in.Buttons&forward != 0:
		s.Speed += 5
	case in.Buttons&backward != 0:
		s.Speed -= 8
	default:
		s.Speed -= clamp(s.Speed, -2, 2)
	}
	s.Speed = clamp(s.Speed, -48, 200)
	s.X = centred(s.X+s.Speed*wave(s.Heading)/256, worldSize)
	s.Z = centred(s.Z+s.Speed*wave(s.Heading+fullTurn/4)/256, worldSize)

	if in.Buttons&jump != 0 && s.Y == 0 {
		s.VY = 40
	}
	if s.Y += s.VY; s.Y > 0 {
		s.VY -= 5
	} else {
		s.Y, s.VY = 0, 0
	}
}

// wave is the game's sine: a triangle between -256 and 256.
func wave(angle int) int {
	switch angle &= fullTurn - 1; {
	case angle < 256:
		return angle
	case angle < 768:
		return 512 - angle
	}
	return angle - fullTurn
}

// centred wraps a value into the range of a period, a power of two, around zero.
func centred(value, period int) int { return (value+period/2)&(period-1) - period/2 }

func clamp(value, low, high int) int { return max(low, min(value, high)) }
