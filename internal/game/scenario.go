package game

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/vnet"
)

// Scenario is a story for a generated capture. Its victim is client 1.
type Scenario struct {
	Name, Summary string

	// cast gives the first clients their troubles, and all others have extras.
	cast   []trouble
	extras trouble
	// stall says that the server stops once.
	stall bool
	// These replace the defaults, if set.
	authority        Authority
	duration         time.Duration
	ticksPerSnapshot int
}

// trouble is what goes wrong for one client.
type trouble uint8

const (
	noTrouble trouble = iota
	wifi
	outage
	desync
	rewrite
	blackHole
	lateInputs
	speedhack
	teleport
	// The last four are the runners and the shooters of the two duels.
	runsForCover
	lags
	runsInTheOpen
	jitters
)

// scripted reports whether the client plays a part, in which no bot may shoot it.
func (t trouble) scripted() bool { return t >= speedhack }

var scenarios = []Scenario{
	{Name: "clean", Summary: "a good network"},
	{Name: "wifi", Summary: "about 5% loss in short bursts, with jitter and reordering", extras: wifi},
	{Name: "outage", Summary: "one client's uplink drops for longer than its history", cast: []trouble{outage}},
	{Name: "desync", Summary: "a server bug moves one player wrongly, once", cast: []trouble{desync}},
	{Name: "rewrite", Summary: "one client changes inputs that it already sent", cast: []trouble{rewrite}},
	{Name: "blackhole", Summary: "one client's path starts to drop large packets", cast: []trouble{blackHole}},
	{Name: "late", Summary: "one client's uplink slows down, and its inputs miss their ticks", cast: []trouble{lateInputs}},
	{Name: "stall", Summary: "the server stops for half a second, then catches up", stall: true},
	{Name: "speedhack", Summary: "one client moves too fast, or runs its clock fast", cast: []trouble{speedhack}, authority: AuthorityClient},
	{Name: "teleport", Summary: "one client jumps from place to place", cast: []trouble{teleport}, authority: AuthorityClient},
	{Name: "firefight", Summary: "a laggy shooter hits a player who has reached cover", cast: []trouble{runsForCover, lags}},
	{Name: "pointblank", Summary: "jitter makes one client's point-blank hits miss on the server", cast: []trouble{jitters, runsInTheOpen}},
	{
		Name: "demo", Summary: "seven players: outage, desync, rewrite, wifi, clean, late and speedhack",
		cast: []trouble{outage, desync, rewrite, wifi, noTrouble, lateInputs, speedhack}, duration: 20 * time.Second,
		// Half the snapshots keep the capture small.
		ticksPerSnapshot: 2,
	},
}

// Scenarios lists the scenarios.
func Scenarios() []Scenario { return slices.Clone(scenarios) }

func findScenario(name string) (*Scenario, error) {
	var names []string
	for i := range scenarios {
		if scenarios[i].Name == name {
			return &scenarios[i], nil
		}
		names = append(names, scenarios[i].Name)
	}
	return nil, fmt.Errorf("there is no scenario %q; choose one of %s", name, strings.Join(names, ", "))
}

func (s *Scenario) check(c *Config) error {
	if c.Depth == 1 && slices.Contains(s.cast, rewrite) {
		return fmt.Errorf("scenario %s needs a history depth of 2 or more, or no input is sent twice", s.Name)
	}
	if c.Authority != AuthorityClient && slices.Contains(s.cast, teleport) {
		return fmt.Errorf("scenario %s needs client authority, or the server does not take the cheater's word", s.Name)
	}
	if c.Authority != AuthorityServer && s.troubleOf(0) == lateInputs {
		return fmt.Errorf("scenario %s needs server authority, or the server does not step the inputs", s.Name)
	}
	if c.Clients < 2 && (slices.Contains(s.cast, lags) || slices.Contains(s.cast, jitters)) {
		return fmt.Errorf("scenario %s needs 2 clients or more", s.Name)
	}
	return nil
}

func (s *Scenario) troubleOf(index int) trouble {
	if index < len(s.cast) {
		return s.cast[index]
	}
	return s.extras
}

var (
	goodNetwork  = Network{Latency: 25 * time.Millisecond, Jitter: time.Millisecond}
	laggyNetwork = Network{Latency: 130 * time.Millisecond, Jitter: time.Millisecond}
	// Its latency is well within the server's longest rewind, and its jitter is not.
	jitteryNetwork = Network{Latency: 50 * time.Millisecond, Jitter: 280 * time.Millisecond}
	wifiNetwork    = Network{
		Loss: 0.05, Burst: 2, Latency: 30 * time.Millisecond, Jitter: 15 * time.Millisecond,
		Duplicate: 0.002, Reorder: 0.01,
	}
)

// conditions returns one direction of a client's path: what the config asks
// for, and for the rest what the client's trouble does.
func (c *Config) conditions(index int, fault *fault, dir decode.Direction) vnet.Conditions {
	own, asked := goodNetwork, &c.Network
	switch fault.trouble {
	case wifi:
		own = wifiNetwork
	case lags:
		own = laggyNetwork
	case jitters:
		own = jitteryNetwork
	default:
	}
	conditions := vnet.Conditions{
		Loss: cmp.Or(asked.Loss, own.Loss), Burst: cmp.Or(asked.Burst, own.Burst),
		Latency: cmp.Or(asked.Latency, own.Latency), Jitter: cmp.Or(asked.Jitter, own.Jitter),
		Duplicate: cmp.Or(asked.Duplicate, own.Duplicate), Reorder: cmp.Or(asked.Reorder, own.Reorder),
		Spacing: link.TickTime(1, int64(c.TickRate)),
	}
	spared := Uplink
	if dir == decode.ClientToServer {
		spared = Downlink
		conditions.Outages = append(conditions.Outages, fault.uplinkCut)
		conditions.Detour = fault.detour
		conditions.DetourDelay = conditions.Spacing * detourHalfTicks / 2
	}
	for _, outage := range asked.Outages {
		if outage.Way != spared && (outage.Client == 0 || outage.Client == index+1) {
			conditions.Outages = append(conditions.Outages, vnet.Span{Start: outage.Start, End: outage.Start + outage.Length})
		}
	}
	return conditions
}
