package view

import (
	"context"
	"time"

	"github.com/tickscope/tickscope/internal/analysis/bandwidth"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// remeasureSeconds is how much a growing connection must grow to be measured again.
const remeasureSeconds = 5

// BandwidthView says where the bytes of the connection, or of the range, went.
type BandwidthView struct {
	usage     session.Job[measured, *bandwidth.Usage]
	wanted    measured
	breakdown int
	pager     widget.Pager
}

type measured struct {
	conn     int
	from, to time.Duration
	growth   int
}

// breakdown is one way to divide the bytes.
type breakdown struct {
	name string
	rows func(*bandwidth.Traffic) []bandwidth.Row
}

func breakdowns() []breakdown {
	return []breakdown{
		{"by field", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Fields }},
		{"by message", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Messages }},
		{"by entity", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Entities }},
		{"sent unchanged", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Unchanged }},
		{"other depths", nil},
	}
}

func (*BandwidthView) Title() string { return "Bandwidth" }

func (v *BandwidthView) Prepare(s *session.Session) {
	key := measured{conn: s.Conn.Conn, growth: widget.Choose(s.Survey.Done, -1, int(s.Conn.EndTime)/remeasureSeconds)}
	key.from, key.to = s.Selection.Durations()
	v.wanted = key
	v.usage.Abandon(func(running measured) bool { return !running.sameScope(key) })
	v.usage.Want(s, key, func(ctx context.Context) (*bandwidth.Usage, error) {
		return bandwidth.Measure(ctx, s.Capture, key.conn, key.from, key.to)
	})
}

func (m measured) sameScope(other measured) bool {
	m.growth = other.growth
	return m == other
}

func (v *BandwidthView) Act(_ *session.Session, a keymap.Action) bool {
	count := len(breakdowns())
	switch a {
	case keymap.NextPane, keymap.Right:
		v.show((v.breakdown + 1) % count)
	case keymap.PreviousPane, keymap.Left:
		v.show((v.breakdown + count - 1) % count)
	default:
		return v.pager.Scroll(a)
	}
	return true
}

func (v *BandwidthView) show(breakdown int) {
	v.breakdown = breakdown
	v.pager.Rewind()
}

func (*BandwidthView) Hints(*session.Session) []keymap.Hint {
	return []keymap.Hint{keymap.HintFor("breakdown", keymap.Left, keymap.Right), keymap.HintFor("scroll", keymap.Up, keymap.Down), keymap.HintFor("connection", keymap.PreviousConnection, keymap.NextConnection), keymap.HintFor("copy", keymap.CopyText)}
}

func (v *BandwidthView) ready() bool { return v.usage.Done && v.usage.Key.sameScope(v.wanted) }

func (v *BandwidthView) Selected(*session.Session) string {
	if !v.ready() || v.usage.Err != nil {
		return ""
	}
	return v.usage.Value.Text(0)
}

func (v *BandwidthView) Draw(s *session.Session, area screen.Area) {
	switch {
	case !v.ready():
		area.Print(2, 1, screen.Dim.Text("Measuring…"))
		return
	case v.usage.Err != nil:
		drawAbsence(s, area, "bandwidth figures", "The reason: "+v.usage.Err.Error()+".")
		return
	}
	usage := v.usage.Value
	area = area.Padded()
	about, rest := area.SplitY(min(len(screen.WrapAll(usageLines(s, usage), area.W)), area.H*2/5) + widget.Choose(area.H > 24, 1, 0))
	about.Paragraphs(usageLines(s, usage)...)
	tabs, body := rest.SplitY(widget.Choose(area.H > 24, 2, 1))
	x := 0
	for i, b := range breakdowns() {
		end := tabs.Print(x, 0, widget.Choose(i == v.breakdown, (screen.Accent|screen.Bold|screen.Inverse).Textf("[%s]", b.name), screen.Accent.Textf(" %s ", b.name)))
		tabs.Sub(x, 0, end-x, 1).OnPointer(func(screen.Pointer) { v.show(i) })
		x = end + 1
	}
	if b := breakdowns()[v.breakdown]; b.rows != nil {
		v.pager.Draw(body, breakdownLines(usage, b, body.W))
	} else {
		v.pager.Draw(body, depthLines(usage, body.W))
	}
}

