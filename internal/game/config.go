// Package game runs the reference server and its bots: over a seeded virtual
// network, to make captures whose truth is known, or over real UDP sockets.
package game

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode/history"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// Defaults and limits.
const (
	DefaultTickRate = 30
	DefaultDepth    = 24
	DefaultClients  = 4
	DefaultDuration = 30 * time.Second
	MaxClients      = 10_000

	maxDuration = 24 * time.Hour
	maxDelay    = 4 * time.Second
	maxBurst    = 1000
)

// Tap is the point at which a capture is taken.
type Tap string

// The capture points.
const (
	TapServer Tap = "server"
	TapClient Tap = "client"
)

// Authority says whose word counts for a player's state.
type Authority string

// The kinds of authority.
const (
	AuthorityServer Authority = "server"
	AuthorityClient Authority = "client"
)

func (a Authority) check() error {
	return checkChoice("the authority", a, AuthorityServer, AuthorityClient)
}

func (a Authority) onWire() wire.Authority {
	if a == AuthorityClient {
		return wire.AuthorityClient
	}
	return wire.AuthorityServer
}

// View is how clients draw the other players.
type View string

// The views.
const (
	ViewInterpolate View = "interpolate"
	ViewExtrapolate View = "extrapolate"
)

func (v View) check() error { return checkChoice("the view", v, ViewInterpolate, ViewExtrapolate) }

func (v View) onWire() wire.ViewMode {
	if v == ViewExtrapolate {
		return wire.ViewExtrapolated
	}
	return wire.ViewInterpolated
}

// Config describes a capture to generate. A zero value means the default, or
// the scenario's own.
type Config struct {
	// Scenario is the name of one of [Scenarios]. The default is "clean".
	Scenario string
	Seed     uint64
	Clients  int
	Duration time.Duration
	// Tap is [TapServer] by default. A client's tap shows the client numbered
	// Watch, from 1, and by default the scenario's victim.
	Tap   Tap
	Watch int

	// Authority is by default the server's, and View [ViewInterpolate].
	Authority Authority
	View      View
	// SnapshotRate is by default the tick rate. Depth is that of the histories.
	TickRate, SnapshotRate, Depth int
	Templates                     sim.Templates
	Network                       Network
	// ClientSeq and ServerSeq are each end's first sequence, if not random.
	ClientSeq, ServerSeq *uint16
}

// Network describes every client's path, in each direction.
type Network struct {
	// Loss is the share of packets lost, from 0 to 1, in bursts of 1 to
	// 2*Burst-1 packets.
	Loss  float64
	Burst int
	// Latency is one way. Each packet takes up to Jitter longer.
	Latency, Jitter time.Duration
	// Duplicate and Reorder are the shares of packets that arrive twice, and
	// that arrive after later ones.
	Duplicate, Reorder float64
	// Outages come on top of the scenario's own.
	Outages []Outage
}

// Outage loses every packet sent during a stretch of time.
type Outage struct {
	// Start counts from the start of the game, a moment before the first frame.
	Start, Length time.Duration
	Way           Way
	// Client numbers the client that suffers it, from 1. Zero means all.
	Client int
}

// Way tells which directions an outage cuts.
type Way uint8

// The ways.
const (
	BothWays Way = iota
	Uplink       // from the client to the server
	Downlink
)

// withDefaults returns the config with nothing left open, or what is wrong with it.
func (c Config) withDefaults() (Config, *Scenario, error) {
	scenario, err := findScenario(cmp.Or(c.Scenario, "clean"))
	if err != nil {
		return c, nil, err
	}
	c.Clients = cmp.Or(c.Clients, max(DefaultClients, len(scenario.cast)))
	c.Duration = cmp.Or(c.Duration, scenario.duration, DefaultDuration)
	c.Tap = cmp.Or(c.Tap, TapServer)
	c.Authority = cmp.Or(c.Authority, scenario.authority, AuthorityServer)
	c.View = cmp.Or(c.View, ViewInterpolate)
	c.Watch = cmp.Or(c.Watch, 1)
	c.Depth = cmp.Or(c.Depth, DefaultDepth)
	c.TickRate = cmp.Or(c.TickRate, DefaultTickRate)
	c.SnapshotRate = cmp.Or(c.SnapshotRate, c.TickRate/max(scenario.ticksPerSnapshot, 1))
	if c.Templates == nil {
		c.Templates = sim.StockTemplates()
	}
	return c, scenario, cmp.Or(
		checkRange("the number of clients", c.Clients, 1, MaxClients),
		checkRange("the duration", c.Duration, time.Second, maxDuration),
		checkRange("the client to watch", c.Watch, 1, c.Clients),
		checkRules(c.TickRate, c.SnapshotRate, c.Templates),
		checkDepth(c.Depth),
		checkChoice("the tap", c.Tap, TapServer, TapClient),
		c.Authority.check(),
		c.View.check(),
		c.Network.check(c.Clients),
		scenario.check(&c),
	)
}

func checkChoice[T ~string](what string, value, one, other T) error {
	if value != one && value != other {
		return fmt.Errorf("%s must be %s or %s, not %q", what, one, other, string(value))
	}
	return nil
}

func (n *Network) check(clients int) error {
	for _, outage := range n.Outages {
		if outage.Start < 0 || outage.Length <= 0 || outage.Way > Downlink {
			return errors.New("an outage needs a start from 0, a length above 0 and a direction")
		}
		if err := checkRange("an outage's client", outage.Client, 0, clients); err != nil {
			return err
		}
	}
	return cmp.Or(
		checkRange("the share of packets lost", n.Loss, 0, 1),
		checkRange("the share of packets duplicated", n.Duplicate, 0, 1),
		checkRange("the share of packets reordered", n.Reorder, 0, 1),
		checkRange("the burst length", n.Burst, 0, maxBurst),
		checkRange("the latency", n.Latency, 0, maxDelay),
		checkRange("the jitter", n.Jitter, 0, maxDelay),
	)
}

func checkRules(tickRate, snapshotRate int, templates sim.Templates) error {
	return cmp.Or(
		checkRange("the tick rate", tickRate, sim.MinTickRate, sim.MaxTickRate),
		checkRange("the snapshot rate", snapshotRate, 1, tickRate),
		templates.Validate(),
	)
}

func checkDepth(depth int) error { return checkRange("the history depth", depth, 1, history.MaxDepth) }

func checkRange[T cmp.Ordered](what string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", what, low, high, value)
}
