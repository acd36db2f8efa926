package worlds

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/snapshots"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A ghost lasts at least this long, since a server may tell a far client late.
	leastHaunt = 2 * time.Second
	// An id that comes to life after longHaunt is taken for a new entity's.
	longHaunt = 30 * time.Second
	// An entity is well within sight at this share of a distance at which the client had it.
	wellWithin = 0.8
)

// ghost is an entity that one client has lost, while the other keeps it unchanged.
type ghost struct {
	dispute
	// holder is the client that keeps it, and departure how the other lost it.
	holder    int
	departure ledger.Departure
	changedAt int64
	// froze says that it changed right up to its removal. An entity that merely
	// leaves a client's sight has no reason to stop at that very tick.
	froze bool
	// wasNear says that the other client has been nearer to it than when it had it.
	// amongOthers says that it has had other entities from further away.
	wasNear, amongOthers bool
}

// onlyIn takes an entity that only one of the clients has.
func (p *pair) onlyIn(holder int, e *ledger.Placed, v views) {
	if p.sight == hidesNear || v.isPlayer(e.ID) {
		return
	}
	g := p.ghosts[e.ID]
	if g == nil {
		g = p.newGhost(holder, e, v)
	}
	switch {
	case g == nil:
		p.sight = max(p.sight, limited)
	case g.holder != holder || g.changedAt != e.ChangedAt:
		p.revive(g, v)
	default:
		g.extend(v)
		g.measure(e, v[1-holder])
	}
}

// newGhost returns nil unless the other client has lost the entity, and it has not changed since.
func (p *pair) newGhost(holder int, e *ledger.Placed, v views) *ghost {
	departure, lost := p.clients[1-holder].gone[e.ID]
	if !lost || departure.Tick > v[0].Tick {
		return nil
	}
	if e.Changed && e.ChangedAt >= departure.Tick {
		// It is alive, so its absence shows how the server picks entities.
		if other := v[1-holder]; e.ChangedAt == other.Tick && isNear(e, other, departure.Farthest) {
			p.sight = hidesNear
		}
		return nil
	}
	g := &ghost{holder: holder, departure: departure, changedAt: e.ChangedAt}
	g.dispute = dispute{entity: e.ID, start: momentsOf(v), firstTick: departure.Tick}
	g.froze = e.Changed && e.ChangedAt >= departure.LastTick-(departure.Tick-departure.LastTick)
	p.ghosts[e.ID] = g
	return g
}

func isNear(e *ledger.Placed, view *ledger.View, reach float64) bool {
	return view.HasPlayer && snapshots.Distance(e.Pos, view.Player.Pos) < wellWithin*reach
}

// measure takes the view of the client that has lost the entity.
func (g *ghost) measure(e *ledger.Placed, view *ledger.View) {
	g.wasNear = g.wasNear || isNear(e, view, g.departure.Farthest)
	if !g.froze || g.amongOthers {
		return
	}
	for i := range view.Entities {
		g.amongOthers = g.amongOthers || isNear(e, view, snapshots.Distance(view.Entities[i].Pos, view.Player.Pos))
	}
}

// revive takes the news that a ghost has changed, or that both clients have it again.
func (p *pair) revive(g *ghost, v views) {
	switch {
	case v[0].At.Time-g.start[0].Time >= longHaunt && g.froze:
		pass(p.judgeGhost(g))
	case g.wasNear:
		p.sight = hidesNear
	default:
		p.sight = max(p.sight, limited)
	}
	delete(p.ghosts, g.entity)
}

// isProven reports whether no limit of sight explains the ghost.
func (p *pair) isProven(g *ghost) bool {
	switch p.sight {
	case seesAll:
		return g.froze || g.wasNear
	case limited:
		return g.froze && (g.wasNear || g.amongOthers)
	default:
		return false
	}
}

// judgeGhost returns one verdict or none.
func (p *pair) judgeGhost(g *ghost) []*verdict {
	lasted := g.end[g.holder].Time - g.start[g.holder].Time
	if lasted < leastHaunt || p.relation == strangers || !p.shares(g.entity) || !p.isProven(g) {
		return nil
	}
	v := p.verdictOn(&g.dispute, g.holder)
	v.sort = haunted
	v.weight = lasted.Seconds()
	v.evidence = append(v.evidence, g.departure.At)
	v.detail = fmt.Sprintf("Entity %d was removed for connection %d at tick %d, but stays frozen here for %s, up to tick %d.",
		g.entity, v.right, g.departure.Tick, words.Duration(lasted), g.seenAt)
	return []*verdict{v}
}
