// Package replay steps a player from one snapshot to the next with the inputs
// that the server applied, and compares the result with the server's state and
// with the client's prediction.
//
// A stretch that ends in the server's state is verified, whatever had to be
// assumed. One that does not is a desync only if nothing had to be assumed.
//
// Under client authority the steps go from each of the client's claims to the
// next and feed the tamper score, and the server is compared with the claims.
package replay

import (
	"bytes"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/tamper"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// orderWait lets reordered snapshots, and the events that they reflect, turn up.
	orderWait = time.Second
	// maxQueued bounds each queue, and so the longest stretch.
	maxQueued = 4096
	// keptEffects is how far back, in event ids, a prediction can be explained.
	keptEffects = 512
)

// Simulation is what replay needs of a game; see the dissect package.
type Simulation interface {
	Configure(settings decode.Settings) error
	SetState(player decode.Fields)
	Step(input decode.Fields)
	Apply(event decode.Event)
	State() (decode.Fields, error)
}

// Checkpoint is the player's state in one snapshot.
type Checkpoint struct {
	At ledger.Moment
	// Seq is the sequence of the snapshot's packet, and Tick the server's tick.
	Seq, Tick int64
	LastInput decode.InputID
	// Player may be incomplete or empty, and Applied empty.
	Player, Applied decode.Fields
	NewestEvent     int64
	// Ack is the newest of the client's packets that the server had by then.
	Ack      int64
	HasAck   bool
	Settings *decode.Settings
}

func (c *Checkpoint) copyFrom(other *Checkpoint) {
	player, applied := c.Player, c.Applied
	player.CopyFrom(other.Player)
	applied.CopyFrom(other.Applied)
	*c = *other
	c.Player, c.Applied = player, applied
}

// Outcome is what replay has achieved on a connection.
type Outcome struct {
	Verified, Unverified int64
	// TamperScore is the highest that the score got, if it was Scored at all.
	TamperScore float64
	Scored      bool
	// Off says why the simulation is not running.
	Off string
	// failed is set once the simulation has broken down for good.
	failed bool
}

// Config is what a replayer works with.
type Config struct {
	Ledger  *ledger.Ledger
	Traits  *decode.Traits
	Outcome *Outcome
	// Simulation is nil if there is none; predictions are checked all the same.
	Simulation Simulation
	Tolerance  Tolerance
	// InputsPending reports whether any input up to this one has yet to settle.
	InputsPending func(decode.InputID) bool
	// EventsSeen reports whether all of these server events are in the capture.
	EventsSeen func(first, last int64) bool
}

// Replayer replays one session.
type Replayer struct {
	Config

	waiting     deque.Deque[Checkpoint]
	anchor      Checkpoint
	hasAnchor   bool
	inputs      deque.Deque[inputs.Settled]
	predictions deque.Deque[prediction]
	effects     deque.Deque[decode.Event]
	// droppedEffect is the greatest id among the effects that are forgotten.
	droppedEffect int64

	// playerLayout is that of the player in the snapshots, once one has it.
	playerLayout *decode.Layout
	// referee is nil if the game has no sanity checks.
	referee Referee
	claims  claims
	pace    pace
	tally   tamper.Tally

	configured    *decode.Settings
	hasConfigured bool
	ready         bool

	// lastStep is the input that the server stepped last, as far as known.
	lastStep     decode.Fields
	lastStepSure bool
	stepping     stepping

	desyncs        desyncs
	mispredictions mispredictions
}

// New returns a replayer that has seen nothing.
func New(config Config) *Replayer {
	r := &Replayer{Config: config, desyncs: desyncs{ledger: config.Ledger}, mispredictions: mispredictions{ledger: config.Ledger}}
	r.referee, _ = config.Simulation.(Referee)
	r.stepping.ranAhead = config.Traits.StepsByClock
	r.tally.Ledger, r.pace.Patience = config.Ledger, patience
	return r
}

// AddCheckpoint takes a snapshot's account of the player, and copies it.
func (r *Replayer) AddCheckpoint(c *Checkpoint) {
	if r.hasAnchor && c.Seq < r.anchor.Seq {
		return
	}
	if !c.Player.IsZero() {
		r.playerLayout = c.Player.Layout
	}
	if r.referee != nil {
		r.pace.add(c)
	}
	place := r.waiting.Search(func(other *Checkpoint) bool { return other.Seq > c.Seq })
	r.waiting.Insert(place).copyFrom(c)
}

