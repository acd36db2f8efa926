// Package floorplan flattens a game's arena into the heights seen from above.
package floorplan

import (
	"io"
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/analysis/statediff"
)

// Axes names the axes that run across a plan, along it, and up out of it.
type Axes struct{ Across, Along, Up int }

// AxesFor returns the axes of a game in which the given coordinate points up.
func AxesFor(up decode.Role) Axes {
	if up == decode.RoleY {
		return Axes{Across: 0, Along: 2, Up: 1}
	}
	return Axes{Across: 0, Along: 1, Up: 2}
}

// AxesOf shows a flat game by its x and y, though its engine has y point up in three dimensions.
func AxesOf(up decode.Role, bodies []statediff.Body) Axes {
	placed := func(b statediff.Body) bool { return b.Pos != nil && !b.Fields.IsZero() }
	hasDepth := func(b statediff.Body) bool { return placed(b) && b.Fields.Layout.WithRole(decode.RoleZ) >= 0 }
	if slices.ContainsFunc(bodies, placed) && !slices.ContainsFunc(bodies, hasDepth) {
		up = decode.RoleZ
	}
	return AxesFor(up)
}

// Plan is the height, in voxels, of an arena's highest solid voxel at each place.
type Plan struct {
	// Floor is the most common height, and Top the greatest.
	Floor, Top int

	width, depth int
	edge         float64
	heights      []int
}

// Of asks a game's simulation for its arena. It returns nil if there is none.
func Of(game *dissect.Game, settings decode.Settings, axes Axes) *Plan {
	if game == nil || game.NewSimulation == nil {
		return nil
	}
	simulation := game.NewSimulation()
	if closer, ok := simulation.(io.Closer); ok {
		defer closer.Close()
	}
	arena, ok := simulation.(dissect.Arena)
	if !ok {
		return nil
	}
	if err := simulation.Configure(settings); err != nil {
		return nil
	}
	return flatten(arena, axes)
}

func flatten(arena dissect.Arena, axes Axes) *Plan {
	size, edge := arena.Voxels()
	if edge <= 0 || size[axes.Across] <= 0 || size[axes.Along] <= 0 {
		return nil
	}
	plan := &Plan{width: size[axes.Across], depth: size[axes.Along], edge: edge}
	plan.heights = make([]int, plan.width*plan.depth)
	counts := map[int]int{}
	for i := range plan.heights {
		var at [3]int
		at[axes.Across] = i % plan.width
		at[axes.Along] = i / plan.width
		at[axes.Up] = size[axes.Up] - 1
		for at[axes.Up] >= 0 && !arena.Solid(at[0], at[1], at[2]) {
			at[axes.Up]--
		}
		height := at[axes.Up] + 1
		plan.heights[i] = height
		plan.Top = max(plan.Top, height)
		counts[height]++
		if counts[height] > counts[plan.Floor] {
			plan.Floor = height
		}
	}
	return plan
}

// Size returns how far the plan reaches from the origin, in world units.
func (p *Plan) Size() (across, along float64) {
	return float64(p.width) * p.edge, float64(p.depth) * p.edge
}

// Highest returns the greatest height in a rectangle, given by its middle and
// its size in world units. It looks at every voxel whose middle lies inside, so
// that a large rectangle does not miss a thin wall.
func (p *Plan) Highest(across, along, width, depth float64) int {
	left, right := p.voxelsWithin(across, width, p.width)
	near, far := p.voxelsWithin(along, depth, p.depth)
	height := 0
	for row := near; row <= far; row++ {
		for column := left; column <= right; column++ {
			height = max(height, p.heights[row*p.width+column])
		}
	}
	return height
}

// voxelsWithin covers a stretch of one axis. Outside the arena, first exceeds last.
func (p *Plan) voxelsWithin(middle, size float64, count int) (first, last int) {
	reach := max(0, size-p.edge) / 2
	low := math.Floor((middle - reach) / p.edge)
	high := math.Floor((middle + reach) / p.edge)
	return int(min(max(low, 0), float64(count))), int(max(min(high, float64(count-1)), -1))
}
