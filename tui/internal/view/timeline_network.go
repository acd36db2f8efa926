package view

import (
	"math"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

func (m *laneMaker) networkLanes() (lanes []lane) {
	index := m.Conn.Index
	for _, dir := range directions() {
		name := widget.DirectionSpan(dir).Style.Text("packets " + dir.String())
		lanes = append(lanes, m.symbols(name, func(c *timeline.Cell) screen.Symbol { return widget.PacketSymbol(c.Traffic[dir].Fate()) }))
	}
	if len(index.Snapshots) > 0 {
		lanes = append(lanes, m.symbols(screen.Plain.Text("snapshots"), snapshotSymbol))
	}
	if len(index.Events) > 0 {
		lanes = append(lanes, m.symbols(screen.Plain.Text("events"), eventSymbol))
	}
	if index.HasRTT {
		lanes = append(lanes, m.chart(screen.Plain.Text("round trip"), screen.Accent, timeline.Range{}, "ms", m.roundTrip))
	}
	return lanes
}

// roundTrip carries a sample over the few cells before the next one is due.
func (m *laneMaker) roundTrip(x int) float64 {
	const lasts = 0.15
	for before := x; before >= 0 && m.cells[x].From-m.cells[before].To < lasts; before-- {
		if rtt := m.cells[before].RTT; !math.IsNaN(rtt) {
			return rtt
		}
	}
	return math.NaN()
}

func snapshotSymbol(c *timeline.Cell) screen.Symbol {
	switch {
	case c.IncompleteSnapshots > 0:
		return screen.Symbol{'?', screen.Warning}
	case c.FullSnapshots > 0:
		return screen.Symbol{'◆', screen.Server}
	case c.Snapshots > 0:
		return screen.Symbol{'•', screen.Server}
	}
	return screen.Symbol{}
}

func eventSymbol(c *timeline.Cell) screen.Symbol {
	switch {
	case c.EventsSent > 0:
		return screen.Symbol{'●', screen.Replay}
	case c.EventWaits:
		return screen.Symbol{'─', screen.Replay}
	case c.EventsAcked > 0:
		return screen.Symbol{'┤', screen.Replay}
	}
	return screen.Symbol{}
}

// trafficLanes need no decoding.
func (m *laneMaker) trafficLanes() (lanes []lane) {
	for _, dir := range directions() {
		add := func(name, unit string, value func(timeline.Traffic) int) {
			style := widget.DirectionSpan(dir).Style
			l := m.chart(style.Text(name+" "+dir.String()), style, timeline.Range{}, unit, func(x int) float64 {
				if traffic := m.cells[x].Traffic[dir]; traffic.Packets > 0 {
					return float64(value(traffic))
				}
				return math.NaN()
			})
			l.tallest = widget.Choose(len(m.Conn.Index.Ticks) == 0, 8, 2)
			lanes = append(lanes, l)
		}
		if !m.Conn.Recognised() {
			add("packets", "", func(t timeline.Traffic) int { return t.Packets })
		}
		add("bytes", "B", func(t timeline.Traffic) int { return t.Bytes })
	}
	return lanes
}
