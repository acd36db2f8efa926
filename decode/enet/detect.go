package enet

import (
	"net/netip"

	"github.com/tickscope/tickscope/decode"
)

const (
	// ENet has no magic number. Without a handshake, it takes leastLinks
	// commands that carry on from earlier ones, by at most longestStep.
	leastLinks  = 4
	longestStep = 64
	// firstEphemeral is the lowest port that systems hand to clients.
	firstEphemeral = 32768
)

// end is what the datagrams from one address show.
type end struct {
	address netip.AddrPort
	bytes   int
	// header is that of its last datagram of usual commands, if it is heard.
	header header
	heard  bool
	// connecting says that it has sent a datagram with no peer id.
	connecting bool
	// latest holds the last number in each of its series of commands.
	latest map[series]uint16
}

type series struct {
	kind    commandType
	channel uint8
}

func (p protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	if len(flow) == 0 {
		return server, false
	}
	ends := [2]end{{address: flow[0].Src}, {address: flow[0].Dst}}
	var in datagram
	var usual, odd, links int
	for i := range flow {
		d, from := &flow[i], &ends[0]
		if d.Src != from.address {
			from = &ends[1]
		}
		from.bytes += d.Length
		if in.readHeader(d.Payload) != nil {
			odd++
			continue
		}
		from.connecting = from.connecting || in.header.peer() == noPeer
		if d.Truncated() || !in.guessBody() {
			// A cut or a foreign compressor hides all but the header.
			hidden := d.Truncated() || in.header.compressed()
			if !hidden || from.heard && from.header.identity() != in.header.identity() {
				odd++
			}
			continue
		}
		if c, found := in.handshake(); found && c.get(sequenceField) == 1 {
			if c.kind() == connect {
				return d.Dst, true
			}
			return d.Src, true
		}
		usual++
		links += from.follow(&in)
	}
	if links < leastLinks || 3*odd > usual {
		return server, false
	}
	return p.pickServer(flow, &ends[0], &ends[1]), true
}

// follow takes a datagram of usual commands, and counts those that carry on from earlier ones.
func (e *end) follow(in *datagram) (links int) {
	if !e.heard || e.header.identity() != in.header.identity() {
		e.latest = map[series]uint16{}
	}
	e.header, e.heard = in.header, true
	for _, c := range in.commands {
		number := uint16(c.get(sequenceField))
		if !c.wantsAck() && c.isMessage() {
			// Either this number or the reliable one moves on, so their sum mostly does.
			number += uint16(c.get(unreliableSeq))
		}
		key := series{c.kind(), c.channel()}
		if before, seen := e.latest[key]; seen && number-before-1 < longestStep {
			links++
		}
		e.latest[key] = number
	}
	return links
}

// pickServer tells the ends apart where the capture lacks the handshake, by the
// strongest sign that they differ in.
func (p protocol) pickServer(flow []decode.Datagram, a, b *end) netip.AddrPort {
	signs := []func(e, other *end) int{
		func(_, other *end) int { return score(other.connecting) },
		func(e, _ *end) int { return -p.rejections(flow, e.address) },
		// A client has one slot, number 0, where a server has one for each client.
		func(e, other *end) int { return score(e.heard && e.header.peer() == 0 && other.header.peer() > 0) },
		func(e, _ *end) int { return score(e.address.Port() < firstEphemeral) },
		func(e, _ *end) int { return e.bytes },
	}
	for _, sign := range signs {
		if lead := sign(a, b) - sign(b, a); lead > 0 {
			return a.address
		} else if lead < 0 {
			break
		}
	}
	return b.address
}

func score(sign bool) int {
	if sign {
		return 1
	}
	return 0
}

// rejections counts the datagrams with a message that the game's decoder
// rejects, supposing that the server is at an address.
func (p protocol) rejections(flow []decode.Datagram, server netip.AddrPort) (count int) {
	if p.payloads == nil {
		return 0
	}
	d := newDecoder(p.payloads)
	var packet decode.Packet
	for i := range flow {
		dir := decode.ServerToClient
		if flow[i].Dst == server {
			dir = decode.ClientToServer
		}
		packet.Reset()
		if d.Decode(dir, flow[i].Payload, &packet, nil) == nil && packet.Rejected != nil {
			count++
		}
	}
	return count
}
