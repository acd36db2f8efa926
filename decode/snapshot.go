package decode

// Snapshot is the server's state as changes against a baseline. Entities and
// fields that it does not mention keep the baseline's values.
type Snapshot struct {
	// Tick is the server's tick, which need not count as input ticks do.
	Tick int64

	// Baseline names an earlier snapshot in the way that BaselineBy says.
	Baseline   int64
	BaselineBy BaselineNaming

	// LastInput is the newest input that the server had applied. Ordinal is
	// ignored. It is left out while it does not follow this client's inputs.
	LastInput    InputID
	HasLastInput bool
	// Applied holds that input's values, if they are sent.
	Applied Fields
	// NewestEvent is the id of the newest server event, on channel 0, that the
	// state reflects. It is 0 where events never affect the player.
	NewestEvent int64

	// Player is the client's own state, where it is sent apart from Entities.
	// Otherwise [Settings.PlayerEntity] picks the player among them.
	Player    EntityDelta
	HasPlayer bool
	Entities  []EntityDelta

	// Filler marks a snapshot sent while the client is not in play. It serves
	// as a baseline, but stays out of statistics and replay.
	Filler bool
	// Partial says that the server may hold more, or newer, state than it has sent so
	// far. Such a snapshot is never complete, though no baseline is missing.
	Partial bool
	// Secondary marks an engine's own account of the world, where the game sends
	// snapshots too. Each series has its own ticks, baselines and entity ids. The
	// world shows both, and replay uses only the game's.
	Secondary bool

	// Split says that this is one part of the snapshot for its tick. The parts may
	// come in any order, and any of them may give the baseline and the last input.
	Split bool
	// Part tells the parts apart, and orders them. Parts is their number, or 0 if
	// this part does not say.
	Part, Parts int
}

// BaselineNaming is the way in which a snapshot names its baseline.
type BaselineNaming uint8

// The ways to name a baseline.
const (
	NoBaseline     BaselineNaming = iota // the snapshot starts from an empty world
	BaselineBySeq                        // the wire sequence of the packet that completed it
	BaselineByTick                       // its server tick
)

// EntityDelta is the change to one entity.
type EntityDelta struct {
	ID      int64
	Removed bool
	Layout  *Layout
	Changes []Change
	// Initial holds the raw values that Changes apply to if the baseline lacks
	// the entity. Nil means zeros, unless InitialUnknown is set.
	Initial        []int64
	InitialUnknown bool
}

// Change gives one field of an entity a new value.
type Change struct {
	// Field indexes the entity's layout.
	Field int
	Raw   int64
	Text  string
	// Sum says whether Raw replaces the value or is added to it.
	Sum Sum
}

// Sum is the way in which a number is sent as a difference from the value in
// the baseline, or for a new entity from its initial value. A difference from
// an unknown value leaves it unknown. The zero Sum is for no difference.
type Sum struct {
	// Bits is the width at which the result wraps, from 1 to 64.
	Bits uint8
	// Signed says that the result is in two's complement.
	Signed bool
	// Float says that the field is a [KindFloat] that the game holds in 32 or 64
	// bits. A sum is rounded to that width.
	Float bool
	// XOR says that Raw holds the bits to flip, instead of a number to add.
	XOR bool
}
