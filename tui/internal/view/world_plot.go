package view

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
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

// Camera stays put until what it follows nears the edge.
type Camera struct {
	centre [2]float64
	Scale  float64
}

// Plot maps the world onto an area. Its scale is the width of a cell in world units.
type Plot struct {
	screen.Area
	ground
	Camera
}

func (c *Camera) aim(area screen.Area, g ground, bounds [2]timeline.Range, zoom int, focus *record.Position) Plot {
	const leastSpan = 1
	fit := max(max(bounds[0].Size(), leastSpan)/float64(max(1, area.W-1)), bounds[1].Size()/float64(cellAspect*max(1, area.H-1)))
	// Coarse steps keep the scale steady while the bounds creep.
	scale := math.Exp2(math.Ceil(8*math.Log2(fit))/8 - float64(zoom))
	rescaled := scale != c.Scale
	c.Scale = scale
	switch x, y := (Plot{area, g, *c}).cellOr(focus); {
	case zoom == 0 || focus == nil && rescaled:
		c.centre = [2]float64{bounds[0].Min + bounds[0].Size()/2, bounds[1].Min + bounds[1].Size()/2}
	case focus != nil && (rescaled || x < area.W/5 || x > area.W*4/5 || y < area.H/5 || y > area.H*4/5):
		c.centre = [2]float64{focus[g.across], focus[g.along]}
	}
	return Plot{area, g, *c}
}

func (p Plot) cellOr(pos *record.Position) (x, y int) {
	if pos == nil {
		return 0, 0
	}
	return p.cell(*pos)
}

func (p Plot) cell(pos record.Position) (x, y int) {
	const far = 1 << 20
	place := func(offset float64, size int) int {
		return int(min(max(math.Floor(offset+float64(size)/2), -far), far))
	}
	return place((pos[p.across]-p.centre[0])/p.Scale, p.W), place((p.centre[1]-pos[p.along])/p.Scale/cellAspect, p.H)
}

// point returns the world coordinates of the middle of a cell.
func (p Plot) point(x, y int) (across, along float64) {
	return p.centre[0] + (float64(x)+0.5-float64(p.W)/2)*p.Scale, p.centre[1] - (float64(y)+0.5-float64(p.H)/2)*p.Scale*cellAspect
}

// ScaleBar draws a round length that takes about four to eight cells.
func (p Plot) ScaleBar(unit string) string {
	const fewest = 3
	length := math.Pow(10, math.Floor(math.Log10(fewest*p.Scale)))
	for _, factor := range []float64{2, 2.5, 2} {
		if length < fewest*p.Scale {
			length *= factor
		}
	}
	cells := min(max(int(math.Round(length/p.Scale)), fewest), 4*fewest)
	unit = cmp.Or(unit, widget.Choose(length == 1, "unit", "units"))
	return " ├" + strings.Repeat("─", cells-1) + "┤ " + words.Quantity(length, unit)
}

func (p Plot) drawTrack(t track) {
	for _, pos := range t.path {
		x, y := p.cell(pos)
		p.Put(x, y, t.dot, t.style)
	}
}

// drawLine draws as much of a straight line as is on the plot.
func (p Plot) drawLine(from, to record.Position, r rune, style screen.Style) {
	const most = 4096
	x0, y0 := p.cell(from)
	x1, y1 := p.cell(to)
	steps := min(max(x1-x0, x0-x1, y1-y0, y0-y1), most)
	for i := 1; i < steps; i++ {
		along := func(a, b int) int { return a + int(math.Round(float64((b-a)*i)/float64(steps))) }
		p.Put(along(x0, x1), along(y0, y1), r, style)
	}
}

// mark is where a track is now.
type mark struct {
	x, y int
	screen.Symbol
}

// marksApart gives the last track its true cell. The others make way to the side that they are on.
func (p Plot) marksApart(tracks []track) (marks []mark) {
	var first *record.Position
	for _, t := range slices.Backward(tracks) {
		if t.now == nil {
			continue
		}
		first = cmp.Or(first, t.now)
		x, y := p.cell(*t.now)
		for slices.ContainsFunc(marks, func(m mark) bool { return m.x == x && m.y == y }) {
			x += widget.Choose(t.now[p.across] < first[p.across], -1, 1)
		}
		marks = append(marks, mark{x, y, screen.Symbol{t.head, t.style | screen.Bold | screen.Inverse}})
	}
	return marks
}

// playerMarks is one mark if all the tracks agree.
func (p Plot) playerMarks(tracks []track) []mark {
	known := slices.DeleteFunc(slices.Clone(tracks), func(t track) bool { return t.now == nil })
	marks := p.marksApart(known)
	if len(known) < 2 || slices.ContainsFunc(known, func(t track) bool { return *t.now != *known[0].now }) {
		return marks
	}
	return []mark{{marks[0].x, marks[0].y, screen.Symbol{'@', screen.Bold | screen.Inverse}}}
}

// drawEntities draws a dot for each, and its id where that covers no other. The
// chosen one comes first, and the marks lie on top.
func (p Plot) drawEntities(bodies []body, chosen int, marks []mark) {
	taken := map[[2]int]bool{}
	var shown []body
	for i, b := range bodies {
		if x, y := p.cellOr(b.pos); b.pos != nil && !b.player && !b.own && x >= 0 && x < p.W {
			taken[[2]int{x, y}] = true
			p.Put(x, y, '●', screen.Accent|screen.Bold)
			shown = slices.Insert(shown, widget.Choose(i == chosen, 0, len(shown)), b)
		}
	}
	for _, m := range marks {
		taken[[2]int{m.x, m.y}] = true
	}
	for _, b := range shown {
		x, y := p.cell(*b.pos)
		id, free := strconv.FormatInt(b.id, 10), 0
		for free <= len(id) && x+free < p.W && !taken[[2]int{x + 1 + free, y}] {
			free++
		}
		if free > len(id) {
			for end := p.Print(x+1, y, screen.Accent.Text(id)); end > x; end-- {
				taken[[2]int{end, y}] = true
			}
		}
	}
	if chosen < len(bodies) && len(shown) > 0 && shown[0].name == bodies[chosen].name {
		x, y := p.cell(*shown[0].pos)
		p.Put(x, y, '●', screen.Accent|screen.Bold|screen.Inverse)
	}
	for _, m := range marks {
		p.Put(m.x, m.y, m.Rune, m.Style)
	}
}
