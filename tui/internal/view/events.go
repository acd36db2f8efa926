package view

import (
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// eventsView follows each reliable event from its first send to its ack.
type eventsView struct {
	list   widget.List
	header widget.Header[timeline.Event]
	chosen session.Memo[eventRowsKey, []timeline.Event]
}

type eventRowsKey struct {
	version session.IndexVersion
	sorting widget.Sorting[timeline.Event]
}

func (*eventsView) Tab() session.Tab { return session.Tab{Title: "Events"} }

func (v *eventsView) Prepare(s *session.Session) {
	if v.header.TakeClick() && len(v.rows(s)) > 0 {
		v.list.Selected = 0
		v.pick(s, 0)
	}
	v.selectAtCursor(s)
}

func (v *eventsView) rows(s *session.Session) []timeline.Event {
	filtered := s.FilterFor(record.TypeEvent) != nil
	if !filtered && v.header.By == nil {
		return s.Conn.Index.Events
	}
	return v.chosen.Get(eventRowsKey{s.Conn.Version(), v.header.Sorting}, func() []timeline.Event {
		var rows []timeline.Event
		for _, event := range s.Conn.Index.Events {
			if event.Matched || !filtered {
				rows = append(rows, event)
			}
		}
		v.header.Sort(rows)
		return rows
	})
}

// selectAtCursor selects the first event from the cursor on, and returns it or nil.
func (v *eventsView) selectAtCursor(s *session.Session) *record.Event {
	rows := v.rows(s)
	if len(rows) == 0 {
		return nil
	}
	row := v.list.Selected
	if row >= 0 && row < len(rows) && rows[row].Time == s.Cursor.Time {
		return rows[row].Event
	}
	from := s.Cursor.Time
	if s.Cursor.Frame == 0 {
		from = s.Conn.Index.Edge(s.Column())
	}
	v.list.Selected = rowFrom(rows, from, s.Cursor.Frame, func(e timeline.Event) (float64, int64) { return e.Time, e.Frame })
	return rows[v.list.Selected].Event
}

func (v *eventsView) pick(s *session.Session, row int) {
	event := v.rows(s)[row]
	s.MoveTo(event.Time, event.Frame)
}

func (v *eventsView) Act(s *session.Session, a keymap.Action) bool {
	moved := v.list.Move(a, len(v.rows(s)))
	if moved {
		v.pick(s, v.list.Selected)
		if a == keymap.ToEnd {
			s.Follow()
		}
		return true
	}
	if a != keymap.Open {
		return false
	}
	event := v.selectAtCursor(s)
	if event == nil {
		return false
	}
	s.MoveTo(event.Time, event.Frame)
	s.Show(session.PacketsTab)
	return true
}

func (*eventsView) Hints(*session.Session) []keymap.Hint {
	return []keymap.Hint{
		keymap.HintFor("event", keymap.Up, keymap.Down),
		keymap.HintFor("its packet", keymap.Open),
		keymap.HintFor("filter", keymap.EditFilter),
		keymap.HintFor("go to", keymap.GoTo),
		keymap.HintFor("copy", keymap.CopyText),
	}
}

func (v *eventsView) Selected(s *session.Session) string {
	event := v.selectAtCursor(s)
	if event == nil {
		return ""
	}
	return event.Name + "\n" + widget.PlainText(eventLines(s.Conn.Index, event, 0))
}

func (v *eventsView) Draw(s *session.Session, area screen.Area) {
	event := v.selectAtCursor(s)
	if event == nil {
		why := "None was sent in this connection, or the protocol has none that can be decoded."
		if len(s.Conn.Index.Events) > 0 {
			why = "No event matches the filter."
		}
		drawAbsence(s, area, "reliable events", why)
		return
	}
	rows := v.rows(s)
	top, bottom := area.SplitY(area.H - min(max(7, area.H/4), area.H/2))
	header, body := top.SplitY(1)
	// The bars are to the scale of the rows that can be on show.
	var slowest float64
	longestName := 0
	for _, e := range rows[max(0, v.list.Selected-area.H):min(len(rows), v.list.Selected+area.H)] {
		slowest = max(slowest, e.AckTime()-e.Time)
		longestName = max(longestName, screen.Width(e.Name))
	}
	table := widget.FitTable(area.W-1, eventColumns(s.Conn.Connection, slowest, longestName, area.W)...)
	table.DrawHeader(header, &v.header)
	v.list.Draw(body, len(rows), true,
		func(i int, line screen.Area) { table.DrawRow(line, rows[i]) },
		func(i int) { v.pick(s, i) })

	box := bottom.Box(false, screen.Bold.Text(event.Name), screen.Dim.Textf("  event %d, %d of %d", event.ID, v.list.Selected+1, len(rows)))
	box.Paragraphs(eventLines(s.Conn.Index, event, min(box.W, widget.ProseWidth)-10)...)
}

const waitBarWidth = 16

var (
	eventsByTime  = widget.Ascending("time", func(e timeline.Event) float64 { return e.Time })
	eventsByFrame = widget.Ascending("frame", func(e timeline.Event) int64 { return e.Frame })
	eventsByID    = widget.Ascending("id", func(e timeline.Event) int64 { return e.ID })
	eventsByName  = widget.Ascending("name", func(e timeline.Event) string { return e.Name })
	eventsBySends = widget.Descending("sends", func(e timeline.Event) int { return e.Sends })
	eventsByFate  = widget.Ascending("fate", func(e timeline.Event) string { return eventFateCell(e).String() })
	eventsByWait  = widget.Descending("wait", func(e timeline.Event) float64 { return e.AckTime() - e.Time })
)

func eventColumns(c *record.Connection, slowest float64, longestName, width int) []widget.Column[timeline.Event] {
	type row = timeline.Event
	nameWidth := min(max(10, longestName), 16)
	if width >= widget.ProseWidth {
		nameWidth = 18
	}
	return []widget.Column[row]{
		{Title: "time", Order: eventsByTime, Width: timeWidth(c), Flush: true, Cell: func(e row) screen.Line { return screen.Plain.Line(words.ExactClock(e.Time)) }},
		{Title: "frame", Order: eventsByFrame, Width: frameWidth(c), Flush: true, Optional: 2, Cell: func(e row) screen.Line { return screen.Plain.Linef("%d", e.Frame) }},
		{Width: 5, Cell: func(e row) screen.Line { return screen.Line{directionSpan(e.Dir)} }},
		{Title: "id", Order: eventsByID, Width: 5, Flush: true, Optional: 3, Cell: func(e row) screen.Line { return screen.Plain.Linef("%d", e.ID) }},
		{Title: "event", Order: eventsByName, Width: nameWidth, Cell: func(e row) screen.Line { return screen.Bold.Line(e.Name) }},
		{Title: "sends", Order: eventsBySends, Width: 5, Flush: true, Cell: func(e row) screen.Line { return screen.Plain.Linef("%d", e.Sends) }},
		{Title: "fate", Order: eventsByFate, Width: 9, Cell: eventFateCell},
		{Title: "to ack", Order: eventsByWait, Width: 7, Flush: true, Cell: waitCell},
		{Width: waitBarWidth, Optional: 4, Cell: func(e row) screen.Line { return waitBar(e, slowest) }},
		{Title: "content", Width: 26, Grows: true, Cell: func(e row) screen.Line { return eventContent(e.Event) }},
	}
}

func eventFateCell(e timeline.Event) screen.Line {
	switch {
	case e.Fate == record.EventLost:
		return screen.Error.Line(string(e.Fate))
	case e.Blocked != nil:
		return screen.Warning.Line("blocked")
	case e.Fate == record.EventDelivered:
		return screen.Plain.Line(string(e.Fate))
	}
	return screen.Dim.Line(string(e.Fate))
}

func waitCell(e timeline.Event) screen.Line {
	if e.AckDelay == nil {
		return screen.Warning.Line("no ack")
	}
	return screen.Plain.Line(words.Seconds(e.AckTime() - e.Time))
}

func waitBar(e timeline.Event, slowest float64) screen.Line {
	share := min(max((e.AckTime()-e.Time)/max(slowest, 0.001), 0), 1)
	bar := "●" + strings.Repeat("─", int(share*(waitBarWidth-2)))
	if e.AckDelay != nil {
		bar += "┤"
	}
	return screen.Replay.Line(bar)
}
