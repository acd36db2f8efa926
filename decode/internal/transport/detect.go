package transport

import (
	"bytes"
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream/ends"
	"github.com/tickscope/tickscope/internal/stream/session"
)

// leastLinks parts must carry on from earlier ones for a flow without a
// handshake to be claimed, since most transports have no magic number.
const leastLinks = 4

// end is what the datagrams from one address show.
type end struct {
	// id and likeServer are those of its last usual datagram, if it is heard.
	heard, likeServer bool
	id                session.Label
	connecting        bool
	// latest holds the last number in each of its series of parts.
	latest map[series]uint64
}

type series struct {
	name    string
	channel int
}

func (p protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	server, ok = p.detectTransport(flow)
	return server, ok && p.recognize(flow, server) == decode.Recognized
}

func (p protocol) Waits(flow []decode.Datagram) bool {
	if _, ok := p.payloads.(decode.Recognizer); !ok {
		return false
	}
	server, ok := p.detectTransport(flow)
	return ok && p.recognize(flow, server) == decode.Undecided
}

// recognize shows a flow's messages to payloads that can tell their own. Any others take all.
func (p protocol) recognize(flow []decode.Datagram, server netip.AddrPort) decode.Recognition {
	recognizer, ok := p.payloads.(decode.Recognizer)
	if !ok {
		return decode.Recognized
	}
	d := Alone(p.format).NewDecoder()
	var packet decode.Packet
	var messages []decode.Message
	for i := range flow {
		dir := ends.Direction(&flow[i], server)
		packet.Reset()
		if flow[i].Truncated() || d.Decode(dir, flow[i].Payload, &packet, nil) != nil {
			continue
		}
		for _, m := range packet.Messages {
			if !m.Resend {
				messages = append(messages, decode.Message{Dir: dir, Channel: m.Channel, Data: bytes.Clone(m.Data), First: true})
			}
		}
	}
	return recognizer.Recognize(messages)
}

func (p protocol) detectTransport(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	if len(flow) == 0 {
		return server, false
	}
	both := map[netip.AddrPort]*end{flow[0].Src: {}, flow[0].Dst: {}}
	// Nothing is committed, so each datagram is judged on its own.
	parser := p.format.NewParser()
	var in Datagram
	var usual, odd, links int
	for i := range flow {
		datagram := &flow[i]
		from := both[flow[0].Dst]
		if datagram.Src == flow[0].Src {
			from = both[flow[0].Src]
		}
		in.reset()
		err := parser.Parse(ends.Direction(datagram, flow[0].Dst), datagram.Payload, &in, nil)
		from.connecting = from.connecting || in.Connecting
		switch {
		case datagram.Truncated() || in.Opaque != "":
			// Only the header shows.
			if from.heard && from.id != in.ID {
				odd++
			}
		case err != nil || in.Unusual:
			odd++
		case in.Handshake == Request:
			return datagram.Dst, true
		case in.Handshake == Accept:
			return datagram.Src, true
		default:
			usual++
			links += from.follow(&in)
		}
	}
	if links < leastLinks || 3*odd > usual {
		return server, false
	}
	return p.pickServer(flow, both), true
}

// follow takes a usual datagram, and counts the parts that carry on from earlier ones.
func (e *end) follow(in *Datagram) (links int) {
	if !e.heard || e.id != in.ID {
		e.latest = map[series]uint64{}
	}
	e.heard = true
	e.id = in.ID
	e.likeServer = in.LikeServer
	for i := range in.Parts {
		p := &in.Parts[i]
		// Either the number or its round moves on, so their sum mostly does.
		number := p.Number + p.Round
		key := series{p.Name, p.Channel}
		before, seen := e.latest[key]
		step := (number - before) & (1<<p.Bits - 1)
		if seen && step > 0 && step <= session.Reach {
			links++
		}
		e.latest[key] = number
	}
	return links
}

// pickServer tells the ends apart where the capture lacks the handshake.
func (p protocol) pickServer(flow []decode.Datagram, both map[netip.AddrPort]*end) netip.AddrPort {
	bothHeard := both[flow[0].Src].heard && both[flow[0].Dst].heard
	return ends.Server(flow,
		ends.If(func(end netip.AddrPort) bool { return !both[end].connecting }),
		func(end netip.AddrPort) int { return -p.rejections(flow, end) },
		ends.If(func(end netip.AddrPort) bool { return bothHeard && both[end].likeServer }),
		ends.ByPort,
		ends.ByBytes(flow),
	)
}

// rejections counts the datagrams with a message that the game's decoder
// rejects, supposing that the server is at an address.
func (p protocol) rejections(flow []decode.Datagram, server netip.AddrPort) (count int) {
	if p.payloads == nil {
		return 0
	}
	d := p.NewDecoder()
	var packet decode.Packet
	for i := range flow {
		packet.Reset()
		err := d.Decode(ends.Direction(&flow[i], server), flow[i].Payload, &packet, nil)
		if err == nil && packet.Rejected != nil {
			count++
		}
	}
	return count
}
