package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func stockRules(seed uint32) *Rules {
	return &Rules{TickRate: 30, Templates: StockTemplates(), World: World{Tile: GenerateTile(seed), Tiles: 1}}
}

// yard is a bare floor with one block across the way north of a settled player.
func yard(top int) (*Rules, Player) {
	rules := stockRules(0)
	rules.World.Tile = &Tile{}
	rules.World.Tile.fill(0, 0, TileSide, TileSide, 0)
	rules.World.Tile.fill(0, 20, TileSide, 40, top)
	player := rules.Spawn(0, Vec{8 * Metre, Cell, 8 * Metre})
	rules.Step(&player, Input{})
	return rules, player
}

func hold(rules *Rules, p *Player, in Input, ticks int) {
	for range ticks {
		rules.Step(p, in)
	}
}

func TestSpeeds(t *testing.T) {
	for in, want := range map[Input]Vec{
		{Keys: Forward}:                   {Z: 4 * Metre},
		{Keys: Forward, Yaw: QuarterTurn}: {X: 4 * Metre},
		{Keys: Backward | Shift}:          {Z: -6 * Metre},
		{Keys: StrafeLeft | Ctrl}:         {X: -2 * Metre},
		{Keys: Forward | StrafeRight}:     {X: 2896, Z: 2896},
		{Keys: Forward | Backward}:        {},
	} {
		rules, p := yard(0)
		if hold(rules, &p, in, 15); p.Vel != want {
			t.Errorf("%+v: velocity %v, want %v", in, p.Vel, want)
		}
		if hold(rules, &p, Input{}, 10); p.Vel != (Vec{}) || p.Template != 0 {
			t.Errorf("%+v: after letting go, %+v", in, p)
		}
	}
}

func TestObstacles(t *testing.T) {
	for _, c := range []struct {
		top    int
		keys   Keys
		passes bool
	}{{1, Forward, true}, {2, Forward, false}, {2, Forward | Jump, true}, {5, Forward | Jump, false}} {
		rules, p := yard(c.top)
		hold(rules, &p, Input{Keys: c.keys}, 60)
		hold(rules, &p, Input{}, 30)
		stopped := p.Pos[Z] == 20*Cell-320 && p.Pos[Y] == Cell
		if onTop := p.Pos[Y] == int64(c.top+1)*Cell; onTop != c.passes || stopped == c.passes || !p.Grounded {
			t.Errorf("%+v: ended as %+v", c, p)
		}
	}
}

func TestShots(t *testing.T) {
	rules, p := yard(5)
	fired := 0
	for range 30 {
		if rules.Step(&p, Input{Keys: MouseLeft}).Fired {
			fired++
		}
	}
	bodies := []Body{
		{Pos: Vec{8 * Metre, Cell, 31 * Metre}}, {Pos: Vec{14 * Metre, Cell, 8 * Metre}},
		{Pos: Vec{12 * Metre, Cell, 8 * Metre}}, {Pos: Vec{10 * Metre, Cell, 8 * Metre}, Template: 1},
	}
	eye := rules.Templates[0].Eye(p.Pos)
	behindWall, east := rules.Trace(eye, Facing(0, 0), 30*Metre, bodies), rules.Trace(eye, Facing(QuarterTurn, 0), 30*Metre, bodies)
	if fired != 3 || behindWall != -1 || east != 2 {
		t.Errorf("fired %d times, hit %d through a wall and %d to the east", fired, behindWall, east)
	}
	p.Hurt(1000, Vec{})
	before := p
	if did := rules.Step(&p, Input{Keys: Forward | Jump | MouseLeft}); did != (Actions{}) || p.Pos != before.Pos || p.Health != 0 {
		t.Errorf("a dead player did %+v and became %+v", did, p)
	}
}

func TestPlayerNeverEntersASolidCell(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for seed := range uint32(SpawnPoints) {
		rules := stockRules(seed)
		rules.TickRate = MinTickRate + random.Int64N(60)
		p := rules.Spawn(0, rules.World.SpawnPoint(0, int64(seed)))
		var in Input
		for tick := range 2000 {
			if tick%20 == 0 {
				in = Input{Keys: Keys(random.Uint32()), Yaw: random.Uint32()}
				p.Hurt(0, Facing(random.Uint32(), random.Int32()).Scale(random.Int64N(MaxSpeed), One))
			}
			if rules.Step(&p, in); !rules.World.Fits(p.Pos, rules.Templates.Get(p.Template)) {
				t.Fatalf("seed %d, tick %d: %+v", seed, tick, p)
			}
		}
	}
}

func TestAbsurdStatesStayBounded(t *testing.T) {
	random, rules := rand.New(rand.NewPCG(5, 6)), stockRules(1)
	wild := func() int64 { return int64(int32(random.Uint32())) >> random.IntN(32) }
	for range 20_000 {
		before := Player{Pos: Vec{wild(), wild(), wild()}, Vel: Vec{wild(), wild(), wild()}, Template: random.Uint32N(4), Health: wild(), Grounded: true}
		p := before
		if rules.Step(&p, Input{Keys: Keys(random.Uint32())}); p.Pos.Sub(before.Pos).LengthSquared() > 25*Metre*Metre {
			t.Fatalf("%+v became %+v", before, p)
		}
	}
}

func TestArithmetic(t *testing.T) {
	for angle := uint64(0); angle < 1<<32; angle += 1<<20 + 1 {
		if got, want := float64(Sin(uint32(angle)))/One, math.Sin(float64(angle)*math.Pi/(1<<31)); math.Abs(got-want) > 0.0005 {
			t.Fatalf("Sin(%d) = %f, want %f", angle, got, want)
		}
	}
	for root := int64(1); root < 1<<31; root += 1 + root/7 {
		if Sqrt(root*root) != root || Sqrt(root*root-1) != root-1 {
			t.Fatalf("Sqrt is wrong around %d squared", root)
		}
	}
}

// The table in the docs pins version 1: a change that fails here needs a new version.
func TestDocumentedTrajectory(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/protocols/reference-simulation.md")
	if err != nil {
		t.Fatal(err)
	}
	rules := stockRules(1)
	p := rules.Spawn(0, rules.World.SpawnPoint(0, 24))
	script := []Keys{Forward, Forward | Shift | Jump, Forward | StrafeLeft, Forward | Ctrl | MouseLeft, 0, Backward | StrafeRight | Shift, Forward | Shift}
	for tick := 1; tick <= 10_000; tick++ {
		rules.Step(&p, Input{Keys: script[tick/25%len(script)], Yaw: uint32(tick) * 3_000_000})
		switch tick {
		case 1, 2, 30, 80, 200, 1000, 10_000:
			row := fmt.Sprintf("| %d | %d | %d | %d | %d | %d | %d | %d | %d | %v |", tick,
				p.Pos[X], p.Pos[Y], p.Pos[Z], p.Vel[X], p.Vel[Y], p.Vel[Z], p.Template, p.Reload, p.Grounded)
			if !strings.Contains(string(doc), row) {
				t.Errorf("the docs lack the row %s", row)
			}
		}
	}
}
