package view

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

func (m *laneMaker) packets() []lane {
	var lanes []lane
	for _, dir := range directions {
		name := directionSpan(dir).Style.Text("packets " + dir.String())
		lanes = append(lanes, m.symbolLane(name, func(c *timeline.Cell) screen.Symbol { return packetSymbol(c.Traffic[dir].Fate()) }))
	}
	return lanes
}

func (m *laneMaker) snapshots() []lane {
	if len(m.index.Snapshots) == 0 {
		return nil
	}
	return []lane{m.symbolLane(screen.Plain.Text("snapshots"), func(c *timeline.Cell) screen.Symbol {
		switch {
		case c.IncompleteSnapshots > 0:
			return screen.Warning.Symbol('?')
		case c.FullSnapshots > 0:
			return screen.Server.Symbol('◆')
		case c.Snapshots > 0:
			return screen.Server.Symbol('•')
		}
		return screen.Symbol{}
	})}
}

func (m *laneMaker) events() []lane {
	if len(m.index.Events) == 0 {
		return nil
	}
	return []lane{m.symbolLane(screen.Plain.Text("events"), func(c *timeline.Cell) screen.Symbol {
		switch {
		case c.EventsSent > 0:
			return screen.Replay.Symbol('●')
		case c.EventWaits:
			return screen.Replay.Symbol('─')
		case c.EventsAcked > 0:
			return screen.Replay.Symbol('┤')
		}
		return screen.Symbol{}
	})}
}

func (m *laneMaker) roundTrip() []lane {
	if !m.index.HasRTT {
		return nil
	}
	return []lane{m.chartLane(screen.Plain.Text("round trip"), screen.Accent, timeline.Range{}, "ms", m.recentRoundTrip)}
}

// recentRoundTrip carries a sample over the few cells before the next one is due.
func (m *laneMaker) recentRoundTrip(x int) float64 {
	const lastsSeconds = 0.15
	for before := x; before >= 0 && m.cells[x].From-m.cells[before].To < lastsSeconds; before-- {
		if rtt := m.cells[before].RTT; !math.IsNaN(rtt) {
			return rtt
		}
	}
	return math.NaN()
}

// delay needs a capture at the other end.
func (m *laneMaker) delay() []lane {
	if !m.index.HasDelay {
		return nil
	}
	var lanes []lane
	for _, dir := range directions {
		style := directionSpan(dir).Style
		lanes = append(lanes, m.chartLane(style.Text("delay "+dir.String()), style, timeline.Range{}, "ms", func(x int) float64 {
			if traffic := m.cells[x].Traffic[dir]; traffic.HasDelay {
				return float64(traffic.Delay)
			}
			return math.NaN()
		}))
	}
	return lanes
}

// traffic needs no decoding.
func (m *laneMaker) traffic() []lane {
	var lanes []lane
	for _, dir := range directions {
		if !m.session.Conn.Recognised() {
			lanes = append(lanes, m.trafficLane(dir, "packets", "", func(t timeline.Traffic) int { return t.Packets }))
		}
		lanes = append(lanes, m.trafficLane(dir, "bytes", "B", func(t timeline.Traffic) int { return t.Bytes }))
	}
	return lanes
}

func (m *laneMaker) trafficLane(dir decode.Direction, name, unit string, value func(timeline.Traffic) int) lane {
	style := directionSpan(dir).Style
	l := m.chartLane(style.Text(name+" "+dir.String()), style, timeline.Range{}, unit, func(x int) float64 {
		if traffic := m.cells[x].Traffic[dir]; traffic.Packets > 0 {
			// Cells may differ by a column, which would give steady traffic a ripple.
			first, last := m.view.columnsOf(x)
			return float64(value(traffic)) * max(m.view.scale.PerCell(), 1) / float64(last-first+1)
		}
		return math.NaN()
	})
	l.tallest = 2
	if len(m.index.Ticks) == 0 {
		l.tallest = tallestLane
	}
	return l
}