// AddInput takes the inputs in order as they settle, and copies them.
func (r *Replayer) AddInput(in *inputs.Settled) {
	if r.Simulation == nil {
		return
	}
	if r.inputs.Len() == maxQueued {
		r.inputs.Pop()
	}
	kept := r.inputs.Push()
	values := kept.Values
	values.CopyFrom(in.Values)
	*kept = *in
	kept.Values = values
}

// AddEffect takes the first copy of a server event that affects the player.
func (r *Replayer) AddEffect(event *decode.Event) {
	if r.effects.Len() == maxQueued {
		r.dropEffect()
	}
	kept := r.effects.Insert(r.effectAfter(event.ID))
	*kept = *event
	kept.Fields, kept.Shot, kept.Verdict = event.Fields.Clone(), nil, nil
}

func (r *Replayer) dropEffect() {
	r.droppedEffect = max(r.droppedEffect, r.effects.Front().ID)
	r.effects.Pop()
}

// inputAt returns a settled input that is still kept, or nil.
func (r *Replayer) inputAt(id decode.InputID) *inputs.Settled {
	i := r.inputs.Search(func(in *inputs.Settled) bool { return in.ID.Compare(id) >= 0 })
	if i == r.inputs.Len() || r.inputs.At(i).ID != id {
		return nil
	}
	return r.inputs.At(i)
}

// effectAfter returns the place of the first effect with a greater id.
func (r *Replayer) effectAfter(id int64) int {
	return r.effects.Search(func(e *decode.Event) bool { return e.ID > id })
}

// Settle replays up to each snapshot whose inputs have settled, or up to all if force is set.
func (r *Replayer) Settle(force bool) {
	if r.claims.judged < r.claims.Len() {
		r.judgeClaims(func(c *claim) bool { return force || r.Ledger.Now-c.at.Time >= orderWait && !r.InputsPending(c.Input) })
	}
	for r.waiting.Len() > 0 {
		next := r.waiting.Front()
		wait := r.Ledger.Now-next.At.Time < orderWait || r.InputsPending(next.LastInput)
		if wait && !force && r.waiting.Len() < maxQueued {
			return
		}
		r.advance(next)
		// The queue takes over the old anchor's storage.
		r.anchor, *next = *next, r.anchor
		r.hasAnchor = true
		r.waiting.Pop()
		r.forget()
	}
	if force && r.Ledger.Wants.Replay {
		r.emitLastFailures()
	}
}

// forget drops what no stretch from the anchor on can need.
func (r *Replayer) forget() {
	stepped := r.anchor.LastInput
	for c := &r.claims; c.judged > 0; c.pop() {
		if first := c.Front().Input; c.judged == 1 || first.Compare(stepped) > 0 {
			// The next claim is replayed from the last one judged.
			if first.Compare(stepped) < 0 {
				stepped = first
			}
			break
		}
	}
	for r.inputs.Len() > 0 && r.inputs.Front().ID.Compare(stepped) <= 0 {
		r.inputs.Pop()
	}
	for r.predictions.Len() > 0 && r.predictions.Front().Input.Compare(r.anchor.LastInput) <= 0 {
		r.predictions.Pop()
	}
	for r.effects.Len() > 0 && r.effects.Front().ID < r.anchor.NewestEvent-keptEffects {
		r.dropEffect()
	}
}

// configure readies the simulation for these settings, and reports whether it is ready.
func (r *Replayer) configure(settings *decode.Settings) bool {
	if r.Simulation == nil || r.Outcome.failed {
		return false
	}
	if r.hasConfigured && settings == r.configured {
		return r.ready
	}
	r.configured, r.hasConfigured = settings, true
	if settings == nil {
		settings = &decode.Settings{}
	}
	err := r.Simulation.Configure(*settings)
	r.ready, r.Outcome.Off = err == nil, ""
	if err != nil {
		r.Outcome.Off = err.Error()
	}
	return r.ready
}

func sameSetup(a, b *decode.Settings) bool {
	return a == b || a != nil && b != nil && bytes.Equal(a.Setup, b.Setup)
}
