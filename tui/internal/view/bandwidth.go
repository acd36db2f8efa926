package view

import (
	"context"

	"github.com/tickscope/tickscope/internal/analysis/bandwidth"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// remeasureSeconds is how much a growing connection must grow to be measured again.
const remeasureSeconds = 5

// bandwidthView says where the bytes of one connection or all went, within any range.
type bandwidthView struct {
	usage  session.Job[measurement, *bandwidth.Usage]
	wanted measurement
	// breakdown is a place in those of the usage.
	breakdown int
	pager     widget.Pager
}

type measurement struct {
	scope session.Scope
	times inspect.TimeRange
}

// sameSubject ignores how far the capture had been read.
func (m measurement) sameSubject(other measurement) bool {
	return m.scope.Conn == other.scope.Conn && m.times == other.times
}

// breakdown is a way to divide the bytes.
type breakdown struct {
	name  string
	lines func(usage *bandwidth.Usage, width int) []screen.Line
}

// breakdownsOf returns those that suit a protocol, the most telling first.
func breakdownsOf(usage *bandwidth.Usage) (all []breakdown) {
	add := func(name string, rows func(*bandwidth.Traffic) []bandwidth.Row) {
		all = append(all, breakdown{name, bothDirections(rows)})
	}
	addIfAny := func(name string, rows func(*bandwidth.Traffic) []bandwidth.Row) {
		if len(rows(&usage.C2S))+len(rows(&usage.S2C)) > 0 {
			add(name, rows)
		}
	}
	addIfAny("by call", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Calls })
	hasCalls := len(all) > 0
	addIfAny("by node", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Nodes })
	addIfAny("by property", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Properties })
	add("by field", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Fields })
	if !hasCalls {
		add("by message", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Messages })
	}
	if usage.C2S.HasEntities() || usage.S2C.HasEntities() {
		add("by entity", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Entities })
	}
	add("sent unchanged", func(t *bandwidth.Traffic) []bandwidth.Row { return t.Unchanged })
	if !hasCalls || len(usage.Depths) > 0 {
		all = append(all, breakdown{"other depths", depthLines})
	}
	return all
}

func (*bandwidthView) Tab() session.Tab { return session.Tab{Title: "Bandwidth", CanCoverAll: true} }

func (v *bandwidthView) Prepare(s *session.Session) {
	key := measurement{s.Scope(remeasureSeconds), s.Selection.Times()}
	v.wanted = key
	v.usage.CancelUnless(key.sameSubject)
	if !s.Measurable() {
		return
	}
	selected := inspect.Selection{Times: &key.times}
	if !s.CoversAll {
		selected.Conns = []int{key.scope.Conn}
	}
	v.usage.Want(s, key, func(ctx context.Context) (*bandwidth.Usage, error) {
		return bandwidth.Measure(ctx, s.Capture, selected)
	})
}

