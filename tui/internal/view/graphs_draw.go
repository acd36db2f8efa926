package view

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/analysis/graph"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const (
	// leastGraphRows includes the legend.
	leastGraphRows = 6
	// The gutter has the labels of the upright axis, and its line.
	graphGutter, widestGraphGutter = 8, 16
	timeAxisRows                   = 2
)

var curveStyles = []screen.Style{screen.Accent, screen.Good, screen.Warning, screen.Server, screen.Client, screen.Error}

// keptTraces is enough for every graph at two widths.
const keptTraces = 16

type traceKey struct {
	graph  *graph.Graph
	window graph.Window
}

// panel is a graph with its place on the screen.
type panel struct {
	*graph.Graph
	// place is among the graphs.
	place       int
	legend, row screen.Area
	traces      []graph.Trace
	axis        widget.ValueAxis
}

func (v *graphsView) Draw(s *session.Session, area screen.Area) {
	graphs := v.graphs(s)
	if len(graphs) == 0 {
		drawAbsence(s, area, "figures by the second", widget.NoBytes+" "+keymap.PlotField.Key()+" plots any number in them, such as rtt_ms.")
		return
	}
	v.selected = min(v.selected, len(graphs)-1)
	room, _ := area.SplitY(area.H - timeAxisRows)
	panels, used := v.arrange(graphs, room)

	// The labels depend on the values on show, which do not depend on the width.
	gutter := graphGutter
	v.trace(s, panels, area.W-gutter-1)
	if needed := gutterOf(panels); needed > gutter {
		gutter = needed
		v.trace(s, panels, area.W-gutter-1)
	}
	for _, p := range panels {
		p.drawLegend(s.Cursor.Time, p.place == v.selected)
		p.legend.OnPointer(func(pointer screen.Pointer) { v.selectByClick(p.place, pointer) })
		if p.row.H < widget.LeastChartRows {
			p.row.Print(1, 0, screen.Dim.Text("Enlarge the window."))
			continue
		}
		labels, chart := p.row.Sub(0, 0, area.W-1, p.row.H).SplitX(gutter)
		p.drawLabels(labels)
		p.drawCurves(chart)
		v.times.highlight(s, chart)
		chart.OnPointer(func(pointer screen.Pointer) {
			v.selectByClick(p.place, pointer)
			v.times.point(s, pointer)
		})
	}

	corner, axis := area.Sub(0, used, area.W-1, timeAxisRows).SplitX(gutter)
	corner.Put(gutter-1, 0, '╰', screen.Faint)
	v.times.drawAxis(s, axis)
	axis.OnPointer(func(pointer screen.Pointer) { v.times.point(s, pointer) })
	if above := panels[0].place; above > 0 {
		corner.Print(1, 0, screen.Accent.Textf("↑ %d", above))
	}
	if below := len(graphs) - 1 - panels[len(panels)-1].place; below > 0 {
		corner.Print(1, 1, screen.Accent.Textf("↓ %d", below))
	}
}

func (v *graphsView) selectByClick(place int, pointer screen.Pointer) {
	if pointer.Gesture == screen.Click {
		v.selected = place
	}
}

func leastRows(graphs []*graph.Graph) (rows int) {
	for _, g := range graphs {
		if isEmpty(g) {
			rows++
		} else {
			rows += leastGraphRows
		}
	}
	return rows
}

// onShow returns the places of the graphs that fit some rows, from first up to end.
func (v *graphsView) onShow(graphs []*graph.Graph, rows int) (first, end int) {
	if v.enlarged {
		return v.selected, v.selected + 1
	}
	first, end = min(v.top, v.selected), v.selected+1
	for first < v.selected && leastRows(graphs[first:end]) > rows {
		first++
	}
	for end < len(graphs) && leastRows(graphs[first:end+1]) <= rows {
		end++
	}
	for first > 0 && leastRows(graphs[first-1:end]) <= rows {
		first--
	}
	v.top = first
	return first, end
}

// arrange shares the spare rows among the graphs that have curves, and returns the rows used.
func (v *graphsView) arrange(graphs []*graph.Graph, area screen.Area) (panels []*panel, used int) {
	first, end := v.onShow(graphs, area.H)
	shown := graphs[first:end]
	spare := area.H - leastRows(shown)
	sharing := len(slices.DeleteFunc(slices.Clone(shown), isEmpty))
	for i, g := range shown {
		rows, legendRows := 1, 1
		if !isEmpty(g) {
			share := (spare + sharing - 1) / sharing
			spare -= share
			sharing--
			rows = leastGraphRows + share
			legendRows = max(1, min(legendRowsOf(g, area.W), rows/3))
		}
		p := &panel{Graph: g, place: first + i}
		p.legend, p.row = area.Sub(0, used, area.W, rows).SplitY(legendRows)
		panels = append(panels, p)
		used += rows
	}
	return panels, min(used, area.H)
}

// trace follows the curves through the window, and fits each axis to what is in it.
func (v *graphsView) trace(s *session.Session, panels []*panel, cells int) {
	v.times.aim(s, cells)
	dots := v.times.cells
	dots.Columns *= widget.DotsAcross
	if v.traces == nil || len(v.traces) > keptTraces {
		v.traces = map[traceKey][]graph.Trace{}
	}
	for _, p := range panels {
		key := traceKey{p.Graph, dots}
		if v.traces[key] == nil {
			for i := range p.Curves {
				v.traces[key] = append(v.traces[key], p.Curves[i].Trace(dots))
			}
		}
		p.traces = v.traces[key]
		p.axis = widget.NewValueAxis(p.Extent(p.traces), p.row.H)
	}
}

