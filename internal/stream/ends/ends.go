// Package ends tells which end of a flow is the server, where no handshake says so.
package ends

import (
	"net/netip"

	"github.com/tickscope/tickscope/decode"
)

const firstRegistered, firstEphemeral = 1024, 32768

// Sign scores an end of a flow. The higher the score, the likelier it is the server.
type Sign func(end netip.AddrPort) int

// Server returns the end that the first sign which tells them apart prefers. If
// none does, it is the end that was spoken to first. The flow must not be empty.
func Server(flow []decode.Datagram, signs ...Sign) netip.AddrPort {
	server, _ := ServerBy(flow, signs...)
	return server
}

// ServerBy is like [Server], and also reports whether any sign decided.
func ServerBy(flow []decode.Datagram, signs ...Sign) (server netip.AddrPort, decided bool) {
	first, second := flow[0].Src, flow[0].Dst
	for _, sign := range signs {
		lead := sign(first) - sign(second)
		if lead > 0 {
			return first, true
		}
		if lead < 0 {
			return second, true
		}
	}
	return second, false
}

// If is the sign for something that holds for servers.
func If(holds func(end netip.AddrPort) bool) Sign {
	return func(end netip.AddrPort) int {
		if holds(end) {
			return 1
		}
		return 0
	}
}

// ByPort prefers a well-known port to a registered one, and that to one which
// systems hand out to clients.
func ByPort(end netip.AddrPort) int {
	switch {
	case end.Port() < firstRegistered:
		return 2
	case end.Port() < firstEphemeral:
		return 1
	}
	return 0
}

// ByBytes prefers the end that sends more.
func ByBytes(flow []decode.Datagram) Sign {
	return func(end netip.AddrPort) (bytes int) {
		for i := range flow {
			if flow[i].Src == end {
				bytes += flow[i].Length
			}
		}
		return bytes
	}
}

// Direction returns the way that a datagram travels, given the server.
func Direction(datagram *decode.Datagram, server netip.AddrPort) decode.Direction {
	if datagram.Dst == server {
		return decode.ClientToServer
	}
	return decode.ServerToClient
}

// ServerOf returns the server, given the way that a datagram travels.
func ServerOf(datagram *decode.Datagram, dir decode.Direction) netip.AddrPort {
	if dir == decode.ClientToServer {
		return datagram.Dst
	}
	return datagram.Src
}

// Guess returns the likelier server of a flow whose protocol is not known.
func Guess(flow []decode.Datagram) netip.AddrPort {
	wellKnown := If(func(end netip.AddrPort) bool { return end.Port() < firstRegistered })
	public := If(func(end netip.AddrPort) bool { return end.Addr().IsGlobalUnicast() && !end.Addr().IsPrivate() })
	bytes := ByBytes(flow)
	all := bytes(flow[0].Src) + bytes(flow[0].Dst)
	// A server sends the world, and a client its inputs.
	sendsFarMore := If(func(end netip.AddrPort) bool { return bytes(end) < all && 4*bytes(end) >= 3*all })
	return Server(flow, wellKnown, byFixedPort, ByPort, public, sendsFarMore)
}

// byFixedPort knows the ports that [ByPort] would take for the other end's.
func byFixedPort(end netip.AddrPort) int {
	const (
		xboxLive, xboxLiveSpare = 3074, 3075
		quakeWorld, source      = 27001, 27005
		wireGuard               = 51820
	)
	switch end.Port() {
	case xboxLive, xboxLiveSpare, quakeWorld, source:
		return -1
	case wireGuard:
		return 1
	}
	return 0
}
