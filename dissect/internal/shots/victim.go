package shots

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

const (
	// keptViews lets the packets of neighbouring ticks be reordered.
	keptViews = 4
	// maxWaiting bounds the hits and the turns that wait for each other.
	maxWaiting = 16
)

// view is the player on its own screen after one input.
type view struct {
	decode.Prediction
	at ledger.Moment
}

// turn is the last view before the client took in the events up to an id.
type turn struct {
	view
	through int64
}

type hit struct {
	verdict
	id int64
}

// Victim finds where one session's player stood on its own screen when a hit
// got there. That takes the packets of the ticks on both sides of the moment.
type Victim struct {
	Ledger *ledger.Ledger
	// Hidden reports whether cover hides a player from an eye. The stage that
	// joins connections calls it, so it shares nothing with this one.
	Hidden func(settings *decode.Settings, eye [3]float64, player decode.Fields) bool
	// EventsSeen reports whether all of these server events are in the capture.
	EventsSeen func(first, last int64) bool

	views [keptViews]view
	turns []turn
	hits  []hit
}

func (v *Victim) slot(tick int64) *view { return &v.views[tick&(keptViews-1)] }

// AddView takes the client's own state from one of its packets.
func (v *Victim) AddView(p *decode.Prediction, at ledger.Moment, settings *decode.Settings) {
	if len(p.State.Missing) > 0 && !p.State.Complete() {
		return
	}
	tick := p.Input.Tick
	own := v.slot(tick)
	own.Input, own.NewestEvent, own.at = p.Input, p.NewestEvent, at
	own.State.Layout, own.State.Raw = p.State.Layout, append(own.State.Raw[:0], p.State.Raw...)
	if before := v.slot(tick - 1); before.NewestEvent < own.NewestEvent {
		v.addTurn(before, own, settings)
	}
	if after := v.slot(tick + 1); own.NewestEvent < after.NewestEvent {
		v.addTurn(own, after, settings)
	}
}

func (v *Victim) addTurn(before, after *view, settings *decode.Settings) {
	if before.State.IsZero() || before.Input.Epoch != after.Input.Epoch || before.Input.Tick+1 != after.Input.Tick {
		return
	}
	t := turn{*before, after.NewestEvent}
	v.hits = slices.DeleteFunc(v.hits, func(h hit) bool { return v.tell(&t, &h, settings) })
	// A snapshot can reflect more events than it has room for.
	if !v.EventsSeen(t.NewestEvent+1, t.through) {
		t.State = t.State.Clone()
		v.turns = appendBounded(v.turns, t)
	}
}

// AddHit takes the first copy of a server's event by which a shot hit the player.
func (v *Victim) AddHit(event *decode.Event, at ledger.Moment, settings *decode.Settings) {
	h := hit{verdict{*event.Verdict, at}, event.ID}
	for i := range v.turns {
		if v.tell(&v.turns[i], &h, settings) {
			return
		}
	}
	v.hits = appendBounded(v.hits, h)
}

func appendBounded[T any](list []T, item T) []T {
	if len(list) == maxWaiting {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// tell passes on a hit if it showed at this turn, and reports whether it did.
func (v *Victim) tell(t *turn, h *hit, settings *decode.Settings) bool {
	if h.id <= t.NewestEvent || h.id > t.through {
		return false
	}
	if settings != nil && settings.TickRate > 0 {
		player, hidden := t.State.Clone(), v.Hidden
		v.Ledger.Tell(&ledger.Fact{Shooter: h.Shooter, Shot: h.Tick, At: h.at, Hit: &ledger.Hit{
			Input: t.Input, Shown: t.at, Age: h.age(settings),
			Hidden: func(eye [3]float64) bool { return hidden(settings, eye, player) },
		}})
	}
	return true
}
