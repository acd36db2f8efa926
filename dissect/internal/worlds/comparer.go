// Package worlds compares what the clients of one server were given for the same
// tick. It runs in the stage that sees all connections, and goes by their views
// alone, so the order of the views decides its findings.
package worlds

import (
	"maps"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// A new client is compared with this many: those who joined its server last.
	newPartners = 4
	// A view waits for the others of its tick for viewWait, among at most maxViews.
	viewWait = time.Second
	maxViews = 64
	// A client remembers maxGone entities that it no longer has.
	maxGone = 4096
)

// Comparer finds state mismatches. The zero value is ready.
type Comparer struct {
	// clients is in order of joining. Only a small sample of connections shows views.
	clients []*client
}

// Compared counts a connection's views. Matched are those that another client of the same match also had.
type Compared struct{ Matched, Total int64 }

type client struct {
	ledger *ledger.Ledger
	views  deque.Deque[recentView]
	pairs  []*pair
	gone   map[int64]ledger.Departure
	counts Compared
	// verdict is against this client. It waits until its other disputes have ended.
	verdict *verdict
}

type recentView struct {
	*ledger.View
	matched bool
}

func (c *Comparer) find(conn int) *client {
	for _, cl := range c.clients {
		if cl.ledger.Conn == conn {
			return cl
		}
	}
	return nil
}

// Add takes a connection's next view, and returns the findings that it settles.
func (c *Comparer) Add(from *ledger.Ledger, view *ledger.View) []*ledger.Finding {
	cl := c.find(from.Conn)
	if cl == nil {
		cl = &client{ledger: from, gone: map[int64]ledger.Departure{}}
	}
	if view.First {
		c.leave(cl)
		c.join(cl)
	}
	own := cl.remember(view)
	for _, p := range cl.pairs {
		partner := p.partnerOf(cl)
		other := partner.viewAt(view.Tick, view.At.Time)
		if other == nil {
			continue
		}
		p.compare(cl, view, other.View)
		if p.relation != strangers {
			cl.count(own)
			partner.count(other)
		}
	}
	if cl.verdict == nil || slices.ContainsFunc(cl.pairs, (*pair).disagrees) {
		return nil
	}
	return cl.settle()
}

func (c *Comparer) join(cl *client) {
	for _, other := range slices.Backward(c.clients) {
		if other.ledger.Server == cl.ledger.Server && len(cl.pairs) < newPartners {
			p := newPair(other, cl)
			cl.pairs = append(cl.pairs, p)
			other.pairs = append(other.pairs, p)
		}
	}
	c.clients = append(c.clients, cl)
}

// leave ends a client's comparisons, and forgets its world.
func (c *Comparer) leave(cl *client) {
	for _, p := range cl.pairs {
		p.end()
		partner := p.partnerOf(cl)
		partner.pairs = slices.DeleteFunc(partner.pairs, func(other *pair) bool { return other == p })
	}
	cl.pairs = nil
	cl.views = deque.Deque[recentView]{}
	clear(cl.gone)
	c.clients = slices.DeleteFunc(c.clients, func(other *client) bool { return other == cl })
}

// End takes the end of a connection. It returns its last findings, and how much of it was compared.
func (c *Comparer) End(conn int) ([]*ledger.Finding, Compared) {
	cl := c.find(conn)
	if cl == nil {
		return nil, Compared{}
	}
	c.leave(cl)
	return cl.settle(), cl.counts
}

// Compared returns how much of an open connection has been compared so far.
func (c *Comparer) Compared(conn int) Compared {
	if cl := c.find(conn); cl != nil {
		return cl.counts
	}
	return Compared{}
}

// Held returns a connection's finding that is not yet settled, as it stands, or nil.
func (c *Comparer) Held(conn int) *record.Finding {
	cl := c.find(conn)
	if cl == nil {
		return nil
	}
	held := cl.verdict
	for _, p := range cl.pairs {
		for _, v := range p.openVerdicts() {
			if v.wrong == cl {
				held = merged(held, v)
			}
		}
	}
	if held == nil {
		return nil
	}
	// A ledger of its own keeps the finding from being counted.
	return held.finding(&ledger.Ledger{Conn: conn, Client: cl.ledger.Client}).Record()
}

func (cl *client) settle() []*ledger.Finding {
	if cl.verdict == nil {
		return nil
	}
	f := cl.verdict.finding(cl.ledger)
	cl.verdict = nil
	return []*ledger.Finding{f}
}

func (cl *client) remember(view *ledger.View) *recentView {
	for cl.views.Len() == maxViews || (cl.views.Len() > 0 && view.At.Time-cl.views.Front().At.Time > viewWait) {
		*cl.views.Front() = recentView{}
		cl.views.Pop()
	}
	if len(cl.gone)+len(view.Departures) > maxGone {
		maps.DeleteFunc(cl.gone, func(_ int64, d ledger.Departure) bool { return view.At.Time-d.At.Time > viewWait })
	}
	for _, departure := range view.Departures {
		if len(cl.gone) < maxGone {
			cl.gone[departure.ID] = departure
		}
	}
	cl.counts.Total++
	recent := cl.views.Push()
	*recent = recentView{View: view}
	return recent
}

// viewAt returns the view of a tick, or nil. One from another time is of another match.
func (cl *client) viewAt(tick int64, near time.Duration) *recentView {
	i := cl.views.Search(func(v *recentView) bool { return v.Tick >= tick })
	if i == cl.views.Len() {
		return nil
	}
	view := cl.views.At(i)
	if view.Tick != tick || (view.At.Time-near).Abs() > viewWait {
		return nil
	}
	return view
}

func (cl *client) count(view *recentView) {
	if !view.matched {
		view.matched = true
		cl.counts.Matched++
	}
}
