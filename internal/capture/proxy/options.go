package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/tickscope/tickscope/internal/capture"
)

// The limits that apply where [Options] gives none.
const (
	DefaultMaxClients  = 2048
	DefaultIdleTimeout = time.Minute
)

// maxDelay is far beyond any playable network, and keeps the sums from overflowing.
const maxDelay = time.Minute

// Options configure a relay.
type Options struct {
	// Listen is the address that clients are pointed at, and Server the game's.
	// Both are host:port. Without a host, Listen is every interface and Server
	// is loopback.
	Listen, Server string

	// Loss is the chance, from 0 to 1, that a datagram is dropped. Each of the
	// others is delayed by Latency, give or take up to Jitter. All three apply
	// in each direction, between the client and the capture point.
	Loss            float64
	Latency, Jitter time.Duration
	// Seed fixes the fate of the nth datagram each way of the nth client.
	Seed uint64

	// MaxClients caps the clients served at once; newcomers beyond it are ignored.
	MaxClients int
	// IdleTimeout is how long a client is kept with no datagram either way.
	IdleTimeout time.Duration

	// Recorder, if set, gets each datagram as Next returns it.
	Recorder *capture.Recorder
}

func (o *Options) check() error {
	switch {
	case !(o.Loss >= 0 && o.Loss <= 1):
		return fmt.Errorf("a loss of %g%% is impossible; give one from 0%% to 100%%", o.Loss*100)
	case min(o.Latency, o.Jitter) < 0 || max(o.Latency, o.Jitter) > maxDelay:
		return fmt.Errorf("latency (%v) and jitter (%v) must be from 0 to %v", o.Latency, o.Jitter, maxDelay)
	case o.MaxClients < 0 || o.IdleTimeout < 0:
		return fmt.Errorf("the client limit (%d) and the idle timeout (%v) cannot be negative", o.MaxClients, o.IdleTimeout)
	}
	return nil
}

func resolve(role, address string) (*net.UDPAddr, error) {
	if address == "" {
		return nil, fmt.Errorf("the %s address is missing; give it as host:port, such as 127.0.0.1:27500", role)
	}
	resolved, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, fmt.Errorf("the %s address %q cannot be used (%w); give it as host:port, such as 127.0.0.1:27500", role, address, err)
	}
	return resolved, nil
}

func resolveServer(address string) (netip.AddrPort, error) {
	resolved, err := resolve("server", address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	if resolved.Port == 0 {
		return netip.AddrPort{}, fmt.Errorf("the server address %q has no port; give the one that the game listens on", address)
	}
	server := addressOf(resolved)
	switch host := server.Addr(); {
	case host == netip.IPv6Unspecified():
		return netip.AddrPortFrom(netip.IPv6Loopback(), server.Port()), nil
	case !host.IsValid() || host.IsUnspecified():
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), server.Port()), nil
	}
	return server, nil
}

// loops reports whether a datagram sent to server would come back to listen.
func loops(listen, server netip.AddrPort) bool {
	if listen.Port() != server.Port() {
		return false
	}
	if host := listen.Addr(); host.IsValid() && !host.IsUnspecified() {
		return host.WithZone("") == server.Addr().WithZone("")
	}
	own, _ := net.InterfaceAddrs() // without them, loopback is still caught
	for _, address := range own {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr() == server.Addr().WithZone("") {
			return true
		}
	}
	return server.Addr().IsLoopback()
}

func addressOf(address net.Addr) netip.AddrPort {
	both := address.(*net.UDPAddr).AddrPort()
	return netip.AddrPortFrom(both.Addr().Unmap(), both.Port())
}
