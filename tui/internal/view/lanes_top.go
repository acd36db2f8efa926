package view

import (
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

func (m *laneMaker) findings() []lane {
	if !m.session.Conn.Recognised() {
		return nil
	}
	return []lane{{name: screen.Dim.Text("findings"), draw: m.drawFindings}}
}

// drawFindings draws the lengths, then the marks, and then the names that fit between them.
func (m *laneMaker) drawFindings(area screen.Area) {
	shown := slices.DeleteFunc(slices.Clone(m.session.Findings()), func(f timeline.PlacedFinding) bool {
		return m.view.lastCellOf(f.Last) < 0 || m.view.cellOf(f.First) >= area.W
	})
	start := func(f timeline.PlacedFinding) int { return max(0, m.view.cellOf(f.First)) }
	for _, f := range slices.Backward(shown) {
		area.Sub(start(f), 0, m.view.lastCellOf(f.Last)-start(f)+1, 1).Fill('╌', widget.SeveritySymbol(f.Severity).Style)
	}

	// A finding that starts with a worse one has no mark of its own.
	taken := make([]bool, area.W)
	var marked []timeline.PlacedFinding
	for _, f := range shown {
		if x := start(f); !taken[x] {
			area.PutSymbol(x, 0, widget.SeveritySymbol(f.Severity))
			taken[x] = true
			marked = append(marked, f)
		}
	}
	for _, f := range marked {
		from := start(f) + 1
		to := from + len(f.Kind) + 2
		if to <= area.W && !slices.Contains(taken[from:to], true) {
			area.Print(from, 0, widget.SeveritySymbol(f.Severity).Style.Textf(" %s ", f.Kind))
		}
	}
}

func (m *laneMaker) matches() []lane {
	if m.session.Conn.Filter == nil {
		return nil
	}
	return []lane{m.symbolLane(screen.Accent.Text("matches"), func(c *timeline.Cell) screen.Symbol {
		if c.Matched {
			return screen.Accent.Symbol('▪')
		}
		return screen.Symbol{}
	})}
}
