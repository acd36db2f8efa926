package sim

// plotSide is the size in cells of the plots that a generated tile is cut into.
// What stands on a plot keeps a cell away from its edge, which leaves lanes.
const plotSide = 8

// SpawnPoints is the number of places in one tile where a player can start.
const SpawnPoints = 7 * 7

// GenerateTile returns the stock tile for a seed: a floor with low cover, walls,
// pillars and stairs.
func GenerateTile(seed uint32) *Tile {
	tile := &Tile{}
	tile.fill(0, 0, TileSide, TileSide, 0)
	draw := func(n uint32) int {
		seed = seed*1664525 + 1013904223
		return int(seed >> 16 % n)
	}
	for z := 1; z < TileSide; z += plotSide {
		for x := 1; x < TileSide; x += plotSide {
			kind, a, b := draw(10), draw(4), draw(4)
			switch kind {
			case 0: // cover to crouch behind
				tile.fill(x+a, z+b, 3, 3, 2)
			case 1:
				tile.fill(x, z+b, 6, 1, 5)
			case 2:
				tile.fill(x+a, z, 1, 6, 5)
			case 3:
				tile.fill(x+a, z+b, 2, 2, 8)
			case 4:
				for stair := range 3 {
					tile.fill(x+2*stair, z+b, 2, 3, stair+1)
				}
			}
		}
	}
	return tile
}

// fill makes a block of columns solid from the floor up to and including top.
func (t *Tile) fill(x, z, width, depth, top int) {
	for row := z; row < z+depth; row++ {
		for column := x; column < x+width; column++ {
			t[row][column] |= 2<<top - 1
		}
	}
}

// SpawnPoint returns a crossing of two lanes in one of the world's tiles.
func (w *World) SpawnPoint(tile, point int64) Vec {
	x := tile%w.Tiles*TileSide + (point%7+1)*plotSide
	z := tile/w.Tiles%w.Tiles*TileSide + (point/7%7+1)*plotSide
	return Vec{x * Cell, Cell, z * Cell}
}
