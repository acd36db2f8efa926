package replay

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/deque"
)

// keptEffects is how far back, in event ids, a prediction can be explained.
const keptEffects = 512

// effects holds the server's events that affect the player, such as a hit or a
// respawn, in order of id.
type effects struct {
	deque.Deque[decode.Event]
	// newestDropped is the greatest id among those that are forgotten.
	newestDropped int64
}

// AddEffect takes the first copy of a server event that affects the player.
func (r *Replayer) AddEffect(event *decode.Event) {
	if r.effects.Len() == maxQueued {
		r.effects.dropOldest()
	}
	kept := r.effects.Insert(r.effects.placeAfter(event.ID))
	*kept = *event
	kept.Fields = event.Fields.Clone()
	kept.Shot, kept.Verdict = nil, nil // they point into the decoder's storage
}

// effectsKnown reports whether every effect after one event id, through another, is at hand.
func (r *Replayer) effectsKnown(after, through int64) bool {
	if after >= through {
		return true
	}
	return after >= r.effects.newestDropped && r.EventsSeen(after+1, through)
}

// placeAfter returns the place of the first effect with a greater id.
func (e *effects) placeAfter(id int64) int {
	return e.Search(func(event *decode.Event) bool { return event.ID > id })
}

// anyBetween reports whether there is an effect after one event id, through another.
func (e *effects) anyBetween(after, through int64) bool {
	i := e.placeAfter(after)
	return i < e.Len() && e.At(i).ID <= through
}

// appendBetween appends the effects after one event id, through another.
func (e *effects) appendBetween(events []decode.Event, after, through int64) []decode.Event {
	for i := e.placeAfter(after); i < e.Len() && e.At(i).ID <= through; i++ {
		events = append(events, *e.At(i))
	}
	return events
}

func (e *effects) dropOldest() {
	e.newestDropped = max(e.newestDropped, e.Front().ID)
	e.Pop()
}
