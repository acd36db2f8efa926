package game

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/server"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// DefaultMaxClients is the size of a server's house.
const DefaultMaxClients = 64

const (
	maxUDPPayload = 1 << 16
	// pollInterval is the longest that a read blocks before the context is checked.
	pollInterval = 50 * time.Millisecond
	// socketBuffer holds a tick's packets from a thousand clients.
	socketBuffer = 4 << 20
)

// ServeOptions configure [Serve]. A zero value means the default.
type ServeOptions struct {
	MaxClients             int
	TickRate, SnapshotRate int
	Templates              sim.Templates
	Authority              Authority
	// Seed decides the arena.
	Seed uint64
	// Observe, if set, sees every datagram that the server receives or sends,
	// garbage included. The datagram is valid only during the call, and an error
	// stops the server. On a wildcard socket the server's address is loopback.
	Observe func(*decode.Datagram) error
	// Log, if set, gets a line when a player joins or goes. Names are quoted.
	Log func(line string)
}

// Validate says what is wrong with the options, if anything.
func (o ServeOptions) Validate() error {
	o = o.withDefaults()
	return cmp.Or(
		checkRange("the most clients", o.MaxClients, 1, MaxClients),
		checkRules(o.TickRate, o.SnapshotRate, o.Templates),
		o.Authority.check(),
	)
}

func (o ServeOptions) withDefaults() ServeOptions {
	o.MaxClients = cmp.Or(o.MaxClients, DefaultMaxClients)
	o.Authority = cmp.Or(o.Authority, AuthorityServer)
	o.TickRate = cmp.Or(o.TickRate, DefaultTickRate)
	o.SnapshotRate = cmp.Or(o.SnapshotRate, o.TickRate)
	if o.Templates == nil {
		o.Templates = sim.StockTemplates()
	}
	return o
}

// Serve runs the reference server on a listening socket until ctx ends, and then
// tells its clients and returns nil. It does not close the socket.
func Serve(ctx context.Context, conn *net.UDPConn, opts ServeOptions) error {
	if err := opts.Validate(); err != nil {
		return err
	}
	opts = opts.withDefaults()
	// The system may grant less, which matters only under load.
	_ = conn.SetReadBuffer(socketBuffer)
	host := &host{conn: conn, opts: opts, start: time.Now()}
	serverOpts := server.Options{
		MaxClients: opts.MaxClients, TickRate: opts.TickRate, SnapshotRate: opts.SnapshotRate,
		Templates: opts.Templates, Authority: opts.Authority.onWire(), Seed: opts.Seed, Send: host.send, Presence: host.logPresence,
	}
	rand.Read(serverOpts.Secret[:])
	game := server.New(serverOpts)

	buffer := make([]byte, maxUDPPayload)
	interval := link.TickTime(1, int64(opts.TickRate))
	var nextTick, slipped time.Duration
	for ctx.Err() == nil && host.err == nil {
		if now := time.Since(host.start); now >= nextTick {
			nextTick = game.Tick(now) + slipped
			// A server that falls behind slows down, and still reads between ticks.
			if behind := time.Since(host.start) + interval/4 - nextTick; behind > 0 {
				slipped, nextTick = slipped+behind, nextTick+behind
			}
		}
		payload, from, err := receive(conn, buffer, host.start.Add(nextTick))
		if err != nil {
			return err
		}
		if from.IsValid() {
			host.observe(decode.ClientToServer, from, payload)
			game.Receive(time.Since(host.start), from, payload)
		}
	}
	game.Close(time.Since(host.start))
	return host.err
}

// receive waits for a datagram until a deadline, or for [pollInterval]. The
// address is not valid if none came.
func receive(conn *net.UDPConn, buffer []byte, deadline time.Time) (payload []byte, from netip.AddrPort, err error) {
	if soon := time.Now().Add(pollInterval); soon.Before(deadline) {
		deadline = soon
	}
	size := 0
	if err = conn.SetReadDeadline(deadline); err == nil {
		size, from, err = conn.ReadFromUDPAddrPort(buffer)
	}
	switch {
	case err == nil:
		return buffer[:size], netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), nil
	case errors.Is(err, net.ErrClosed):
		return nil, from, fmt.Errorf("reading the socket: %w", err)
	}
	// Besides timeouts, a UDP socket reports ICMP errors about earlier sends.
	// Those say nothing that silence will not.
	return nil, netip.AddrPort{}, nil
}

// host joins a server to its socket.
type host struct {
	conn  *net.UDPConn
	opts  ServeOptions
	start time.Time
	err   error

	frame decode.Datagram
	first time.Time
}

func (h *host) send(to netip.AddrPort, datagram link.Datagram) {
	// A datagram that cannot be sent is one more lost packet.
	if _, err := h.conn.WriteToUDPAddrPort(datagram.Payload, to); err == nil {
		h.observe(decode.ServerToClient, to, datagram.Payload)
	}
}

func (h *host) observe(dir decode.Direction, client netip.AddrPort, payload []byte) {
	if h.opts.Observe == nil || h.err != nil {
		return
	}
	// Times follow the monotonic clock, so that they never run backward.
	now := h.start.Add(time.Since(h.start)).Truncate(time.Microsecond)
	if h.frame.Frame == 0 {
		h.first = now
	}
	h.frame = decode.Datagram{
		Frame: h.frame.Frame + 1, Time: now, Elapsed: now.Sub(h.first),
		Src: client, Dst: h.addressFor(client), Payload: payload, Length: len(payload),
	}
	if dir == decode.ServerToClient {
		h.frame.Src, h.frame.Dst = h.frame.Dst, h.frame.Src
	}
	h.err = h.opts.Observe(&h.frame)
}

// addressFor returns the server's address, in the same family as a client's.
func (h *host) addressFor(client netip.AddrPort) netip.AddrPort {
	local := h.conn.LocalAddr().(*net.UDPAddr).AddrPort()
	addr := local.Addr().Unmap()
	if addr.IsUnspecified() {
		if addr = netip.IPv6Loopback(); client.Addr().Is4() {
			addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
	}
	return netip.AddrPortFrom(addr, local.Port())
}

func (h *host) logPresence(client netip.AddrPort, _ int64, name string, gone *wire.Goodbye) {
	switch {
	case h.opts.Log == nil:
	case gone == nil:
		h.opts.Log(fmt.Sprintf("%q joined from %s", name, client))
	case gone.Reason == wire.ReasonKicked:
		h.opts.Log(fmt.Sprintf("%q at %s is kicked: %q", name, client, gone.Text))
	default:
		h.opts.Log(fmt.Sprintf("%q at %s is gone: %s", name, client, gone.Reason))
	}
}
