package sim

// The dimensions of a world.
const (
	cellShift = 9
	// Cell is the edge of one voxel: half a metre.
	Cell = 1 << cellShift
	// TileSide and TileHeight are the size of a tile in cells.
	TileSide   = 64
	TileHeight = 16
	// MaxTiles is the most tiles along one side of a world.
	MaxTiles = 64
)

// Tile is a square of voxels: one bitmap for each column, indexed by z and x,
// with bit y set where the cell is solid.
type Tile [TileSide][TileSide]uint16

// World repeats one tile along x and z, so that an arena for a thousand players
// travels in as few bytes as one for two. Its outermost columns are walls, and
// all that lies outside it is solid.
type World struct {
	Tile  *Tile
	Tiles int64
}

// Side returns the number of cells along x, and along z.
func (w *World) Side() int64 { return w.Tiles * TileSide }

// Solid reports whether a cell is filled.
func (w *World) Solid(x, y, z int64) bool { return w.blocked(Vec{x, y, z}, Vec{x, y, z}) }

// SolidAt reports whether a point lies in a filled cell.
func (w *World) SolidAt(point Vec) bool {
	return w.Solid(point[X]>>cellShift, point[Y]>>cellShift, point[Z]>>cellShift)
}

// Fits reports whether a player of the template is clear of all solid cells.
func (w *World) Fits(pos Vec, t *Template) bool {
	low, high := t.box(pos)
	return !w.blocked(cellOf(low), cellOf(high))
}

// Holds reports whether a point lies within the world's bounds.
func (w *World) Holds(point Vec) bool {
	cell := cellOf(point)
	return min(cell[X], cell[Y], cell[Z]) >= 0 && max(cell[X], cell[Z]) < w.Side() && cell[Y] < TileHeight
}

// Drop returns how far a player of the template can fall from pos.
func (w *World) Drop(pos Vec, t *Template) int64 { return -w.sweep(pos, t, Y, -TileHeight*Cell) }

func cellOf(point Vec) Vec {
	return Vec{point[X] >> cellShift, point[Y] >> cellShift, point[Z] >> cellShift}
}

// blocked reports whether any cell from low to high, inclusive, is solid.
func (w *World) blocked(low, high Vec) bool {
	wall := w.Side() - 1
	if low[X] <= 0 || low[Z] <= 0 || high[X] >= wall || high[Z] >= wall || low[Y] < 0 || high[Y] >= TileHeight {
		return true
	}
	var columns uint16
	for z := low[Z]; z <= high[Z]; z++ {
		row := &w.Tile[z&(TileSide-1)]
		for x := low[X]; x <= high[X]; x++ {
			columns |= row[x&(TileSide-1)]
		}
	}
	return uint32(columns)&(2<<uint(high[Y])-1<<uint(low[Y])) != 0
}

// sweep returns how much of a move along one axis is free. It tests only the
// layers of cells that the box enters, so a player who overlaps one can leave it.
func (w *World) sweep(pos Vec, t *Template, axis int, move int64) int64 {
	low, high := t.box(pos)
	edge, step := high[axis], int64(1)
	if move < 0 {
		edge, step = low[axis], -1
	}
	layer, last := edge>>cellShift, (edge+move)>>cellShift
	if layer == last {
		return move
	}
	low, high = cellOf(low), cellOf(high)
	for layer != last {
		low[axis], high[axis] = layer+step, layer+step
		if w.blocked(low, high) {
			if move < 0 {
				return layer*Cell - edge
			}
			return layer*Cell + Cell - 1 - edge
		}
		layer += step
	}
	return move
}
