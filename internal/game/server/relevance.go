package server

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/internal/game/sim"
)

const (
	// relevanceRadius is how far a client sees in an arena of several tiles.
	relevanceRadius = 20 * sim.Metre
	// maxEntities keeps a snapshot, with its removals, inside one datagram.
	maxEntities = 16
)

// grid finds the players near a point. Its squares are one radius wide.
type grid struct {
	radius, side int64
	squares      [][]*player
}

type neighbour struct {
	*player
	distanceSquared int64
}

func newGrid(world *sim.World) grid {
	width := world.Side() * sim.Cell
	g := grid{radius: relevanceRadius}
	if world.Tiles == 1 {
		g.radius = 2 * width
	}
	g.side = width/g.radius + 1
	g.squares = make([][]*player, g.side*g.side)
	return g
}

func flatDistanceSquared(a, b *sim.Vec) int64 {
	x, z := a[sim.X]-b[sim.X], a[sim.Z]-b[sim.Z]
	return x*x + z*z
}

func (g *grid) relevant(distanceSquared int64) bool { return distanceSquared <= g.radius*g.radius }

func (g *grid) squareOf(p *player) (x, z int64) {
	return p.state.Pos[sim.X] / g.radius, p.state.Pos[sim.Z] / g.radius
}

func (g *grid) fill(players []*player) {
	for i := range g.squares {
		g.squares[i] = g.squares[i][:0]
	}
	for _, p := range players {
		x, z := g.squareOf(p)
		g.squares[z*g.side+x] = append(g.squares[z*g.side+x], p)
	}
}

// nearest appends the players that p's client should see, in order of id.
func (g *grid) nearest(out []neighbour, p *player) []neighbour {
	x, z := g.squareOf(p)
	for row := max(z-1, 0); row <= min(z+1, g.side-1); row++ {
		for column := max(x-1, 0); column <= min(x+1, g.side-1); column++ {
			for _, other := range g.squares[row*g.side+column] {
				if distance := flatDistanceSquared(&p.state.Pos, &other.state.Pos); other != p && g.relevant(distance) {
					out = append(out, neighbour{other, distance})
				}
			}
		}
	}
	byID := func(a, b neighbour) int { return cmp.Compare(a.entity, b.entity) }
	if len(out) > maxEntities {
		slices.SortFunc(out, func(a, b neighbour) int {
			return cmp.Or(cmp.Compare(a.distanceSquared, b.distanceSquared), byID(a, b))
		})
		out = out[:maxEntities]
	}
	slices.SortFunc(out, byID)
	return out
}
