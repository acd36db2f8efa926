package referee

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

func stockRules(seed uint32, tickRate int64) *sim.Rules {
	return &sim.Rules{TickRate: tickRate, Templates: sim.StockTemplates(), World: sim.World{Tile: sim.GenerateTile(seed), Tiles: 1}}
}

func TestEachCheatFailsItsCheck(t *testing.T) {
	rules := stockRules(1, 30)
	standing := rules.Spawn(0, rules.World.SpawnPoint(0, 24))
	rules.Step(&standing, sim.Input{})
	kill := func(c *Claim) { c.From.Health, c.To.Health = 0, 0 }
	for name, test := range map[string]struct {
		cheat func(c *Claim)
		want  record.Check
	}{
		"a long stride":   {func(c *Claim) { c.To.Pos[sim.X] += sim.Metre / 4 }, record.CheckSpeed},
		"a high speed":    {func(c *Claim) { c.To.Vel[sim.X], c.Ticks = 7*sim.Metre, 30 }, record.CheckSpeed},
		"a sudden start":  {func(c *Claim) { c.To.Vel[sim.Z] = -2 * sim.Metre }, record.CheckAcceleration},
		"a leap":          {func(c *Claim) { c.To.Pos[sim.X] += 4 * sim.Metre }, record.CheckTeleport},
		"a high jump":     {func(c *Claim) { c.To.Vel[sim.Y], c.To.Grounded = 8*sim.Metre, false }, record.CheckFlight},
		"standing on air": {func(c *Claim) { c.To.Pos[sim.Y] += sim.Metre / 2 }, record.CheckFlight},
		"hovering":        {func(c *Claim) { c.From.Pos[sim.Y] += sim.Metre; c.From.Grounded = false; c.To = c.From }, record.CheckFlight},
		"sinking":         {func(c *Claim) { c.To.Pos[sim.Y]-- }, record.CheckWalls},
		"rapid fire":      {func(c *Claim) { c.ShotGaps = []int64{12, 11} }, record.CheckFireRate},
		"healing":         {func(c *Claim) { c.From.Health = 50 }, record.CheckState},
		"a ghost":         {func(c *Claim) { c.To.Template = 2 }, record.CheckState},
		"no template":     {func(c *Claim) { c.To.Template = math.MaxUint32 }, record.CheckState},
		"firing dead":     {func(c *Claim) { kill(c); c.Fired = true }, record.CheckDead},
		"turning dead":    {func(c *Claim) { kill(c); c.To.Yaw++ }, record.CheckDead},
		"ignoring a hit":  {func(c *Claim) { c.Events = []wire.Event{(&wire.Hit{Damage: 25}).Event()} }, record.CheckState},
	} {
		claim := Claim{From: standing, To: standing, Ticks: 1}
		test.cheat(&claim)
		if failed := Check(rules, &claim); len(failed) != 1 || failed[0].Check != test.want {
			t.Errorf("%s fails %+v, want only %s", name, failed, test.want)
		}
	}
}

// mishap returns what the server may do to a player next.
func mishap(rules *sim.Rules, p *sim.Player, random *rand.Rand) []wire.Event {
	if p.Health == 0 {
		pos := rules.World.SpawnPoint(0, random.Int64N(sim.SpawnPoints))
		return []wire.Event{wire.NewEvent(wire.EventRespawn, "", 1, 0, pos[sim.X], pos[sim.Y], pos[sim.Z])}
	}
	hit := wire.Hit{Damage: 25, Push: sim.Facing(random.Uint32(), random.Int32()/2-sim.QuarterTurn/2).Scale(rules.Templates[0].Knockback, sim.One)}
	if p.Health > hit.Damage {
		return []wire.Event{hit.Event()}
	}
	return []wire.Event{hit.Event(), wire.NewEvent(wire.EventKill, ""), wire.NewEvent(wire.EventTemplate, "", 1, 2)}
}

func TestNoPlayByTheRulesFails(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		rules := stockRules(uint32(seed), []int64{10, 30, 64, 240}[seed%4])
		for i := range rules.Templates {
			if template := &rules.Templates[i]; seed%3 == 0 {
				template.SprintSpeed, template.JumpSpeed = random.Int64N(30*sim.Metre), random.Int64N(20*sim.Metre)
				template.Gravity, template.Knockback = random.Int64N(60*sim.Metre), random.Int64N(20*sim.Metre)
				template.StepHeight, template.Acceleration = random.Int64N(2*sim.Metre), random.Int64N(300*sim.Metre)
			}
		}
		player, input := rules.Spawn(0, rules.World.SpawnPoint(0, 24)), sim.Input{}
		for range 600 {
			claim := Claim{From: player, Ticks: []int64{1, 1, 1, 2, 5, 40}[random.IntN(6)]}
			for range claim.Ticks {
				if random.IntN(50) == 0 {
					for _, event := range mishap(rules, &player, random) {
						event.ApplyTo(&player, rules)
						claim.Events = append(claim.Events, event)
					}
				}
				if random.IntN(8) == 0 {
					input = sim.Input{Keys: sim.Keys(random.Uint32()), Yaw: random.Uint32(), Pitch: int32(random.Uint32())}
				}
				claim.Fired = rules.Step(&player, input).Fired || claim.Fired
			}
			claim.To = player
			if failed := Check(rules, &claim); len(failed) > 0 {
				t.Fatalf("seed %d: %+v fails %+v", seed, claim, failed)
			}
		}
	}
}

func TestAnAbsurdClaimFailsWithFiniteNumbers(t *testing.T) {
	rules := stockRules(1, 30)
	from := rules.Spawn(0, rules.World.SpawnPoint(0, 24))
	for _, extreme := range []int64{math.MinInt32, math.MaxInt32} {
		for _, ticks := range []int64{1, math.MaxUint32} {
			to := from
			to.Pos, to.Vel, to.Grounded = sim.Vec{extreme, extreme, extreme}, sim.Vec{extreme, extreme, extreme}, true
			failed := Check(rules, &Claim{From: from, To: to, Ticks: ticks})
			if len(failed) == 0 || slices.ContainsFunc(failed, func(f record.FailedCheck) bool { return f.Actual <= f.Limit }) {
				t.Errorf("%d over %d ticks fails %+v", extreme, ticks, failed)
			}
		}
	}
}
