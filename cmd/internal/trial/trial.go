// Package trial tries a protocol description on a capture, for the description's
// author: it also decodes the flows that detection turns down, to show why.
package trial

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
)

// maxKinds bounds the rows of the table of messages.
const maxKinds = 256

// Trial watches one run of the dissector.
type Trial struct {
	description *schema.Description
	// carried says that a transport lies beneath it.
	carried bool
	packet  decode.Packet
	// open holds each flow's attempts: as directed, and if it is unrecognised, reversed.
	open map[int][]*attempt

	recognised         tally
	connections, other int
	// closest is the unrecognised flow that is likeliest to be the game.
	closest *attempt

	// doubts counts the findings that a wrong role would cause.
	doubts map[record.Kind]int
	// strayAcks says why the role ack seems to be on the wrong field.
	strayAcks string
	results   results
	reach     reach

	frame int64
	shown *sample
}

// attempt decodes one flow with one of its ends as the server.
type attempt struct {
	tally
	reader         *stream.Reader
	client, server netip.AddrPort
	shown          *sample
	acks           acks
}

type tally struct {
	rows                                           map[message]row
	decoded, failed, truncated, duplicates, others int
	firstFailure                                   *sample
	// noted of the decoded datagrams could not be read or checked in full; note says why for one.
	noted int
	note  string
	// locked counts the datagrams that no key opened.
	locked int
	// described counts the datagrams of which the description read something.
	described int
}

type message struct {
	kind string
	dir  decode.Direction
}

type row struct{ datagrams, bytes, undescribedBits int }

// sample is one datagram in detail.
type sample struct {
	frame     int64
	src, dst  netip.AddrPort
	dir       decode.Direction
	tree      *decode.Tree
	err       error
	duplicate bool
}

// New returns a trial that also keeps the fields of one frame, unless that is 0.
func New(description *schema.Description, frame int64) *Trial {
	return &Trial{
		description: description, carried: description.HasTransport(), frame: frame,
		open: map[int][]*attempt{}, doubts: map[record.Kind]int{},
	}
}

// Options returns those that the run needs, apart from its games.
func (t *Trial) Options() dissect.Options {
	types := []record.Type{record.TypeConnection, record.TypeFinding, record.TypeEvent, record.TypeSnapshot}
	return dissect.Options{Types: types, Workers: 1, Observe: t.observe}
}

func (t *Trial) observe(conn int, game *dissect.Game, dir decode.Direction, datagram *decode.Datagram) {
	if t.open[conn] == nil {
		client, server := datagram.Src, datagram.Dst
		if dir == decode.ServerToClient {
			client, server = server, client
		}
		t.open[conn] = []*attempt{{reader: stream.NewReader(t.description), client: client, server: server}}
		if game == nil {
			t.open[conn] = append(t.open[conn], &attempt{reader: stream.NewReader(t.description), client: server, server: client})
		}
	}
	for _, a := range t.open[conn] {
		t.decode(a, dir, datagram)
		dir = dir.Reverse()
	}
}

