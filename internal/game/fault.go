package game

import (
	"math/rand/v2"
	"time"

	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/vnet"
	"github.com/tickscope/tickscope/internal/game/wire"
)

const (
	// scriptedTime is the part of a game in which faults are planted.
	scriptedTime = 20 * time.Second
	// outageExcess is how many more packets an outage loses than a history holds.
	outageExcess = 6
	// A detour outlasts the two ticks for which the server buffers an input.
	detourHalfTicks = 5
	detourTime      = 2 * time.Second
	// stallTime is how long the server stops.
	stallTime = 500 * time.Millisecond
	// truceMargin is the quiet before and after a fault.
	truceMargin = 3 * time.Second
)

// fault is one client's trouble, with the times at which it strikes.
type fault struct {
	trouble trouble
	at      time.Duration
	planted bool
	// uplinkCut is when the client's packets are lost.
	uplinkCut vnet.Span
	// detour is when they take longer.
	detour vnet.Span
	// truce is when nobody shoots the client, lest a hit explain the fault away.
	truce vnet.Span
}

func planFault(cfg *Config, trouble trouble, random *rand.Rand) fault {
	window := min(cfg.Duration, scriptedTime)
	f := fault{trouble: trouble, at: window*3/10 + time.Duration(random.Int64N(int64(window/5)))}
	cut := func(packets int) {
		f.uplinkCut = vnet.Span{Start: f.at, End: f.at + link.TickTime(int64(packets), int64(cfg.TickRate))}
	}
	switch trouble {
	case outage:
		cut(cfg.Depth + outageExcess)
	case lateInputs:
		f.detour = vnet.Span{Start: f.at, End: f.at + detourTime}
	case wifi:
		// One burst is certain, and far too short to outlast the history.
		cut(min(cfg.Depth/4, 6))
	default:
	}
	if trouble == outage || trouble == desync || trouble == lateInputs {
		// The truce starts early enough for a dead victim to be back.
		var respawn time.Duration
		for _, t := range cfg.Templates {
			respawn = max(respawn, time.Duration(t.RespawnMillis)*time.Millisecond)
		}
		f.truce = vnet.Span{Start: f.at - respawn - truceMargin, End: max(f.at, f.uplinkCut.End, f.detour.End) + truceMargin}
	}
	return f
}

// swerver is a pilot that changes its keys just as its uplink drops, so that
// the server's guess at the lost inputs is sure to be wrong.
type swerver struct {
	client.Pilot
	fault *fault
	depth int
	last  sim.Input
}

func (s *swerver) Steer(view *client.View) (input sim.Input, chat string) {
	if !s.fault.uplinkCut.Contains(view.Now) {
		s.last, chat = s.Pilot.Steer(view)
	} else if !s.fault.planted {
		s.last, s.fault.planted = s.sharpestSwerve(view), true
	}
	return s.last, chat
}

// sharpestSwerve returns the input that, held throughout the outage, ends
// furthest from where the server will put the player.
func (s *swerver) sharpestSwerve(view *client.View) (best sim.Input) {
	furthest := int64(-1)
	for _, ahead := range []sim.Keys{sim.Forward, sim.Backward, 0} {
		for _, aside := range []sim.Keys{0, sim.StrafeLeft, sim.StrafeRight} {
			swerve := sim.Input{Keys: ahead | aside, Yaw: s.last.Yaw, Pitch: s.last.Pitch}
			onClient, onServer := view.Player, view.Player
			for tick := range s.depth + outageExcess {
				guess := swerve
				if tick <= outageExcess {
					guess = s.last
				}
				view.Rules.Step(&onClient, swerve)
				view.Rules.Step(&onServer, guess)
			}
			if distance := onClient.Pos.Sub(onServer.Pos).LengthSquared(); distance > furthest {
				best, furthest = swerve, distance
			}
		}
	}
	return best
}

// displace moves a player half a metre to where there is room, as a server's
// bug might, and reports whether there was.
func displace(rules *sim.Rules, player *sim.Player) bool {
	for _, offset := range []sim.Vec{{sim.X: sim.Cell}, {sim.X: -sim.Cell}, {sim.Z: sim.Cell}, {sim.Z: -sim.Cell}} {
		if pos := player.Pos.Add(offset); rules.World.Fits(pos, rules.Templates.Get(player.Template)) {
			player.Pos = pos
			return true
		}
	}
	return false
}

// rewriteHistory changes a few inputs that were sent before, and returns their
// ticks. The history must hold two ticks or more.
func rewriteHistory(m *wire.Input) (first, last int64) {
	oldest, newest := min(6, m.Ticks-1), min(3, m.Ticks-1)
	for age := newest; age <= oldest; age++ {
		input := m.At(age)
		input.Keys ^= sim.StrafeLeft
		m.Set(age, input)
	}
	return m.Tick - int64(oldest), m.Tick - int64(newest)
}
