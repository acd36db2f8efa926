package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

const replayBoxWidth = 40

// detailHeight returns the rows under the lanes: a caption, and boxes if there is room.
func detailHeight(s *session.Session, area screen.Area) int {
	switch {
	case area.H < 9:
		return 0
	case !s.Conn.Recognised():
		return min(area.H/2, widget.Choose(area.W < widget.ProseWidth, 7, 6))
	case area.H < 18:
		return 2
	case area.H < 27:
		return 7
	case area.H < 36:
		return 9
	}
	return 12
}

func (v *TimelineView) drawDetail(s *session.Session, area screen.Area) {
	if !s.Conn.Recognised() {
		index, first := s.Conn.Index, v.columnOf(v.cellOf(s.Column()))
		packets := index.PacketFrom(index.Edge(first+v.Zoom)) - index.PacketFrom(index.Edge(first))
		title := append(momentTitle(s), screen.Dim.Textf("  %s in this cell of %s", words.Count(packets, "packet"), words.Duration(session.Duration(index.Period()*float64(v.Zoom)))))
		area.Box(false, title...).Paragraphs(append([]screen.Line{{screen.Accent.Text(widget.DescribeAdvice)}}, connectionFacts(s.Conn.Connection)[1:]...)...)
		return
	}
	finding := s.FindingHere()
	if finding == nil {
		first := v.columnOf(v.cellOf(s.Column()))
		finding = s.Conn.FindingOver(s, first, first+v.Zoom-1)
	}
	caption, boxes := area.SplitY(widget.Choose(area.H > 9, 3, 2))
	caption = caption.Padded()
	switch {
	case finding != nil:
		rows := caption.Paragraphs(screen.Line{widget.FindingTitle(finding), screen.Plain.Text(" " + finding.Message)})
		if rows < caption.H {
			caption.Print(0, caption.H-1, laneLegend(s.Conn.Index, caption.W)...)
		}
	case boxes.H == 0:
		caption.Print(0, 0, append(append(momentTitle(s), screen.Plain.Text("  ")), momentLines(s)[0]...)...)
		fallthrough
	default:
		caption.Print(0, caption.H-1, laneLegend(s.Conn.Index, caption.W)...)
	}

	if index := s.Conn.Index; (index.HasReplay || index.HasPrediction) && boxes.W >= 2*replayBoxWidth-4 {
		var replay screen.Area
		boxes, replay = boxes.SplitX(boxes.W - widget.Choose(boxes.W >= 130, boxes.W/3, replayBoxWidth-4))
		drawFacts(replay, replayTitle(s), replayLines(s))
	}
	drawFacts(boxes, momentTitle(s), momentLines(s))
}

// drawFacts puts lines in a box. It cuts long ones rather than lose the first few to wrapping.
func drawFacts(area screen.Area, title screen.Line, lines []screen.Line) {
	const essential = 3
	box := area.Box(false, title...)
	rows := make([]screen.Line, 0, box.H)
	for i, line := range lines {
		wrapped, owed := screen.WrapAll(lines[i:i+1], box.W), max(0, min(len(lines), essential)-i-1)
		rows = append(rows, widget.Choose(len(rows)+len(wrapped)+owed <= box.H, wrapped, []screen.Line{line})...)
	}
	box.Lines(rows)
}

// laneLegend names the commonest symbols that a connection can have, as far as they fit.
func laneLegend(index *timeline.Index, width int) (line screen.Line) {
	for _, entry := range []struct {
		screen.Symbol
		means   string
		applies bool
	}{
		{widget.InputSymbol(record.InputDelivered), "fine", true},
		{widget.InputSymbol(record.InputRecovered), "recovered", len(index.Ticks) > 0},
		{widget.InputSymbol(record.InputLost), "lost", true},
		{widget.InputSymbol(record.InputUnknown), "unknown", true},
		{widget.ReplaySymbol(record.ReplayDesync), "desync", index.HasReplay},
		{screen.Symbol{'▅', screen.Warning}, "correction", index.HasPrediction},
		{screen.Symbol{'●', screen.Replay}, "event", len(index.Events) > 0},
		{shotSymbol(record.ShotHit), "hit", index.HasShots},
		{shotSymbol(record.ShotDenied), "denied", index.HasShots},
		{screen.Symbol{'◆', screen.Server}, "full snapshot", len(index.Snapshots) > 0},
		{widget.PacketSymbol(record.PacketMissing), "missing", true},
	} {
		if entry.applies && line.Width()+len(entry.means)+2 <= width {
			line = append(line, entry.Style.Textf("%c", entry.Rune), screen.Dim.Textf(" %s  ", entry.means))
		}
	}
	return line
}

