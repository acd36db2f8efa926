// Package replay steps a player from one snapshot to the next with the inputs
// that the server applied, and compares the result with the server's state and
// with the client's prediction.
//
// The ticks between two snapshots are a stretch. One that ends in the server's
// state is verified, whatever had to be assumed. One that does not is a desync
// only if nothing had to be assumed.
//
// Under client authority the states that the client sends are claims. The steps
// then go from each claim to the next and feed the tamper score, and the server
// is compared with the claims.
package replay

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/tamper"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// reorderWait lets reordered snapshots, and the events that they reflect, turn up.
	reorderWait = time.Second
	// maxQueued bounds each queue, and so the longest stretch.
	maxQueued = 4096
)

// Outcome is what replay has achieved on a connection.
type Outcome struct {
	// Verified counts the ticks that got a verdict, even if that is a desync, and
	// Unverified the rest.
	Verified, Unverified int64
	// Differing counts those of Verified whose verdict is a desync.
	Differing int64
	// Predictions counts those that were compared with the server's position.
	Predictions int64
	// Paced says that the rate of the inputs was checked.
	Paced bool
	// TamperScore is the highest that the score got, if it was Scored at all.
	TamperScore float64
	Scored      bool
	// Off says why the simulation is not running.
	Off string
	// brokenDown is set once the simulation has failed for good.
	brokenDown bool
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

	// anchor is the snapshot that replay has reached, where the next stretch starts.
	anchor    Checkpoint
	hasAnchor bool
	// waiting holds the later snapshots in order of sequence.
	waiting     deque.Deque[Checkpoint]
	inputs      deque.Deque[inputs.Settled]
	predictions deque.Deque[prediction]
	effects     effects

	configuration  configuration
	configuredWith *decode.Settings
	lastStep       lastStep
	clock          clockSigns

	// playerLayout is that of the player in the snapshots, once one has it.
	playerLayout *decode.Layout
	// referee is nil if the game has no sanity checks.
	referee   Referee
	claims    claims
	inputRate inputRate
	tally     tamper.Tally

	desyncs        desyncs
	mispredictions mispredictions
}

// New returns a replayer that has seen nothing.
func New(config Config) *Replayer {
	referee, _ := config.Simulation.(Referee)
	return &Replayer{
		Config:         config,
		clock:          clockSigns{proven: config.Traits.StepsByClock},
		referee:        referee,
		inputRate:      newInputRate(0),
		tally:          tamper.Tally{Ledger: config.Ledger},
		desyncs:        desyncs{ledger: config.Ledger},
		mispredictions: mispredictions{ledger: config.Ledger},
	}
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
		r.inputRate.addSnapshot(c)
		r.Outcome.Paced = r.Outcome.Paced || r.inputRate.pace.Marked()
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
	values := kept.Values // reuses their storage
	values.CopyFrom(in.Values)
	*kept = *in
	kept.Values = values
}

// inputAt returns a settled input that is still kept, or nil.
func (r *Replayer) inputAt(id decode.InputID) *inputs.Settled {
	i := r.inputs.Search(func(in *inputs.Settled) bool { return in.ID.Compare(id) >= 0 })
	if i == r.inputs.Len() || r.inputs.At(i).ID != id {
		return nil
	}
	return r.inputs.At(i)
}

// Settle replays up to each snapshot whose inputs have settled, or up to all if force is set.
func (r *Replayer) Settle(force bool) {
	if r.claims.anyUnjudged() {
		r.judgeClaims(func(c *claim) bool { return force || r.hasWaited(c.at, c.Input) })
	}
	for r.waiting.Len() > 0 {
		next := r.waiting.Front()
		ready := force || r.hasWaited(next.At, next.LastInput) || r.waiting.Len() >= maxQueued
		if !ready {
			return
		}
		r.replayTo(next)
		// A swap, so that the queue takes over the old anchor's storage.
		r.anchor, *next = *next, r.anchor
		r.hasAnchor = true
		r.waiting.Pop()
		r.forgetBeforeAnchor()
	}
	if force && r.Ledger.Wants.Replay {
		r.emitLastFailures()
	}
}

// hasWaited reports whether all that a snapshot or a claim builds on has had
// time to turn up, and its inputs have settled.
func (r *Replayer) hasWaited(since ledger.Moment, lastInput decode.InputID) bool {
	return r.Ledger.Now-since.Time >= reorderWait && !r.InputsPending(lastInput)
}

// forgetBeforeAnchor drops what no stretch from the anchor on can need.
func (r *Replayer) forgetBeforeAnchor() {
	replayed := r.anchor.LastInput
	r.claims.forgetThrough(replayed)

	// The next claim is replayed from the last one judged, which may be older than the anchor.
	inputsDone := replayed
	if r.claims.judged > 0 && r.claims.Front().Input.Compare(replayed) < 0 {
		inputsDone = r.claims.Front().Input
	}
	for r.inputs.Len() > 0 && r.inputs.Front().ID.Compare(inputsDone) <= 0 {
		r.inputs.Pop()
	}
	for r.predictions.Len() > 0 && r.predictions.Front().input.Compare(replayed) <= 0 {
		r.predictions.Pop()
	}
	for r.effects.Len() > 0 && r.effects.Front().ID < r.anchor.NewestEvent-keptEffects {
		r.effects.dropOldest()
	}
}
