package dissect

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// Game is a protocol together with the means to replay it.
type Game struct {
	Protocol decode.Protocol
	// NewSimulation returns a simulation for one connection. If it is nil,
	// there is no replay.
	NewSimulation func() Simulation
	// Tolerance applies to replay, and to the client's predictions.
	Tolerance Tolerance
}

// Tolerance is how far a value may lie from the server's and still agree with
// it. The zero value allows nothing.
type Tolerance struct {
	// Floats applies to float fields. It is absolute for values up to 1, and
	// relative for larger ones.
	Floats float64
	// Fields gives the named fields, integer or float, an absolute tolerance
	// instead. It is in the field's own values, before any scale.
	Fields map[string]float64
}

// Simulation steps one player as the server does. Replay sets a state from a
// snapshot, applies what the server applied, and compares the result with a
// later snapshot. Arguments are valid only during the call.
type Simulation interface {
	// Configure is called before the first state and whenever the settings
	// change. An error turns replay off until the next call, and says why.
	Configure(settings decode.Settings) error
	// SetState starts from the player's state in a snapshot.
	SetState(player decode.Fields)
	// Step runs one input tick.
	Step(input decode.Fields)
	// Apply runs an event that affects the player.
	Apply(event decode.Event)
	// State returns the fields that the simulation computes, under the names
	// that snapshots use. They are valid until the next call of any method. An
	// error ends replay for the connection.
	State() (decode.Fields, error)
}

// Arena is a [Simulation] that knows the geometry of its world, once it is
// configured. Coordinates are in world units.
type Arena interface {
	// Voxels returns the number of cells along x, y and z, and the length of a
	// cell's edge. Cell 0,0,0 has its low corner at the origin.
	Voxels() (size [3]int, edge float64)
	// Solid reports whether a cell is filled.
	Solid(x, y, z int) bool
}

// Rules is a [Simulation] that can tell fair play, once it is configured. It
// turns on the sanity checks, that of the input rate among them, and the search
// for hits behind cover. Neither method may change the simulation's state.
type Rules interface {
	// Check returns the checks that a client's claim fails, under client
	// authority. It must fail none that play by the rules could have led to.
	// The caller keeps the result, and sets its ticks.
	Check(claim *decode.Claim) []record.FailedCheck
	// Hidden reports whether cover hides all of a player, in the state that its
	// client predicted, from a point in world units.
	Hidden(eye [3]float64, player decode.Fields) bool
}
