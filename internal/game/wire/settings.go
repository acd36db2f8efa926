package wire

import (
	"bytes"
	"encoding/binary"

	"github.com/tickscope/tickscope/internal/game/sim"
)

// Authority says whose word counts for a player's state.
type Authority uint8

// The two kinds of authority.
const (
	AuthorityServer Authority = iota
	AuthorityClient
)

// StockGenerator is the [Game.Generator] of a tile from [sim.GenerateTile]. Any
// other tile is known only from a welcome.
const StockGenerator = 1

// Game identifies the rules, and is the same for all of a server's clients.
type Game struct {
	SimVersion             int
	TickRate, SnapshotRate int
	Authority              Authority
	// MaxRewindMillis is how far back the server tests a shot.
	MaxRewindMillis int

	Generator int
	Seed      uint32
	Tiles     int
	// TileHash and TemplatesHash are the checksums of those parts of a welcome.
	TileHash, TemplatesHash uint32
}

func (g *Game) parse(r *reader) {
	g.SimVersion = int(r.fixed("sim_version", 1))
	g.TickRate = r.byteIn("tick_rate", sim.MinTickRate, sim.MaxTickRate)
	g.SnapshotRate = r.byteIn("snapshot_rate", 1, g.TickRate)
	g.Authority = Authority(r.byteIn("authority", int(AuthorityServer), int(AuthorityClient)))
	g.MaxRewindMillis = int(r.fixed("max_rewind_ms", 2))
	g.Generator = int(r.fixed("generator", 1))
	g.Seed = uint32(r.fixed("seed", 4))
	g.Tiles = r.byteIn("tiles", 1, sim.MaxTiles)
	g.TileHash = uint32(r.hex("tile_hash", 4))
	g.TemplatesHash = uint32(r.hex("templates_hash", 4))
}

func (g *Game) append(out []byte) []byte {
	out = append(out, byte(g.SimVersion), byte(g.TickRate), byte(g.SnapshotRate), byte(g.Authority))
	out = binary.BigEndian.AppendUint16(out, uint16(g.MaxRewindMillis))
	out = binary.BigEndian.AppendUint32(append(out, byte(g.Generator)), g.Seed)
	out = binary.BigEndian.AppendUint32(append(out, byte(g.Tiles)), g.TileHash)
	return binary.BigEndian.AppendUint32(out, g.TemplatesHash)
}

// Settings starts a welcome, and comes again with every full snapshot for the
// sake of captures that begin mid-game.
type Settings struct {
	Game Game
	// Entity is the client's own.
	Entity      int64
	Player, Map []byte
}

// Equal reports whether two settings say the same.
func (s *Settings) Equal(other *Settings) bool {
	return s.Game == other.Game && s.Entity == other.Entity &&
		bytes.Equal(s.Player, other.Player) && bytes.Equal(s.Map, other.Map)
}

// Clone returns a copy that does not point into a payload.
func (s *Settings) Clone() Settings {
	return Settings{Game: s.Game, Entity: s.Entity, Player: bytes.Clone(s.Player), Map: bytes.Clone(s.Map)}
}

func (s *Settings) parse(r *reader) {
	r.Open("settings")
	s.Game.parse(r)
	s.Entity = r.varint("entity")
	s.Player = r.text("player", MaxName)
	s.Map = r.text("map", MaxName)
	r.Close()
}

func (s *Settings) append(out []byte) []byte {
	out = appendVarint(s.Game.append(out), s.Entity)
	return appendText(appendText(out, s.Player, MaxName), s.Map, MaxName)
}
