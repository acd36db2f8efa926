// Package mesh turns voxels into a surface: the dual of the mesh of their cubes.
// Each exposed face of a cube becomes a vertex, and each corner a polygon.
package mesh

import "math/bits"

// Mesh is a closed surface. Seen from outside, polygons run anticlockwise.
type Mesh struct {
	// Vertices are in cells: cell 0,0,0 reaches from the origin to 1,1,1.
	Vertices [][3]float64
	// Polygons index Vertices. Each has three to seven, not always in one plane.
	Polygons [][]int
}

// face is the side of a solid cell, among the eight around a corner, that looks
// at its empty neighbour along an axis. Bit a of cell is its place along axis a.
type face struct{ cell, axis int }

// rings lists the rings of faces around a corner, for each set of solid cells.
var rings = func() (table [256][][]face) {
	for solid := range table {
		table[solid] = ringsOf(uint8(solid))
	}
	return table
}()

func ringsOf(solid uint8) (all [][]face) {
	var used [8][3]bool
	for cell := range 8 {
		for axis := range 3 {
			if !has(solid, cell) || has(solid, cell^1<<axis) || used[cell][axis] {
				continue
			}
			var ring []face
			for f := (face{cell, axis}); !used[f.cell][f.axis]; f = f.next(solid) {
				used[f.cell][f.axis] = true
				ring = append(ring, f)
			}
			all = append(all, ring)
		}
	}
	return all
}

func has(solid uint8, cell int) bool { return solid>>cell&1 == 1 }

// next returns the face that follows anticlockwise around the corner.
func (f face) next(solid uint8) face {
	// Each step to a neighbouring cell is a mirroring, which swaps the two edges.
	across := (f.axis + 1 + bits.OnesCount(uint(f.cell))%2) % 3
	beside := f.cell ^ 1<<across
	diagonal := beside ^ 1<<f.axis
	switch {
	case !has(solid, beside):
		// Trying this first keeps apart the cells that share only an edge.
		return face{f.cell, across}
	case !has(solid, diagonal):
		return face{beside, f.axis}
	default:
		return face{diagonal, across}
	}
}

// Dual meshes the cells from low up to, but not including, high. All others count as empty.
func Dual(low, high [3]int, solid func(x, y, z int) bool) *Mesh {
	filled := func(x, y, z int) bool {
		return x >= low[0] && y >= low[1] && z >= low[2] && x < high[0] && y < high[1] && z < high[2] && solid(x, y, z)
	}
	b := builder{index: map[[3]int]int{}}
	for z := low[2]; z <= high[2]; z++ {
		for y := low[1]; y <= high[1]; y++ {
			var around uint8
			for x := low[0]; x <= high[0]; x++ {
				// The four cells ahead of the last corner are behind this one.
				around = around >> 1 & 0b01010101
				for cell := 1; cell < 8; cell += 2 {
					if filled(x, y-1+cell>>1&1, z-1+cell>>2) {
						around |= 1 << cell
					}
				}
				for _, ring := range rings[around] {
					b.addPolygon([3]int{x, y, z}, ring)
				}
			}
		}
	}
	return &b.Mesh
}

type builder struct {
	Mesh
	// index finds a vertex by its position in half cells.
	index map[[3]int]int
}

func (b *builder) addPolygon(corner [3]int, ring []face) {
	polygon := make([]int, len(ring))
	for i, f := range ring {
		var halves [3]int
		for axis := range halves {
			if halves[axis] = 2 * corner[axis]; axis != f.axis {
				halves[axis] += 2*(f.cell>>axis&1) - 1
			}
		}
		vertex, known := b.index[halves]
		if !known {
			vertex = len(b.Vertices)
			b.index[halves] = vertex
			b.Vertices = append(b.Vertices, [3]float64{float64(halves[0]) / 2, float64(halves[1]) / 2, float64(halves[2]) / 2})
		}
		polygon[i] = vertex
	}
	b.Polygons = append(b.Polygons, polygon)
}
