// Package proxy relays any game's UDP traffic, and captures it without
// privileges. A simulated bad network sits on the clients' side, so the capture
// is what the server sees:
//
//	client ── loss, latency, jitter ── capture point ── server
package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture"
)

const (
	maxDatagram = 65535
	// listenBuffer rides out a pause at 60,000 packets/s, where the system allows it.
	listenBuffer = 8 << 20
)

// Proxy is a running relay. One goroutine calls Next; every other method is
// safe from any goroutine.
type Proxy struct {
	options  Options
	server   netip.AddrPort
	listener *net.UDPConn
	tap      *capture.Tap
	seen     *backlog
	delayed  *delayLine

	mu       sync.Mutex
	clients  map[netip.AddrPort]*client
	admitted uint64
	// dialErr is why the last client that got no socket did not.
	dialErr error

	lost, overflowed, turnedAway, unreachable atomic.Int64

	closeOnce sync.Once
	done      chan struct{}
	// front runs the listener and the timers, and back the clients' sockets.
	front, back sync.WaitGroup
}

// Listen starts a relay.
func Listen(options Options) (*Proxy, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	options.MaxClients = cmp.Or(options.MaxClients, DefaultMaxClients)
	options.IdleTimeout = cmp.Or(options.IdleTimeout, DefaultIdleTimeout)
	server, err := resolveServer(options.Server)
	if err != nil {
		return nil, err
	}
	listener, err := listen(options.Listen, server)
	if err != nil {
		return nil, err
	}
	tap, err := capture.NewTap(options.Recorder)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	p := &Proxy{
		options: options, server: server, listener: listener, tap: tap,
		seen: newBacklog(tap.Now), delayed: newDelayLine(),
		clients: map[netip.AddrPort]*client{}, done: make(chan struct{}),
	}
	p.front.Go(p.readClients)
	p.front.Go(p.expireClients)
	p.front.Go(func() { p.delayed.run(p.done, p.deliver) })
	return p, nil
}

func listen(address string, server netip.AddrPort) (*net.UDPConn, error) {
	resolved, err := resolve("listen", address)
	if err != nil {
		return nil, err
	}
	if loops(addressOf(resolved), server) {
		return nil, fmt.Errorf("the server address %v is the proxy's own (%s), so packets would go round for ever; listen on another port and point the clients at that", server, address)
	}
	listener, err := net.ListenUDP("udp", resolved)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s (%w); choose a free port on an address of this machine", address, err)
	}
	if loops(addressOf(listener.LocalAddr()), server) {
		// Asked for any port, the system gave that of the server, which is down.
		defer listener.Close()
		return listen(address, server)
	}
	_ = listener.SetReadBuffer(listenBuffer) // the default works, with less slack
	return listener, nil
}

// Addr returns the address that the relay listens on.
func (p *Proxy) Addr() netip.AddrPort { return addressOf(p.listener.LocalAddr()) }

// Next waits for a datagram between a client's address and the server's. After
// Close it returns those already captured, then [io.EOF].
func (p *Proxy) Next(datagram *decode.Datagram) (err error) {
	next, ok := p.seen.take()
	if !ok {
		p.tap.RecordDrops(p.Drops())
		return io.EOF
	}
	*datagram, err = p.tap.ObserveAt(next.at, next.src, next.dst, next.payload)
	return err
}

// Start returns the time of the first datagram, or zero before Next returns it.
func (p *Proxy) Start() time.Time { return p.tap.Start() }

// Drops returns how many datagrams were relayed but not captured, because Next
// fell behind.
func (p *Proxy) Drops() int64 { return p.seen.drops.Load() }

// Close stops relaying. Datagrams still in the simulated network are lost.
func (p *Proxy) Close() (err error) {
	p.closeOnce.Do(func() {
		close(p.done)
		err = p.listener.Close()
		p.front.Wait()
		p.dismiss(func(*client) bool { return true })
		p.back.Wait()
		p.seen.close()
	})
	return err
}

// Stats count what a relay has done besides relaying.
type Stats struct {
	// Clients is the number being served now.
	Clients int
	// Lost datagrams were dropped by the simulated loss, and Overflowed ones
	// because too many were being delayed.
	Lost, Overflowed int64
	// TurnedAway datagrams came from clients that there was no room for.
	TurnedAway int64
	// Unreachable counts the system's reports that the server cannot be reached.
	Unreachable int64
}

// Stats returns the counts so far.
func (p *Proxy) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Stats{
		Clients: len(p.clients), Lost: p.lost.Load(), Overflowed: p.overflowed.Load(),
		TurnedAway: p.turnedAway.Load(), Unreachable: p.unreachable.Load(),
	}
}

// Warnings returns what the user should know, as sentences that give the next step.
func (p *Proxy) Warnings() []string {
	var warnings []string
	add := func(n int64, format string, args ...any) {
		if n > 0 {
			warnings = append(warnings, fmt.Sprintf(format, append([]any{n}, args...)...))
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	add(p.unreachable.Load(), "The server could not be reached for %d of the datagrams. Check that it is listening on %v.", p.server)
	if p.dialErr != nil {
		add(p.turnedAway.Load(), "The proxy ignored %d of the datagrams because it had no socket for their client (%v). Check the route to the server and the limit on open files.", p.dialErr)
	} else {
		add(p.turnedAway.Load(), "The proxy ignored %d of the datagrams because it already served %d clients, its limit. Run a second proxy for the rest.", p.options.MaxClients)
	}
	add(p.overflowed.Load(), "The proxy dropped %d of the datagrams because too many were being delayed. Lower the latency or the traffic.")
	add(p.Drops(), "The capture misses %d of the datagrams relayed, because the analysis fell behind; the network did not lose them. Relay fewer clients.")
	return warnings
}
