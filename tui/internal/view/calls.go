package view

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// seriesName is a series' name after the arrow of its direction.
func seriesName(series timeline.Series) screen.Span {
	dir := directionSpan(series.Dir)
	arrow, _, _ := strings.Cut(dir.Text, " ")
	return dir.Style.Text(arrow + " " + series.Name)
}

func callSymbol(mark timeline.CallMark, style screen.Style) screen.Symbol {
	switch mark {
	case timeline.LostCall:
		return screen.Error.Symbol('x')
	case timeline.ReliableCall:
		return style.Symbol('■')
	case timeline.UnreliableCall:
		return style.Symbol('□')
	default:
		return screen.Symbol{}
	}
}

func (m *laneMaker) calls() []lane {
	var lanes []lane
	for _, place := range m.index.SeriesByCount() {
		name := seriesName(m.index.Series[place])
		lanes = append(lanes, m.symbolLane(name, func(c *timeline.Cell) screen.Symbol { return callSymbol(c.Call(place), name.Style) }))
	}
	return lanes
}

// messageLines gives calls and events. Where both tell of one message, it keeps the one that says more.
func messageLines(index *timeline.Index, calls []timeline.Call, events []timeline.Event) []screen.Line {
	same := func(call *timeline.Call, event *timeline.Event) bool {
		series := index.Series[call.Series]
		return call.Frame == event.Frame && (series.Unnamed || series.Name == event.Name)
	}
	tellsMore := func(call *timeline.Call) bool { return call.HasContent || index.Series[call.Series].Unnamed }

	var lines []screen.Line
	for _, event := range events {
		if !slices.ContainsFunc(calls, func(call timeline.Call) bool { return tellsMore(&call) && same(&call, &event) }) {
			lines = append(lines, append(screen.Replay.Linef("● %s ", event.Name), eventContent(event.Event)...))
		}
	}
	for _, call := range calls {
		// A described message is already shown as an input, an event or a snapshot.
		isEvent := slices.ContainsFunc(events, func(event timeline.Event) bool { return same(&call, &event) })
		if !tellsMore(&call) && (isEvent || len(index.Ticks) > 0) {
			continue
		}
		line := screen.Line{seriesName(index.Series[call.Series])}
		if call.Lost {
			line = append(line, screen.Error.Text(" lost"))
		}
		lines = append(lines, append(line, screen.Plain.Text("  "+call.Arguments)))
	}
	return lines
}

// carriedCalls names a packet's calls, each name once, apart from those that its row shows as events.
func carriedCalls(index *timeline.Index, p *timeline.Packet, events []string) (line screen.Line) {
	calls := index.CallsOf(p)
	if len(calls) == 1 && len(events) == 0 && calls[0].HasContent && index.Series[calls[0].Series].Name == p.Kind() {
		// The row has its name already.
		return screen.Dim.Line(calls[0].Arguments + " ")
	}
	for len(calls) > 0 {
		first := calls[0]
		count := 1
		for count < len(calls) && calls[count].Series == first.Series {
			count++
		}
		calls = calls[count:]
		series := index.Series[first.Series]
		if slices.Contains(events, series.Name) || (!first.HasContent && !series.Unnamed) {
			continue
		}
		line = append(line, screen.Plain.Text(series.Name))
		if count > 1 {
			line = append(line, screen.Dim.Textf(" ×%d", count))
		}
		line = append(line, screen.Plain.Text("  "))
	}
	return line
}
