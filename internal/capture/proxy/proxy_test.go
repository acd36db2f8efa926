package proxy

import (
	"bytes"
	"fmt"
	"math"
	"net"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/internal/capture"
	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

// patience is reached only by a test that is about to fail.
const patience = 20 * time.Second

type peer struct {
	*net.UDPConn
	t *testing.T
}

func newPeer(t *testing.T, address string) peer {
	t.Helper()
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(address)))
	if err != nil {
		t.Skipf("needs the loopback address %s: %v", address, err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	ct.Must(t, conn.SetDeadline(time.Now().Add(patience)))
	return peer{conn, t}
}

func localPeer(t *testing.T) peer { return newPeer(t, "127.0.0.1:0") }

func (p peer) address() netip.AddrPort { return addressOf(p.LocalAddr()) }

func (p peer) send(to netip.AddrPort, text string) {
	p.t.Helper()
	_, err := p.WriteToUDPAddrPort([]byte(text), to)
	ct.Must(p.t, err)
}

// await skips other datagrams until text comes, and returns its sender.
func (p peer) await(text string) netip.AddrPort {
	p.t.Helper()
	for buffer := make([]byte, maxDatagram); ; {
		n, from, err := p.ReadFromUDPAddrPort(buffer)
		ct.Must(p.t, err)
		if string(buffer[:n]) == text {
			return from
		}
	}
}

func start(t *testing.T, server peer, options Options) *Proxy {
	t.Helper()
	options.Listen, options.Server = "127.0.0.1:0", server.address().String()
	p, err := Listen(options)
	ct.Must(t, err)
	t.Cleanup(func() { _ = p.Close() })
	return p
}

// exchange sends text there and back, and returns where the server saw it from.
func exchange(p *Proxy, client, server peer, text string) netip.AddrPort {
	client.send(p.Addr(), text)
	from := server.await(text)
	server.send(from, text)
	client.await(text)
	return from
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func TestRelaysEachClientAndRecordsWhatItShows(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		t.Run(address, func(t *testing.T) {
			var file bytes.Buffer
			recorder := capture.NewRecorder("x", &file, capture.Pcapng)
			server, a, b := newPeer(t, address), localPeer(t), localPeer(t)
			p := start(t, server, Options{Recorder: recorder})
			first, second, again := exchange(p, a, server, "a"), exchange(p, b, server, ""), exchange(p, a, server, "a2")
			if first == second || first != again {
				t.Errorf("the server saw %v, %v and %v", first, second, again)
			}
			ct.Must(t, p.Close())
			seen := ct.ReadAll(t, p)
			if len(seen) != 6 || seen[2].Src != b.address() || seen[2].Dst != server.address() ||
				seen[5].Src != server.address() || seen[5].Dst != a.address() || string(seen[5].Payload) != "a2" {
				t.Fatalf("got %+v", seen)
			}
			ct.Must(t, recorder.Close())
			reader, err := capture.NewReader("x", &file)
			ct.Must(t, err)
			if !reflect.DeepEqual(ct.ReadAll(t, reader), seen) || reader.Start() != p.Start() || len(p.Warnings()) > 0 {
				t.Errorf("the recording differs, or there are warnings: %q", p.Warnings())
			}
		})
	}
}

func TestTheCaptureIsWhatTheServerSees(t *testing.T) {
	const each = 60
	run := func(seed uint64) (arrived string) {
		server, client := localPeer(t), localPeer(t)
		p := start(t, server, Options{Loss: 0.5, Seed: seed})
		for i := range each {
			client.send(p.Addr(), fmt.Sprint(i))
		}
		settled := func() int { return len(p.seen.queue) + int(p.Stats().Lost) }
		eventually(t, "the requests settle", func() bool { return settled() == each })
		requests, lost := len(p.seen.queue), p.Stats().Lost
		_, upstream, err := server.ReadFromUDPAddrPort(make([]byte, 10))
		ct.Must(t, err)
		for range each {
			server.send(upstream, "reply")
		}
		eventually(t, "every reply is captured", func() bool { return len(p.seen.queue) == requests+each })
		ct.Must(t, p.Close())
		if requests == each || p.Stats().Lost == lost {
			t.Errorf("no loss in one direction: %d requests, %+v", requests, p.Stats())
		}
		for i, d := range ct.ReadAll(t, p)[:requests] {
			if arrived += " " + string(d.Payload); i > 0 {
				server.await(string(d.Payload))
			}
		}
		return arrived
	}
	if a, b, c := run(1), run(1), run(2); a != b || a == c {
		t.Errorf("seed 1 gave%s and%s; seed 2 gave%s", a, b, c)
	}
}

func TestLatencyAppliesEachWay(t *testing.T) {
	const latency = 20 * time.Millisecond
	server := localPeer(t)
	p := start(t, server, Options{Latency: latency})
	sent := time.Now()
	exchange(p, localPeer(t), server, "x")
	back := time.Now()
	ct.Must(t, p.Close())
	// The wall clock and the tap's may differ by a little.
	if seen := ct.ReadAll(t, p); seen[0].Time.Sub(sent) < latency*9/10 || back.Sub(seen[1].Time) < latency*9/10 {
		t.Errorf("sent %v, captured %v and %v, back %v", sent, seen[0].Time, seen[1].Time, back)
	}
}

func TestClientsAreCappedAndExpire(t *testing.T) {
	server, a, b := localPeer(t), localPeer(t), localPeer(t)
	full := start(t, server, Options{MaxClients: 1})
	exchange(full, a, server, "a")
	b.send(full.Addr(), "b")
	exchange(full, a, server, "a2")
	eventually(t, "the second client is turned away", func() bool { return full.Stats() == Stats{Clients: 1, TurnedAway: 1} })
	ct.Mentions(t, strings.Join(full.Warnings(), "\n"), "its limit")

	brief := start(t, server, Options{MaxClients: 1, IdleTimeout: 200 * time.Millisecond})
	a.send(brief.Addr(), "a3")
	server.await("a3")
	eventually(t, "the idle client expires", func() bool { return brief.Stats().Clients == 0 })
	b.send(brief.Addr(), "b2")
	server.await("b2")
}

func TestSurvivesAServerRestart(t *testing.T) {
	server, client := localPeer(t), localPeer(t)
	p := start(t, server, Options{})
	before := exchange(p, client, server, "up")
	ct.Must(t, server.Close())
	client.send(p.Addr(), "down")
	eventually(t, "the refusal is seen", func() bool { return p.Stats().Unreachable > 0 })
	if after := exchange(p, client, newPeer(t, server.address().String()), "up again"); after != before {
		t.Errorf("the client moved from %v to %v", before, after)
	}
	ct.Mentions(t, strings.Join(p.Warnings(), "\n"), "could not be reached", server.address().String())
}

func TestASlowConsumerDoesNotStallTheRelay(t *testing.T) {
	server, client := localPeer(t), localPeer(t)
	p := start(t, server, Options{})
	large := strings.Repeat("x", 8000)
	for p.Drops() == 0 {
		p.seen.add(client.address(), server.address(), []byte(large))
	}
	exchange(p, client, server, large)
	if p.Drops() != 3 || p.seen.bytes.Load() > maxQueuedBytes {
		t.Errorf("%d drops with %d bytes queued", p.Drops(), p.seen.bytes.Load())
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	busy := localPeer(t).address().String()
	_, port, _ := net.SplitHostPort(busy)
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{Listen: busy, Server: busy}, "the proxy's own"},
		{Options{Listen: ":" + port, Server: busy}, "the proxy's own"},
		{Options{Listen: busy, Server: ":" + port}, "the proxy's own"},
		{Options{Listen: busy, Server: "[::ffff:127.0.0.1]:" + port}, "the proxy's own"},
		{Options{Listen: busy, Server: "127.0.0.2:" + port}, "cannot listen"},
		{Options{Listen: busy, Server: "127.0.0.1"}, "host:port"},
		{Options{Listen: busy, Server: "127.0.0.1:0"}, "no port"},
		{Options{Server: busy}, "listen address is missing"},
		{Options{Loss: 1.5}, "150%"},
		{Options{Loss: math.NaN()}, "impossible"},
		{Options{Jitter: -1}, "jitter"},
	} {
		if p, err := Listen(c.options); err == nil {
			t.Errorf("%+v: no error, %v", c.options, p.Close())
		} else {
			ct.Mentions(t, err.Error(), c.want)
		}
	}
}
