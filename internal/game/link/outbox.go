package link

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// Outbox numbers the events of one direction and keeps them until acked.
type Outbox struct {
	unacked      []wire.Event
	newest, sent int64
}

// Add gives an event the next id and queues it.
func (o *Outbox) Add(event wire.Event) {
	o.newest++
	event.ID = o.newest
	o.unacked = append(o.unacked, event)
}

// Newest returns the newest id given out.
func (o *Outbox) Newest() int64 { return o.newest }

// Unacked returns the events still waiting, oldest first.
func (o *Outbox) Unacked() []wire.Event { return o.unacked }

// Ack forgets the events up to an id, as far as they were sent.
func (o *Outbox) Ack(id int64) {
	if done := min(id, o.sent) - (o.newest - int64(len(o.unacked))); done > 0 {
		o.unacked = slices.Delete(o.unacked, 0, int(done))
	}
}

// Next returns the events for the next packet, and the tail of them that is
// sent for the first time.
func (o *Outbox) Next(dir decode.Direction) (events, first []wire.Event) {
	if len(o.unacked) == 0 {
		return nil, nil
	}
	events = wire.FitEvents(o.unacked, dir)
	if unsent := events[len(events)-1].ID - o.sent; unsent > 0 {
		o.sent += unsent
		first = events[len(events)-int(unsent):]
	}
	return events, first
}
