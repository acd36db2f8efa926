package game

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/tickscope/tickscope/internal/game/bot"
	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// BotOptions configure [RunBots]. A zero value means the default.
type BotOptions struct {
	Clients int
	// Depth is that of the input histories.
	Depth int
	View  View
	// Seed decides how the bots play.
	Seed uint64
}

// RunBots plays on a server, each bot from a socket of its own, until ctx ends
// and the bots announce that they leave, or until no bot is left. A server that
// shuts down is no error; a bot that is refused, dropped or never answered is.
func RunBots(ctx context.Context, server netip.AddrPort, opts BotOptions) error {
	opts.Clients, opts.Depth = cmp.Or(opts.Clients, DefaultClients), cmp.Or(opts.Depth, DefaultDepth)
	opts.View = cmp.Or(opts.View, ViewInterpolate)
	if err := cmp.Or(checkRange("the number of clients", opts.Clients, 1, MaxClients), checkDepth(opts.Depth), opts.View.check()); err != nil {
		return err
	}
	if !server.IsValid() || server.Port() == 0 {
		return fmt.Errorf("%s is no server address: it needs a host and a port", server)
	}
	outcomes := make([]error, opts.Clients)
	var bots sync.WaitGroup
	for index := range outcomes {
		bots.Go(func() { outcomes[index] = runBot(ctx, server, opts, index) })
	}
	bots.Wait()

	failed := 0
	for _, err := range outcomes {
		if err != nil {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d bots could not play on %s: %w", failed, opts.Clients, server, cmp.Or(outcomes...))
	}
	return nil
}

func runBot(ctx context.Context, server netip.AddrPort, opts BotOptions, index int) error {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(server))
	if err != nil {
		return err
	}
	defer conn.Close()

	start := time.Now()
	c := client.New(joinTime(index, opts.Clients), client.Options{
		Name: bot.Name(index), Session: rand.Uint32(), FirstSeq: uint16(rand.Uint32()), Depth: opts.Depth, View: opts.View.onWire(),
		Pilot: bot.New(rand.New(rand.NewPCG(opts.Seed, uint64(index))), opts.Clients),
		// A datagram that cannot be sent is one more lost packet.
		Send: func(datagram link.Datagram) { _, _ = conn.Write(datagram.Payload) },
	})
	buffer := make([]byte, 2*wire.MaxDatagram)
	answered := false
	for c.Err() == nil && ctx.Err() == nil {
		c.Wake(time.Since(start))
		// Even a bot that is behind waits a moment, or it would never read.
		deadline := start.Add(max(c.WakeAt(), time.Since(start)+time.Millisecond))
		payload, from, err := receive(conn, buffer, deadline)
		if err != nil {
			return err
		}
		if from.IsValid() && c.Receive(time.Since(start), payload) {
			answered = true
		}
	}
	c.Leave(time.Since(start))

	ended, byServer := errors.AsType[*client.Ended](c.Err())
	switch {
	case !answered && time.Since(start) > joinTime(index, opts.Clients)+answerTime:
		return errors.New("the server never answered; check that it is running at that address")
	case errors.Is(c.Err(), client.ErrLeft), byServer && ended.Reason == wire.ReasonShutdown:
		return nil
	}
	return c.Err()
}

// answerTime is how long a bot must have tried for silence to count as a failure.
const answerTime = 500 * time.Millisecond

// joinTime lets clients connect in order, all within the first second.
func joinTime(index, clients int) time.Duration {
	return time.Duration(index) * min(40*time.Millisecond, time.Second/time.Duration(clients)).Truncate(time.Microsecond)
}
