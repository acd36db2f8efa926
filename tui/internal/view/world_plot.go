package view

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/floorplan"
	"github.com/tickscope/tickscope/internal/analysis/statediff"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// drawFloor shades what rises above the floor, the higher the darker.
func (p plot) drawFloor(plan *floorplan.Plan) {
	shades := []rune("░▒▓")
	for y := range p.H {
		for x := range p.W {
			across, along := p.middleOf(x, y)
			if height := plan.Highest(across, along, p.scale, p.scale*cellAspect); height > plan.Floor {
				p.Put(x, y, shades[(height-plan.Floor-1)*len(shades)/(plan.Top-plan.Floor)], screen.Faint)
			}
		}
	}
}

func (p plot) drawAt(pos record.Position, symbol screen.Symbol) {
	x, y := p.cell(pos)
	p.PutSymbol(x, y, symbol)
}

func (p plot) drawTrack(t track) {
	for _, pos := range t.Path {
		p.drawAt(pos, t.style.Symbol(t.dot))
	}
}

// drawLine draws as much of a straight line as is on the plot.
func (p plot) drawLine(from, to record.Position, symbol screen.Symbol) {
	const most = 4096
	x0, y0 := p.cell(from)
	x1, y1 := p.cell(to)
	steps := min(max(x1-x0, x0-x1, y1-y0, y0-y1), most)
	for i := 1; i < steps; i++ {
		along := func(a, b int) int { return a + int(math.Round(float64((b-a)*i)/float64(steps))) }
		p.PutSymbol(along(x0, x1), along(y0, y1), symbol)
	}
}

// mark is where a track is now.
type mark struct {
	x, y   int
	symbol screen.Symbol
}

// marksApart gives the last track its true cell. The others make way to the side that they are on.
func (p plot) marksApart(tracks []track) []mark {
	var marks []mark
	var first *record.Position
	for _, t := range slices.Backward(tracks) {
		if t.Now == nil {
			continue
		}
		first = cmp.Or(first, t.Now)
		aside := 1
		if t.Now[p.axes.Across] < first[p.axes.Across] {
			aside = -1
		}
		x, y := p.cell(*t.Now)
		for slices.ContainsFunc(marks, func(m mark) bool { return m.x == x && m.y == y }) {
			x += aside
		}
		marks = append(marks, mark{x, y, (t.style | screen.Bold | screen.Inverse).Symbol(t.head)})
	}
	return marks
}

// playerMarks is one mark if all the tracks agree.
func (p plot) playerMarks(tracks []track) []mark {
	known := slices.DeleteFunc(slices.Clone(tracks), func(t track) bool { return t.Now == nil })
	marks := p.marksApart(known)
	differ := slices.ContainsFunc(known, func(t track) bool { return *t.Now != *known[0].Now })
	if len(known) < 2 || differ {
		return marks
	}
	return []mark{{marks[0].x, marks[0].y, (screen.Bold | screen.Inverse).Symbol('@')}}
}

// drawEntities draws a dot for each, and its id where that covers no other. The
// chosen one comes first, and the marks lie on top.
func (p plot) drawEntities(bodies []statediff.Body, chosen int, marks []mark) {
	taken := map[[2]int]bool{}
	var shown []statediff.Body
	for i, b := range bodies {
		if b.Pos == nil || b.Player || b.Own {
			continue
		}
		x, y := p.cell(*b.Pos)
		if x < 0 || x >= p.W {
			continue
		}
		taken[[2]int{x, y}] = true
		p.Put(x, y, '●', screen.Accent|screen.Bold)
		if i == chosen {
			shown = slices.Insert(shown, 0, b)
		} else {
			shown = append(shown, b)
		}
	}
	for _, m := range marks {
		taken[[2]int{m.x, m.y}] = true
	}
	for _, b := range shown {
		p.drawID(b, taken)
	}
	if chosen < len(bodies) && len(shown) > 0 && shown[0].Name == bodies[chosen].Name {
		p.drawAt(*shown[0].Pos, (screen.Accent | screen.Bold | screen.Inverse).Symbol('●'))
	}
	for _, m := range marks {
		p.PutSymbol(m.x, m.y, m.symbol)
	}
}

// drawID writes an entity's id after its dot, if those cells and one more are free.
func (p plot) drawID(b statediff.Body, taken map[[2]int]bool) {
	x, y := p.cell(*b.Pos)
	id := strconv.FormatInt(b.ID, 10)
	for needed := x + 1; needed <= x+1+len(id); needed++ {
		if needed > p.W || taken[[2]int{needed, y}] {
			return
		}
	}
	end := p.Print(x+1, y, screen.Accent.Text(id))
	for used := x + 1; used <= end; used++ {
		taken[[2]int{used, y}] = true
	}
}
