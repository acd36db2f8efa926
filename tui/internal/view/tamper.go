package view

import (
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/tamperscore"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// tamperLane draws the score as bars that are full at the threshold.
func (m *laneMaker) tamperLane() lane {
	return lane{name: screen.Bold.Text("tamper"), note: "of " + words.Quantity(record.TamperThreshold, ""), height: 1, tallest: 3, Draw: func(area screen.Area) {
		for x := range m.cells {
			switch c := &m.cells[x]; {
			case c.Tamper > record.TamperThreshold:
				drawBar(area, x, 1, screen.Error)
				area.Put(x, 0, '!', screen.Error|screen.Bold)
			case c.Tamper > 0:
				drawBar(area, x, c.Tamper/record.TamperThreshold, screen.Warning)
			case c.Scored:
				area.Put(x, area.H-1, '•', screen.Good)
			}
		}
	}}
}

// tamperLines gives a score above zero, and the checks that a claim failed.
func tamperLines(tamper *record.Tamper) []screen.Line {
	if tamper == nil || tamper.Score == 0 && len(tamper.Failed) == 0 {
		return nil
	}
	style := widget.Choose(tamper.Score > record.TamperThreshold, screen.Error, screen.Warning)
	lines := []screen.Line{{style.Textf("tamper score %.1f", tamper.Score), screen.Dim.Textf(" (threshold %d)", record.TamperThreshold)}}
	for _, f := range tamper.Failed {
		lines = append(lines, screen.Line{
			style.Textf("%s: ", f.Check),
			screen.Plain.Text(tamperscore.Describe(&f)),
		})
	}
	return lines
}