func usageLines(s *session.Session, usage *bandwidth.Usage) []screen.Line {
	scope := widget.Choose(s.Selection.Active, "the selected range", "all of it; "+keymap.SelectRange.Key()+" selects a range")
	lines := []screen.Line{{
		screen.Bold.Textf("%s on the wire ", words.Bytes(usage.C2S.WireBytes+usage.S2C.WireBytes)),
		screen.Dim.Textf("%s-%s, %s", words.Clock(usage.Time), words.Clock(usage.EndTime), scope),
	}}
	for _, sentence := range usage.Savings() {
		lines = append(lines, screen.Line{screen.Plain.Text(sentence)})
	}
	for _, note := range usage.Notes {
		lines = append(lines, screen.Line{screen.Dim.Text(note)})
	}
	return lines
}

// breakdownLines sets the two directions side by side.
func breakdownLines(usage *bandwidth.Usage, b breakdown, width int) []screen.Line {
	width = (width - 2) / 2
	var sides [2][]screen.Line
	for _, dir := range directions() {
		traffic := usage.Traffic(dir)
		title := screen.Line{widget.DirectionSpan(dir), screen.Bold.Textf(" %s", words.Bytes(traffic.WireBytes))}
		if seconds := usage.EndTime - usage.Time; seconds > 0 {
			title = append(title, screen.Dim.Textf("  %.1f kbit/s", float64(traffic.WireBytes)*8/1000/seconds))
		}
		sides[dir] = append([]screen.Line{title}, shareLines(b.rows(traffic), 8*traffic.WireBytes, widget.DirectionSpan(dir).Style, width)...)
	}
	return widget.Beside(sides[0], sides[1], width+2)
}

func shareLines(rows []bandwidth.Row, total int64, style screen.Style, width int) (lines []screen.Line) {
	const numbers = 17
	nameWidth := 0
	for _, row := range rows {
		nameWidth = min(max(nameWidth, screen.Width(row.Name)), width-numbers, 36)
	}
	for _, row := range rows {
		lines = append(lines, screen.Line{
			screen.Plain.Text(screen.Fit(row.Name, nameWidth)), screen.Plain.Textf("%10s", words.Bytes(row.Bytes())),
			screen.Dim.Textf("%6s ", words.Percent(row.Bits, total)), style.Text(widget.Bar(row.Bits, rows[0].Bits, width-nameWidth-numbers)),
		})
	}
	if lines == nil {
		return []screen.Line{{screen.Dim.Text("nothing")}}
	}
	return lines
}

func depthLines(usage *bandwidth.Usage, width int) []screen.Line {
	if len(usage.Depths) == 0 {
		return []screen.Line{{screen.Plain.Text("Other depths can be tried only where packets carry a key-compressed history of inputs, and acks tell which arrived.")}}
	}
	lines := []screen.Line{{screen.Dim.Text("depth  histories  recovered    lost")}}
	var largest int64
	for _, d := range usage.Depths {
		largest = max(largest, d.Bits)
	}
	for _, d := range usage.Depths {
		style := widget.Choose(d.Actual, screen.Bold, screen.Plain)
		lines = append(lines, screen.Line{
			style.Textf("%5d %10s %10d", d.Ticks, words.Bytes(d.Bits/8), d.Recovered),
			(style | widget.Choose(d.Lost > 0, screen.Error, screen.Good)).Textf("%8d", d.Lost),
			screen.Accent.Textf(" %-9s", widget.Choose(d.Actual, "◂ in use", "")), screen.Client.Text(widget.Bar(d.Bits, largest, min(width-46, 60))),
		})
	}
	return lines
}
