package view

import (
	"cmp"
	"math"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/floorplan"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// cellAspect is how much taller than wide a terminal's cell is.
const cellAspect = 2

// extent is the part of the world that there is to show.
type extent struct{ across, along timeline.Range }

// camera stays put until what it follows nears the edge. Its scale is the width
// of a cell in world units.
type camera struct {
	centre [2]float64
	scale  float64
}

// plot maps the world onto an area.
type plot struct {
	screen.Area
	camera
	axes floorplan.Axes
}

// aim returns the plot for one frame. followed may be nil.
func (c *camera) aim(area screen.Area, axes floorplan.Axes, bounds extent, zoom int, followed *record.Position) plot {
	const leastSpan = 1
	fitAcross := max(bounds.across.Size(), leastSpan) / float64(max(1, area.W-1))
	fitAlong := bounds.along.Size() / float64(cellAspect*max(1, area.H-1))
	// Coarse steps keep the scale steady while the bounds creep.
	scale := math.Exp2(math.Ceil(8*math.Log2(max(fitAcross, fitAlong)))/8 - float64(zoom))
	rescaled := scale != c.scale
	c.scale = scale

	p := plot{area, *c, axes}
	switch {
	case zoom == 0 || (followed == nil && rescaled):
		c.centre = [2]float64{bounds.across.Min + bounds.across.Size()/2, bounds.along.Min + bounds.along.Size()/2}
	case followed != nil && (rescaled || p.nearEdge(*followed)):
		c.centre = [2]float64{followed[axes.Across], followed[axes.Along]}
	}
	p.camera = *c
	return p
}

func (p plot) nearEdge(pos record.Position) bool {
	x, y := p.cell(pos)
	return x < p.W/5 || x > p.W*4/5 || y < p.H/5 || y > p.H*4/5
}

// cell returns the cell of a position, which may be off the plot.
func (p plot) cell(pos record.Position) (x, y int) {
	const far = 1 << 20
	place := func(offset float64, size int) int {
		return int(min(max(math.Floor(offset+float64(size)/2), -far), far))
	}
	x = place((pos[p.axes.Across]-p.centre[0])/p.scale, p.W)
	y = place((p.centre[1]-pos[p.axes.Along])/p.scale/cellAspect, p.H)
	return x, y
}

// middleOf returns the world coordinates of the middle of a cell.
func (p plot) middleOf(x, y int) (across, along float64) {
	across = p.centre[0] + (float64(x)+0.5-float64(p.W)/2)*p.scale
	along = p.centre[1] - (float64(y)+0.5-float64(p.H)/2)*p.scale*cellAspect
	return across, along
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
	if unit == "" && length == 1 {
		unit = "unit"
	}
	return " ├" + strings.Repeat("─", cells-1) + "┤ " + words.Quantity(length, cmp.Or(unit, "units"))
}
