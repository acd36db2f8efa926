package view

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// lane is one row of the timeline, or several for a chart that has the room.
type lane struct {
	name screen.Span
	// note goes under the name of a lane that is tall enough.
	note            string
	height, tallest int
	Draw            func(screen.Area)
}

// laneMaker makes the lanes that a connection has data for.
type laneMaker struct {
	*session.Session
	view  *TimelineView
	cells []timeline.Cell
}

func (m *laneMaker) lanes(room int) []lane {
	var lanes []lane
	if m.Conn.Recognised() {
		lanes = append(lanes, lane{name: screen.Dim.Text("findings"), height: 1, Draw: m.drawFindings})
	}
	if m.Conn.Filter != nil {
		lanes = append(lanes, m.symbols(screen.Accent.Text("matches"), func(c *timeline.Cell) screen.Symbol {
			return widget.Choose(c.Matched, screen.Symbol{'▪', screen.Accent}, screen.Symbol{})
		}))
	}
	if m.Conn.Recognised() {
		verdicts, network, values := m.verdictLanes(), m.networkLanes(), m.valueLanes()
		// In a short window keys make way for what happened to them.
		const fewestKeys = 4
		left := room - len(lanes) - len(verdicts)
		keys := m.keyLanes(max(2, min(fewestKeys, left), left-len(network)-len(values)))
		if len(keys)+len(values)+len(network) <= left {
			lanes = slices.Concat(lanes, keys, values, verdicts, network)
		} else {
			lanes = slices.Concat(lanes, keys, verdicts, network, values)
		}
	}
	if len(lanes)+2 <= room || len(m.Conn.Index.Ticks) == 0 {
		lanes = append(lanes, m.trafficLanes()...)
	}
	for spare, height := room-len(lanes), 2; spare > 0 && height <= 8; height++ {
		for i := range lanes {
			if spare > 0 && lanes[i].tallest >= height {
				lanes[i].height++
				spare--
			}
		}
	}
	return lanes
}

func (m *laneMaker) symbols(name screen.Span, pick func(*timeline.Cell) screen.Symbol) lane {
	return lane{name: name, height: 1, Draw: func(area screen.Area) {
		for x := range m.cells {
			if s := pick(&m.cells[x]); s.Rune != 0 {
				area.Put(x, 0, s.Rune, s.Style)
			}
		}
	}}
}

// chart draws values as bars. A value of NaN leaves a gap. Unless the scale is
// known it runs from zero to the highest value on show, which the note gives in its unit.
func (m *laneMaker) chart(name screen.Span, style screen.Style, scale timeline.Range, unit string, value func(x int) float64) lane {
	values, shown := make([]float64, len(m.cells)), timeline.Range{Known: true}
	for x := range values {
		values[x] = value(x)
		shown.Add(values[x])
	}
	l := lane{name: name, height: 1, tallest: 3}
	if !scale.Known {
		// Headroom keeps a steady value from filling the lane, unless its shape is all there is to see.
		headroom := widget.Choose(len(m.Conn.Index.Ticks) > 0, 2.5, 1.2)
		scale = timeline.Range{Max: shown.Max * headroom}
		l.note = "≤ " + words.Quantity(math.Ceil(shown.Max), unit)
	}
	l.Draw = func(area screen.Area) {
		for x, v := range values {
			if !math.IsNaN(v) {
				drawBar(area, x, (v-scale.Min)/max(scale.Size(), math.SmallestNonzeroFloat32), style)
			}
		}
	}
	return l
}

func drawBar(area screen.Area, x int, share float64, style screen.Style) {
	// The top eighth stays free, to keep lanes apart.
	eighths := 1 + int(math.Round(min(max(share, 0), 1)*float64(8*area.H-2)))
	for y := area.H - 1; y >= 0 && eighths > 0; y, eighths = y-1, eighths-8 {
		area.Put(x, y, '▁'+rune(min(eighths, 8)-1), style)
	}
}

func (m *laneMaker) drawFindings(area screen.Area) {
	spans := slices.DeleteFunc(slices.Clone(m.Conn.Findings(m.Session)), func(f session.FindingSpan) bool {
		return m.view.cellOf(f.Last) < 0 || m.view.cellOf(f.First) >= area.W
	})
	taken := make([]bool, area.W)
	for _, f := range slices.Backward(spans) {
		from := max(0, m.view.cellOf(f.First))
		area.Sub(from, 0, m.view.cellOf(f.Last)-from+1, 1).Fill('╌', widget.SeveritySymbol(f.Severity).Style)
	}
	// A finding that starts with a worse one has no mark of its own.
	spans = slices.DeleteFunc(spans, func(f session.FindingSpan) bool {
		from, mark := max(0, m.view.cellOf(f.First)), widget.SeveritySymbol(f.Severity)
		if taken[from] {
			return true
		}
		area.Put(from, 0, mark.Rune, mark.Style)
		taken[from] = true
		return false
	})
	for _, f := range spans {
		from, width := max(0, m.view.cellOf(f.First))+1, len(f.Kind)+2
		if from+width <= area.W && !slices.Contains(taken[from:from+width], true) {
			area.Print(from, 0, widget.SeveritySymbol(f.Severity).Style.Textf(" %s ", f.Kind))
		}
	}
}

