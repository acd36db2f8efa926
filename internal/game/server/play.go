package server

import (
	"slices"

	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/sim"
	"github.com/tickscope/tickscope/internal/wire"
)

// maxOpenShots bounds the shots that wait for their shoot event.
const maxOpenShots = 32

// shot is one that a step fired, as the server computed it.
type shot struct {
	tick    int64
	shooter sim.Player
}

// plausible bounds the work that one packet can ask for.
func (s *Server) plausible(p *player, input *wire.Input) bool {
	return input.Tick-p.lastInput <= 2*s.rules.Ticks(link.Timeout.Milliseconds())
}

// play steps a player through a packet's new inputs, then runs its new events.
func (s *Server) play(p *player, input *wire.Input) {
	oldest := input.Tick - int64(input.Ticks) + 1
	if oldest > p.lastInput+1 && s.opts.Witness != nil {
		s.opts.Witness.Substituted(p.address, p.lastInput+1, oldest-1)
	}
	for p.lastInput < input.Tick {
		if p.lastInput++; p.lastInput >= oldest {
			p.applied = input.At(int(input.Tick - p.lastInput))
		}
		s.step(p)
	}
	for _, event := range p.link.NewEvents(input.Events) {
		// The event outlives the payload, and a client speaks only for itself.
		event.Text, event.Values[0] = slices.Clone(event.Text), p.entity
		if event.Kind == wire.EventShoot {
			s.shoot(p, event)
		} else {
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
	if p.state.Template != template {
		s.relay(p, wire.NewEvent(wire.EventTemplate, "", p.entity, int64(p.state.Template)))
	}
}

// shoot judges a shot, if the server's own step fired it too. It aims as that
// step did, at the targets where they are now.
func (s *Server) shoot(p *player, event wire.Event) {
	tick := event.Shot().Tick
	index := slices.IndexFunc(p.fired, func(s shot) bool { return s.tick == tick })
	if index < 0 {
		return
	}
	shooter := p.fired[index].shooter
	p.fired = slices.Delete(p.fired, 0, index+1)
	s.relay(p, event)

	weapon := s.rules.Templates.Get(shooter.Template)
	aim := sim.Facing(shooter.Yaw, shooter.Pitch)
	victim := s.firstInLine(p, weapon.Eye(shooter.Pos), aim, weapon.Range)
	if victim == nil {
		return
	}
	hit := wire.Hit{
		Victim: victim.entity, Shooter: p.entity, Shot: tick, ServerTick: s.tick, View: wire.ViewTime{Tick: s.tick},
		Damage: weapon.Damage, Pos: victim.state.Pos, Push: aim.Scale(weapon.Knockback, sim.One),
	}
	s.inflict(victim, p.entity, hit.Event())
	if victim.state.Health == 0 {
		t := s.rules.Templates.Get(victim.state.Template)
		victim.respawnAt = s.tick + 1 + s.rules.Ticks(t.RespawnMillis)
		s.inflict(victim, p.entity, wire.NewEvent(wire.EventKill, "", victim.entity, p.entity, tick))
		s.inflict(victim, p.entity, wire.NewEvent(wire.EventTemplate, "", victim.entity, t.Dead))
	}
}

func (s *Server) firstInLine(shooter *player, eye, aim sim.Vec, reach int64) *player {
	var targets []*player
	var bodies []sim.Body
	// No body's feet are further than this from a point inside it.
	limit := reach + 5*sim.Metre
	for _, p := range s.players {
		if p == shooter || p.state.Health == 0 || p.state.Pos.Sub(eye).LengthSquared() > limit*limit {
			continue
		}
		if s.opts.Spared == nil || !s.opts.Spared(p.entity) {
			targets = append(targets, p)
			bodies = append(bodies, sim.Body{Pos: p.state.Pos, Template: p.state.Template})
		}
	}
	if index := s.rules.Trace(eye, aim, reach, bodies); index >= 0 {
		return targets[index]
	}
	return nil
}

func (s *Server) respawn(p *player) {
	p.respawnAt = 0
	pos := s.spawnPoint(p)
	s.inflict(p, 0, wire.NewEvent(wire.EventRespawn, "", p.entity, 0, pos[sim.X], pos[sim.Y], pos[sim.Z]))
}

func (s *Server) spawnPoint(p *player) sim.Vec {
	return s.rules.World.SpawnPoint(p.home, s.random.Int64N(sim.SpawnPoints))
}
