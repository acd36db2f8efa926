package replay

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/inputs"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
)

var (
	stateLayout = &decode.Layout{Fields: []decode.Field{{Name: "x", Role: decode.RoleX}}}
	moveLayout  = &decode.Layout{Fields: []decode.Field{{Name: "move"}}}
	never       = decode.InputID{Epoch: math.MaxInt}
)

func stateAt(x int64) decode.Fields { return decode.Fields{Layout: stateLayout, Raw: []int64{x}} }

func moveBy(x int64) decode.Fields { return decode.Fields{Layout: moveLayout, Raw: []int64{x}} }

// walker is a game in which inputs and events move the player along a line.
type walker struct {
	x                        int64
	steps                    []int64
	configureErr, runningErr error
}

func (w *walker) Configure(decode.Settings) error { return w.configureErr }
func (w *walker) SetState(player decode.Fields)   { w.x = player.Raw[0] }
func (w *walker) Apply(event decode.Event)        { w.x += event.Fields.Raw[0] }
func (w *walker) State() (decode.Fields, error)   { return stateAt(w.x), w.runningErr }

func (w *walker) Step(input decode.Fields) {
	w.x += input.Raw[0]
	w.steps = append(w.steps, input.Raw[0])
}

// scene is one stretch. Unless it is changed, the first snapshot names input 10
// and has the player at 0. Inputs 11, 12 and 13 move it by 1, 10 and 100, and are
// delivered by the packets of the same numbers. The second snapshot names and
// acks 13, and has the player at 111.
type scene struct {
	traits      decode.Traits
	game        walker
	from, to    Checkpoint
	inputs      map[int64]*inputs.Settled
	events      []decode.Event
	eventAbsent bool
	predictions []decode.Prediction
}

// given lists how a scene differs from the usual one.
type given []func(*scene)

func newScene(changes given) *scene {
	settings := &decode.Settings{}
	snapshot := func(tick, x int64) Checkpoint {
		return Checkpoint{
			At:  ledger.Moment{Frame: tick, Time: time.Duration(tick) * time.Millisecond},
			Seq: tick, Tick: tick, LastInput: decode.InputID{Tick: tick},
			Player: stateAt(x), Ack: tick, HasAck: true, Settings: settings,
		}
	}
	s := &scene{
		traits: decode.Traits{MissingInput: decode.MissingRepeat},
		from:   snapshot(10, 0),
		to:     snapshot(13, 111),
		inputs: map[int64]*inputs.Settled{},
	}
	for tick, move := range map[int64]int64{11: 1, 12: 10, 13: 100} {
		s.inputs[tick] = &inputs.Settled{
			ID: decode.InputID{Tick: tick}, Values: moveBy(move), Frame: tick, Fate: record.InputDelivered,
			Proof: inputs.Proof{UncapturedCopyAt: never, LeftOutAt: never, ArrivalSeq: tick, HasArrivalSeq: true},
		}
	}
	for _, change := range changes {
		change(s)
	}
	return s
}

// play returns the verdict on the stretch, with its reason and the kinds of any
// findings, as in "unverified: why" or "verified + misprediction".
func (s *scene) play() (verdict string, outcome Outcome) {
	book := &ledger.Ledger{Wants: ledger.Wanted{Replay: true}}
	r := New(Config{
		Ledger: book, Traits: &s.traits, Outcome: &outcome, Simulation: &s.game,
		InputsPending: func(decode.InputID) bool { return false },
		EventsSeen:    func(first, last int64) bool { return first > last || !s.eventAbsent },
	})
	r.AddCheckpoint(&s.from)
	for tick := int64(11); tick <= 13; tick++ {
		if in := s.inputs[tick]; in != nil {
			r.AddInput(in)
		}
	}
	for i := range s.events {
		r.AddEffect(&s.events[i])
	}
	for i := range s.predictions {
		r.AddPrediction(&s.predictions[i], s.from.At, s.to.Settings)
	}
	r.AddCheckpoint(&s.to)
	r.Settle(true)
	book.ReleaseAll()

	var parts []string
	for _, entry := range book.Entries {
		if rec, ok := entry.Record.(*record.Replay); ok {
			parts = append(parts, strings.TrimSuffix(string(rec.Status)+": "+rec.Reason, ": "))
		}
		if entry.Finding != nil {
			parts = append(parts, string(entry.Finding.Kind)+" finding")
		}
	}
	// All ticks of a stretch share its verdict.
	return strings.Join(slices.Compact(parts), " + "), outcome
}

