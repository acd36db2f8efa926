package game

import (
	"math/rand/v2"
	"time"

	"github.com/tickscope/tickscope/internal/game/client"
	"github.com/tickscope/tickscope/internal/game/link"
	"github.com/tickscope/tickscope/internal/game/sim"
)

// cheatStart leaves the start of a capture honest, for comparison.
const cheatStart = 2 * time.Second

// method is a way to cheat.
type method uint8

const (
	extraSteps method = iota // runs several steps for one input
	fastClock                // makes honest inputs, but too many
	boost                    // multiplies its velocity
	blink                    // jumps to another place
)

// cheater is a pilot that cheats for a spell in every period.
type cheater struct {
	client.Pilot
	random *rand.Rand
	method method
	// percent is its speed, of an honest player's.
	percent       int64
	period, spell time.Duration

	// round counts the periods begun. yaw is the way to run in this one.
	round int64
	yaw   uint32
	// due says that the period's teleport is still to come.
	due bool
}

func newCheater(pilot client.Pilot, trouble trouble, cfg *Config, random *rand.Rand) *cheater {
	c := &cheater{
		Pilot: pilot, random: random, method: method(cfg.Seed % uint64(blink)), percent: 170 + random.Int64N(80),
		period: 2*time.Second + time.Duration(random.Int64N(1000))*time.Millisecond, spell: time.Second,
	}
	switch {
	case trouble == teleport:
		c.method, c.period, c.spell = blink, c.period-500*time.Millisecond, 0
	case c.method == fastClock || cfg.Authority == AuthorityServer:
		// A server that steps every input itself falls for nothing else.
		c.method, c.spell = fastClock, c.period*3/4
	}
	return c
}

func (c *cheater) active(now time.Duration) bool {
	return now >= cheatStart && (now-cheatStart)%c.period < c.spell
}

func (c *cheater) Steer(view *client.View) (input sim.Input, chat string) {
	if view.Now >= cheatStart+time.Duration(c.round)*c.period {
		c.round, c.yaw, c.due = c.round+1, openestWay(view), true
	}
	if c.method != fastClock && c.active(view.Now) {
		return sim.Input{Keys: sim.Forward | sim.Shift, Yaw: c.yaw}, ""
	}
	return c.Pilot.Steer(view)
}

// openestWay returns the direction in which the player can run furthest.
func openestWay(view *client.View) (best uint32) {
	furthest := int64(-1)
	for eighth := range uint32(8) {
		input, player := sim.Input{Keys: sim.Forward | sim.Shift, Yaw: eighth * (sim.QuarterTurn / 2)}, view.Player
		for range view.Rules.TickRate {
			view.Rules.Step(&player, input)
		}
		if distance := player.Pos.Sub(view.Player.Pos).LengthSquared(); distance > furthest {
			best, furthest = input.Yaw, distance
		}
	}
	return best
}

// cheat is the client's hook of that name.
func (c *cheater) cheat(view *client.View, input sim.Input) (hurry time.Duration) {
	player := &view.Player
	switch {
	case c.method == blink && c.due:
		c.due = !c.teleport(view.Rules, player)
	case !c.active(view.Now):
	case c.method == fastClock:
		tick := link.TickTime(1, view.Rules.TickRate)
		return (tick - tick*100/time.Duration(c.percent)).Truncate(time.Microsecond)
	case c.method == extraSteps:
		for range (c.percent - 1) / 100 {
			view.Rules.Step(player, input)
		}
	case c.method == boost:
		speed := view.Rules.Templates.Get(player.Template).SprintSpeed * c.percent / 100
		run := sim.Facing(c.yaw, 0).Scale(speed, sim.One)
		player.Vel[sim.X], player.Vel[sim.Z] = run[sim.X], run[sim.Z]
	}
	return 0
}

// teleport tries one place, 5 to 12 m away, and reports whether there was room.
func (c *cheater) teleport(rules *sim.Rules, player *sim.Player) bool {
	pos := player.Pos.Add(sim.Facing(c.random.Uint32(), 0).Scale(5*sim.Metre+c.random.Int64N(7*sim.Metre), sim.One))
	fits := rules.World.Fits(pos, rules.Templates.Get(player.Template))
	if fits {
		player.Pos = pos
	}
	return fits
}
