// Package simulation lets the dissector replay the reference game.
package simulation

import (
	"errors"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// New returns a simulation for one connection. It is a [dissect.Arena] and
// [dissect.Rules] too.
func New() dissect.Simulation { return &simulation{} }

type simulation struct {
	rules  *sim.Rules
	player sim.Player
	values wire.PlayerValues
	// err is set by an argument that is not the reference game's.
	err error
}

var (
	errForeign      = errors.New("the values are not those of the reference game")
	errUnconfigured = errors.New("the game's settings are not known")
)

func (s *simulation) Configure(settings decode.Settings) (err error) {
	s.rules, err = sharedRules(settings.Setup)
	return err
}

func (s *simulation) SetState(player decode.Fields) {
	if len(player.Raw) != wire.PlayerWidth {
		s.err = errForeign
		return
	}
	s.player, s.err = (*wire.PlayerValues)(player.Raw).Player(), nil
}

func (s *simulation) Step(input decode.Fields) {
	if len(input.Raw) != wire.InputWidth {
		s.err = errForeign
	} else if s.rules != nil {
		s.rules.Step(&s.player, (*wire.InputValues)(input.Raw).Input())
	}
}

func (s *simulation) Apply(event decode.Event) {
	effect, ok := eventOf(&event)
	if !ok {
		s.err = errForeign
	} else if s.rules != nil {
		effect.ApplyTo(&s.player, s.rules)
	}
}

func (s *simulation) State() (decode.Fields, error) {
	if s.rules == nil {
		return decode.Fields{}, errUnconfigured
	}
	s.values = wire.ValuesOfPlayer(&s.player)
	return s.values.Fields(), s.err
}

func (s *simulation) Voxels() (size [3]int, edge float64) {
	if s.rules != nil {
		side := int(s.rules.World.Side())
		size = [3]int{side, sim.TileHeight, side}
	}
	return size, float64(sim.Cell) / sim.Metre
}

func (s *simulation) Solid(x, y, z int) bool {
	size, _ := s.Voxels()
	inside := x >= 0 && y >= 0 && z >= 0 && x < size[0] && y < size[1] && z < size[2]
	return inside && s.rules.World.Solid(int64(x), int64(y), int64(z))
}

// maxShared bounds the cache against a capture with a new game in every packet.
const maxShared = 16

// shared holds parsed rules by setup, since a server's clients all have the same.
var shared = struct {
	sync.Mutex
	rules map[string]*sim.Rules
}{rules: map[string]*sim.Rules{}}

func sharedRules(setup []byte) (*sim.Rules, error) {
	shared.Lock()
	defer shared.Unlock()
	if rules := shared.rules[string(setup)]; rules != nil {
		return rules, nil
	}
	rules, err := wire.ParseSetup(setup)
	if err != nil {
		return nil, err
	}
	if len(shared.rules) == maxShared {
		clear(shared.rules)
	}
	shared.rules[string(setup)] = rules
	return rules, nil
}
