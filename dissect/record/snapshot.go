package record

import (
	"math"

	"github.com/tickscope/tickscope/decode"
)

// Position is x, y and z in world units.
type Position [3]float64

// PositionOf returns the position that the fields hold, or nil if they hold
// none that is known and finite.
func PositionOf(fields decode.Fields) *Position {
	pos, ok := fields.Position()
	if !ok || !Position(pos).Finite() {
		return nil
	}
	return new(Position(pos))
}

// Finite reports whether the position can be measured from and written as JSON.
func (p Position) Finite() bool {
	// The bound keeps distances finite too, and NaN fails every comparison.
	const limit = 1e150
	return math.Abs(p[0]) < limit && math.Abs(p[1]) < limit && math.Abs(p[2]) < limit
}

// Distance returns the length of the line between two positions.
func (p Position) Distance(other Position) float64 {
	return math.Hypot(math.Hypot(p[0]-other[0], p[1]-other[1]), p[2]-other[2])
}

// Snapshot is the server's state as rebuilt from one snapshot and its baselines.
type Snapshot struct {
	Header
	// Tick is the server's tick.
	Tick int64 `json:"tick"`
	// Seq is the wire sequence of the packet that completed it.
	Seq *uint64 `json:"seq,omitzero"`
	// Baseline is the protocol's own name for the baseline, a packet sequence
	// or a tick, and BaselineTick that snapshot's server tick.
	Baseline     *int64 `json:"baseline,omitzero"`
	BaselineTick *int64 `json:"baseline_tick,omitzero"`
	// LastInput is the tick of the newest input applied, in epoch Epoch.
	LastInput *int64 `json:"last_input,omitzero"`
	Epoch     int    `json:"epoch,omitzero"`
	// Complete is false if entities or values are left out for lack of a baseline or of a part, or if it is Partial.
	Complete bool `json:"complete"`
	// PartsMissing marks a snapshot of which only some parts have come so far.
	// The record has only the entities that those list.
	PartsMissing bool `json:"parts_missing,omitzero"`
	// Partial says that the protocol sends its state in pieces, so the server may hold more.
	Partial bool `json:"partial,omitzero"`
	// Filler marks a snapshot sent while the client was not in play.
	Filler bool    `json:"filler,omitzero"`
	Player *Player `json:"player,omitzero"`
	// Entities is in order of id.
	Entities []Entity `json:"entities"`
}

// Player is the state of the client's own player.
type Player struct {
	Pos    *Position     `json:"pos,omitzero"`
	Fields decode.Fields `json:"fields"`
}

// Entity is the state of one entity.
type Entity struct {
	ID     int64         `json:"id"`
	Pos    *Position     `json:"pos,omitzero"`
	Fields decode.Fields `json:"fields"`
}

// ReplayStatus is replay's verdict on one input tick.
type ReplayStatus string

// The verdicts of replay.
const (
	// ReplayVerified lies in a stretch that ends in the server's own state.
	ReplayVerified ReplayStatus = "verified"
	// ReplayUnverified could not be checked.
	ReplayUnverified ReplayStatus = "unverified"
	// ReplayDesync ends a stretch after which the server's state differs.
	ReplayDesync ReplayStatus = "desync"
)

// Replay compares the client, the server and the replay after one input tick.
// The header gives the snapshot that ends the tick's stretch.
type Replay struct {
	Header
	Tick   int64        `json:"tick"`
	Epoch  int          `json:"epoch,omitzero"`
	Status ReplayStatus `json:"status"`
	// Reason says why the tick is unverified.
	Reason string `json:"reason,omitzero"`
	// Substituted says that the server lacked the input and used its rule for that.
	Substituted bool `json:"substituted,omitzero"`
	// ServerTick is that of the snapshot which names this tick as last applied.
	ServerTick *int64    `json:"server_tick,omitzero"`
	ClientPos  *Position `json:"client_pos,omitzero"`
	ServerPos  *Position `json:"server_pos,omitzero"`
	ReplayPos  *Position `json:"replay_pos,omitzero"`
	// Correction is how far the client's prediction was off, in world units.
	Correction *float64 `json:"correction,omitzero"`
	// Explained says that an event the client had not yet seen accounts for it.
	Explained bool `json:"explained,omitzero"`
	// Tamper is set under client authority, where the client's claim is in the capture.
	Tamper *Tamper `json:"tamper,omitzero"`
}
