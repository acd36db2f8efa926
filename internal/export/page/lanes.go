package page

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	maxCells        = 500
	maxFindingLanes = 12
	maxKeyLanes     = 8
	maxCallLanes    = 8
)

var directions = []decode.Direction{decode.ClientToServer, decode.ServerToClient}

// lane is one row of the timeline.
type lane struct {
	Name   string
	Shapes shapes
}

// mark is what a lane shows of a cell. The zero value leaves a gap.
type mark struct{ class, label string }

// height tells trouble from the rest without colour.
func (m mark) height() float64 {
	switch m.class {
	case "error", "warning":
		return side
	case "good", "unknown":
		return 0.3 * side
	}
	return 0.6 * side
}

// laneMaker makes the lanes that the terminal interface has, from the same cells.
type laneMaker struct {
	index *timeline.Index
	axis  *timeAxis
	cells []timeline.Cell
	lanes []lane
}

func lanesOf(r *Report, index *timeline.Index, axis *timeAxis) []lane {
	first := index.ColumnAt(axis.times.From)
	columns := max(1, index.ColumnAt(axis.times.To)-first+1)
	width := (columns + maxCells - 1) / maxCells
	m := &laneMaker{index: index, axis: axis, cells: index.Cells(first, width, (columns+width-1)/width)}

	chain, _ := r.shortChain()
	findings := slices.Concat(chain, r.Others)
	for _, f := range findings[:min(len(findings), maxFindingLanes)] {
		m.addFinding(f, r.Finding.Conn)
	}
	m.addKeys()
	m.addDelivery(slices.Concat(r.chain(), r.Others), r.Finding.Conn)
	m.add("replay", replayMark)
	m.add("prediction", predictionMark)
	m.add("shots", shotMark)
	for _, dir := range directions {
		m.add("packets to "+words.Receiver(dir), func(c *timeline.Cell) mark { return packetMark(c.Traffic[dir]) })
	}
	m.add("snapshots", snapshotMark)
	m.add("events", eventMark)
	m.addCalls()
	return m.lanes
}

// add adds a lane, unless it would be empty.
func (m *laneMaker) add(title string, markOf func(*timeline.Cell) mark) {
	l := lane{Name: name(title)}
	for start := 0; start < len(m.cells); {
		current := markOf(&m.cells[start])
		end := start + 1
		for end < len(m.cells) && markOf(&m.cells[end]) == current {
			end++
		}
		if current != (mark{}) {
			m.draw(&l, current, m.cells[start].From, m.cells[end-1].To)
		}
		start = end
	}
	if len(l.Shapes) > 0 {
		m.lanes = append(m.lanes, l)
	}
}

func (m *laneMaker) draw(l *lane, what mark, from, to float64) {
	const narrowest = 2
	left := min(m.axis.within(from), side-narrowest)
	right := max(m.axis.within(to), left+narrowest)
	top := (side - what.height()) / 2
	l.Shapes.of(what.class, what.label).box(left, top, right, side-top)
}

// span returns the times of a finding's columns, which are those of its inputs if it names any.
func (m *laneMaker) span(f *record.Finding) (from, to float64) {
	first, last := m.index.Span(f)
	return m.index.Edge(first), m.index.Edge(last + 1)
}

func (m *laneMaker) addFinding(f *record.Finding, conn int) {
	from, to := f.Time, f.EndTime
	meaning := fmt.Sprintf("finding %d", f.ID)
	if f.Conn == conn {
		from, to = m.span(f)
	} else {
		meaning += fmt.Sprintf(", on connection %d", f.Conn)
	}
	if to < m.axis.times.From || from > m.axis.times.To {
		return
	}
	l := lane{Name: name(f.Kind)}
	m.draw(&l, mark{string(severityOf(f)), meaning}, from, to)
	m.lanes = append(m.lanes, l)
}

func (m *laneMaker) addKeys() {
	keys := m.index.Pressed
	for range min(bits.OnesCount64(keys), maxKeyLanes) {
		bit := bits.TrailingZeros64(keys)
		key := uint64(1) << bit
		keys &^= key
		field := &m.index.Layout.Fields[m.index.Layout.WithRole(decode.RoleButtons)]
		m.add(field.BitName(bit), func(c *timeline.Cell) mark { return markIf(c.Pressed&key != 0, "client", "pressed") })
	}
	m.add("other keys", func(c *timeline.Cell) mark { return markIf(c.Pressed&keys != 0, "client", "pressed") })
}

