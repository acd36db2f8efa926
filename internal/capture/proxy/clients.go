package proxy

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// client has a socket of its own, so that the server can tell clients apart.
type client struct {
	address  netip.AddrPort
	upstream *net.UDPConn
	// dice has one generator for each direction, so that a datagram's fate does
	// not depend on how the goroutines interleave.
	dice [2]*rand.Rand
	// active is the time of the last datagram, in Unix nanoseconds.
	active atomic.Int64
}

func (p *Proxy) readClients() {
	buffer := make([]byte, maxDatagram)
	for {
		n, from, err := p.listener.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue // Windows reports a vanished client here
		}
		if c := p.clientAt(from); c != nil {
			p.impair(transit{client: c, dir: decode.ClientToServer, payload: buffer[:n]})
		} else {
			p.turnedAway.Add(1)
		}
	}
}

func (p *Proxy) readServer(c *client) {
	buffer := make([]byte, maxDatagram)
	for {
		n, err := c.upstream.Read(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			p.unreachable.Add(1) // the socket works again once the server is back
			continue
		}
		p.touch(c)
		p.seen.add(p.server, c.address, buffer[:n])
		p.impair(transit{client: c, dir: decode.ServerToClient, payload: buffer[:n]})
	}
}

// deliver sends on a datagram that has come through the simulated network.
func (p *Proxy) deliver(t transit) {
	if t.dir == decode.ServerToClient {
		_, _ = p.listener.WriteToUDPAddrPort(t.payload, t.client.address) // as lost as on any network
		return
	}
	p.seen.add(t.client.address, p.server, t.payload)
	// A write can fail with the refusal of an earlier one, and then sends nothing.
	for range 2 {
		if _, err := t.client.upstream.Write(t.payload); err == nil || errors.Is(err, net.ErrClosed) {
			return
		}
		p.unreachable.Add(1)
	}
}

func (p *Proxy) touch(c *client) { c.active.Store(p.tap.Now().UnixNano()) }

// clientAt finds or admits a client. It returns nil if there is no room.
func (p *Proxy) clientAt(address netip.AddrPort) *client {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.clients[address]
	if c == nil {
		if len(p.clients) >= p.options.MaxClients {
			return nil
		}
		upstream, err := p.dial()
		if err != nil {
			p.dialErr = err
			return nil
		}
		c = &client{address: address, upstream: upstream}
		for dir := range c.dice {
			c.dice[dir] = newDice(p.options.Seed, 2*p.admitted+uint64(dir))
		}
		p.admitted++
		p.clients[address] = c
		p.back.Go(func() { p.readServer(c) })
	}
	p.touch(c)
	return c
}

func (p *Proxy) dial() (*net.UDPConn, error) {
	upstream, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(p.server))
	if err == nil && addressOf(upstream.LocalAddr()) == p.server {
		// The server is down and the system gave out its port. Holding it until
		// the second try makes sure of another.
		defer upstream.Close()
		return p.dial()
	}
	return upstream, err
}

func (p *Proxy) expireClients() {
	// A client outlives its datagrams in the simulated network.
	idle := p.options.IdleTimeout + p.options.Latency + p.options.Jitter
	ticker := time.NewTicker(max(p.options.IdleTimeout/4, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
			cutoff := p.tap.Now().Add(-idle).UnixNano()
			p.dismiss(func(c *client) bool { return c.active.Load() < cutoff })
		}
	}
}

func (p *Proxy) dismiss(chosen func(*client) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, c := range p.clients {
		if chosen(c) {
			_ = c.upstream.Close() // nothing is buffered
			delete(p.clients, address)
		}
	}
}