func (t *Trial) decode(a *attempt, dir decode.Direction, datagram *decode.Datagram) {
	tree := decode.NewTree(bytes.Clone(datagram.Payload))
	reading := a.reader.Read(dir, datagram, &t.packet, tree)
	for i := range reading.Pieces {
		t.decode(a, dir, &reading.Pieces[i])
	}
	if len(reading.Pieces) > 0 {
		return
	}
	// A datagram that is merely unlike the others may be one that the description lacks.
	if reading.Outcome == stream.Coalesced || (reading.Outcome == stream.Other && reading.Err == nil) {
		a.others++
		return
	}
	if reading.Outcome == stream.Truncated {
		a.truncated++
		return
	}
	s := &sample{frame: datagram.Frame, src: datagram.Src, dst: datagram.Dst, dir: dir, tree: tree, err: reading.Err}
	if reading.Outcome == stream.Decoded {
		s.err = t.packet.Rejected
	}
	if s.frame == t.frame {
		a.shown = s
	}
	if reading.Outcome == stream.Duplicate {
		s.duplicate = true
		a.duplicates++
		return
	}
	if s.err != nil {
		a.add(&tally{failed: 1, firstFailure: s})
		return
	}
	r := row{datagrams: 1, bytes: len(datagram.Payload)}
	for _, node := range s.tree.Nodes {
		if node.Name == schema.Undescribed && !node.Group {
			r.undescribedBits += node.End - node.Start
		}
	}
	a.decoded++
	if t.readSomething(tree, len(datagram.Payload), r.undescribedBits) {
		a.described++
	}
	if reading.Restarts {
		a.acks.restart()
	}
	a.acks.add(dir, &t.packet, reading.Seq, a.reader.SeqBits())
	if t.packet.Unreadable != "" {
		a.add(&tally{noted: 1, note: t.packet.Unreadable})
	}
	if t.packet.Locked {
		a.locked++
	}
	a.addRow(message{t.packet.Kind, dir}, r)
}

// readSomething reports whether the description itself, and not only a layer
// beneath it, had a part in the packet just decoded.
func (t *Trial) readSomething(tree *decode.Tree, size, undescribedBits int) bool {
	if t.description.HasPayload() {
		return slices.ContainsFunc(tree.Nodes, func(node decode.Node) bool { return node.Group && node.Name == schema.Selected })
	}
	if t.carried {
		size = 0
		for _, m := range t.packet.Messages {
			size += len(m.Data)
		}
	}
	return 8*size > undescribedBits && !t.packet.Stray
}

func (t *tally) addRow(m message, r row) {
	if t.rows == nil {
		t.rows = map[message]row{}
	}
	if _, known := t.rows[m]; !known && len(t.rows) >= maxKinds {
		m.kind = "(others)"
	}
	sum := t.rows[m]
	t.rows[m] = row{sum.datagrams + r.datagrams, sum.bytes + r.bytes, sum.undescribedBits + r.undescribedBits}
}

func (t *tally) add(other *tally) {
	t.decoded += other.decoded
	t.failed += other.failed
	t.truncated += other.truncated
	t.duplicates += other.duplicates
	t.others += other.others
	t.noted += other.noted
	t.described += other.described
	t.note = cmp.Or(t.note, other.note)
	if s := other.firstFailure; s != nil && (t.firstFailure == nil || s.frame < t.firstFailure.frame) {
		t.firstFailure = s
	}
	for m, r := range other.rows {
		t.addRow(m, r)
	}
}

// Take is the [dissect.Sink].
func (t *Trial) Take(r record.Record) error {
	if finding, ok := r.(*record.Finding); ok && doubtHints[finding.Kind] != "" {
		t.doubts[finding.Kind]++
	}
	t.results.add(r)
	connection, ok := r.(*record.Connection)
	if !ok || t.open[connection.Conn] == nil {
		return nil
	}
	attempts := t.open[connection.Conn]
	delete(t.open, connection.Conn)
	best := attempts[0]
	t.reach.add(connection, len(attempts) == 1)
	if len(attempts) == 1 {
		t.results.addConnection(connection)
		if !t.carried {
			t.strayAcks = cmp.Or(t.strayAcks, best.acks.doubt(connection.RTT))
		}
		t.connections++
		t.recognised.add(&best.tally)
	} else {
		// The guess at the server stands unless the other way fits clearly better.
		if other := attempts[1]; other.opened() > 2*best.opened() || other.locked < best.locked/2 {
			best = other
		}
		t.other++
		if t.closest == nil || best.weight() > t.closest.weight() {
			t.closest = best
		}
	}
	if best.shown != nil {
		t.shown = best.shown
	}
	return nil
}

// opened counts the datagrams that were decoded beyond their clear header.
func (t *tally) opened() int { return t.decoded - t.locked }

// weight prefers busy flows, and among them those that partly decode.
func (t *tally) weight() int { return 10*t.decoded + t.failed + t.truncated }
