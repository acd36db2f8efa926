package view

import (
	"sort"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// EventsView follows each reliable event from its first send to its ack.
type EventsView struct {
	list  widget.List
	shown session.Memo[session.IndexVersion, []timeline.Event]
}

func (*EventsView) Title() string                { return "Events" }
func (v *EventsView) Prepare(s *session.Session) { v.event(s) }

func (v *EventsView) rows(s *session.Session) []timeline.Event {
	if s.FilterFor(record.TypeEvent) == nil {
		return s.Conn.Index.Events
	}
	return v.shown.Get(s.Conn.Version(), func() (rows []timeline.Event) {
		for _, event := range s.Conn.Index.Events {
			if event.Matched {
				rows = append(rows, event)
			}
		}
		return rows
	})
}

// event returns the first event from the cursor on, or nil, and selects its row.
func (v *EventsView) event(s *session.Session) *record.Event {
	rows := v.rows(s)
	if len(rows) == 0 {
		return nil
	}
	if row := v.list.Selected; row < 0 || row >= len(rows) || rows[row].Time != s.Cursor.Time {
		from := widget.Choose(s.Cursor.Frame == 0, s.Conn.Index.Edge(s.Column()), s.Cursor.Time)
		v.list.Selected = sort.Search(len(rows)-1, func(i int) bool { return rows[i].Time >= from })
	}
	return rows[v.list.Selected].Event
}

func (v *EventsView) pick(s *session.Session, row int) {
	event := v.rows(s)[row]
	s.MoveTo(event.Time, event.Frame)
}

func (v *EventsView) Act(s *session.Session, a keymap.Action) bool {
	switch {
	case v.list.Move(a, len(v.rows(s))):
		v.pick(s, v.list.Selected)
		s.FollowIf(a == keymap.ToEnd)
	case a == keymap.Open && v.event(s) != nil:
		v.pick(s, v.list.Selected)
		s.Show(session.PacketsID)
	default:
		return false
	}
	return true
}

func (*EventsView) Hints(*session.Session) []keymap.Hint {
	return []keymap.Hint{keymap.HintFor("event", keymap.Up, keymap.Down), keymap.HintFor("its packet", keymap.Open), keymap.HintFor("filter", keymap.EditFilter), keymap.HintFor("go to", keymap.GoTo), keymap.HintFor("copy", keymap.CopyText)}
}

func (v *EventsView) Selected(s *session.Session) string {
	if event := v.event(s); event != nil {
		return event.Name + "\n" + widget.PlainText(eventLines(s.Conn.Index, event, 0))
	}
	return ""
}

func (v *EventsView) Draw(s *session.Session, area screen.Area) {
	rows, event := v.rows(s), v.event(s)
	if event == nil {
		why := widget.Choose(len(s.Conn.Index.Events) > 0, "No event matches the filter.",
			"None was sent in this connection, or the protocol has none that can be decoded.")
		drawAbsence(s, area, "reliable events", why)
		return
	}
	top, bottom := area.SplitY(area.H - min(max(7, area.H/4), area.H/2))
	header, body := top.SplitY(1)
	var slowest float64
	for _, e := range rows[max(0, v.list.Selected-area.H):min(len(rows), v.list.Selected+area.H)] {
		slowest = max(slowest, e.AckTime()-e.Time)
	}
	columns := widget.FitTable(area.W-1, eventColumns(s, slowest, area.W >= widget.ProseWidth)...)
	columns.DrawHeader(header)
	v.list.Draw(body, len(rows), true, func(i int, line screen.Area) { columns.DrawRow(line, rows[i]) }, func(i int) { v.pick(s, i) })

	box := bottom.Box(false, screen.Bold.Text(event.Name), screen.Dim.Textf("  event %d, %d of %d", event.ID, v.list.Selected+1, len(rows)))
	box.Paragraphs(eventLines(s.Conn.Index, event, min(box.W, widget.ProseWidth)-10)...)
}

func eventColumns(s *session.Session, slowest float64, wide bool) []widget.Column[timeline.Event] {
	type row = timeline.Event
	const barWidth = 16
	return []widget.Column[row]{
		{Title: "time", Width: len(words.ExactClock(s.Conn.EndTime)), Flush: true, Cell: func(e row) screen.Line { return screen.Plain.Linef("%s", words.ExactClock(e.Time)) }},
		{Title: "frame", Width: max(5, len(strconv.FormatInt(s.Conn.LastFrame, 10))), Flush: true, Optional: 2, Cell: func(e row) screen.Line { return screen.Plain.Linef("%d", e.Frame) }},
		{Width: 5, Cell: func(e row) screen.Line { return screen.Line{widget.DirectionSpan(e.Dir)} }},
		{Title: "id", Width: 5, Flush: true, Optional: 3, Cell: func(e row) screen.Line { return screen.Plain.Linef("%d", e.ID) }},
		{Title: "event", Width: widget.Choose(wide, 18, 10), Cell: func(e row) screen.Line { return widget.CellIf(true, screen.Bold, "%s", e.Name) }},
		{Title: "sends", Width: 5, Flush: true, Cell: func(e row) screen.Line { return screen.Plain.Linef("%d", e.Sends) }},
		{Title: "to ack", Width: 7, Flush: true, Cell: func(e row) screen.Line {
			if e.AckDelay == nil {
				return widget.CellIf(true, screen.Warning, "no ack")
			}
			return screen.Plain.Linef("%s", words.Duration(session.Duration(e.AckTime()-e.Time)))
		}},
		{Width: barWidth, Optional: 4, Cell: func(e row) screen.Line {
			length := int(min(max((e.AckTime()-e.Time)/max(slowest, 0.001), 0), 1) * (barWidth - 2))
			return widget.CellIf(true, screen.Replay, "●%s%s", strings.Repeat("─", length), widget.Choose(e.AckDelay != nil, "┤", ""))
		}},
		{Title: "content", Width: 26, Grows: true, Cell: func(e row) screen.Line { return eventContent(e.Event) }},
	}
}

func eventContent(event *record.Event) screen.Line {
	fields := widget.FieldSpans(event.Fields, func(i int) bool {
		return event.Text != nil && *event.Text != "" && event.Fields.TextAt(i) == *event.Text
	})
	if event.Text == nil {
		return fields
	}
	return append(screen.Line{screen.Plain.Text("“" + *event.Text + "”  ")}, fields...)
}

// eventLines tells an event's way, and draws it too if there is a width for that.
func eventLines(index *timeline.Index, event *record.Event, width int) []screen.Line {
	end := timeline.Event{Event: event}.AckTime()
	sends := widget.Labelled("sent in", 8)
	var copies []*timeline.Packet
	for _, frame := range event.Frames {
		span := screen.Plain.Textf("%d ", frame)
		if p := index.PacketOfFrame(frame, event.Time); p != nil {
			copies, end = append(copies, p), max(end, p.Time)
			if p.Fate().Lost() {
				span = screen.Error.Textf("%d(lost) ", frame)
			}
		}
		sends = append(sends, span)
	}
	sends = append(sends, widget.CellIf(event.Sends > len(event.Frames), screen.Dim, "and %d more", event.Sends-len(event.Frames))...)

	ack := screen.Warning.Text("no ack is in the capture")
	if event.AckDelay != nil {
		ack = screen.Plain.Textf("by the %s in frame %d, %.1f ms after it was first sent", words.Receiver(event.Dir), event.AckFrame, *event.AckDelay)
	}
	lines := []screen.Line{widget.Labelled("acked", 8, ack), sends}
	if width > 2 && end > event.Time {
		lines = append([]screen.Line{widget.Labelled("way", 8, eventTrack(event, copies, end, width)...)}, lines...)
	}
	if content := eventContent(event); content != nil {
		lines = append(lines, widget.Labelled("content", 8, content...))
	}
	return lines
}

func eventTrack(event *record.Event, copies []*timeline.Packet, end float64, width int) screen.Line {
	track := make(screen.Line, width)
	for i := range track {
		track[i] = screen.Faint.Text("─")
	}
	place := func(time float64) int {
		return min(max(int((time-event.Time)/(end-event.Time)*float64(width-1)), 0), width-1)
	}
	for _, p := range copies {
		track[place(p.Time)] = widget.Choose(p.Fate().Lost(), screen.Error.Text("x"), screen.Replay.Text("●"))
	}
	if event.AckDelay != nil {
		track[place(timeline.Event{Event: event}.AckTime())] = (screen.Good | screen.Bold).Text("┤")
	}
	return track
}
