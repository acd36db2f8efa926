package bandwidth

import (
	"context"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream"
)

// remembered is how far back, at least, a resent input or event is recognised.
const remembered = 4096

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
	span   inspect.TimeRange
	reader *stream.Reader
	packet decode.Packet
	tree   *decode.Tree
	// sizesOnly skips the search for what was sent again, or could have been saved.
	sizesOnly bool

	sides     [2]side
	snapshots snapshots
	inputs    inputs
	costs     historyCosts
}

// side is what a meter keeps for one direction.
type side struct {
	headers headers
	fields  *fieldTable
	events  recent[[2]int64]
}

func newMeter(capture *inspect.Capture, conn int, within inspect.TimeRange) *meter {
	m := &meter{totals: newTotals(), span: within, reader: stream.NewReader(nil), tree: decode.NewTree(nil)}
	m.tree.SkipValues = true
	if game := capture.Game(conn); game != nil {
		m.reader = stream.NewReader(game.Protocol)
	}
	for dir := range m.sides {
		m.sides[dir].fields = newFieldTable()
	}
	return m
}

// read decodes a connection's datagrams again, field by field.
func (m *meter) read(ctx context.Context, capture *inspect.Capture, conn int) error {
	if err := capture.EachDatagram(ctx, conn, m.add); err != nil {
		return err
	}
	m.finish()
	return nil
}

func (m *meter) finish() {
	for dir := range m.sides {
		m.sides[dir].headers.rollUp(&m.dirs[dir])
		m.sides[dir].fields.rollUp(&m.dirs[dir])
	}
	m.snapshots.finish(m.sides[decode.ServerToClient].fields, m.totals)
	m.costs.rollUp(&m.depths)
}

// add counts a datagram. One outside the span is still decoded, for the state that it leaves.
func (m *meter) add(dir decode.Direction, datagram *decode.Datagram) {
	counted := m.span.Holds(record.Seconds(datagram.Elapsed))
	reading := m.reader.Read(dir, datagram, &m.packet, m.treeFor(datagram, counted))
	for i := range reading.Pieces {
		m.add(dir, &reading.Pieces[i])
	}
	if len(reading.Pieces) > 0 {
		return
	}
	b := &m.dirs[dir]
	if counted {
		m.first, m.last = min(m.first, datagram.Elapsed), max(m.last, datagram.Elapsed)
		b.datagrams++
		b.wireBytes += int64(wireLength(datagram))
		if reading.Outcome != stream.Duplicate && reading.Outcome != stream.Other {
			b.rate.add(rate{packets: 1, bytes: int64(wireLength(datagram)), first: datagram.Elapsed, last: datagram.Elapsed})
		}
		switch reading.Outcome {
		case stream.Duplicate:
			b.addWhole(rowDuplicate, wireLength(datagram))
		case stream.Decoded:
			m.sides[dir].headers.add(datagram)
		default:
			m.sides[dir].headers.add(datagram)
			b.addWhole(undecodedRows[reading.Outcome], datagram.Length)
		}
	}
	if reading.Outcome != stream.Decoded {
		return
	}

	if reading.Restarts {
		m.restart()
	}
	var parts *split
	if counted {
		parts = m.sides[dir].fields.split(m.tree, m.packet.Kind)
	}
	switch {
	case m.sizesOnly:
	case dir == decode.ClientToServer:
		m.addEvents(dir, parts)
		m.addInputs(parts)
	default:
		m.addEvents(dir, parts)
		m.snapshots.add(m.reader, &m.packet, parts)
	}
	if counted {
		m.sides[dir].fields.count(parts)
		b.subjects.count(parts)
	}
}

// undecodedRows names the row for each kind of datagram that has no fields to count.
var undecodedRows = map[stream.Outcome]string{
	stream.Unrecognised: rowPayload, stream.Truncated: rowTruncated, stream.Malformed: rowMalformed, stream.Broken: rowMalformed,
	stream.Other: rowOther, stream.Coalesced: rowCoalesced,
}

// treeFor returns an empty tree in the storage of the last one, or nil if none is wanted.
func (m *meter) treeFor(datagram *decode.Datagram, wanted bool) *decode.Tree {
	if !wanted {
		return nil
	}
	m.tree.Reset(datagram.Payload)
	return m.tree
}

// restart forgets what does not outlast a session.
func (m *meter) restart() {
	m.snapshots.previous = nil
	m.inputs.restart()
	for dir := range m.sides {
		m.sides[dir].events = recent[[2]int64]{}
	}
}

// addEvents counts the events that an earlier packet had, and whatever else a
// transport sends again. parts is nil outside the span.
func (m *meter) addEvents(dir decode.Direction, parts *split) {
	var eventBits int64
	sizeUnknown := false
	next := 0
	for i := range m.packet.Events {
		event := &m.packet.Events[i]
		resent := m.sides[dir].events.repeats([2]int64{int64(event.Channel), event.ID})
		if parts == nil {
			continue
		}
		bits, found := parts.groupAbout(event.Name, &next)
		if !resent || event.Replaces {
			continue
		}
		m.dirs[dir].unchanged.add(rowOldEvents, bits, 1)
		eventBits += bits
		sizeUnknown = sizeUnknown || !found
	}
	if parts == nil {
		return
	}
	bits, count := parts.resends()
	if count > 0 {
		m.dirs[dir].unchanged.add(rowOldParts, max(bits-eventBits, 0), count)
	}
	switch {
	case sizeUnknown && count > 0:
		m.notes["The bytes of some resent events are under "+rowOldParts+"."] = true
	case sizeUnknown:
		m.notes["Some resent events are counted without their size, which the protocol's fields do not show."] = true
	}
}
