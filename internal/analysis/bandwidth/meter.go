package bandwidth

import (
	"context"
	"errors"
	"hash/maphash"
	"io"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

const (
	// echoWindow is how soon the same bytes are the same datagram seen twice,
	// where there is no sequence to tell by.
	echoWindow = 2 * time.Millisecond
	// remembered is how far back, at least, a repeat is recognised.
	remembered = 4096
)

// recent is a set that forgets its older members.
type recent[K comparable] struct{ newer, older map[K]struct{} }

// repeats adds a key, and reports whether it was there already.
func (r *recent[K]) repeats(key K) bool {
	if _, found := r.newer[key]; found {
		return true
	}
	_, found := r.older[key]
	if r.newer == nil || len(r.newer) >= remembered {
		r.older, r.newer = r.newer, map[K]struct{}{}
	}
	r.newer[key] = struct{}{}
	return found
}

// meter measures one connection.
type meter struct {
	*totals
	span    span
	traits  decode.Traits
	decoder decode.Decoder
	packet  decode.Packet
	tree    decode.Tree

	seed      maphash.Seed
	sides     [2]side
	snapshots snapshots
	inputs    inputs
}

// side is what a meter keeps for one direction.
type side struct {
	fields    *fieldTable
	datagrams recent[uint64]
	events    recent[[2]int64]
	lastHash  uint64
	lastTime  time.Duration
}

func measureConnection(ctx context.Context, capture *inspect.Capture, c *record.Connection, within span) (*totals, error) {
	m := &meter{totals: newTotals(), span: within, seed: maphash.MakeSeed()}
	if game := capture.Game(c.Conn); game != nil {
		m.traits, m.decoder = game.Protocol.Traits(), game.Protocol.NewDecoder()
		m.sides[0].fields, m.sides[1].fields = newFieldTable(), newFieldTable()
		m.restart()
	}
	cursor := capture.Cursor(c.Conn, 0)
	var datagram decode.Datagram
	for {
		if err := errors.Join(ctx.Err(), cursor.Next(&datagram)); errors.Is(err, io.EOF) && ctx.Err() == nil {
			break
		} else if err != nil {
			return nil, err
		}
		m.add(cursor.Dir, &datagram)
	}
	if m.decoder == nil {
		return m.totals, nil
	}
	for dir := range m.sides {
		m.sides[dir].fields.rollUp(&m.dirs[dir])
	}
	m.snapshots.finish(m.totals)
	return m.totals, m.compareDepths(ctx, capture, c.Conn)
}

// add counts a datagram. One outside the span is still decoded, for the state that it leaves.
func (m *meter) add(dir decode.Direction, datagram *decode.Datagram) {
	counted := m.span.holds(datagram.Elapsed)
	problem := m.decode(dir, datagram, counted)
	b := &m.dirs[dir]
	if counted {
		m.first, m.last = min(m.first, datagram.Elapsed), max(m.last, datagram.Elapsed)
		b.datagrams++
		b.wireBytes += int64(wireLength(datagram))
		switch problem {
		case rowDuplicate:
			b.addWhole(rowDuplicate, wireLength(datagram))
		case "":
			b.addHeaders(datagram)
		default:
			b.addHeaders(datagram)
			b.addWhole(problem, datagram.Length)
		}
	}
	if problem != "" {
		return
	}

	if m.packet.Restarts {
		m.restart()
	}
	var parts *split
	if counted {
		parts = m.sides[dir].fields.split(&m.tree, m.packet.Kind)
	}
	m.addEvents(dir, parts)
	if dir == decode.ClientToServer {
		m.addInputs(parts)
	} else {
		m.snapshots.add(&m.packet, parts, b)
	}
	if counted {
		m.sides[dir].fields.count(parts)
	}
}

// decode fills the packet and, if wanted, the tree. It returns the row for a
// datagram that has no fields to count.
func (m *meter) decode(dir decode.Direction, datagram *decode.Datagram, wantTree bool) (problem string) {
	if m.decoder == nil {
		return rowPayload
	}
	if datagram.Truncated() {
		return rowTruncated
	}
	s := &m.sides[dir]
	hash := maphash.Bytes(m.seed, datagram.Payload)
	echo := hash == s.lastHash && datagram.Elapsed-s.lastTime <= echoWindow
	if s.lastHash, s.lastTime = hash, datagram.Elapsed; echo {
		return rowDuplicate
	}
	var tree *decode.Tree
	if wantTree {
		nodes := m.tree.Nodes[:0]
		m.tree, tree = *decode.NewTree(datagram.Payload), &m.tree
		tree.Nodes = nodes
	}
	m.packet.Reset()
	if m.decoder.Decode(dir, datagram.Payload, &m.packet, tree) != nil {
		return rowMalformed
	}
	if m.packet.HasSeq && m.traits.SeqBits > 0 && !m.traits.ImplicitSeq && s.datagrams.repeats(hash) {
		return rowDuplicate
	}
	return ""
}

// restart forgets what does not outlast a session.
func (m *meter) restart() {
	m.snapshots.restart(m.traits.SeqBits)
	m.inputs.restart()
	for dir := range m.sides {
		m.sides[dir].events = recent[[2]int64]{}
	}
}

// addEvents counts the events that an earlier packet had. parts is nil outside the span.
func (m *meter) addEvents(dir decode.Direction, parts *split) {
	next := 0
	for i := range m.packet.Events {
		event := &m.packet.Events[i]
		resent := m.sides[dir].events.repeats([2]int64{int64(event.Channel), event.ID})
		if parts == nil {
			continue
		}
		bits, found := parts.groupAbout(event.Name, &next)
		if !resent {
			continue
		}
		m.dirs[dir].unchanged.add(rowOldEvents, bits, 1)
		if !found {
			m.notes["Some resent events are counted without their size, which the protocol's fields do not show."] = true
		}
	}
}
