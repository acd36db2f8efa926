package simulation

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

func configured(t *testing.T) *simulation {
	t.Helper()
	rules := &sim.Rules{TickRate: 30, Templates: sim.StockTemplates(), World: sim.World{Tile: sim.GenerateTile(0), Tiles: 2}}
	welcome := wire.NewWelcome(wire.Game{SnapshotRate: 30, Generator: wire.StockGenerator}, rules)
	s := &simulation{}
	if err := s.Configure(decode.Settings{Setup: wire.Setup(welcome.Settings.Game, nil)}); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestArena(t *testing.T) {
	var arena dissect.Arena = configured(t)
	if size, edge := arena.Voxels(); size != [3]int{128, 16, 128} || edge != 0.5 {
		t.Errorf("got %v cells of %v", size, edge)
	}
	floor, wall, lane, outside := arena.Solid(8, 0, 8), arena.Solid(127, 5, 8), arena.Solid(72, 1, 72), arena.Solid(-1, 0, 8)
	if !floor || !wall || lane || outside {
		t.Errorf("solid: floor %v, wall %v, lane %v, outside %v", floor, wall, lane, outside)
	}
	if first, second := configured(t), configured(t); first.rules != second.rules {
		t.Error("two connections do not share their world")
	}
}

func TestMisuseIsAnError(t *testing.T) {
	unconfigured, foreign := New(), configured(t)
	unconfigured.Step(new(wire.InputValues).Fields())
	foreign.SetState(decode.Fields{Raw: []int64{1}})
	for _, s := range []dissect.Simulation{unconfigured, foreign} {
		if _, err := s.State(); err == nil {
			t.Errorf("%+v has a state", s)
		}
	}
}
