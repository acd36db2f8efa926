package view

import (
	"math"
	"math/bits"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// keys gives each key that was ever pressed a lane. If they are too many, those
// pressed nearest the cursor come first and the others share one.
func (m *laneMaker) keys() []lane {
	keys := m.index.Pressed
	if keys == 0 {
		return nil
	}
	var others uint64
	if bits.OnesCount64(keys) > m.keyRows {
		keys, others = m.nearestKeys()
	}
	field := &m.index.Layout.Fields[m.index.Layout.WithRole(decode.RoleButtons)]
	var lanes []lane
	for bit := range 64 {
		if key := uint64(1) << bit; keys&key != 0 {
			lanes = append(lanes, m.keyLane(screen.Plain.Text(field.BitName(bit)), key))
		}
	}
	if others != 0 {
		lanes = append(lanes, m.keyLane(screen.Dim.Text("other keys"), others))
	}
	return lanes
}

func (m *laneMaker) keyLane(name screen.Span, mask uint64) lane {
	return m.symbolLane(name, func(c *timeline.Cell) screen.Symbol {
		style := screen.Client
		if c.InputFate() == record.InputLost && !m.view.zoomedOut() {
			style = screen.Error
		}
		switch {
		case c.Held&mask != 0:
			return style.Symbol('▆')
		case c.Pressed&mask != 0:
			return style.Symbol('▃')
		case c.Inputs > 0:
			return screen.Faint.Symbol('·')
		}
		return screen.Symbol{}
	})
}

// nearestKeys divides the keys on show into those that get a lane and the others.
func (m *laneMaker) nearestKeys() (keys, others uint64) {
	var shown uint64
	for i := range m.cells {
		shown |= m.cells[i].Pressed
	}
	if bits.OnesCount64(shown) <= m.keyRows {
		return shown, 0
	}
	cursor := m.view.cellOf(m.session.Column())
	for distance := range m.cells {
		for _, x := range [2]int{cursor + distance, cursor - distance - 1} {
			if x >= 0 && x < len(m.cells) {
				keys = addKeys(keys, m.cells[x].Pressed, m.keyRows-1)
			}
		}
	}
	return keys, shown &^ keys
}

// addKeys adds more keys, the lowest first, until there are as many as the limit.
func addKeys(keys, more uint64, limit int) uint64 {
	for more&^keys != 0 && bits.OnesCount64(keys) < limit {
		keys |= 1 << bits.TrailingZeros64(more&^keys)
	}
	return keys
}

// values charts each other input field that ever changes.
func (m *laneMaker) values() []lane {
	var lanes []lane
	for i, scale := range m.index.Ranges {
		if field := &m.index.Layout.Fields[i]; field.Role != decode.RoleButtons && scale.Size() > 0 {
			l := m.chartLane(screen.Plain.Text(field.Name), screen.Faint, scale, "", func(x int) float64 {
				if values := m.cells[x].Values; values != nil {
					return values[i]
				}
				return math.NaN()
			})
			l.tallest = 1
			lanes = append(lanes, l)
		}
	}
	return lanes
}
