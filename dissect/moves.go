package dissect

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/deque"
)

const (
	// A new address waits for moveWait, in which its old one must stay silent.
	moveWait = 300 * time.Millisecond
	// Packets from the old address may still be under way for moveOverlap.
	moveOverlap = 100 * time.Millisecond
	// After longestMove, a counter may have got anywhere.
	longestMove = 30 * time.Second
	// A flow of fewer datagrams than leastToMove is not tried, or each of a flood would be against all the others.
	leastToMove = 8
	// Of more silent clients than maxMovers, only those heard last are tried.
	maxMovers  = 16
	maxWaiting = 1 << 15
)

// mover keeps a client that goes on from another port or address in its
// connection. Whether it is the same client shows only in the datagrams that
// follow, so all wait behind the first from a new address, and keep their order.
type mover struct {
	flows   *flowTable
	waiting deque.Deque[waiter]
}

// waiter is a datagram that waits, and the flow that it had when it came.
type waiter struct {
	*decode.Datagram
	flow *flow
}

func (m *mover) add(datagram *decode.Datagram) {
	f := m.flows.of(datagram)
	if m.waiting.Len() == 0 && (f != nil || !m.mayHaveMoved(datagram)) {
		m.flows.add(datagram, f)
		return
	}
	if f != nil && datagram.Dst == f.server {
		f.clientHeard = datagram.Elapsed
	}
	held := *datagram
	held.Payload = bytes.Clone(datagram.Payload)
	*m.waiting.Push() = waiter{&held, f}
	m.release(false)
}

// mayHaveMoved reports whether a datagram that has no flow goes to a game's server.
func (m *mover) mayHaveMoved(datagram *decode.Datagram) bool {
	return m.flows.clients[datagram.Dst] > 0
}

// release passes on the datagrams that need not wait any longer, or all if force is set.
func (m *mover) release(force bool) {
	for m.waiting.Len() > 0 {
		first := m.waiting.Front().Datagram
		f := m.flows.of(first)
		if f == nil && m.mayHaveMoved(first) {
			waited := (m.waiting.Back().Elapsed - first.Elapsed).Abs()
			if waited < moveWait && m.waiting.Len() < maxWaiting && !force {
				return
			}
			f = m.findMoved(first)
		}
		*m.waiting.Front() = waiter{}
		m.waiting.Pop()
		m.flows.add(first, f)
	}
}

// findMoved returns the flow that a new address continues, and joins the two. It
// returns nil unless the numbers fit exactly one client, which has fallen silent.
func (m *mover) findMoved(first *decode.Datagram) *flow {
	var moved *flow
	for _, f := range m.silentClients(first) {
		_ = m.flows.Flush() // The error stays, and the next call returns it.
		if !f.lane.analysis.GoesOnFrom(first.Src, m.waitingOf(f, first)) {
			continue
		}
		if moved != nil {
			return nil
		}
		moved = f
	}
	if moved != nil {
		m.flows.addAddresses(moved, first)
	}
	return moved
}

// silentClients returns the flows to a datagram's server whose client stopped before it.
func (m *mover) silentClients(first *decode.Datagram) (silent []*flow) {
	for _, f := range m.flows.movable {
		pause := first.Elapsed - f.clientHeard
		canMove := f.server == first.Dst && !f.ended && len(f.known) < maxAddressPairs
		// A flow that began a moment ago has datagrams waiting that are not known to be its own.
		established := first.Elapsed-f.firstSeen > moveWait
		if canMove && established && pause > -moveOverlap && pause < longestMove {
			silent = append(silent, f)
		}
	}
	slices.SortStableFunc(silent, func(a, b *flow) int { return cmp.Compare(b.clientHeard, a.clientHeard) })
	return silent[:min(len(silent), maxMovers)]
}

// waitingOf returns the waiting datagrams of a flow and of the new address.
func (m *mover) waitingOf(f *flow, first *decode.Datagram) (next []decode.Datagram) {
	for i := range m.waiting.Len() {
		d := m.waiting.At(i)
		if d.flow == f || (d.flow == nil && sameEnds(d.Datagram, first)) {
			next = append(next, *d.Datagram)
		}
	}
	return next
}

func sameEnds(a, b *decode.Datagram) bool {
	return (a.Src == b.Src && a.Dst == b.Dst) || (a.Src == b.Dst && a.Dst == b.Src)
}
