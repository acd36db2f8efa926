package server

import (
	"slices"

	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// maxOpenShots bounds the shots that wait for their shoot event.
const maxOpenShots = 32

// shot is one that a step fired, as the server computed it.
type shot struct {
	tick    int64
	shooter sim.Player
}

// implausible says why a packet cannot be played, or returns "". It bounds the
// work that one packet can ask for.
func (s *Server) implausible(p *player, input *wire.Input) string {
	switch {
	case input.Tick-p.lastInput > 2*s.rules.Ticks(link.Timeout.Milliseconds()):
		return "the input ticks jumped further than any outage explains"
	case s.opts.Authority == wire.AuthorityServer || input.Tick <= p.lastInput:
	case input.NewestEvent < p.claims.newestEvent || input.NewestEvent > p.outbox.Newest():
		return "the claim names an event out of turn"
	case len(p.claims.pending) > maxPending:
		return "the claims ignore the server's events"
	}
	return ""
}

// play moves a player by a packet's new inputs or its claim, then runs its new events.
func (s *Server) play(p *player, input *wire.Input) {
	oldest := input.Tick - int64(input.Ticks) + 1
	byClock := s.opts.ByClock != nil && s.opts.ByClock(p.address)
	if byClock {
		p.buffer.add(input, p.lastInput, s.tick)
	} else if oldest > p.lastInput+1 && s.opts.Witness != nil {
		s.opts.Witness.Substituted(p.address, p.lastInput+1, oldest-1)
	}
	events := p.link.NewEvents(input.Events)
	trusted := false
	if s.opts.Authority == wire.AuthorityClient && input.Tick > p.lastInput {
		failed := s.takeClaim(p, input, events)
		if trusted = len(failed) == 0; !trusted && s.suspect(p, failed) {
			return
		}
	}
	for !byClock && p.lastInput < input.Tick {
		if p.lastInput++; p.lastInput >= oldest {
			p.applied = input.At(int(input.Tick - p.lastInput))
		}
		s.step(p)
	}
	for _, event := range events {
		// The event outlives the payload, and a client speaks only for itself.
		event.Text, event.Values[0] = slices.Clone(event.Text), p.entity
		switch {
		case event.Kind == wire.EventShoot:
			s.shoot(p, event, trusted)
		case event.Kind == wire.EventChat && p.allowances.talk.spend(s.now, talkCost(event.Text)),
			event.Kind == wire.EventJump && p.allowances.moves.spend(s.now, moveCost):
			s.relay(p, event)
		}
	}
}

func (s *Server) step(p *player) {
	template := p.state.Template
	p.stepped = true
	if s.rules.Step(&p.state, p.applied).Fired {
		if len(p.fired) == maxOpenShots {
			p.fired = slices.Delete(p.fired, 0, 1)
		}
		p.fired = append(p.fired, shot{tick: p.lastInput, shooter: p.state})
	}
	s.relayStance(p, template)
}

// relayStance tells the others if a player has left a template.
func (s *Server) relayStance(p *player, before uint32) {
	if p.state.Template != before && p.allowances.moves.spend(s.now, moveCost) {
		s.relay(p, wire.NewEvent(wire.EventTemplate, "", p.entity, int64(p.state.Template)))
	}
}

func (s *Server) respawn(p *player) {
	p.respawnAt = 0
	pos := s.spawnPoint(p)
	s.inflict(p, 0, wire.NewEvent(wire.EventRespawn, "", p.entity, 0, pos[sim.X], pos[sim.Y], pos[sim.Z]))
}

func (s *Server) spawnPoint(p *player) sim.Vec {
	if s.opts.Spawn != nil {
		if pos, ok := s.opts.Spawn(p.address); ok {
			return pos
		}
	}
	return s.rules.World.SpawnPoint(p.home, s.random.Int64N(sim.SpawnPoints))
}
