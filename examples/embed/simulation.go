package main

import "github.com/tickscope/tickscope/decode"

const (
	left  = 1 << 0
	right = 1 << 1
	// speed is in centimetres a tick.
	speed = 10
)

// simulation steps one player as the server does.
type simulation struct{ x int64 }

func (s *simulation) Configure(decode.Settings) error { return nil }

func (s *simulation) SetState(player decode.Fields) { s.x, _ = player.Get("x") }

func (s *simulation) Step(input decode.Fields) {
	buttons, _ := input.Get("buttons")
	if buttons&left != 0 {
		s.x -= speed
	}
	if buttons&right != 0 {
		s.x += speed
	}
}

// Apply has nothing to do, since no event of this game affects the player.
func (s *simulation) Apply(decode.Event) {}

func (s *simulation) State() (decode.Fields, error) {
	return decode.Fields{Layout: playerLayout, Raw: []int64{s.x}}, nil
}
