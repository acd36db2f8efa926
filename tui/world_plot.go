package tui

import (
	"math"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/timeline"
	"github.com/tickscope/tickscope/internal/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// cellAspect is how much taller than wide a terminal's cell is.
const cellAspect = 2

// ground names the axes that run to the right, up the screen, and out of it.
type ground struct{ across, along, up int }

func groundOf(up decode.Role) ground {
	if up == decode.RoleY {
		return ground{across: 0, along: 2, up: 1}
	}
	return ground{across: 0, along: 1, up: 2}
}

// camera stays put until what it follows nears the edge.
type camera struct {
	centre [2]float64
	scale  float64
}

// plot maps the world onto an area. Its scale is the width of a cell in world units.
type plot struct {
	screen.Area
	ground
	camera
}

func (c *camera) aim(area screen.Area, g ground, bounds [2]timeline.Range, zoom int, focus *record.Position) plot {
	const leastSpan = 1
	fit := max(max(bounds[0].Size(), leastSpan)/float64(max(1, area.W-1)), bounds[1].Size()/float64(cellAspect*max(1, area.H-1)))
	// Coarse steps keep the scale steady while the bounds creep.
	scale := math.Exp2(math.Ceil(8*math.Log2(fit))/8 - float64(zoom))
	rescaled := scale != c.scale
	c.scale = scale
	switch x, y := (plot{area, g, *c}).cellOr(focus); {
	case zoom == 0 || focus == nil && rescaled:
		c.centre = [2]float64{bounds[0].Min + bounds[0].Size()/2, bounds[1].Min + bounds[1].Size()/2}
	case focus != nil && (rescaled || x < area.W/5 || x > area.W*4/5 || y < area.H/5 || y > area.H*4/5):
		c.centre = [2]float64{focus[g.across], focus[g.along]}
	}
	return plot{area, g, *c}
}

func (p plot) cellOr(pos *record.Position) (x, y int) {
	if pos == nil {
		return 0, 0
	}
	return p.cell(*pos)
}

func (p plot) cell(pos record.Position) (x, y int) {
	const far = 1 << 20
	place := func(offset float64, size int) int {
		return int(min(max(math.Floor(offset+float64(size)/2), -far), far))
	}
	return place((pos[p.across]-p.centre[0])/p.scale, p.W), place((p.centre[1]-pos[p.along])/p.scale/cellAspect, p.H)
}

// point returns the world coordinates of the middle of a cell.
func (p plot) point(x, y int) (across, along float64) {
	return p.centre[0] + (float64(x)+0.5-float64(p.W)/2)*p.scale, p.centre[1] - (float64(y)+0.5-float64(p.H)/2)*p.scale*cellAspect
}

// scaleBar draws a round length that takes about four to eight cells.
func (p plot) scaleBar(unit string) string {
	const fewest = 3
	length := math.Pow(10, math.Floor(math.Log10(fewest*p.scale)))
	for _, factor := range []float64{2, 2.5, 2} {
		if length < fewest*p.scale {
			length *= factor
		}
	}
	cells := min(max(int(math.Round(length/p.scale)), fewest), 4*fewest)
	return " ├" + strings.Repeat("─", cells-1) + "┤ " + words.Quantity(length, unit)
}

func (p plot) drawTrack(t track) {
	for _, pos := range t.path {
		x, y := p.cell(pos)
		p.Put(x, y, t.dot, t.style)
	}
}

// drawHeads marks where each track is now. Those that differ stay apart even
// within one cell, and those that all agree are one mark.
func (p plot) drawHeads(tracks []track) {
	var known []track
	agree := true
	for _, t := range tracks {
		if t.now != nil {
			known = append(known, t)
			agree = agree && *t.now == *known[0].now
		}
	}
	if agree && len(known) > 1 {
		x, y := p.cell(*known[0].now)
		p.Put(x, y, '@', screen.Bold|screen.Inverse)
		return
	}
	taken := map[[2]int]bool{}
	for i := range known {
		t := known[len(known)-1-i]
		x, y := p.cell(*t.now)
		for taken[[2]int{x, y}] {
			x += choose(t.now[p.across] < known[len(known)-1].now[p.across], -1, 1)
		}
		taken[[2]int{x, y}] = true
		p.Put(x, y, t.head, t.style|screen.Bold|screen.Inverse)
	}
}

// floorPlan is the height of an arena's highest solid cell at each place.
type floorPlan struct {
	width, depth int
	edge         float64
	heights      []int
	// floor is the most common height, and top the greatest.
	floor, top int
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

func (f *floorPlan) draw(p plot) {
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
func (f *floorPlan) highest(p plot, x, y int) (height int) {
	across, along := p.point(x, y)
	span := func(middle, size float64, count int) (from, to int) {
		reach := max(0, size-f.edge) / 2
		return int(min(max(math.Floor((middle-reach)/f.edge), 0), float64(count))), int(max(min(math.Floor((middle+reach)/f.edge), float64(count-1)), -1))
	}
	left, right := span(across, p.scale, f.width)
	near, far := span(along, p.scale*cellAspect, f.depth)
	for row := near; row <= far; row++ {
		for column := left; column <= right; column++ {
			height = max(height, f.heights[row*f.width+column])
		}
	}
	return height
}
