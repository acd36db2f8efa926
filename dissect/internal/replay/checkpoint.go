package replay

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// Checkpoint is the player's state in one snapshot.
type Checkpoint struct {
	At ledger.Moment
	// Seq is the sequence of the snapshot's packet, and Tick the server's tick.
	Seq, Tick int64
	// LastInput is the last input that the server had applied.
	LastInput decode.InputID
	// Player may be incomplete or empty. Applied holds the values of LastInput,
	// if the snapshot has them.
	Player, Applied decode.Fields
	// NewestEvent is the id of the newest event that the state reflects.
	NewestEvent int64
	// Ack is the newest of the client's packets that the server had by then.
	Ack      int64
	HasAck   bool
	Settings *decode.Settings
}

// copyFrom makes c a copy of other, in c's own storage.
func (c *Checkpoint) copyFrom(other *Checkpoint) {
	player, applied := c.Player, c.Applied
	player.CopyFrom(other.Player)
	applied.CopyFrom(other.Applied)
	*c = *other
	c.Player, c.Applied = player, applied
}

// continues reports whether the inputs go on from those of an earlier snapshot.
// They do not after a map change, say, when the ticks start again.
func (c *Checkpoint) continues(earlier *Checkpoint) bool {
	return c.LastInput.Epoch == earlier.LastInput.Epoch && c.LastInput.Tick >= earlier.LastInput.Tick
}

// ackReaches reports whether the snapshot's ack had reached the packet that
// brought an input. It is false if either is not known.
func (c *Checkpoint) ackReaches(in *inputs.Settled) bool {
	return c.HasAck && in.Proof.HasArrivalSeq && c.Ack >= in.Proof.ArrivalSeq
}

// ackFallsShortOf reports whether the snapshot's ack had not yet reached the
// packet that brought an input. It is false if either is not known.
func (c *Checkpoint) ackFallsShortOf(in *inputs.Settled) bool {
	return c.HasAck && in.Proof.HasArrivalSeq && c.Ack < in.Proof.ArrivalSeq
}
