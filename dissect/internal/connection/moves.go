package connection

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/delivery"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/ends"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A client must have sent leastHistory packets for its numbers to mean anything.
	leastHistory = 8
	// followTime, beyond a round trip, is what a server may take to follow a client.
	followTime = 250 * time.Millisecond
	// moveQuiet without a packet ends the story of a move that the server has not followed.
	moveQuiet = 2 * time.Second
	// stragglerTime after a move, the old address is no move back.
	stragglerTime = time.Second
)

// GoesOnFrom reports whether the next datagrams show the client going on from a
// new address: all of them fit the session, and their numbers carry on.
func (c *Connection) GoesOnFrom(address netip.AddrPort, next []decode.Datagram) bool {
	meter := &c.meters[decode.ClientToServer]
	if c.session.closed || meter.Counts.Packets < leastHistory {
		return false
	}
	// So many packets may be lost on the way, or in the outage that came with the move.
	pause := max(next[0].Elapsed-meter.Last(), 0)
	reach := int64(2*meter.Rate()*pause.Seconds()) + leastHistory

	reader := c.reader.Clone()
	var packet decode.Packet
	carriesOn := false
	for i := range next {
		d := &next[i]
		dir := ends.Direction(d, c.config.Server)
		reading := reader.Read(dir, d, &packet, nil)
		isCopy := reading.Outcome == stream.Duplicate && i > 0
		if dir != decode.ClientToServer || reading.Outcome == stream.Other || isCopy {
			continue
		}
		if d.Src != address {
			if d.Elapsed-next[0].Elapsed > delivery.ReorderWindow {
				return false
			}
			continue
		}
		if reading.Outcome != stream.Decoded || reading.Restarts || packet.Stray || packet.Rejected != nil {
			return false
		}
		if carriesOn {
			continue
		}
		switch c.session.orderOf(dir, &reading, &packet, reach) {
		case delivery.Leaps:
			return false
		case delivery.Follows:
			carriesOn = c.session.link.AckFits(dir.Reverse(), &packet)
		case delivery.Unordered:
			// Only the real client can ack what the server sent to it.
			carriesOn = len(packet.Confirms)+len(packet.MessageAcks) > 0
		}
	}
	return carriesOn
}

// moves reports a client that changes its port or address, and whether the server follows.
type moves struct {
	ledger    *ledger.Ledger
	roundTrip *delivery.RoundTrip
	// current is the client's address, and previous the one before since movedAt.
	current, previous netip.AddrPort
	movedAt           time.Duration

	// finding is nil once the server has followed.
	finding        *ledger.Finding
	fromNew, toOld int64
}

// add takes a packet of the game.
func (m *moves) add(dir decode.Direction, datagram *decode.Datagram, at ledger.Moment) {
	if dir == decode.ClientToServer && datagram.Src != m.current {
		if datagram.Src == m.previous && at.Time-m.movedAt < stragglerTime {
			return
		}
		m.begin(datagram.Src, at)
	}
	if !m.finding.Continues(at.Time) {
		return
	}
	f := m.finding
	f.Extend(at)
	switch {
	case dir == decode.ClientToServer:
		m.fromNew++
	case datagram.Dst == m.current:
		m.follow(at)
		return
	default:
		m.toOld++
	}
	f.Count = m.fromNew
	if dir == decode.ServerToClient && at.Time-m.movedAt > followTime+m.roundTrip.Usual() {
		f.Severity = record.SeverityWarning
		f.Unbroken = true
	}
	f.Message = m.describe() + " The capture does not show whether the server followed."
	if f.Unbroken {
		f.Message = fmt.Sprintf("%s The server did not follow: it sent %s to the old address, while %d came from the new one.",
			m.describe(), words.Count(m.toOld, "more packet"), m.fromNew)
	}
}

func (m *moves) begin(address netip.AddrPort, at ledger.Moment) {
	*m = moves{ledger: m.ledger, roundTrip: m.roundTrip, current: address, previous: m.current, movedAt: at.Time}
	m.finding = m.ledger.Open(record.KindAddressChange, at, moveQuiet)
	m.finding.Severity = record.SeverityInfo
	m.finding.NewClient = address
}

func (m *moves) follow(at ledger.Moment) {
	f := m.finding
	f.Severity = record.SeverityInfo
	f.Message = fmt.Sprintf("%s The server followed after %s.", m.describe(), words.Duration(at.Time-m.movedAt))
	f.Close()
	m.finding = nil
}

func (m *moves) describe() string {
	what := "address"
	if m.current.Addr() == m.previous.Addr() {
		what = "port"
	}
	return fmt.Sprintf("The client changed its %s, from %v to %v, and its numbers carried on.", what, m.previous, m.current)
}