func (m *laneMaker) addDelivery(findings []*record.Finding, conn int) {
	// Lost inputs that no captured packet carried are known from their finding alone.
	var lost []timeline.Range
	for _, f := range findings {
		if f.Kind == record.KindInputLost && f.Conn == conn {
			from, to := m.span(f)
			lost = append(lost, timeline.Range{Min: from, Max: to})
		}
	}
	m.add("inputs", func(c *timeline.Cell) mark {
		covers := func(r timeline.Range) bool { return r.Min < c.To && c.From < r.Max }
		if c.Inputs == 0 && slices.ContainsFunc(lost, covers) {
			return mark{"error", "lost"}
		}
		return inputMark(c)
	})
}

func (m *laneMaker) addCalls() {
	places := m.index.SeriesByCount()
	for _, place := range places[:min(len(places), maxCallLanes)] {
		series := m.index.Series[place]
		sender := words.Sender(series.Dir)
		m.add(series.Name, func(c *timeline.Cell) mark {
			switch c.Call(place) {
			case timeline.LostCall:
				return mark{"error", "lost"}
			case timeline.NoCall:
				return mark{}
			default:
				return mark{sender, "from the " + sender}
			}
		})
	}
}

func markIf(shown bool, class, label string) mark {
	if !shown {
		return mark{}
	}
	return mark{class, label}
}

func inputMark(c *timeline.Cell) mark {
	switch fate := c.InputFate(); {
	case c.Conflict:
		return mark{"error", "copies differ"}
	case fate == record.InputLost:
		return mark{"error", "lost"}
	case c.Late:
		return mark{"warning", "too late"}
	case fate == record.InputRecovered:
		return mark{"notable", "recovered"}
	case fate == record.InputUnknown:
		return mark{"unknown", "unknown"}
	default:
		return markIf(fate != "", "good", "arrived")
	}
}

func replayMark(c *timeline.Cell) mark {
	return map[record.ReplayStatus]mark{
		record.ReplayVerified:   {"good", "verified"},
		record.ReplayUnverified: {"unknown", "not checked"},
		record.ReplayDesync:     {"error", "desync"},
	}[c.ReplayStatus()]
}

func predictionMark(c *timeline.Cell) mark {
	switch {
	case c.Unexplained > 0:
		return mark{"warning", "corrected"}
	case c.Correction > 0:
		return mark{"notable", "explained by an event"}
	}
	return markIf(c.Predicted, "good", "right")
}

func shotMark(c *timeline.Cell) mark {
	return map[record.ShotOutcome]mark{
		record.ShotHit:        {"server", "hit"},
		record.ShotMiss:       {"good", "miss"},
		record.ShotDenied:     {"warning", "denied"},
		record.ShotTargetGone: {"notable", "refused, or target gone"},
		record.ShotRefused:    {"notable", "refused, or target gone"},
		record.ShotUnknown:    {"unknown", "unknown"},
	}[c.ShotOutcome()]
}

func packetMark(t timeline.Traffic) mark {
	if t.Fate() == "" {
		return markIf(t.Packets > 0, "unknown", "captured")
	}
	return fateMark(t.Fate())
}

func fateMark(fate record.PacketFate) mark {
	return map[record.PacketFate]mark{
		record.PacketDelivered:  {"good", "delivered"},
		record.PacketLostAfter:  {"error", "lost"},
		record.PacketLostBefore: {"error", "lost"},
		record.PacketMissing:    {"warning", "missing"},
		record.PacketUncaptured: {"notable", "arrived, not captured"},
		record.PacketUnknown:    {"unknown", "fate unknown"},
	}[fate]
}

func snapshotMark(c *timeline.Cell) mark {
	switch {
	case c.IncompleteSnapshots > 0:
		return mark{"warning", "baseline missing"}
	case c.FullSnapshots > 0:
		return mark{"server", "full"}
	}
	return markIf(c.Snapshots > 0, "good", "delta")
}

func eventMark(c *timeline.Cell) mark {
	if c.EventsSent > 0 {
		return mark{"replay", "first sent"}
	}
	return markIf(c.EventWaits, "unknown", "waiting for its ack")
}
