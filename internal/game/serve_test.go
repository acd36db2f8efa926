package game

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/wire"
)

func listen(t *testing.T) (*net.UDPConn, netip.AddrPort) {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Skipf("no loopback socket: %v", err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn, conn.LocalAddr().(*net.UDPAddr).AddrPort()
}

// bounded returns a context that ends even if the test's own condition never holds.
func bounded(t *testing.T) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	return ctx, cancel
}

func TestBotsPlayOnLoopback(t *testing.T) {
	conn, address := listen(t)
	stranger, strangerAddress := listen(t)
	for _, garbage := range []string{"", "hello", "TKSC" + strings.Repeat("x", 2000)} {
		if _, err := stranger.WriteToUDPAddrPort([]byte(garbage), address); err != nil {
			t.Fatal(err)
		}
	}
	serving, stopServer := bounded(t)
	playing, stopBots := bounded(t)
	outcome := make(chan error)
	go func() { outcome <- RunBots(playing, address, BotOptions{Clients: 3}) }()

	var datagrams []decode.Datagram
	var left int
	err := Serve(serving, conn, ServeOptions{
		MaxClients: 2, TickRate: 120,
		Observe: func(d *decode.Datagram) error {
			kept := *d
			kept.Payload = bytes.Clone(d.Payload)
			if datagrams = append(datagrams, kept); len(datagrams) == 500 {
				stopBots()
			}
			return nil
		},
		Log: func(line string) {
			if strings.HasSuffix(line, "is gone: left") {
				if left++; left == 2 {
					stopServer()
				}
			}
		},
	})
	if err != nil || left != 2 {
		t.Errorf("%d bots announced leaving: %v", left, err)
	}
	if err := <-outcome; err == nil || !strings.Contains(err.Error(), "1 of 3 bots") || !strings.Contains(err.Error(), "the server is full") {
		t.Errorf("the bots ended with %v", err)
	}

	clients := map[netip.AddrPort]bool{}
	for _, d := range datagrams {
		if d.Dst == strangerAddress {
			t.Error("the server answered garbage")
		}
		var packet wire.Packet
		if packet.Parse(decode.ClientToServer, d.Payload, nil) == nil && packet.Kind == wire.KindInput {
			clients[d.Src] = true
		}
	}
	for client := range clients {
		s := decodeClient(t, datagrams, client)
		checkPredictions(t, s)
		if verified, differing := s.replay(t, nil); verified < 30 || differing != nil {
			t.Errorf("%s: verified %d ticks, differing at %v", client, verified, differing)
		}
	}
	if len(clients) != 2 {
		t.Errorf("%d clients played", len(clients))
	}
}

func TestBotsHearOfAShutdown(t *testing.T) {
	conn, address := listen(t)
	ctx, _ := bounded(t)
	outcome := make(chan error)
	go func() { outcome <- RunBots(ctx, address, BotOptions{Clients: 1}) }()

	full := errors.New("disk full")
	err := Serve(ctx, conn, ServeOptions{Observe: func(d *decode.Datagram) error {
		if d.Frame == 15 {
			return full
		}
		return nil
	}})
	if botErr := <-outcome; !errors.Is(err, full) || botErr != nil || ctx.Err() != nil {
		t.Errorf("server: %v; bots: %v; context: %v", err, botErr, ctx.Err())
	}
}

func TestBotsReportASilentServer(t *testing.T) {
	_, address := listen(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*answerTime)
	defer cancel()
	if err := RunBots(ctx, address, BotOptions{Clients: 1}); err == nil || !strings.Contains(err.Error(), "never answered") {
		t.Errorf("got %v", err)
	}
}
