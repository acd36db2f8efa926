package dissect

import (
	"net/netip"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	// In a flood, one in tinySpacing of the flows with at most tinyFlow datagrams is shown to every game.
	tinyFlow    = 3
	tinySpacing = 32
)

// claim is what a game makes of a flow's first datagrams.
type claim struct {
	server netip.AddrPort
	// ok says that the flow is the game's, and waits that those after it must leave the flow alone for now.
	ok, waits bool
	asked     bool
}

// detectorAndWaiter is a protocol that can answer Detect and Waits at the cost of one.
type detectorAndWaiter interface {
	DetectOrWait(flow []decode.Datagram) (server netip.AddrPort, ok, waits bool)
}

// claimants asks the games about flows.
type claimants struct {
	games []Game
	// bases has, for a game that stands on another of them, the index of that one, or else its own.
	bases []int
	// claims are those about the present flow.
	claims []claim
	// present says of each game whether it has claimed any flow.
	present []bool
	// flooded says that there are too many flows to keep, and tinyFlows counts the tiny ones since.
	flooded   bool
	tinyFlows int
}

func newClaimants(games []Game) claimants {
	c := claimants{games: games, claims: make([]claim, len(games)), present: make([]bool, len(games))}
	for i, game := range games {
		outermost := decode.Layers(game.Protocol)[:1]
		base := slices.IndexFunc(games, func(other Game) bool { return slices.Equal(decode.Layers(other.Protocol), outermost) })
		if base < 0 || len(decode.Layers(game.Protocol)) == 1 {
			base = i
		}
		c.bases = append(c.bases, base)
	}
	return c
}

// first returns the first game that claims a flow, or nil. Unless final is set, a
// game may make those after it wait.
func (c *claimants) first(flow []decode.Datagram, final bool) (*Game, netip.AddrPort) {
	clear(c.claims)
	onlyPresent := c.skimps(flow)
	for i := range c.games {
		if onlyPresent && !c.present[i] {
			continue
		}
		// Many games share a transport, and none need look at a flow which that refuses.
		if base := c.ask(c.bases[i], flow, final); !base.ok && !base.waits {
			continue
		}
		switch own := c.ask(i, flow, final); {
		case own.waits:
			return nil, netip.AddrPort{}
		case own.ok:
			c.present[i] = true
			return &c.games[i], own.server
		}
	}
	return nil, netip.AddrPort{}
}

// skimps reports whether to show a flow only to the games that the capture is known
// to have. Asking them all is most of what a flood of tiny flows would cost.
func (c *claimants) skimps(flow []decode.Datagram) bool {
	if !c.flooded || len(flow) > tinyFlow {
		return false
	}
	c.tinyFlows++
	return c.tinyFlows%tinySpacing != 1
}

func (c *claimants) ask(i int, flow []decode.Datagram, final bool) claim {
	answer := &c.claims[i]
	if answer.asked {
		return *answer
	}
	protocol := c.games[i].Protocol
	answer.asked = true
	if both, ok := protocol.(detectorAndWaiter); ok {
		answer.server, answer.ok, answer.waits = both.DetectOrWait(flow)
		answer.waits = answer.waits && !final
		return *answer
	}
	answer.server, answer.ok = protocol.Detect(flow)
	if waiter, canWait := protocol.(decode.Waiter); canWait && !final {
		answer.waits = waiter.Waits(flow)
	}
	return *answer
}