func momentTitle(s *session.Session) screen.Line {
	clock := screen.Dim.Text(words.ExactClock(s.Cursor.Time))
	t := s.Tick()
	if t == nil {
		return screen.Line{clock}
	}
	title := fmt.Sprintf("tick %d", t.Tick)
	if t.Epoch != 0 {
		title += fmt.Sprintf(" of epoch %d", t.Epoch)
	}
	return screen.Line{screen.Bold.Text(title + "  "), clock}
}

// momentLines says what happened at the cursor, the most telling first. There is at least one.
func momentLines(s *session.Session) []screen.Line {
	index, column := s.Conn.Index, s.Column()
	var lines []screen.Line
	if t := s.Tick(); t != nil {
		lines = tickLines(s, t)
	} else if len(index.Ticks) > 0 {
		lines = append(lines, screen.Line{screen.Dim.Text("The capture has no input at this time.")})
	}
	from, to := index.Edge(column), index.Edge(column+1)
	const most = 6
	events := index.Events[index.EventFrom(from):index.EventFrom(max(from, to))]
	for _, event := range events[:min(len(events), most)] {
		lines = append(lines, append(screen.Line{screen.Replay.Textf("● %s ", event.Name)}, eventContent(event.Event)...))
	}
	packets := index.Packets[index.PacketFrom(from):index.PacketFrom(max(from, to))]
	if !s.Conn.Recognised() {
		return []screen.Line{{screen.Plain.Text(words.Count(len(packets), "packet"))}}
	}
	for i := range packets[:min(len(packets), most)] {
		lines = append(lines, packetLine(&packets[i]))
	}
	if len(lines) == 0 {
		return []screen.Line{{screen.Dim.Text("No packets at this time.")}}
	}
	return lines
}

func packetLine(p *timeline.Packet) screen.Line {
	text := " not in the capture"
	if p.Captured {
		text = fmt.Sprintf(" frame %d, %s, %d B", p.Frame, p.Kind(), p.Size)
	}
	if p.HasRTT {
		text += fmt.Sprintf(", rtt %.0f ms", p.RTT)
	}
	return screen.Line{widget.DirectionSpan(p.Dir), screen.Dim.Text(text + ": "), widget.PacketSymbol(p.Fate()).Style.Text(string(p.Fate()))}
}

func tickLines(s *session.Session, t *timeline.Tick) []screen.Line {
	var lines []screen.Line
	if values := s.Conn.Index.Values(t); !values.IsZero() {
		buttons := values.Layout.WithRole(decode.RoleButtons)
		var line screen.Line
		if buttons >= 0 {
			keys := strings.ReplaceAll(words.Value(values, buttons), "+", " ")
			keys = widget.Choose(values.Known(buttons) && values.Raw[buttons] == 0, "no keys", keys)
			line = screen.Line{(screen.Client | screen.Bold).Text(keys), screen.Plain.Text("  ")}
		}
		lines = append(lines, append(line, widget.FieldSpans(values, func(i int) bool { return i == buttons })...))
	}
	if t.Shot != nil {
		lines = append(lines, shotLines(t.Shot, s.Conn.Index.Unit)...)
	}
	if t.Replay != nil {
		lines = append(lines, tamperLines(t.Replay.Tamper)...)
	}
	lines = append(lines, fateLine(s, t))
	if t.Conflict {
		lines = append(lines, screen.Line{screen.Error.Text("Its copies differ; this is the first.")})
	}
	if t.Replay != nil && t.Replay.Substituted {
		lines = append(lines, screen.Line{screen.Warning.Text(substitution(s.Conn.Traits.MissingInput))})
	} else if snapshot := s.Conn.Index.Applying(t); snapshot != nil && t.Captured() && t.Fate() != record.InputLost {
		verb := widget.Choose(snapshot.LastInput == t.Tick, "applied in", "passed by")
		lines = append(lines, screen.Line{screen.Dim.Textf("%s snapshot %d, frame %d", verb, snapshot.Tick, snapshot.Frame)})
	}
	return lines
}

