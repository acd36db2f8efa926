// Package referee holds the reference game's sanity checks, which its server and
// the inspector share. Each is a bound that no play by the rules can exceed,
// whatever the inputs were. docs/protocols/reference-simulation.md specifies them.
package referee

import (
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

const (
	// rounding is the most that integer arithmetic adds to a speed in one step.
	rounding = 2
	// A move is a teleport if it is both this much and this many times too long.
	teleportExcess = 2 * sim.Metre
	teleportFactor = 3
	// These keep the arithmetic on an absurd claim from overflowing.
	maxTicks  = 1 << 16
	maxLength = 1 << 30
)

// Claim is the change between two states that a client reported. Its members
// are those of the message model's claim.
type Claim struct {
	From, To sim.Player
	Ticks    int64
	Events   []wire.Event
	Fired    bool
	ShotGaps []int64
}

// Limits are the extremes over all of a game's templates.
type Limits struct {
	Speed, Acceleration, JumpSpeed, StepHeight int64
	// Gravity and ReloadTicks are the least.
	Gravity, ReloadTicks int64
}

// LimitsOf returns a game's limits.
func LimitsOf(rules *sim.Rules) Limits {
	l := Limits{Gravity: maxLength, ReloadTicks: maxLength}
	for i := range rules.Templates {
		t := &rules.Templates[i]
		l.Speed = max(l.Speed, t.Speed, t.SprintSpeed)
		l.Acceleration = max(l.Acceleration, t.Acceleration, t.AirAcceleration, t.Friction)
		l.JumpSpeed, l.StepHeight = max(l.JumpSpeed, t.JumpSpeed), max(l.StepHeight, t.StepHeight)
		l.Gravity, l.ReloadTicks = min(l.Gravity, t.Gravity), min(l.ReloadTicks, rules.Ticks(t.ReloadMillis))
	}
	// The sine is not exact.
	l.Speed += l.Speed / 256
	return l
}

// audit is the checking of one claim.
type audit struct {
	*Claim
	rules  *sim.Rules
	limits Limits
	ticks  int64
	// start is the last state known before the steps, and affected is that
	// after the later events, whose knockback adds up to push.
	start, affected sim.Player
	push            int64
	failed          []record.FailedCheck
}

// Check returns the checks that a claim fails, without their ticks.
func Check(rules *sim.Rules, claim *Claim) []record.FailedCheck {
	a := audit{Claim: claim, rules: rules, limits: LimitsOf(rules), ticks: min(claim.Ticks, maxTicks), start: claim.From, affected: claim.From}
	for i := range claim.Events {
		event := &claim.Events[i]
		switch event.ApplyTo(&a.affected, rules); event.Kind {
		case wire.EventRespawn, wire.EventCorrect:
			a.start, a.push = a.affected, 0
		case wire.EventHit:
			push := event.Hit().Push
			a.push = min(a.push+level(push)+max(push[sim.Y], 0)+rounding, maxLength)
		default:
		}
	}
	if a.checkState() {
		a.checkLevelMove()
		a.checkFlight()
		a.checkWalls()
		a.checkDead()
	}
	a.checkFireRate()
	return a.failed
}

// level returns the length of a vector's level part.
func level(v sim.Vec) int64 {
	x, z := min(max(v[sim.X], -v[sim.X]), maxLength), min(max(v[sim.Z], -v[sim.Z]), maxLength)
	return sim.Sqrt(x*x + z*z)
}

func (a *audit) fail(check record.Check, measure string, actual, limit int64, unit string) {
	a.failed = append(a.failed, record.FailedCheck{Check: check, Measure: measure, Actual: float64(actual), Limit: float64(limit), Unit: unit})
}

// atMost fails if a length, or one over a time, is above its limit.
func (a *audit) atMost(check record.Check, measure string, actual, limit int64, unit string) (ok bool) {
	if actual > limit {
		a.failed = append(a.failed, record.FailedCheck{
			Check: check, Measure: measure, Actual: float64(actual) / sim.Metre, Limit: float64(limit) / sim.Metre, Unit: unit,
		})
	}
	return actual <= limit
}

// checkState reports whether the claim has a template to check the rest by.
func (a *audit) checkState() bool {
	if a.To.Health != a.affected.Health {
		a.fail(record.CheckState, "health", a.To.Health, a.affected.Health, "")
	}
	if !reachable(a.rules.Templates, a.affected.Template, a.To.Template, new(uint64)) {
		a.fail(record.CheckState, "template", int64(a.To.Template), int64(a.affected.Template), "")
		return false
	}
	return true
}

// reachable reports whether changes of stance lead from one template to another.
func reachable(templates sim.Templates, from, to uint32, tried *uint64) bool {
	t := templates.Get(from)
	if t == nil || *tried&(1<<from) != 0 {
		return false
	}
	*tried |= 1 << from
	return from == to || reachable(templates, uint32(t.Crouched), to, tried) || reachable(templates, uint32(t.Standing), to, tried)
}

func (a *audit) checkLevelMove() {
	rate, slack := a.rules.TickRate, a.push+rounding*a.ticks
	top := max(level(a.start.Vel), a.limits.Speed) + slack
	distance, reach := level(a.To.Pos.Sub(a.start.Pos)), top*a.ticks/rate+rounding
	if distance > max(reach+teleportExcess, reach*teleportFactor) {
		a.atMost(record.CheckTeleport, "distance", distance, reach, "m")
	} else if a.atMost(record.CheckSpeed, "speed", level(a.To.Vel), top, "m/s") {
		a.atMost(record.CheckSpeed, "speed", distance*rate/a.ticks, reach*rate/a.ticks, "m/s")
	}

	// A wall stops a player at once, so only speed that is gained counts.
	var gained sim.Vec
	for axis, before := range a.start.Vel {
		gained[axis] = max(a.To.Vel[axis]-max(before, 0), min(before, 0)-a.To.Vel[axis], 0)
	}
	a.atMost(record.CheckAcceleration, "acceleration", level(gained)*rate/a.ticks, a.limits.Acceleration+slack*rate/a.ticks+1, "m/s²")
}

func (a *audit) checkFlight() {
	rate, from, to := a.rules.TickRate, &a.affected, &a.To
	upward := max(a.start.Vel[sim.Y], a.limits.JumpSpeed) + a.push
	// A step can climb once along x and once along z.
	rise := (upward/rate + 2*a.limits.StepHeight) * a.ticks
	if a.ticks == 1 && !from.Grounded && !to.Grounded {
		upward = max(from.Vel[sim.Y]-a.limits.Gravity/rate, -sim.MaxSpeed+1)
		// A step clamps the speed first, which only slows a rise.
		rise = upward / rate
	}
	switch {
	case !a.atMost(record.CheckFlight, "upward speed", to.Vel[sim.Y], upward, "m/s"):
	case !a.atMost(record.CheckFlight, "rise", to.Pos[sim.Y]-a.start.Pos[sim.Y], rise, "m"):
	case to.Grounded && a.rules.World.Fits(to.Pos, a.rules.Templates.Get(to.Template)):
		a.atMost(record.CheckFlight, "standing height above the ground", a.rules.World.Drop(to.Pos, a.rules.Templates.Get(to.Template)), 0, "m")
	}
}

func (a *audit) checkWalls() {
	world, templates := &a.rules.World, a.rules.Templates
	// A new template from the server may leave a player overlapping a wall.
	wasClear := a.start.Template == a.affected.Template && world.Fits(a.start.Pos, templates.Get(a.start.Template))
	if !world.Holds(a.To.Pos) || wasClear && !world.Fits(a.To.Pos, templates.Get(a.To.Template)) {
		a.fail(record.CheckWalls, "positions inside a wall", 1, 0, "")
	}
}

func (a *audit) checkDead() {
	if a.From.Health > 0 || a.start.Health > 0 || len(a.Events) > 0 {
		return
	}
	switch {
	case a.Fired:
		a.fail(record.CheckDead, "shots", 1, 0, "")
	case a.To.Yaw != a.start.Yaw || a.To.Pitch != a.start.Pitch:
		a.fail(record.CheckDead, "turns", 1, 0, "")
	default:
		a.atMost(record.CheckDead, "speed", level(a.To.Vel), level(a.start.Vel)+rounding*a.ticks, "m/s")
	}
}

func (a *audit) checkFireRate() {
	for _, gap := range a.ShotGaps {
		if gap < a.limits.ReloadTicks {
			a.fail(record.CheckFireRate, "time between shots", gap, a.limits.ReloadTicks, "ticks")
			return
		}
	}
}
