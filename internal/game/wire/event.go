package wire

import (
	"fmt"

	"github.com/tickscope/tickscope/decode"
)

// Limits on the events of one packet.
const (
	// EventBudget is the most bytes that a sender spends on them. The largest
	// event fits, and so does the budget beside the largest input or snapshot.
	EventBudget = 256
	// MaxEvents is the most that a packet may hold.
	MaxEvents = 64
)

const eventAffects = 0x80

// Event is one reliable event.
type Event struct {
	// ID counts the events of one connection and direction from 1.
	ID   int64
	Kind EventKind
	// Ring is the event's number in the server's ring. A client's has none.
	Ring int64
	// Affects says that the event changed the receiver's own player, after the
	// step for input tick InputTick.
	Affects   bool
	InputTick int64
	// Values is in the order of the kind's layout. The first is always the entity.
	Values [maxEventWidth]int64
	Text   []byte
}

// Entity returns the id of the player whom the event is about.
func (e *Event) Entity() int64 { return e.Values[0] }

// Fields returns the event's values, appended to storage[:0]. Those of a
// server's event end with the ring number.
func (e *Event) Fields(dir decode.Direction, storage []int64) decode.Fields {
	kind := &eventKinds[e.Kind]
	storage = append(storage[:0], e.Values[:len(kind.layout.Fields)]...)
	if dir == decode.ServerToClient {
		return decode.Fields{Layout: kind.relayed, Raw: append(storage, e.Ring)}
	}
	return decode.Fields{Layout: kind.layout, Raw: storage}
}

func parseEvents(r *reader, events []Event, relayed bool) []Event {
	r.Open("events")
	defer r.Close()
	count := r.byteIn("count", 0, MaxEvents)
	if count == 0 {
		return events
	}
	first := r.varint("first_id")
	if first == 0 {
		r.Reject("is 0, but event ids count from 1")
	}
	for i := 0; i < count && r.OK(); i++ {
		events = append(events, Event{ID: first + int64(i)})
		events[i].parse(r, relayed)
	}
	return events
}

func (e *Event) parse(r *reader, relayed bool) {
	r.Open("event")
	defer r.Close()
	kindByte := r.fixed("kind", 1)
	e.Kind, e.Affects = EventKind(kindByte&^eventAffects), kindByte&eventAffects != 0
	switch {
	case e.Kind == 0 || int(e.Kind) >= len(eventKinds):
		r.Reject("%d is no kind of event", uint8(e.Kind))
	case !relayed && (e.Affects || !eventKinds[e.Kind].fromClient):
		r.Reject("only the server sends such a %s event", e.Kind)
	}
	if !r.OK() {
		return
	}
	if r.Showing() {
		r.Tree.Describe(e.Kind.String())
		r.Tree.Summarize(fmt.Sprintf("%d %s", e.ID, e.Kind))
	}
	if relayed {
		e.Ring = r.varint("ring")
	}
	if e.Affects {
		e.InputTick = r.varint("input_tick")
	}
	r.values(eventKinds[e.Kind].layout, e.Values[:])
	if e.Kind.HasText() {
		e.Text = r.text("text", MaxText)
	}
}

// appendEvents appends events whose ids are consecutive.
func appendEvents(out []byte, events []Event, relayed bool) []byte {
	out = append(out, byte(len(events)))
	if len(events) > 0 {
		out = appendVarint(out, events[0].ID)
	}
	for i := range events {
		out = events[i].append(out, relayed)
	}
	return out
}

func (e *Event) append(out []byte, relayed bool) []byte {
	kindByte := byte(e.Kind)
	if e.Affects {
		kindByte |= eventAffects
	}
	out = append(out, kindByte)
	if relayed {
		out = appendVarint(out, e.Ring)
	}
	if e.Affects {
		out = appendVarint(out, e.InputTick)
	}
	out = appendValues(out, eventKinds[e.Kind].layout, e.Values[:])
	if e.Kind.HasText() {
		out = appendText(out, e.Text, MaxText)
	}
	return out
}

// FitEvents returns the oldest events that fit in one packet's budget.
func FitEvents(events []Event, dir decode.Direction) []Event {
	var scratch [2 * EventBudget]byte
	encoded := scratch[:0]
	for i := range events {
		encoded = events[i].append(encoded, dir == decode.ServerToClient)
		if len(encoded) > EventBudget || i == MaxEvents {
			return events[:i]
		}
	}
	return events
}
