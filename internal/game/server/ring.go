package server

import (
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// ring holds the newest events of the whole game, numbered from 1.
type ring struct {
	// scopes is apart from events because every client's cursor reads all of it.
	scopes []scope
	events []wire.Event
	newest int64
}

// scope says who gets an event.
type scope struct {
	pos sim.Vec
	// A global event goes to all, and a private one to its subject alone.
	global, private bool
	// subject is whom the event is about, and cause who else must hear of it.
	subject, cause int64
	// ranBySubject says that the subject's own client has run it already.
	ranBySubject bool
}

func newRing(clients int) ring {
	// Enough for a busy game's events while a silent client times out.
	size := 1024
	for size < 64*clients {
		size *= 2
	}
	return ring{scopes: make([]scope, size), events: make([]wire.Event, size)}
}

func (r *ring) slot(number int64) int64 { return number & int64(len(r.events)-1) }

func (r *ring) add(event wire.Event, to scope) {
	r.newest++
	event.Ring = r.newest
	r.events[r.slot(r.newest)], r.scopes[r.slot(r.newest)] = event, to
}

// overtook reports whether an event that a client still needs has left the ring.
func (r *ring) overtook(p *player) bool {
	needed := p.cursor + 1
	if unacked := p.outbox.Unacked(); len(unacked) > 0 {
		needed = unacked[0].Ring
	}
	return r.newest-needed >= int64(len(r.events))
}

// announce tells a player and those around it of an event.
func (s *Server) announce(p *player, event wire.Event) {
	s.ring.add(event, scope{pos: p.state.Pos, subject: p.entity})
}

// relay tells the others of an event that arose on a player's own client.
func (s *Server) relay(p *player, event wire.Event) {
	s.ring.add(event, scope{pos: p.state.Pos, global: event.Kind == wire.EventChat, subject: p.entity, ranBySubject: true})
}

// inflict runs an event that changes a player from outside its inputs.
func (s *Server) inflict(p *player, cause int64, event wire.Event) {
	event.ApplyTo(&p.state, s.rules)
	event.Affects, event.InputTick = true, p.lastInput
	s.ring.add(event, scope{pos: p.state.Pos, subject: p.entity, cause: cause, private: event.Kind == wire.EventCorrect})
	if s.opts.Authority == wire.AuthorityClient {
		event.Ring = s.ring.newest
		p.claims.pending = append(p.claims.pending, event)
	}
}

// advanceCursor queues for a client the new events that concern it.
func (s *Server) advanceCursor(p *player) {
	for p.cursor < s.ring.newest {
		p.cursor++
		slot := s.ring.slot(p.cursor)
		to := &s.ring.scopes[slot]
		switch {
		case to.subject == p.entity:
			if !to.ranBySubject {
				p.outbox.Add(s.ring.events[slot])
				p.claims.number(p.cursor, p.outbox.Newest())
			}
		case to.private:
		case to.global || to.cause == p.entity || s.grid.relevant(flatDistanceSquared(&to.pos, &p.state.Pos)):
			event := s.ring.events[slot]
			event.Affects, event.InputTick = false, 0
			p.outbox.Add(event)
		}
	}
}
