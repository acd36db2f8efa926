package server

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/referee"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

const (
	// maxPending bounds the events that a client has yet to run.
	maxPending = 1024
	// patience is more than the inspector's, so that a capture of a kick holds its evidence.
	patience = 4
)

// claims is what the server knows of a client under client authority.
type claims struct {
	// last is the newest claim, which reflects the events up to newestEvent.
	last        sim.Player
	newestEvent int64
	// pending holds the later events that affect the player. Their ids are 0
	// until the next snapshot.
	pending []wire.Event

	trigger tamperscore.Trigger
	pace    tamperscore.Pace
	score   tamperscore.Score
}

func newClaims(spawned *sim.Player, now time.Duration) claims {
	c := claims{last: *spawned, pace: tamperscore.Pace{Patience: patience}}
	c.pace.MadeAfter(0, tamperscore.Instant{Wall: now, Server: now})
	return c
}

// number notes the id that an event of the ring got on this connection.
func (c *claims) number(ring, id int64) {
	if i := slices.IndexFunc(c.pending, func(e wire.Event) bool { return e.Ring == ring }); i >= 0 {
		c.pending[i].ID = id
	}
}

// takeClaim moves a player to the state that its client claims, and returns the
// checks which that fails. events are the packet's new ones.
func (s *Server) takeClaim(p *player, input *wire.Input, events []wire.Event) []record.FailedCheck {
	c := &p.claims
	run := 0
	for run < len(c.pending) && c.pending[run].ID != 0 && c.pending[run].ID <= input.NewestEvent {
		run++
		c.trigger.Affected(input.Tick)
	}
	claim := referee.Claim{From: c.last, To: input.Predicted.Player(), Ticks: input.Tick - p.lastInput, Events: c.pending[:run]}
	for i := range events {
		if events[i].Kind == wire.EventShoot {
			tick := min(events[i].Shot().Tick, input.Tick)
			claim.Fired, claim.ShotGaps = claim.Fired || tick > p.lastInput, c.trigger.Pull(claim.ShotGaps, tick)
		}
	}
	failed := referee.Check(s.rules, &claim)
	c.last, c.newestEvent, c.pending = claim.To, input.NewestEvent, slices.Delete(c.pending, 0, run)
	p.lastInput, p.applied, p.stepped = input.Tick, input.At(0), true

	// A correction overrides every claim until the client has run it.
	refused := slices.ContainsFunc(failed, func(f record.FailedCheck) bool { return f.Check != record.CheckFireRate })
	if refused && !slices.ContainsFunc(c.pending, func(e wire.Event) bool { return e.Kind == wire.EventCorrect }) {
		s.inflict(p, 0, wire.Correction(p.entity, &p.state))
	}
	template := p.state.Template
	p.state = claim.To
	for i := range c.pending {
		c.pending[i].ApplyTo(&p.state, s.rules)
	}
	s.relayStance(p, template)

	now := tamperscore.Instant{Wall: s.now, Server: s.now}
	failed = c.pace.MadeBy(failed, input.Tick, now, float64(s.rules.TickRate))
	c.pace.MadeAfter(input.Tick, now)
	return failed
}

// suspect adds to a client's score, and reports whether that got it kicked.
func (s *Server) suspect(p *player, failed []record.FailedCheck) (kicked bool) {
	for i := range failed {
		failed[i].Tick = p.lastInput
	}
	score := &p.claims.score
	score.Add(p.lastInput, float64(s.rules.TickRate), failed)
	if s.opts.Witness != nil {
		s.opts.Witness.Suspected(p.address, failed, score)
	}
	if !score.Passed() || s.opts.Pardoned != nil && s.opts.Pardoned() {
		return false
	}
	s.drop(p, wire.ReasonKicked, fmt.Sprintf("the tamper score reached %.0f; input %d failed the %s check (%s)",
		score.Points(), p.lastInput, failed[0].Check, tamperscore.Describe(&failed[0])))
	return true
}
