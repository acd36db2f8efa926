package view

import (
	"math"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// margin draws each cell's least margin, for a server that steps by its clock.
func (m *laneMaker) margin() []lane {
	if m.index.InputTiming != timeline.TimedMargin {
		return nil
	}
	var shown timeline.Range
	for i := range m.cells {
		if margins := m.cells[i].Margins; margins.Known {
			shown.Add(margins.Min)
		}
	}
	l := lane{name: screen.Bold.Text("margin"), tallest: 3}
	if shown.Known {
		l.note = "min " + words.Quantity(math.Floor(shown.Min), "ms")
	}
	// The least bar stays visible, and headroom keeps a steady margin from filling the lane.
	const leastBar, headroom = 0.1, 1.5
	l.draw = func(area screen.Area) {
		for x := range m.cells {
			switch c := &m.cells[x]; {
			case !c.Margins.Known:
			case c.Late:
				area.Put(x, area.H-1, '▼', screen.Warning)
			default:
				widget.DrawUpright(area, x, max(c.Margins.Min/max(shown.Max*headroom, 1), leastBar), screen.Good)
			}
		}
	}
	return []lane{l}
}

// inputWait draws each cell's longest wait, for a server that waits for its inputs.
func (m *laneMaker) inputWait() []lane {
	if m.index.InputTiming != timeline.TimedWait {
		return nil
	}
	return []lane{m.chartLane(screen.Plain.Text("input wait"), screen.Client, timeline.Range{}, "ms", func(x int) float64 {
		if margins := m.cells[x].Margins; margins.Known {
			return margins.Max
		}
		return math.NaN()
	})}
}
