package ledger

import "github.com/tickscope/tickscope/decode"

// View is where one client has the entities at one server tick. The stage that
// sees all connections compares it with the other clients'.
type View struct {
	At   Moment
	Tick int64
	// First says that it continues no earlier view, as after a new session or map.
	First bool
	// Full says that the snapshot had no baseline, and Summed that it gave
	// positions as differences.
	Full, Summed bool
	// Player is the client's own. Its id holds if HasPlayerID, and its position if HasPlayer.
	Player                 Placed
	HasPlayer, HasPlayerID bool
	// Entities is in order of id.
	Entities []Placed
	// Departures are the entities that have gone since the view before.
	Departures []Departure
}

// Weight estimates the bytes that a view takes in memory. The view may be nil.
func (v *View) Weight() int {
	if v == nil {
		return 0
	}
	const perEntity = 80
	return perEntity * len(v.Entities)
}

// Placed is an entity that has a position.
type Placed struct {
	ID     int64
	Layout *decode.Layout
	Pos    [3]float64
	// Step is how far this snapshot moved it along each axis. It is 0 where the
	// snapshot gave no new value, so that Pos may be of an earlier tick.
	Step [3]float64
	// ChangedAt is the last tick at which it got a new value, if Changed.
	ChangedAt int64
	Changed   bool
}

// Departure is the removal of an entity from a client's world.
type Departure struct {
	ID int64
	// At and Tick are those of the first snapshot without it, and LastTick that of the one before.
	At             Moment
	Tick, LastTick int64
	// Farthest is its greatest distance from the player while the client had it.
	Farthest float64
}

// Show hands a view to the stage that sees all connections.
func (l *Ledger) Show(view *View) { l.Entries = append(l.Entries, Entry{View: view}) }
