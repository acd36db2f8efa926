package server

import (
	"slices"

	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

const (
	// maxRewindMillis bounds how long after reaching cover a player can be hit.
	maxRewindMillis = 500
	// wordTolerance is how far a position that a shooter names may be from the
	// server's own, along each axis. It allows for extrapolation's overshoot.
	wordTolerance = 4 * sim.Metre
)

// trial is the judging of one shot.
type trial struct {
	wire.Shot
	weapon *sim.Template
	aim    sim.Vec
	test   wire.Test
}

// shoot judges a shot. trusted says that it came with a claim that passed the checks.
func (s *Server) shoot(p *player, event wire.Event, trusted bool) {
	if !p.allowances.shots.spend(s.now, s.shotCost()) {
		return
	}
	t := trial{Shot: event.Shot(), test: wire.Test{ServerTick: s.tick}}
	var victim *player
	if s.opts.Authority == wire.AuthorityServer {
		victim = s.rewindAndTrace(p, &t)
	} else if trusted {
		victim = s.takeWord(p, &t)
	}
	if t.weapon != nil {
		s.relay(p, event)
	}
	var verdict wire.Event
	if victim != nil {
		verdict = s.hit(p, victim, &t)
	} else {
		verdict = s.miss(p, &t)
	}
	if s.opts.Witness != nil {
		s.opts.Witness.Judged(p.address, new(event.Shot()), &verdict)
	}
}

// rewindAndTrace aims as the server's own step did, if that fired too, at the
// others as they were at the time that the shooter saw.
func (s *Server) rewindAndTrace(p *player, t *trial) (victim *player) {
	index := slices.IndexFunc(p.fired, func(s shot) bool { return s.tick == t.Tick })
	if index < 0 {
		return nil
	}
	shooter := p.fired[index].shooter
	p.fired = slices.Delete(p.fired, 0, index+1)
	t.weapon, t.aim = s.rules.Templates.Get(shooter.Template), sim.Facing(shooter.Yaw, shooter.Pitch)

	var targets []*player
	var bodies []sim.Body
	limit := wire.ViewTime(s.tick)*wire.ViewTick - wire.ViewTime(s.rules.TickRate)*wire.ViewTick*maxRewindMillis/1000
	for _, entity := range s.rewind(p, t, max(t.View, limit)) {
		if target := s.shootable(entity.ID); target != nil {
			targets, bodies = append(targets, target), append(bodies, entity.Body())
		}
	}
	if index = s.rules.Trace(t.weapon.Eye(shooter.Pos), t.aim, t.weapon.Range, bodies); index < 0 {
		return nil
	}
	t.test.Pos = bodies[index].Pos
	return targets[index]
}

// rewind returns the others as the snapshots sent to a client have them at a
// time, and notes in the trial where its target is among them.
func (s *Server) rewind(p *player, t *trial, at wire.ViewTime) []wire.Entity {
	older, newer := wire.Around(at, p.link.NextSeq()-1, int64(len(p.baselines.sent)), func(seq int64) (wire.Frame, bool) {
		sent := p.baselines.slot(seq)
		return wire.Frame{Tick: sent.tick, Entities: sent.entities}, sent.seq == seq && sent.entities != nil
	})
	t.test.View = wire.Clamp(at, older, newer)
	s.rewound = wire.Interpolate(s.rewound[:0], older, newer, t.test.View)
	if i := slices.IndexFunc(s.rewound, func(e wire.Entity) bool { return e.ID == t.Target }); i >= 0 {
		t.test.Pos = s.rewound[i].Body().Pos
	}
	return s.rewound
}

// takeWord accepts a hit if the shooter could fire, the shot meets the target as
// drawn, and the two were about where the shooter says.
func (s *Server) takeWord(p *player, t *trial) (victim *player) {
	weapon := s.rules.Templates.Get(p.state.Template)
	since := min(max(p.lastInput-t.Tick, 0), s.rules.TickRate)
	if p.state.Health == 0 || weapon.Flags&sim.FlagArmed == 0 ||
		!near(t.Eye, weapon.Eye(p.state.Pos), wordTolerance+s.limits.Speed*since/s.rules.TickRate) {
		return nil
	}
	t.weapon, t.aim = weapon, sim.Facing(t.Yaw, t.Pitch)
	s.rewind(p, t, t.View)
	if t.test.Pos == (sim.Vec{}) || !near(t.Seen.Pos, t.test.Pos, wordTolerance) ||
		s.rules.Trace(t.Eye, t.aim, weapon.Range, []sim.Body{t.Seen}) < 0 {
		return nil
	}
	t.test.View, t.test.Pos = t.View, t.Seen.Pos
	return s.shootable(t.Target)
}

func near(a, b sim.Vec, tolerance int64) bool {
	d := a.Sub(b)
	return slices.Max(d[:]) <= tolerance && slices.Min(d[:]) >= -tolerance
}

// shootable returns the player with an id, unless shots now pass through it.
func (s *Server) shootable(entity int64) *player {
	index, found := s.find(entity)
	if !found || s.players[index].state.Health == 0 || s.opts.Spared != nil && s.opts.Spared(entity) {
		return nil
	}
	return s.players[index]
}

func (s *Server) hit(p, victim *player, t *trial) wire.Event {
	t.test.Now = victim.state.Pos
	hit := wire.Hit{
		Victim: victim.entity, Shooter: p.entity, Shot: t.Tick, Test: t.test,
		Damage: t.weapon.Damage, Push: t.aim.Scale(t.weapon.Knockback, sim.One),
	}
	s.inflict(victim, p.entity, hit.Event())
	if victim.state.Health == 0 {
		template := s.rules.Templates.Get(victim.state.Template)
		victim.respawnAt = s.tick + 1 + s.rules.Ticks(template.RespawnMillis)
		s.inflict(victim, p.entity, wire.NewEvent(wire.EventKill, "", victim.entity, p.entity, t.Tick))
		s.inflict(victim, p.entity, wire.NewEvent(wire.EventTemplate, "", victim.entity, template.Dead))
	}
	return hit.Event()
}

func (s *Server) miss(p *player, t *trial) wire.Event {
	miss := wire.Miss{Shooter: p.entity, Shot: t.Tick, Target: t.Target, Test: t.test}
	switch target := s.shootable(t.Target); {
	case t.weapon == nil:
		miss.Reason = wire.MissRefused
	case target == nil && t.Target != 0:
		miss.Reason, miss.Pos = wire.MissGone, sim.Vec{}
	case miss.Pos != sim.Vec{}:
		miss.Now = target.state.Pos
	}
	s.ring.add(miss.Event(), scope{subject: p.entity, private: true})
	return miss.Event()
}
