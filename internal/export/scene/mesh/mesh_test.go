package mesh

import (
	"math"
	"math/rand/v2"
	"testing"
)

type cells map[[3]int]bool

func (c cells) mesh(side int) *Mesh {
	return Dual([3]int{}, [3]int{side, side, side}, func(x, y, z int) bool { return c[[3]int{x, y, z}] })
}

// area returns a polygon's normal, as long as the polygon is large.
func (m *Mesh) area(polygon []int) (normal [3]float64) {
	for i := range polygon {
		a, b := m.Vertices[polygon[i]], m.Vertices[polygon[(i+1)%len(polygon)]]
		for axis := range normal {
			u, v := (axis+1)%3, (axis+2)%3
			normal[axis] += (a[u]*b[v] - a[v]*b[u]) / 2
		}
	}
	return normal
}

func dot(a, b [3]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

func (m *Mesh) volume() (volume float64) {
	for _, polygon := range m.Polygons {
		volume += dot(m.area(polygon), m.Vertices[polygon[0]]) / 3
	}
	return volume
}

// exposedFaces gives the outward direction at the centre of each exposed face.
func (c cells) exposedFaces() map[[3]float64][3]float64 {
	faces := map[[3]float64][3]float64{}
	for cell := range c {
		for side := range 6 {
			axis, sign := side/2, side%2*2-1
			neighbour := cell
			if neighbour[axis] += sign; c[neighbour] {
				continue
			}
			centre := [3]float64{float64(cell[0]) + 0.5, float64(cell[1]) + 0.5, float64(cell[2]) + 0.5}
			var outward [3]float64
			outward[axis] = float64(sign)
			centre[axis] += outward[axis] / 2
			faces[centre] = outward
		}
	}
	return faces
}

func checkSurface(t *testing.T, c cells, side int) {
	t.Helper()
	m, faces := c.mesh(side), c.exposedFaces()
	if len(m.Vertices) != len(faces) {
		t.Fatalf("%v: %d vertices for %d exposed faces", c, len(m.Vertices), len(faces))
	}
	edges, uses := map[[2]int]int{}, make([]int, len(m.Vertices))
	for _, polygon := range m.Polygons {
		var facing float64
		for i, vertex := range polygon {
			edges[[2]int{vertex, polygon[(i+1)%len(polygon)]}]++
			uses[vertex]++
			facing += dot(m.area(polygon), faces[m.Vertices[vertex]])
		}
		if facing <= 0 || len(polygon) < 3 || len(polygon) > 7 {
			t.Fatalf("%v: polygon %v faces outward by %v", c, polygon, facing)
		}
	}
	for edge, count := range edges {
		if reverse := edges[[2]int{edge[1], edge[0]}]; count != 1 || reverse != 1 {
			t.Fatalf("%v: edge %v is used %d times and its reverse %d", c, edge, count, reverse)
		}
	}
	for vertex, count := range uses {
		if count != 4 {
			t.Fatalf("%v: the face at %v lies in %d polygons, yet has 4 corners", c, m.Vertices[vertex], count)
		}
	}
	if len(c) > 0 && m.volume() <= 0 {
		t.Fatalf("%v: the volume is %v", c, m.volume())
	}
}

func TestSmallShapes(t *testing.T) {
	for name, want := range map[string]struct {
		cells              cells
		vertices, polygons int
		volume             float64
	}{
		"nothing":                   {cells{}, 0, 0, 0},
		"a voxel is an octahedron":  {cells{{0, 0, 0}: true}, 6, 8, 1.0 / 6},
		"two that share a face":     {cells{{0, 0, 0}: true, {1, 0, 0}: true}, 10, 12, 1.0/6 + 0.5},
		"two that share an edge":    {cells{{0, 0, 0}: true, {1, 1, 0}: true}, 12, 16, 2.0 / 6},
		"two that share a point":    {cells{{0, 0, 0}: true, {1, 1, 1}: true}, 12, 16, 2.0 / 6},
		"cells outside are ignored": {cells{{1, 1, 1}: true, {2, 1, 1}: true, {1, -1, 1}: true}, 6, 8, 1.0 / 6},
	} {
		m := want.cells.mesh(2)
		if len(m.Vertices) != want.vertices || len(m.Polygons) != want.polygons || math.Abs(m.volume()-want.volume) > 1e-9 {
			t.Errorf("%s: got %d vertices, %d polygons and volume %v", name, len(m.Vertices), len(m.Polygons), m.volume())
		}
	}
	for _, polygon := range (cells{{0, 0, 0}: true}).mesh(1).Polygons {
		if len(polygon) != 3 {
			t.Errorf("the octahedron has the polygon %v", polygon)
		}
	}
}

func TestEveryCornerIsClosedAndFacesOutward(t *testing.T) {
	for solid := range 256 {
		c := cells{}
		for cell := range 8 {
			if has(uint8(solid), cell) {
				c[[3]int{cell & 1, cell >> 1 & 1, cell >> 2}] = true
			}
		}
		checkSurface(t, c, 2)
	}
}

func TestRandomVolumesAreClosedAndFaceOutward(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		side, density, c := 3+random.IntN(5), random.Float64(), cells{}
		for i := range side * side * side {
			if random.Float64() < density {
				c[[3]int{i % side, i / side % side, i / side / side}] = true
			}
		}
		checkSurface(t, c, side)
	}
}