func (v *bandwidthView) Act(s *session.Session, a keymap.Action) bool {
	if a == keymap.ToggleAll {
		s.CoversAll = !s.CoversAll
		return true
	}
	if !v.ready() || v.usage.Err != nil {
		return false
	}
	count := len(breakdownsOf(v.usage.Value))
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

func (v *bandwidthView) show(breakdown int) {
	v.breakdown = breakdown
	v.pager.Rewind()
}

func (*bandwidthView) Hints(s *session.Session) []keymap.Hint {
	return []keymap.Hint{
		keymap.HintFor("breakdown", keymap.Left, keymap.Right),
		keymap.HintFor("scroll", keymap.Up, keymap.Down),
		scopeHint(s),
		keymap.HintFor("connection", keymap.PreviousConnection, keymap.NextConnection),
		keymap.HintFor("copy", keymap.CopyText),
	}
}

// ready lets an older measurement stand while a growing connection is measured again.
func (v *bandwidthView) ready() bool { return v.usage.Done && v.wanted.sameSubject(v.usage.Key) }

func (v *bandwidthView) Selected(*session.Session) string {
	if !v.ready() || v.usage.Err != nil {
		return ""
	}
	return v.usage.Value.Text(0)
}

func (v *bandwidthView) Draw(s *session.Session, area screen.Area) {
	switch {
	case !v.ready():
		area.Print(2, 1, screen.Dim.Text("Measuring…"))
		return
	case v.usage.Err != nil:
		drawAbsence(s, area, "bandwidth figures", "The reason: "+v.usage.Err.Error()+".")
		return
	}
	area = area.Padded()
	blankRows := 0
	if area.H > 24 {
		blankRows = 1
	}
	lines := usageLines(v.usage.Value, s.Selection)
	about, rest := area.SplitY(min(len(screen.WrapAll(lines, area.W)), area.H*2/5) + blankRows)
	about.Paragraphs(lines...)
	tabs, body := rest.SplitY(1 + blankRows)
	breakdowns := breakdownsOf(v.usage.Value)
	v.breakdown = min(v.breakdown, len(breakdowns)-1)
	v.drawTabs(tabs, breakdowns)
	v.pager.Draw(body, breakdowns[v.breakdown].lines(v.usage.Value, body.W))
}

func (v *bandwidthView) drawTabs(area screen.Area, breakdowns []breakdown) {
	x := 0
	for i, b := range breakdowns {
		label := screen.Accent.Textf(" %s ", b.name)
		if i == v.breakdown {
			label = (screen.Accent | screen.Bold | screen.Inverse).Textf("[%s]", b.name)
		}
		end := area.Print(x, 0, label)
		area.Sub(x, 0, end-x, 1).OnPointer(func(screen.Pointer) { v.show(i) })
		x = end + 1
	}
}

func usageLines(usage *bandwidth.Usage, selection session.Selection) []screen.Line {
	covers := "all of it; " + keymap.SelectRange.Key() + " selects a range"
	if selection.Active() {
		covers = "the selected range"
	}
	lines := []screen.Line{{
		screen.Bold.Textf("%s on the wire ", words.Bytes(usage.C2S.WireBytes+usage.S2C.WireBytes)),
		screen.Dim.Textf("%s-%s, %s", words.Clock(usage.Time), words.Clock(usage.EndTime), covers),
	}}
	for _, sentence := range usage.Savings() {
		lines = append(lines, screen.Plain.Line(sentence))
	}
	for _, note := range usage.Notes {
		lines = append(lines, screen.Dim.Line(note))
	}
	return lines
}

// bothDirections makes a breakdown that sets the two directions side by side.
func bothDirections(rows func(*bandwidth.Traffic) []bandwidth.Row) func(*bandwidth.Usage, int) []screen.Line {
	return func(usage *bandwidth.Usage, width int) []screen.Line {
		width = (width - 2) / 2
		var sides [2][]screen.Line
		for _, dir := range directions {
			traffic := usage.Traffic(dir)
			title := screen.Line{directionSpan(dir), screen.Bold.Textf(" %s", words.Bytes(traffic.WireBytes))}
			if traffic.KbitPerSecond > 0 {
				title = append(title, screen.Dim.Textf("  %.1f kbit/s", traffic.KbitPerSecond))
			}
			sides[dir] = append([]screen.Line{title}, shareLines(rows(traffic), 8*traffic.WireBytes, directionSpan(dir).Style, width)...)
		}
		return widget.Beside(sides[0], sides[1], width+2)
	}
}

func shareLines(rows []bandwidth.Row, totalBits int64, style screen.Style, width int) []screen.Line {
	if len(rows) == 0 {
		return []screen.Line{screen.Dim.Line("nothing")}
	}
	const numbersWidth, longestName = 17, 36
	nameWidth := 0
	var largest int64
	for _, row := range rows {
		nameWidth = min(max(nameWidth, screen.Width(row.Name)), width-numbersWidth, longestName)
		largest = max(largest, row.Bits)
	}
	var lines []screen.Line
	for _, row := range rows {
		lines = append(lines, screen.Line{
			screen.Plain.Text(screen.Fit(row.Name, nameWidth)),
			screen.Plain.Textf("%10s", words.Bytes(row.Bytes())),
			screen.Dim.Textf("%6s ", words.Percent(row.Bits, totalBits)),
			style.Text(widget.Bar(row.Bits, largest, width-nameWidth-numbersWidth)),
		})
	}
	return lines
}

func depthLines(usage *bandwidth.Usage, width int) []screen.Line {
	if len(usage.Depths) == 0 {
		return []screen.Line{screen.Plain.Line("Other depths can be tried only where packets carry a key-compressed history of inputs, and acks tell which arrived.")}
	}
	var largest int64
	for _, d := range usage.Depths {
		largest = max(largest, d.Bits)
	}
	lines := []screen.Line{screen.Dim.Line("depth  histories  recovered    lost")}
	for _, d := range usage.Depths {
		weight, remark := screen.Plain, ""
		if d.Actual {
			weight, remark = screen.Bold, "◂ in use"
		}
		lostInk := screen.Good
		if d.Lost > 0 {
			lostInk = screen.Error
		}
		lines = append(lines, screen.Line{
			weight.Textf("%5d %10s %10d", d.Ticks, words.Bytes(d.Bits/8), d.Recovered),
			(weight | lostInk).Textf("%8d", d.Lost),
			screen.Accent.Textf(" %-9s", remark),
			screen.Client.Text(widget.Bar(d.Bits, largest, min(width-46, 60))),
		})
	}
	return lines
}