// Changes to the server.

func serverAt(x int64) func(*scene) { return func(s *scene) { s.to.Player = stateAt(x) } }

func serverDiffers(s *scene) { s.to.Player = stateAt(999) }

func stateUnknown(s *scene) { s.from.Player.Missing = []bool{true} }

func worldChanges(s *scene) { s.to.Settings = &decode.Settings{Setup: []byte("another map")} }

func stepsByClock(s *scene) { s.traits.StepsByClock = true }

// outOfLockstep shows a server that waits: its tick moves further than its last input.
func outOfLockstep(s *scene) { s.to.Tick++ }

func forMissing(rule decode.MissingInputRule) func(*scene) {
	return func(s *scene) { s.traits.MissingInput = rule }
}

// acks sets the newest packet that each of the two snapshots acks.
func acks(first, second int64) func(*scene) {
	return func(s *scene) { s.from.Ack, s.to.Ack = first, second }
}

// snapshotSaysApplied puts the values of input 13 in the second snapshot.
func snapshotSaysApplied(move int64) func(*scene) {
	return func(s *scene) { s.to.Applied = moveBy(move) }
}

func simulationRefuses(s *scene) { s.game.configureErr = errors.New("no such map") }

func simulationCrashes(s *scene) { s.game.runningErr = errors.New("it crashed") }

// Changes to the inputs.

func input(tick int64, changes ...func(*inputs.Settled)) func(*scene) {
	return func(s *scene) {
		for _, change := range changes {
			change(s.inputs[tick])
		}
	}
}

func withoutInput(tick int64) func(*scene) { return func(s *scene) { delete(s.inputs, tick) } }

func lost(in *inputs.Settled) {
	in.Fate = record.InputLost
	in.Proof.HasArrivalSeq = false
}

func recovered(in *inputs.Settled) {
	in.Fate = record.InputRecovered
	in.Proof.ArrivalSeq++
}

func inferred(in *inputs.Settled)          { in.Inferred = true }
func late(in *inputs.Settled)              { in.Late = true }
func conflicts(in *inputs.Settled)         { in.Conflict = true }
func unreadable(in *inputs.Settled)        { in.Values.Missing = []bool{true} }
func ackedInTime(in *inputs.Settled)       { in.Proof.InTime = true }
func capturedAfterward(in *inputs.Settled) { in.Frame = 99 }

func alsoInUncapturedPacket(seq int64) func(*inputs.Settled) {
	return func(in *inputs.Settled) { in.Proof.UncapturedCopyAt = decode.InputID{Tick: seq} }
}

func leftOutOfPacket(seq int64) func(*inputs.Settled) {
	return func(in *inputs.Settled) { in.Proof.LeftOutAt = decode.InputID{Tick: seq} }
}

// Changes to the events and the client.

// pushedBy adds an event, after input 12, that the second snapshot reflects.
func pushedBy(x int64) func(*scene) {
	return func(s *scene) {
		s.events = append(s.events, decode.Event{ID: 1, AffectsPlayer: true, InputTick: 12, Fields: moveBy(x)})
		s.to.NewestEvent = 1
	}
}

func anEventIsAbsent(s *scene) {
	s.to.NewestEvent = 1
	s.eventAbsent = true
}

// clientAt adds the client's own state after an input.
func clientAt(tick, x int64) func(*scene) {
	return func(s *scene) {
		s.predictions = append(s.predictions, decode.Prediction{Input: decode.InputID{Tick: tick}, State: stateAt(x)})
	}
}

func clientSawTheEvent(s *scene) { s.predictions[len(s.predictions)-1].NewestEvent = 1 }

// claimed gives the client authority, and has it claim these places from input 10 on.
func claimed(places ...int64) func(*scene) {
	return func(s *scene) {
		s.to.Settings.ClientAuthority = true
		for i, x := range places {
			clientAt(10+int64(i), x)(s)
		}
	}
}