func fateLine(s *session.Session, t *timeline.Tick) screen.Line {
	fate, how := t.Fate(), ""
	if !t.Captured() {
		fate, how = record.InputUnknown, "no captured packet carries it"
		if newest := s.Conn.Index.NewestInput(); !s.Conn.Ended && (newest == nil || t.Column > newest.Column) {
			how = "not settled so far"
		}
		for _, f := range s.Conn.Findings(s) {
			if f.Kind == record.KindInputLost && f.First <= t.Column && t.Column <= f.Last {
				fate = record.InputLost
			}
		}
	} else {
		frames := words.Plural(int(t.Sends), "frame ", "frames ") + words.Range(t.Frame, max(t.Frame, t.LastFrame))
		how = map[record.InputFate]string{
			record.InputDelivered: "frame %[2]d, its first packet",
			record.InputRecovered: "from the history in %[1]s",
			record.InputArrived:   "by which packet is not known; in %[1]s",
			record.InputLost:      "sent in %[1]s, none arrived",
			record.InputUnknown:   "sent in %[1]s, and no ack tells",
		}[fate]
		how = fmt.Sprintf(how, frames, t.Frame)
	}
	how += widget.Choose(t.Inferred, " (inferred)", "") + widget.Choose(t.Late, "; too late to be used", "")
	return screen.Line{widget.InputSymbol(fate).Style.Text(string(fate)), screen.Plain.Text(": " + how)}
}

func substitution(rule decode.MissingInputRule) string {
	switch rule {
	case decode.MissingRepeat:
		return "The server repeated its last input."
	case decode.MissingSkip:
		return "The server skipped this tick."
	case decode.MissingZero:
		return "The server stepped an empty input."
	default:
		return "The server went on without this input."
	}
}

func replayAt(s *session.Session) *timeline.Replay {
	if t := s.Tick(); t != nil {
		return t.Replay
	}
	return nil
}

func replayTitle(s *session.Session) screen.Line {
	title := screen.Line{screen.Bold.Text("replay")}
	if r := replayAt(s); r != nil && r.Status() != "" {
		title = append(title, widget.ReplaySymbol(r.Status()).Style.Textf(" %s", r.Status()))
	}
	return title
}

// Coordinate rounds halves away from zero, as the fields and the explanations beside it do.
func Coordinate(value float64) string {
	if math.Abs(value) >= 100 {
		return fmt.Sprintf("%7.1f", value)
	}
	return fmt.Sprintf("%7.3f", math.Round(value*1000)/1000)
}

// replayLines sets the three positions side by side. One that differs from the server's is starred.
func replayLines(s *session.Session) []screen.Line {
	r := replayAt(s)
	if r == nil {
		return []screen.Line{{screen.Dim.Text(widget.Choose(s.Conn.Ended, "No snapshot covers this tick.", "Not checked so far."))}}
	}
	var lines []screen.Line
	for _, row := range []struct {
		name screen.Span
		pos  *record.Position
	}{{screen.Client.Text("client"), r.Client}, {screen.Server.Text("server"), r.Server}, {screen.Replay.Text("replay"), r.Replayed}} {
		line := screen.Line{row.name}
		for axis := 0; row.pos != nil && axis < len(row.pos); axis++ {
			differs := r.Server != nil && row.pos[axis] != r.Server[axis]
			text := Coordinate(row.pos[axis])
			line = append(line, widget.Choose(differs, screen.Error|screen.Bold, screen.Plain).Text(widget.Choose(axis == 0, " ", "")+text+widget.Choose(differs, "*", " ")))
		}
		if row.pos == nil {
			line = append(line, screen.Faint.Text("  not known for this tick"))
		}
		lines = append(lines, line)
	}
	if r.Correction > 0 {
		cheated := r.Tamper != nil && len(r.Tamper.Failed) > 0
		why := widget.Choose(r.Explained && !cheated, ", through an event that it had not yet seen", "")
		lines = append(lines, screen.Line{widget.Choose(r.Explained, screen.Dim, screen.Warning).Textf("The client was off by %s%s.", words.Quantity(r.Correction, s.Conn.Index.Unit), why)})
	}
	if r.Reason != "" {
		lines = append(lines, screen.Line{screen.Dim.Textf("Unverified: %s.", r.Reason)})
	}
	return lines
}
