package wire

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tickscope/tickscope/internal/game/sim"
)

const (
	tileLayer = sim.TileSide * sim.TileSide
	tileCells = tileLayer * sim.TileHeight
	runSize   = 3
)

// Welcome admits a client, and tells it all about the game.
type Welcome struct {
	Settings Settings
	// Content is the templates and then the tile, as on the wire.
	Content []byte
}

// NewWelcome returns the part of a welcome that all clients share. It fills in
// what the rules say about the game.
func NewWelcome(game Game, rules *sim.Rules) Welcome {
	templates, tile := appendTemplates(nil, rules.Templates), appendTile(nil, rules.World.Tile)
	game.SimVersion, game.TickRate, game.Tiles = sim.Version, int(rules.TickRate), int(rules.World.Tiles)
	game.TemplatesHash, game.TileHash = checksum(templates), checksum(tile)
	return Welcome{Settings: Settings{Game: game}, Content: append(templates, tile...)}
}

func (m *Welcome) parse(r *reader) {
	m.Settings.parse(r)
	start := r.offset()
	parseTemplates(r)
	parseTile(r, nil)
	m.Content = r.Data()[start:r.offset()]
}

// Append appends the message's body.
func (m *Welcome) Append(out []byte) []byte { return append(m.Settings.append(out), m.Content...) }

func parseTemplates(r *reader) sim.Templates {
	r.Open("templates")
	templates := make(sim.Templates, r.byteIn("count", 1, sim.MaxTemplates))
	for i := range templates {
		t := &templates[i]
		r.Open("template")
		t.Name = string(r.text("name", sim.MaxNameBytes))
		t.Model = string(r.text("model", sim.MaxNameBytes))
		if r.Showing() {
			r.Tree.Summarize(fmt.Sprintf("%d %q", i, t.Name))
		}
		for _, param := range t.Params() {
			*param.Value = r.varint(param.Name)
		}
		r.Close()
	}
	r.Close()
	return templates
}

func appendTemplates(out []byte, templates sim.Templates) []byte {
	out = append(out, byte(len(templates)))
	for i := range templates {
		t := &templates[i]
		out = appendText(appendText(out, []byte(t.Name), sim.MaxNameBytes), []byte(t.Model), sim.MaxNameBytes)
		for _, param := range t.Params() {
			out = appendVarint(out, *param.Value)
		}
	}
	return out
}

// parseTile checks a tile's runs, and sets their cells in tile unless that is nil.
func parseTile(r *reader, tile *sim.Tile) {
	r.Open("tile")
	defer r.Close()
	count := min(r.varint("run_count"), tileCells+1)
	cell := 0
	for runs := r.Bytes("runs", int(count)*runSize); len(runs) > 0; runs = runs[runSize:] {
		solid, end := runs[0], cell+int(binary.BigEndian.Uint16(runs[1:]))
		if solid > 1 || end == cell || end > tileCells {
			r.Reject("a run of %d cells of material %d at cell %d does not belong in a tile", end-cell, solid, cell)
			return
		}
		for ; tile != nil && solid == 1 && cell < end; cell++ {
			tile[cell/sim.TileSide%sim.TileSide][cell%sim.TileSide] |= 1 << (cell / tileLayer)
		}
		cell = end
	}
	if cell != tileCells {
		r.Reject("cover %d cells, but a tile has %d", cell, tileCells)
	}
}

func appendTile(out []byte, tile *sim.Tile) []byte {
	solid := func(cell int) byte {
		return byte(tile[cell/sim.TileSide%sim.TileSide][cell%sim.TileSide] >> (cell / tileLayer) & 1)
	}
	var runs []byte
	for start, end := 0, 0; start < tileCells; start = end {
		for end < tileCells && end-start < math.MaxUint16 && solid(end) == solid(start) {
			end++
		}
		runs = binary.BigEndian.AppendUint16(append(runs, solid(start)), uint16(end-start))
	}
	return append(appendVarint(out, int64(len(runs)/runSize)), runs...)
}
