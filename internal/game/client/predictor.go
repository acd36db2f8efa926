package client

import (
	"slices"

	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// predictor runs the client's own player ahead of the server.
type predictor struct {
	// confirmed is the server's state after input tick confirmedTick, from a
	// snapshot that reflects events up to newestEvent.
	confirmed     sim.Player
	confirmedTick int64
	newestEvent   int64
	// pending holds the later ticks.
	pending []predicted

	witness Witness
	// corrections wait for the events that might explain them, and affecting
	// holds the ids of such events. Both are kept only for a witness.
	corrections []correction
	affecting   []int64
}

type predicted struct {
	input sim.Input
	state sim.Player
}

type correction struct {
	tick              int64
	predicted, actual sim.Player
	// The snapshot was the first to reflect the events after one id, through another.
	after, through int64
}

func (p *predictor) newest() *sim.Player { return p.stateAfter(len(p.pending)) }

func (p *predictor) stateAfter(steps int) *sim.Player {
	if steps == 0 {
		return &p.confirmed
	}
	return &p.pending[steps-1].state
}

func (p *predictor) step(rules *sim.Rules, input sim.Input) sim.Actions {
	state := *p.newest()
	did := rules.Step(&state, input)
	p.pending = append(p.pending, predicted{input, state})
	return did
}

// confirm makes the newest state the confirmed one, as under client authority.
func (p *predictor) confirm() {
	p.confirmed, p.confirmedTick, p.pending = *p.newest(), p.confirmedTick+int64(len(p.pending)), p.pending[:0]
}

// run applies newly arrived events to the player, as under client authority.
func (p *predictor) run(rules *sim.Rules, events []wire.Event) {
	for i := range events {
		// The snapshot from which play began reflects the earliest ones.
		if event := &events[i]; event.ID > p.newestEvent {
			if p.newestEvent = event.ID; event.Affects {
				event.ApplyTo(p.newest(), rules)
			}
		}
	}
}

// covers reports whether a server could honestly name a tick as its last input.
func (p *predictor) covers(tick int64) bool {
	return tick >= p.confirmedTick && tick-p.confirmedTick <= int64(len(p.pending))
}

// reconcile takes the server's state, and predicts the later ticks again from it.
func (p *predictor) reconcile(rules *sim.Rules, m *wire.Snapshot) {
	steps := int(m.LastInput - p.confirmedTick)
	expected, actual := *p.stateAfter(steps), m.Player.Player()
	started := m.LastInput > 0 || len(p.pending) > 0
	if p.witness != nil && started && expected != actual {
		p.corrections = append(p.corrections, correction{m.LastInput, expected, actual, p.newestEvent, m.NewestEvent})
	}
	p.confirmed, p.confirmedTick, p.newestEvent = actual, m.LastInput, m.NewestEvent
	p.pending = slices.Delete(p.pending, 0, steps)
	if expected == actual {
		return
	}
	for i := range p.pending {
		rules.Step(&actual, p.pending[i].input)
		p.pending[i].state = actual
	}
}

// explain notes newly run events, and reports each correction for which all the
// events are in and none of them touched the player.
func (p *predictor) explain(events []wire.Event, newestRun int64) {
	if p.witness == nil {
		return
	}
	for i := range events {
		if events[i].Affects {
			p.affecting = append(p.affecting, events[i].ID)
		}
	}
	for ; len(p.corrections) > 0 && p.corrections[0].through <= newestRun; p.corrections = p.corrections[1:] {
		c := &p.corrections[0]
		if !slices.ContainsFunc(p.affecting, func(id int64) bool { return id > c.after && id <= c.through }) {
			p.witness.Mispredicted(c.tick, &c.predicted, &c.actual)
		}
	}
	if len(p.corrections) == 0 {
		p.affecting = slices.DeleteFunc(p.affecting, func(id int64) bool { return id <= p.newestEvent })
	}
}
