package view

import (
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

func (m *laneMaker) delivery() []lane {
	if len(m.index.Ticks) == 0 {
		return nil
	}
	return []lane{{name: screen.Bold.Text("delivery"), draw: m.drawDelivery}}
}

func (m *laneMaker) drawDelivery(area screen.Area) {
	for x := range m.cells {
		area.PutSymbol(x, 0, deliverySymbol(&m.cells[x]))
	}
	// Lost inputs that no captured packet carried are known from their finding alone.
	for _, f := range m.session.Findings() {
		if f.Kind != record.KindInputLost {
			continue
		}
		for x := max(0, m.view.cellOf(f.First)); x <= min(m.view.lastCellOf(f.Last), len(m.cells)-1); x++ {
			if m.cells[x].Inputs == 0 || m.view.zoomedOut() {
				area.PutSymbol(x, 0, inputSymbol(record.InputLost))
			}
		}
	}
}

func deliverySymbol(c *timeline.Cell) screen.Symbol {
	switch {
	case c.Conflict:
		return (screen.Error | screen.Bold).Symbol('!')
	case c.Late && c.InputFate() != record.InputLost:
		return screen.Warning.Symbol('L')
	}
	return inputSymbol(c.InputFate())
}

func (m *laneMaker) replay() []lane {
	if !m.index.HasReplay {
		return nil
	}
	return []lane{m.symbolLane(screen.Bold.Text("replay"), func(c *timeline.Cell) screen.Symbol { return replaySymbol(c.ReplayStatus()) })}
}

func (m *laneMaker) prediction() []lane {
	if !m.index.HasPrediction {
		return nil
	}
	var largest float64
	for i := range m.cells {
		largest = max(largest, m.cells[i].Unexplained)
	}
	l := lane{name: screen.Bold.Text("prediction"), tallest: 2}
	if largest > 0 {
		l.note = "max " + words.Quantity(largest, m.index.Unit)
	}
	l.draw = func(area screen.Area) {
		for x := range m.cells {
			switch c := &m.cells[x]; {
			case c.Unexplained > 0:
				widget.DrawUpright(area, x, 0.15+0.85*c.Unexplained/largest, screen.Warning)
			case c.Correction > 0:
				area.Put(x, area.H-1, 'e', screen.Dim)
			case c.Predicted:
				area.Put(x, area.H-1, '•', screen.Good)
			}
		}
	}
	return []lane{l}
}

// tamper draws the score as bars that are full at the threshold.
func (m *laneMaker) tamper() []lane {
	if !m.index.HasTamper {
		return nil
	}
	l := lane{name: screen.Bold.Text("tamper"), note: "of " + words.Quantity(record.TamperThreshold, ""), tallest: 3}
	l.draw = func(area screen.Area) {
		for x := range m.cells {
			switch c := &m.cells[x]; {
			case c.Tamper > record.TamperThreshold:
				widget.DrawUpright(area, x, 1, screen.Error)
				area.Put(x, 0, '!', screen.Error|screen.Bold)
			case c.Tamper > 0:
				widget.DrawUpright(area, x, c.Tamper/record.TamperThreshold, screen.Warning)
			case c.Scored:
				area.Put(x, area.H-1, '•', screen.Good)
			}
		}
	}
	return []lane{l}
}

func (m *laneMaker) shots() []lane {
	if !m.index.HasShots {
		return nil
	}
	return []lane{m.symbolLane(screen.Bold.Text("shots"), func(c *timeline.Cell) screen.Symbol { return shotSymbol(c.ShotOutcome()) })}
}
