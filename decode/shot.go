package decode

// Shot is a client's account of a shot. Positions are in world units, and
// server times in ticks of [Settings.TickRate].
type Shot struct {
	// Tick is the input tick that fired.
	Tick int64
	Eye  [3]float64
	// View names the way in which the client drew the others, and ViewTick is
	// the server time that it showed.
	View     string
	ViewTick float64
	// Target is the entity hit on the client's screen, and Seen its place there.
	Target    int64
	Seen      [3]float64
	HasTarget bool
}

// Verdict is the server's judgement of a shot.
type Verdict struct {
	// Shooter, an entity, and Tick identify the shot on its server.
	Shooter, Tick int64
	Result        ShotResult
	// Target is the entity that was hit, or else the one that the client named.
	Target int64
	// At ServerTick the server tested the world as it was at TestedTick.
	ServerTick int64
	TestedTick float64
	// Tested and Current are the target's positions at those two times.
	Tested, Current [3]float64
	HasPositions    bool
}

// ShotResult is what a server made of a shot.
type ShotResult uint8

// The results of a shot.
const (
	ShotMissed ShotResult = iota
	ShotHit
	ShotTargetGone // the target had died or left
	ShotRefused    // the server did not test it
)

// Claim is the change between two states that a client reported.
type Claim struct {
	From, To Fields
	// Ticks is the number of inputs stepped between them, from 1.
	Ticks int64
	// Events are all that affected the player in between, in order. Each ran
	// before one of the steps; which one is not known.
	Events []Event
	// Fired says that the client reported a shot in these ticks.
	Fired bool
	// ShotGaps holds the ticks between each newly reported shot and the one
	// before, where no event affected the player between the two.
	ShotGaps []int64
}
