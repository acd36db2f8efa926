package wire

import (
	"errors"
	"fmt"

	"github.com/tickscope/tickscope/internal/game/sim"
)

// Setup returns what [ParseSetup] needs to rebuild a game's rules. content is
// that of the welcome, or empty if none was seen.
func Setup(game Game, content []byte) []byte { return append(game.append(nil), content...) }

// ParseSetup returns the rules of a game, or says why they cannot be known.
func ParseSetup(setup []byte) (*sim.Rules, error) {
	if len(setup) == 0 {
		return nil, errors.New("the capture holds neither the server's welcome nor its settings")
	}
	r := newReader(setup, "setup", nil)
	var game Game
	game.parse(&r)
	rules := &sim.Rules{TickRate: int64(game.TickRate), World: sim.World{Tiles: int64(game.Tiles)}}
	if r.Left() > 0 {
		start := r.offset()
		if templates := parseTemplates(&r); checksum(setup[start:r.offset()]) == game.TemplatesHash {
			rules.Templates = templates
		}
		start, tile := r.offset(), &sim.Tile{}
		if parseTile(&r, tile); checksum(setup[start:r.offset()]) == game.TileHash {
			rules.World.Tile = tile
		}
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	if game.SimVersion != sim.Version {
		return nil, fmt.Errorf("the server runs simulation version %d, and this build has only version %d", game.SimVersion, sim.Version)
	}
	if err := fillFromStock(rules, game); err != nil {
		return nil, err
	}
	if err := rules.Templates.Validate(); err != nil {
		return nil, fmt.Errorf("the server's templates cannot be played: %w", err)
	}
	return rules, nil
}

// fillFromStock supplies what no welcome did, if the hashes show it to be stock.
func fillFromStock(rules *sim.Rules, game Game) error {
	const advice = "and the capture lacks the welcome that describes %s; start the capture before the client connects"
	if rules.Templates == nil {
		rules.Templates = sim.StockTemplates()
		if checksum(appendTemplates(nil, rules.Templates)) != game.TemplatesHash {
			return fmt.Errorf("the server runs customised templates, "+advice, "them")
		}
	}
	if rules.World.Tile == nil {
		rules.World.Tile = sim.GenerateTile(game.Seed)
		if game.Generator != StockGenerator || checksum(appendTile(nil, rules.World.Tile)) != game.TileHash {
			return fmt.Errorf("the server runs a customised world, "+advice, "it")
		}
	}
	return nil
}
