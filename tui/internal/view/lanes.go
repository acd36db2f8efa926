package view

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// laneKinds lists every kind of lane, in order within each group. To add one,
// write its method, mostly a call of symbolLane or chartLane, and list it here.
var laneKinds = []laneKind{
	{"findings", topGroup, (*laneMaker).findings, ""},
	{"matches", topGroup, (*laneMaker).matches, ""},
	{"keys", keyGroup, (*laneMaker).keys, "▆ held   ▃ held in some of the cell's ticks   · not pressed"},
	{"values", valueGroup, (*laneMaker).values, ""},
	{"delivery", verdictGroup, (*laneMaker).delivery, "• reached the server   r recovered from a later packet's history   x lost   L too late   ! copies differ   ◦ unknown"},
	{"margin", verdictGroup, (*laneMaker).margin, "▅ how long before its tick an input reached the server   ▼ after its tick"},
	{"replay", verdictGroup, (*laneMaker).replay, "• equals the server   ≠ desync   ◦ could not be checked"},
	{"prediction", verdictGroup, (*laneMaker).prediction, "• the client was right   ▅ size of its error   e error explained by an event"},
	{"tamper", verdictGroup, (*laneMaker).tamper, "• score 0   ▅ score, full at the threshold   ! over the threshold"},
	{"shots", verdictGroup, (*laneMaker).shots, "H hit   - miss   D hit on screen, denied by the server   / refused, or target gone   ◦ unknown"},
	{"packets", networkGroup, (*laneMaker).packets, "• delivered   x lost   m missing, from the network or the capture   u arrived but not captured   ◦ unknown"},
	{"snapshots", networkGroup, (*laneMaker).snapshots, "◆ full   • delta   ? baseline missing"},
	{"events", networkGroup, (*laneMaker).events, "● first sent   ─ waiting   ┤ acked"},
	{"round trip", networkGroup, (*laneMaker).roundTrip, ""},
	{"input wait", networkGroup, (*laneMaker).inputWait, ""},
	{"delay", pathGroup, (*laneMaker).delay, ""},
	{"calls", callGroup, (*laneMaker).calls, "■ sent reliably   □ sent unreliably   x lost"},
	{"traffic", trafficGroup, (*laneMaker).traffic, ""},
}

type laneKind struct {
	name  string
	group laneGroup
	// lanes returns none if the connection has no data for them.
	lanes func(*laneMaker) []lane
	// symbols is the kind's line in the help, if it needs one.
	symbols string
}

// laneGroup says where a lane goes, and what gives way to it in a short window.
// An unrecognised flow has only the first group, its path and its traffic.
type laneGroup uint8

const (
	topGroup laneGroup = iota
	keyGroup
	valueGroup
	verdictGroup
	networkGroup
	pathGroup
	callGroup
	trafficGroup
)

// lane is one row of the timeline, or several for a chart that has the room.
type lane struct {
	name screen.Span
	// note goes under the name of a lane that is tall enough.
	note string
	// tallest is the most rows that the lane can use, if that is more than one.
	tallest int
	// draw gets one column of the area for each cell.
	draw func(screen.Area)

	// height is set by arrange.
	height int
}

func (l lane) drawNamed(rows screen.Area, g gutter) {
	if l.note == "" {
		g.drawName(rows.Row(rows.H-1), l.name)
	} else {
		g.drawName(rows.Row(0), l.name)
		g.drawName(rows.Row(1), screen.Dim.Text(l.note))
	}
	l.draw(g.body(rows))
}

// laneMaker makes the lanes for the cells on show.
type laneMaker struct {
	session *session.Session
	index   *timeline.Index
	view    *timelineView
	cells   []timeline.Cell
	// keyRows is how many lanes the keys may take.
	keyRows int
}

func (m *laneMaker) group(group laneGroup) []lane {
	var lanes []lane
	for _, kind := range laneKinds {
		if kind.group == group {
			lanes = append(lanes, kind.lanes(m)...)
		}
	}
	return lanes
}

// arrange returns the lanes in order, with the heights that fill some rows.
func (m *laneMaker) arrange(rows int) []lane {
	lanes := m.group(topGroup)
	path := m.group(pathGroup)
	if m.session.Conn.Recognised() {
		lanes = slices.Concat(lanes, m.gameLanes(rows-len(lanes)-len(path)), path, m.group(callGroup))
	} else {
		lanes = append(lanes, path...)
	}
	if len(lanes)+2 <= rows || len(m.index.Ticks) == 0 {
		lanes = append(lanes, m.group(trafficGroup)...)
	}
	shareRows(lanes, rows)
	return lanes
}

// gameLanes puts the verdicts under the inputs. In a short window the inputs
// make way for what happened to them.
func (m *laneMaker) gameLanes(rows int) []lane {
	const fewestKeys = 4
	values := m.group(valueGroup)
	verdicts := m.group(verdictGroup)
	network := m.group(networkGroup)
	left := rows - len(verdicts)
	m.keyRows = max(2, min(fewestKeys, left), left-len(network)-len(values))
	keys := m.group(keyGroup)
	if len(keys)+len(values)+len(network) <= left {
		return slices.Concat(keys, values, verdicts, network)
	}
	return slices.Concat(keys, verdicts, network, values)
}

// shareRows gives each lane a row, and the spare ones to the charts by turns.
func shareRows(lanes []lane, rows int) {
	spare := rows - len(lanes)
	for i := range lanes {
		lanes[i].height = 1
	}
	for height := 2; height <= tallestLane; height++ {
		for i := range lanes {
			if spare > 0 && lanes[i].tallest >= height {
				lanes[i].height = height
				spare--
			}
		}
	}
}

const tallestLane = 8

// symbolLane draws a symbol for each cell.
func (m *laneMaker) symbolLane(name screen.Span, symbol func(*timeline.Cell) screen.Symbol) lane {
	return lane{name: name, draw: func(area screen.Area) {
		for x := range m.cells {
			area.PutSymbol(x, 0, symbol(&m.cells[x]))
		}
	}}
}

// chartLane draws values as bars. A value of NaN leaves a gap. Unless the scale is
// known it runs from zero to the highest value on show, which the note gives in its unit.
func (m *laneMaker) chartLane(name screen.Span, style screen.Style, scale timeline.Range, unit string, value func(x int) float64) lane {
	values := make([]float64, len(m.cells))
	shown := timeline.Range{Known: true}
	for x := range values {
		values[x] = value(x)
		shown.Add(values[x])
	}
	l := lane{name: name, tallest: 3}
	if !scale.Known {
		// Headroom keeps a steady value from filling the lane, unless its shape is all there is to see.
		headroom := 2.5
		if len(m.index.Ticks) == 0 {
			headroom = 1.2
		}
		scale = timeline.Range{Max: shown.Max * headroom}
		l.note = "max " + words.Quantity(math.Ceil(shown.Max), unit)
	}
	l.draw = func(area screen.Area) {
		for x, v := range values {
			if !math.IsNaN(v) {
				widget.DrawUpright(area, x, (v-scale.Min)/max(scale.Size(), math.SmallestNonzeroFloat32), style)
			}
		}
	}
	return l
}
