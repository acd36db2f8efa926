package worlds

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// maxAgreed bounds the entities that a pair remembers having agreed on.
const maxAgreed = 4096

// relation is what is known of whether two clients play in the same match. One
// port can serve many matches, with the same ticks and entity ids.
type relation uint8

const (
	unproven relation = iota
	// together says that one client saw the other's player move, exactly as that one did.
	together
	strangers
)

// sight is what is known of how the server picks a client's entities.
type sight uint8

const (
	// seesAll says that the two have always had the same entities, but for ghosts.
	seesAll sight = iota
	limited
	// hidesNear says that an entity can be alive and near, and yet be left out, as behind a wall.
	hidesNear
)

// pair compares two clients. Arrays of two are in the order of clients.
type pair struct {
	clients  [2]*client
	relation relation
	sight    sight
	// agreed holds the entities that both saw move alike, while the relation is unproven.
	agreed map[int64]bool
	drifts map[int64]*drift
	ghosts map[int64]*ghost
}

// views is one tick as the clients of a pair have it.
type views [2]*ledger.View

func newPair(a, b *client) *pair {
	return &pair{clients: [2]*client{a, b}, agreed: map[int64]bool{}, drifts: map[int64]*drift{}, ghosts: map[int64]*ghost{}}
}

func (p *pair) partnerOf(cl *client) *client {
	if p.clients[0] == cl {
		return p.clients[1]
	}
	return p.clients[0]
}

// compare takes a client's view, and its partner's of the same tick.
func (p *pair) compare(from *client, own, other *ledger.View) {
	v := views{own, other}
	if from != p.clients[0] {
		v = views{other, own}
	}
	p.relate(v)
	if p.relation == strangers {
		return
	}
	a, b := v[0].Entities, v[1].Entities
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || (len(a) > 0 && a[0].ID < b[0].ID):
			p.onlyIn(0, &a[0], v)
			a = a[1:]
		case len(a) == 0 || b[0].ID < a[0].ID:
			p.onlyIn(1, &b[0], v)
			b = b[1:]
		default:
			p.inBoth([2]*ledger.Placed{&a[0], &b[0]}, v)
			a, b = a[1:], b[1:]
		}
	}
	p.conclude(func(seenAt int64) bool { return seenAt != own.Tick })
}

// relate looks for each client's player in the other's world.
func (p *pair) relate(v views) {
	if !v[0].HasPlayerID || !v[1].HasPlayerID {
		return
	}
	if v[0].Player.ID == v[1].Player.ID {
		// Or one follows the other's player, which a spectator may do with a delay.
		p.relation = strangers
		return
	}
	for side, view := range v {
		seen := entityOf(v[1-side], view.Player.ID)
		if p.relation == together || seen == nil || !view.HasPlayer {
			continue
		}
		both := [2]*ledger.Placed{&view.Player, seen}
		if movesAlike(both) {
			p.relation = together
		} else if _, far := farApart(both); far {
			p.relation = strangers
		}
	}
}

func entityOf(view *ledger.View, id int64) *ledger.Placed {
	i, found := slices.BinarySearchFunc(view.Entities, id, func(e ledger.Placed, id int64) int { return cmp.Compare(e.ID, id) })
	if !found {
		return nil
	}
	return &view.Entities[i]
}

// isPlayer reports whether an entity is either client's own, which that client may rightly get in another form.
func (v views) isPlayer(id int64) bool {
	return (v[0].HasPlayerID && v[0].Player.ID == id) || (v[1].HasPlayerID && v[1].Player.ID == id)
}

// shares reports whether an id is known to mean the same entity to both clients.
func (p *pair) shares(id int64) bool { return p.relation == together || p.agreed[id] }

func (p *pair) inBoth(e [2]*ledger.Placed, v views) {
	id := e[0].ID
	if v.isPlayer(id) {
		return
	}
	if g := p.ghosts[id]; g != nil {
		p.revive(g, v)
	}
	if p.relation == unproven && len(p.agreed) < maxAgreed && movesAlike(e) {
		p.agreed[id] = true
	}
	p.trackDrift(e, v)
}

// conclude closes the disputes that are over, going by the tick at which each was last seen.
func (p *pair) conclude(over func(seenAt int64) bool) {
	if len(p.drifts)+len(p.ghosts) == 0 {
		return
	}
	var verdicts []*verdict
	maps.DeleteFunc(p.drifts, func(_ int64, d *drift) bool {
		if over(d.seenAt) {
			verdicts = append(verdicts, p.judgeDrift(d)...)
		}
		return over(d.seenAt)
	})
	maps.DeleteFunc(p.ghosts, func(_ int64, g *ghost) bool {
		if over(g.seenAt) {
			verdicts = append(verdicts, p.judgeGhost(g)...)
		}
		return over(g.seenAt)
	})
	pass(inOrder(verdicts))
}

func (p *pair) end() { p.conclude(func(int64) bool { return true }) }

// openVerdicts returns what the open disputes would come to if they ended now.
func (p *pair) openVerdicts() (verdicts []*verdict) {
	for _, d := range p.drifts {
		verdicts = append(verdicts, p.judgeDrift(d)...)
	}
	for _, g := range p.ghosts {
		verdicts = append(verdicts, p.judgeGhost(g)...)
	}
	return inOrder(verdicts)
}

func (p *pair) disagrees() bool { return len(p.openVerdicts()) > 0 }

// inOrder undoes the chance order of a map.
func inOrder(verdicts []*verdict) []*verdict {
	slices.SortFunc(verdicts, func(a, b *verdict) int { return cmp.Compare(a.entity, b.entity) })
	return verdicts
}

// pass gives each verdict to the client that it is against.
func pass(verdicts []*verdict) {
	for _, v := range verdicts {
		v.wrong.verdict = merged(v.wrong.verdict, v)
	}
}
