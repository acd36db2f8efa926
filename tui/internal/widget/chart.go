package widget

import (
	"math"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// A braille character is a grid of dots.
const (
	DotsAcross = 2
	dotsUp     = 4
	// labelledDot is the one in a row, from its foot, that has the value of the row's label.
	labelledDot = 1
)

// LeastChartRows is the least height in which an axis can hold any range.
const LeastChartRows = 3

// brailleBits has the bit of each dot, by its column and its height.
var brailleBits = [DotsAcross][dotsUp]rune{{0x40, 0x04, 0x02, 0x01}, {0x80, 0x20, 0x10, 0x08}}

// ValueAxis is an upright axis whose labels are round numbers that fall on rows.
type ValueAxis struct {
	rows, rowsPerStep int
	// foot is the value of the lowest row, and step that from one label to the next.
	foot, step float64
}

// NewValueAxis returns the closest axis that holds some values, whose range must not be empty.
func NewValueAxis(values timeline.Range, rows int) ValueAxis {
	a := ValueAxis{rows: rows, rowsPerStep: 1 + rows/12}
	if rows >= 5 {
		a.rowsPerStep++
	}
	// With a single step, a range across zero could never be held.
	steps := max(float64(rows-1)/float64(a.rowsPerStep), 2)
	for power := math.Pow(10, math.Floor(math.Log10(values.Size()/steps))); ; power *= 10 {
		for _, round := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
			a.step = round * power
			// The dots below the lowest label and above the highest give some slack.
			perDot := a.step / float64(a.rowsPerStep*dotsUp)
			a.foot = a.step * math.Floor((values.Min+labelledDot*perDot)/a.step)
			if a.foot+steps*a.step+(dotsUp-1-labelledDot)*perDot >= values.Max {
				return a
			}
		}
	}
}

// Label returns the value of a row, counted from the top, if it has a label.
func (a ValueAxis) Label(y int) (value float64, labelled bool) {
	up := a.rows - 1 - y
	value = a.foot + a.step*float64(up/a.rowsPerStep)
	if math.Abs(value) < a.step/2 {
		value = 0
	}
	return value, up%a.rowsPerStep == 0
}

// dot returns the height of a value in dots.
func (a ValueAxis) dot(value float64) int {
	dot := labelledDot + math.Round((value-a.foot)/a.step*float64(a.rowsPerStep*dotsUp))
	return int(min(max(dot, 0), float64(a.rows*dotsUp-1)))
}

// Row returns the row of a value, counted from the top.
func (a ValueAxis) Row(value float64) int { return a.rows - 1 - a.dot(value)/dotsUp }

// Chart draws curves in dots. A cell takes the style of the last curve through it.
type Chart struct {
	area screen.Area
	axis ValueAxis
	dots []rune
}

// NewChart returns a chart that fills an area as high as the axis.
func NewChart(area screen.Area, axis ValueAxis) *Chart {
	return &Chart{area: area, axis: axis, dots: make([]rune, area.W*area.H)}
}

// Fill draws each column of dots over its range.
func (c *Chart) Fill(columns []timeline.Range, style screen.Style) {
	for x, r := range columns {
		if !r.Known {
			continue
		}
		for dot := c.axis.dot(r.Min); dot <= c.axis.dot(r.Max); dot++ {
			c.set(x, dot, style)
		}
	}
}

// Outline draws the ends of the ranges as two dotted lines.
func (c *Chart) Outline(columns []timeline.Range, style screen.Style) {
	for x := 0; x < len(columns); x += DotsAcross {
		var cell timeline.Range
		for _, r := range columns[x:min(x+DotsAcross, len(columns))] {
			if r.Known {
				cell.Add(r.Min)
				cell.Add(r.Max)
			}
		}
		if cell.Known {
			c.set(x, c.axis.dot(cell.Min), style)
			c.set(x, c.axis.dot(cell.Max), style)
		}
	}
}

func (c *Chart) set(x, dot int, style screen.Style) {
	const blankBraille = '\u2800'
	column, row := x/DotsAcross, c.area.H-1-dot/dotsUp
	if column >= c.area.W || row < 0 {
		return
	}
	cell := &c.dots[row*c.area.W+column]
	*cell |= brailleBits[x%DotsAcross][dot%dotsUp]
	c.area.Put(column, row, blankBraille|*cell, style)
}
