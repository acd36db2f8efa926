package view

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// floorPlan is the height of an arena's highest solid cell at each place.
type floorPlan struct {
	width, depth int
	edge         float64
	heights      []int
	// floor is the most common height, and top the greatest.
	floor, top int
}

func planOf(game *dissect.Game, settings decode.Settings, up decode.Role) *floorPlan {
	if game == nil || game.NewSimulation == nil {
		return nil
	}
	simulation := game.NewSimulation()
	if closer, ok := simulation.(interface{ Close() error }); ok {
		defer closer.Close()
	}
	if arena, ok := simulation.(dissect.Arena); ok && simulation.Configure(settings) == nil {
		return newFloorPlan(arena, groundOf(up))
	}
	return nil
}

func newFloorPlan(arena dissect.Arena, g ground) *floorPlan {
	size, edge := arena.Voxels()
	if edge <= 0 || size[g.across] <= 0 || size[g.along] <= 0 {
		return nil
	}
	plan := &floorPlan{width: size[g.across], depth: size[g.along], edge: edge}
	plan.heights = make([]int, plan.width*plan.depth)
	counts := map[int]int{}
	for i := range plan.heights {
		var at [3]int
		at[g.across], at[g.along], at[g.up] = i%plan.width, i/plan.width, size[g.up]-1
		for at[g.up] >= 0 && !arena.Solid(at[0], at[1], at[2]) {
			at[g.up]--
		}
		height := at[g.up] + 1
		plan.heights[i], plan.top = height, max(plan.top, height)
		if counts[height]++; counts[height] > counts[plan.floor] {
			plan.floor = height
		}
	}
	return plan
}

func (f *floorPlan) bounds() [2]timeline.Range {
	return [2]timeline.Range{{Max: float64(f.width) * f.edge, Known: true}, {Max: float64(f.depth) * f.edge, Known: true}}
}

func (f *floorPlan) Draw(p Plot) {
	shades := []rune("░▒▓")
	for y := range p.H {
		for x := range p.W {
			if height := f.highest(p, x, y); height > f.floor {
				p.Put(x, y, shades[(height-f.floor-1)*len(shades)/(f.top-f.floor)], screen.Faint)
			}
		}
	}
}

// highest looks at every voxel whose middle is in a cell, so that thin walls show when zoomed out.
func (f *floorPlan) highest(p Plot, x, y int) (height int) {
	across, along := p.point(x, y)
	span := func(middle, size float64, count int) (from, to int) {
		reach := max(0, size-f.edge) / 2
		return int(min(max(math.Floor((middle-reach)/f.edge), 0), float64(count))), int(max(min(math.Floor((middle+reach)/f.edge), float64(count-1)), -1))
	}
	left, right := span(across, p.Scale, f.width)
	near, far := span(along, p.Scale*cellAspect, f.depth)
	for row := near; row <= far; row++ {
		for column := left; column <= right; column++ {
			height = max(height, f.heights[row*f.width+column])
		}
	}
	return height
}
