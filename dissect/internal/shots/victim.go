package shots

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

const (
	// keptViews, a power of two, lets the packets of neighbouring ticks be reordered.
	keptViews = 4
	// maxWaiting bounds the hits and the transitions that wait for each other.
	maxWaiting = 16
)

// view is the player on its own screen after one input.
type view struct {
	decode.Prediction
	at ledger.Moment
}

// transition is the moment, between two input ticks, at which the client ran new events.
type transition struct {
	// before is the last view without them.
	before view
	// newestEvent is the id of the newest of them.
	newestEvent int64
}

func (t *transition) includes(eventID int64) bool {
	return t.before.NewestEvent < eventID && eventID <= t.newestEvent
}

// hit is the server's event by which a shot hit the player.
type hit struct {
	verdict
	eventID int64
}

// Victim finds where one session's player stood on its own screen when a hit
// showed there. That takes the packets of the ticks on both sides of the moment:
//
//	input 44: the client's state reflects the events up to 6
//	input 45: the client's state reflects the events up to 8
//
// If event 7 or 8 is a hit, the player stood where the state of input 44 says.
type Victim struct {
	Ledger *ledger.Ledger
	// Hidden reports whether cover hides a player from an eye. It is called later,
	// by the stage that sees all connections, so it must share nothing with this one.
	Hidden func(settings *decode.Settings, eye [3]float64, player decode.Fields) bool
	// EventsSeen reports whether all of these server events are in the capture.
	EventsSeen func(first, last int64) bool

	views [keptViews]view
	// A hit and its transition can be captured in either order. The first waits here.
	transitions []transition
	hits        []hit
}

// viewAt returns the place for a tick's view. It may hold that of another tick.
func (v *Victim) viewAt(tick int64) *view { return &v.views[tick&(keptViews-1)] }

// AddView takes the client's own state from one of its packets.
func (v *Victim) AddView(p *decode.Prediction, at ledger.Moment, settings *decode.Settings) {
	if slices.Contains(p.State.Missing, true) {
		return
	}
	tick := p.Input.Tick
	current := v.viewAt(tick)
	current.Input = p.Input
	current.NewestEvent = p.NewestEvent
	current.State.Layout = p.State.Layout
	current.State.Raw = append(current.State.Raw[:0], p.State.Raw...)
	current.at = at

	if before := v.viewAt(tick - 1); before.NewestEvent < current.NewestEvent {
		v.addTransition(before, current, settings)
	}
	if after := v.viewAt(tick + 1); current.NewestEvent < after.NewestEvent {
		v.addTransition(current, after, settings)
	}
}

func (v *Victim) addTransition(before, after *view, settings *decode.Settings) {
	consecutive := before.Input.Epoch == after.Input.Epoch && before.Input.Tick+1 == after.Input.Tick
	if before.State.IsZero() || !consecutive {
		return
	}
	t := transition{before: *before, newestEvent: after.NewestEvent}
	for i := range v.hits {
		if t.includes(v.hits[i].eventID) {
			v.tell(&v.hits[i], before, settings)
		}
	}
	v.hits = slices.DeleteFunc(v.hits, func(h hit) bool { return t.includes(h.eventID) })

	// A snapshot can reflect more events than it has room for, so a hit may still follow.
	if !v.EventsSeen(before.NewestEvent+1, after.NewestEvent) {
		t.before.State = before.State.Clone()
		v.transitions = appendBounded(v.transitions, t, maxWaiting)
	}
}

// AddHit takes the first copy of a server's event by which a shot hit the player.
func (v *Victim) AddHit(event *decode.Event, at ledger.Moment, settings *decode.Settings) {
	h := hit{verdict: verdict{Verdict: *event.Verdict, at: at}, eventID: event.ID}
	for i := range v.transitions {
		if t := &v.transitions[i]; t.includes(h.eventID) {
			v.tell(&h, &t.before, settings)
			return
		}
	}
	v.hits = appendBounded(v.hits, h, maxWaiting)
}

// tell passes a hit, and the victim's last view before it, on to [Cover].
func (v *Victim) tell(h *hit, last *view, settings *decode.Settings) {
	hasTickRate := settings != nil && settings.TickRate > 0
	if !hasTickRate {
		return
	}
	player := last.State.Clone()
	hidden := v.Hidden
	v.Ledger.Tell(&ledger.Fact{
		Shooter: h.Shooter, Shot: h.Tick, At: h.at,
		Hit: &ledger.Hit{
			Input: last.Input, Shown: last.at, Age: h.rewind(settings),
			Hidden: func(eye [3]float64) bool { return hidden(settings, eye, player) },
		},
	})
}

// appendBounded appends to a list, and drops its oldest item if it is full.
func appendBounded[T any](list []T, item T, limit int) []T {
	if len(list) == limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}