func gutterOf(panels []*panel) int {
	const marginAndLine = 3
	widest := 0
	for _, p := range panels {
		for y := range p.row.H {
			value, _ := p.axis.Label(y)
			widest = max(widest, len(graph.Figure(value)))
		}
	}
	return min(widest+marginAndLine, widestGraphGutter)
}

func (p *panel) drawLabels(area screen.Area) {
	text, line := area.SplitX(area.W - 1)
	line.Fill('│', screen.Faint)
	for y := range area.H {
		if value, labelled := p.axis.Label(y); labelled {
			text.PrintRight(y, screen.Dim.Text(graph.Figure(value)+" "))
			line.Put(0, y, '┤', screen.Faint)
		}
	}
}

// drawCurves puts the first curve on top.
func (p *panel) drawCurves(area screen.Area) {
	chart := widget.NewChart(area, p.axis)
	for _, t := range p.traces {
		chart.Outline(t.Spread, screen.Dim)
	}
	for i, t := range slices.Backward(p.traces) {
		chart.Fill(t.Line, curveStyle(p.Graph, i))
	}
	if len(p.traces) < 2 {
		return
	}
	for i, t := range p.traces {
		if x, y, found := p.levelCell(t.Line, (i+1)*area.W/(len(p.traces)+1)); found {
			area.Put(x, y, curveLetter(i), curveStyle(p.Graph, i)|screen.Bold)
		}
	}
}

// levelCell finds the nearest cell to one in which a line stays in one row, so
// that a letter there hides no spike.
func (p *panel) levelCell(line []timeline.Range, near int) (x, y int, found bool) {
	distance := math.MaxInt
	for cell := range len(line) / widget.DotsAcross {
		left, right := line[cell*widget.DotsAcross], line[cell*widget.DotsAcross+1]
		row := p.axis.Row(min(left.Min, right.Min))
		level := left.Known && right.Known && row == p.axis.Row(max(left.Max, right.Max))
		if away := max(cell-near, near-cell); level && away < distance {
			x, y = cell, row
			distance = away
		}
	}
	return x, y, distance != math.MaxInt
}

// curveLetter tells curves apart, for lack of colour.
func curveLetter(i int) rune { return 'a' + rune(i) }

func curveStyle(g *graph.Graph, i int) screen.Style {
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		if g.Curves[i].Name == dir.String() {
			return directionSpan(dir).Style
		}
	}
	return curveStyles[i%len(curveStyles)]
}

// legendEntries gives a graph's title, and each curve's figure at a time.
func legendEntries(g *graph.Graph, time float64) []screen.Line {
	title := screen.Bold.Line(g.Title)
	if isEmpty(g) {
		return []screen.Line{append(title, screen.Dim.Text("  "+g.Absence))}
	}
	if g.Unit != "" {
		title = append(title, screen.Dim.Text(", "+g.Unit))
	}
	entries := []screen.Line{title}
	for i := range g.Curves {
		c := &g.Curves[i]
		entry := screen.Plain.Line("  ")
		if len(g.Curves) > 1 {
			entry = append(entry, curveStyle(g, i).Textf("─%c─ %s ", curveLetter(i), c.Name))
		}
		if newest := g.Newest(c, time); newest != "" {
			entry = append(entry, screen.Dim.Text("now "), screen.Plain.Text(newest), screen.Dim.Text(", this second "))
		}
		if reading := g.Reading(c, time); reading != "" {
			entry = append(entry, screen.Plain.Text(reading))
		} else {
			entry = append(entry, screen.Dim.Text("unknown"))
		}
		entries = append(entries, entry)
	}
	return entries
}

// legendRowsOf does not depend on the cursor, or the chart would jump as that moves.
func legendRowsOf(g *graph.Graph, width int) int {
	const markAndFigure, longFigure = 13, 36
	needed := screen.Width(g.Title+g.Unit+overallText(g)) + 3
	for _, c := range g.Curves {
		needed += screen.Width(c.Name) + markAndFigure
		if len(g.Curves) > 1 && c.Seconds[0].Spread.Known {
			needed += longFigure
		}
	}
	return (needed + width - 1) / max(width, 1)
}

func overallText(g *graph.Graph) string {
	if isEmpty(g) || g.Overall == "" {
		return ""
	}
	return "  overall " + g.Overall
}

// drawLegend flows the entries over its rows, and ends with the overall figure if there is room.
func (p *panel) drawLegend(time float64, selected bool) {
	if selected {
		p.legend.Put(0, 0, '▌', screen.Accent)
	}
	area := p.legend.Padded()
	x, y := 0, 0
	for _, entry := range legendEntries(p.Graph, time) {
		if x > 0 && x+entry.Width() > area.W && y < area.H-1 {
			x, y = 0, y+1
		}
		x = area.Print(x, y, entry...)
	}
	if overall := overallText(p.Graph); y < area.H-1 || x+screen.Width(overall) <= area.W {
		area.PrintRight(area.H-1, screen.Dim.Text(overall))
	}
}
