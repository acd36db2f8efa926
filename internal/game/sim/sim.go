// Package sim is the reference game's simulation: pure functions on integers,
// so that every machine gets the same bits. docs/protocols/reference-simulation.md specifies it.
package sim

// Version is that of the rules. Any change to what a step, an effect or the
// arena generator computes needs a new one.
const Version = 1

// Metre is one metre in the unit of all lengths. Speeds are in units a second.
const Metre = 1024

// The range of tick rates, in ticks a second.
const (
	MinTickRate = 10
	MaxTickRate = 240
)

// Rules is all that a step depends on besides the player and the input. It
// never changes once made, so goroutines may share it.
type Rules struct {
	TickRate  int64
	Templates Templates
	World     World
}

// Ticks returns a time in milliseconds as ticks, rounded up.
func (r *Rules) Ticks(milliseconds int64) int64 { return (milliseconds*r.TickRate + 999) / 1000 }

// Vec is a position or a velocity, indexed by [X], [Y] and [Z].
type Vec [3]int64

// The axes. Y is up.
const (
	X = iota
	Y
	Z
)

// Add returns v + other.
func (v Vec) Add(other Vec) Vec { return Vec{v[X] + other[X], v[Y] + other[Y], v[Z] + other[Z]} }

// Sub returns v - other.
func (v Vec) Sub(other Vec) Vec { return Vec{v[X] - other[X], v[Y] - other[Y], v[Z] - other[Z]} }

// Scale returns v * numerator / denominator.
func (v Vec) Scale(numerator, denominator int64) Vec {
	return Vec{v[X] * numerator / denominator, v[Y] * numerator / denominator, v[Z] * numerator / denominator}
}

// LengthSquared returns the square of v's length.
func (v Vec) LengthSquared() int64 { return v[X]*v[X] + v[Y]*v[Y] + v[Z]*v[Z] }

// Keys is the bitmap of pressed keys.
type Keys uint32

// The keys that the game acts on. A client turns Left and Right into yaw.
const (
	Forward Keys = 1 << iota
	Backward
	Left
	Right
	Jump
	Shift
	Ctrl
	Alt
	StrafeLeft
	StrafeRight
	ActionOne
	MouseLeft Keys = 1 << 20
)

// KeyNames names the bits of [Keys], lowest first.
var KeyNames = []string{
	"Forward", "Backward", "Left", "Right", "Jump", "Shift", "Ctrl", "Alt", "StrafeLeft", "StrafeRight",
	"ActionOne", "ActionTwo", "ActionThree", "ActionFour", "ActionFive",
	"ActionSix", "ActionSeven", "ActionEight", "ActionNine", "ActionTen",
	"MouseLeft", "MouseRight", "MouseMiddle",
}

// Input is what a player does in one tick. The angles are absolute, and a full
// turn is 2^32. Yaw 0 faces +z and a quarter turn +x; positive pitch looks up.
type Input struct {
	Keys  Keys
	Yaw   uint32
	Pitch int32
}

// Player is the whole simulation state of one player.
type Player struct {
	// Pos is the middle of the bottom of the player's box.
	Pos, Vel Vec
	Yaw      uint32
	Pitch    int32
	Template uint32
	Health   int64
	// Reload is the number of ticks until the next shot can be fired.
	Reload   int64
	Grounded bool
}
