package game

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/link"
)

// flight is one datagram on its way through the virtual network.
type flight struct {
	link.Datagram
	seat   *seat
	dir    decode.Direction
	sentAt time.Duration
	// copies counts those still to arrive.
	copies                       int
	captured, accepted, cutShort bool
}

// tapsSender reports whether the tap sees a direction's packets as they leave.
func (m *match) tapsSender(dir decode.Direction) bool {
	return (m.cfg.Tap == TapClient) == (dir == decode.ClientToServer)
}

func (m *match) launch(s *seat, dir decode.Direction, datagram link.Datagram) {
	var f *flight
	if last := len(m.landed) - 1; last >= 0 {
		f, m.landed = m.landed[last], m.landed[:last]
	} else {
		f = &flight{}
	}
	m.arrivals = s.paths[dir].Send(m.arrivals[:0], m.now)
	if s.fault.swallows(dir, len(datagram.Payload), m.now) {
		m.arrivals = m.arrivals[:0]
	}
	datagram.Payload = append(f.Payload[:0], datagram.Payload...)
	*f = flight{Datagram: datagram, seat: s, dir: dir, sentAt: m.now, copies: len(m.arrivals)}
	if m.tapsSender(dir) {
		m.capture(f)
	}
	for _, at := range m.arrivals {
		m.agenda.Add(at, step{flight: f})
	}
	m.settle(f)
}

func (m *match) land(f *flight) {
	if !m.tapsSender(f.dir) {
		m.capture(f)
	}
	if f.dir == decode.ClientToServer && m.stall.Contains(m.now) {
		m.stall.unread = append(m.stall.unread, f)
		return
	}
	m.deliver(f)
}

// deliver hands one copy of a flight to its receiver.
func (m *match) deliver(f *flight) {
	s := f.seat
	var accepted bool
	if f.dir == decode.ClientToServer {
		accepted = m.server.Receive(m.now, s.address, f.Payload)
	} else {
		accepted = s.client.Receive(m.now, f.Payload)
		m.scheduleWake(s)
	}
	if accepted && s.log != nil {
		s.log.accepted(f.Label)
	}
	f.accepted = f.accepted || accepted
	f.copies--
	m.settle(f)
}

// abandon gives up a copy that is still on its way when the game ends.
func (m *match) abandon(f *flight) {
	f.cutShort = true
	f.copies--
	m.settle(f)
}

// settle logs a flight's fate and recycles it, once no copy is on its way.
func (m *match) settle(f *flight) {
	if f.copies > 0 {
		return
	}
	if f.seat.log != nil {
		f.seat.log.settled(f)
	}
	m.landed = append(m.landed, f)
}

func (f *flight) fate() record.PacketFate {
	switch {
	case f.accepted:
		return record.PacketDelivered
	case f.cutShort:
		return record.PacketUnknown
	case f.captured:
		return record.PacketLostAfter
	}
	return record.PacketLostBefore
}

func (m *match) capture(f *flight) {
	if !f.seat.tapped || m.err != nil {
		return
	}
	if m.frame.Frame == 0 {
		m.origin = m.now
	}
	f.captured = true
	m.frame = decode.Datagram{
		Frame: m.frame.Frame + 1, Time: startDate.Add(m.now), Elapsed: m.now - m.origin,
		Src: f.seat.address, Dst: ServerAddress, Payload: f.Payload, Length: len(f.Payload),
	}
	if f.dir == decode.ServerToClient {
		m.frame.Src, m.frame.Dst = m.frame.Dst, m.frame.Src
	}
	m.err = m.emit(&m.frame)
}