// keyLanes gives each key that was ever pressed a lane. If they are too many,
// those pressed nearest the cursor come first and the others share one.
func (m *laneMaker) keyLanes(room int) (lanes []lane) {
	index := m.Conn.Index
	keys := index.Pressed
	if keys == 0 {
		return nil
	}
	var others uint64
	if bits.OnesCount64(keys) > room {
		keys, others = m.nearestKeys(room)
	}
	add := func(name screen.Span, mask uint64) {
		lanes = append(lanes, m.symbols(name, func(c *timeline.Cell) screen.Symbol {
			style := widget.Choose(c.InputFate() == record.InputLost && m.view.Zoom == 1, screen.Error, screen.Client)
			switch {
			case c.Held&mask != 0:
				return screen.Symbol{'▆', style}
			case c.Pressed&mask != 0:
				return screen.Symbol{'▃', style}
			case c.Inputs > 0:
				return screen.Symbol{'·', screen.Faint}
			}
			return screen.Symbol{}
		}))
	}
	field := &index.Layout.Fields[index.Layout.WithRole(decode.RoleButtons)]
	for ; keys != 0; keys &= keys - 1 {
		add(screen.Plain.Text(field.BitName(bits.TrailingZeros64(keys))), keys&-keys)
	}
	if others != 0 {
		add(screen.Dim.Text("other keys"), others)
	}
	return lanes
}

func (m *laneMaker) nearestKeys(room int) (keys, others uint64) {
	var shown uint64
	for i := range m.cells {
		shown |= m.cells[i].Pressed
	}
	if bits.OnesCount64(shown) <= room {
		return shown, 0
	}
	centre := m.view.cellOf(m.Column())
	for distance := range 2 * len(m.cells) {
		x := centre + widget.Choose(distance%2 == 0, distance/2, -distance/2-1)
		if x < 0 || x >= len(m.cells) {
			continue
		}
		for fresh := m.cells[x].Pressed &^ keys; fresh != 0 && bits.OnesCount64(keys) < room-1; fresh &= fresh - 1 {
			keys |= fresh & -fresh
		}
	}
	return keys, shown &^ keys
}

func (m *laneMaker) valueLanes() (lanes []lane) {
	index := m.Conn.Index
	for i, scale := range index.Ranges {
		if field := &index.Layout.Fields[i]; field.Role != decode.RoleButtons && scale.Size() > 0 {
			l := m.chart(screen.Plain.Text(field.Name), screen.Faint, scale, "", func(x int) float64 {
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

func (m *laneMaker) verdictLanes() (lanes []lane) {
	index := m.Conn.Index
	if len(index.Ticks) > 0 {
		lanes = append(lanes, lane{name: screen.Bold.Text("delivery"), height: 1, Draw: m.drawDelivery})
	}
	if index.HasReplay {
		lanes = append(lanes, m.symbols(screen.Bold.Text("replay"), func(c *timeline.Cell) screen.Symbol { return widget.ReplaySymbol(c.ReplayStatus()) }))
	}
	if index.HasPrediction {
		lanes = append(lanes, m.predictionLane())
	}
	if index.HasTamper {
		lanes = append(lanes, m.tamperLane())
	}
	if index.HasShots {
		lanes = append(lanes, m.symbols(screen.Bold.Text("shots"), func(c *timeline.Cell) screen.Symbol { return shotSymbol(c.ShotOutcome()) }))
	}
	return lanes
}

func (m *laneMaker) drawDelivery(area screen.Area) {
	m.symbols(screen.Span{}, func(c *timeline.Cell) screen.Symbol {
		switch {
		case c.Conflict:
			return screen.Symbol{'!', screen.Error | screen.Bold}
		case c.Late && c.InputFate() != record.InputLost:
			return screen.Symbol{'L', screen.Warning}
		}
		return widget.InputSymbol(c.InputFate())
	}).Draw(area)
	// Lost inputs that no captured packet carried are known from their finding alone.
	lost := widget.InputSymbol(record.InputLost)
	for _, f := range m.Conn.Findings(m.Session) {
		if f.Kind != record.KindInputLost {
			continue
		}
		for x := max(0, m.view.cellOf(f.First)); x <= min(m.view.cellOf(f.Last), len(m.cells)-1); x++ {
			if m.cells[x].Inputs == 0 || m.view.Zoom > 1 {
				area.Put(x, 0, lost.Rune, lost.Style)
			}
		}
	}
}

func (m *laneMaker) predictionLane() lane {
	var largest float64
	for i := range m.cells {
		largest = max(largest, m.cells[i].Unexplained)
	}
	note := widget.Choose(largest > 0, "≤ "+words.Quantity(largest, m.Conn.Index.Unit), "")
	return lane{name: screen.Bold.Text("prediction"), note: note, height: 1, tallest: 2, Draw: func(area screen.Area) {
		for x := range m.cells {
			switch c := &m.cells[x]; {
			case c.Unexplained > 0:
				drawBar(area, x, 0.15+0.85*c.Unexplained/largest, screen.Warning)
			case c.Correction > 0:
				area.Put(x, area.H-1, 'e', screen.Dim)
			case c.Predicted:
				area.Put(x, area.H-1, '•', screen.Good)
			}
		}
	}}
}
