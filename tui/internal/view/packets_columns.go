package view

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

var (
	packetsByFrame     = widget.Ascending("frame", func(p *timeline.Packet) int64 { return p.Frame })
	packetsByTime      = widget.Ascending("time", func(p *timeline.Packet) float64 { return p.Time })
	packetsBySize      = widget.Descending("size", func(p *timeline.Packet) int32 { return p.Size })
	packetsByDelay     = widget.Descending("delay", func(p *timeline.Packet) float32 { return p.Delay })
	packetsByKind      = widget.Ascending("kind", (*timeline.Packet).Kind)
	packetsBySeq       = widget.Ascending("sequence", func(p *timeline.Packet) uint64 { return p.Seq })
	packetsByAck       = widget.Ascending("ack", func(p *timeline.Packet) uint64 { return p.Ack })
	packetsByFate      = widget.Descending("fate", (*timeline.Packet).FateRank)
	packetsByRoundTrip = widget.Descending("round trip", func(p *timeline.Packet) float32 { return p.RTT })
)

func packetColumns(c *session.Connection, width int) []widget.Column[*timeline.Packet] {
	type row = *timeline.Packet
	columns := []widget.Column[row]{
		{Title: "frame", Order: packetsByFrame, Width: frameWidth(c.Connection), Flush: true, Cell: frameCell},
		{Title: "time", Order: packetsByTime, Width: timeWidth(c.Connection), Flush: true, Cell: timeCell},
		{Width: 5, Cell: func(p row) screen.Line { return screen.Line{directionSpan(p.Dir)} }},
		{Title: "bytes", Order: packetsBySize, Width: 5, Flush: true,
			Cell: func(p row) screen.Line { return widget.CellIf(p.Captured, screen.Plain, "%d", p.Size) }},
	}
	if c.Index.HasDelay {
		delayFormat := "%.0f ms"
		if path := cmp.Or(c.C2S.Path, c.S2C.Path); path != nil && path.SplitAssumed {
			delayFormat = "~" + delayFormat
		}
		columns = append(columns, []widget.Column[row]{
			{Title: "other end", Width: 9, Flush: true,
				Cell: func(p row) screen.Line { return widget.CellIf(p.OtherFrame != 0, screen.Plain, "%d", p.OtherFrame) }},
			{Title: "delay", Order: packetsByDelay, Width: 7, Flush: true,
				Cell: func(p row) screen.Line { return widget.CellIf(p.OtherFrame != 0, screen.Plain, delayFormat, p.Delay) }},
		}...)
	}
	if !c.Recognised() {
		return columns
	}
	kindWidth := 10
	if width >= 130 || (width >= 100 && len(c.Index.Series) > 0) {
		kindWidth = 18
	}
	return append(columns, []widget.Column[row]{
		{Title: "kind", Order: packetsByKind, Width: kindWidth, Cell: kindCell},
		{Title: "seq", Order: packetsBySeq, Width: 5, Flush: true, Optional: 1,
			Cell: func(p row) screen.Line { return widget.CellIf(p.HasSeq, screen.Plain, "%d", p.Seq) }},
		{Title: "ack", Order: packetsByAck, Width: 5, Flush: true, Optional: 2,
			Cell: func(p row) screen.Line { return widget.CellIf(p.HasAck, screen.Plain, "%d", p.Ack) }},
		{Title: "fate", Order: packetsByFate, Width: 11,
			Cell: func(p row) screen.Line { return packetSymbol(p.Fate()).Style.Line(string(p.Fate())) }},
		{Title: "rtt", Order: packetsByRoundTrip, Width: 6, Flush: true, Optional: 3,
			Cell: func(p row) screen.Line { return widget.CellIf(p.HasRTT, screen.Plain, "%.0f ms", p.RTT) }},
		{Title: "acked in", Width: 8, Flush: true, Optional: 4,
			Cell: func(p row) screen.Line { return widget.CellIf(p.AckFrame != 0, screen.Dim, "%d", p.AckFrame) }},
		{Title: "carries", Width: 14, Grows: true,
			Cell: func(p row) screen.Line { return contentsCell(c.Index, p) }},
	}...)
}

func frameCell(p *timeline.Packet) screen.Line {
	if !p.Captured {
		return screen.Dim.Line("–")
	}
	return screen.Plain.Linef("%d", p.Frame)
}

func timeCell(p *timeline.Packet) screen.Line {
	if !p.Captured {
		return screen.Dim.Line(words.ExactClock(p.Time))
	}
	return screen.Plain.Line(words.ExactClock(p.Time))
}

func kindCell(p *timeline.Packet) screen.Line {
	if p.Kind() == "malformed" {
		return screen.Error.Line(p.Kind())
	}
	return screen.Plain.Line(p.Kind())
}

func contentsCell(index *timeline.Index, p *timeline.Packet) screen.Line {
	if !p.Captured {
		return screen.Dim.Line("not in the capture")
	}
	var line screen.Line
	if p.HasTicks {
		line = append(line, screen.Plain.Text(words.Range(p.FirstTick, p.Tick)+" "))
	}
	for i := index.SnapshotFrom(p.Time); i < len(index.Snapshots) && index.Snapshots[i].Time == p.Time; i++ {
		snapshot := &index.Snapshots[i]
		if snapshot.Frame != p.Frame {
			continue
		}
		line = append(line, screen.Plain.Textf("tick %d ", snapshot.Tick))
		if snapshot.HasLastInput {
			line = append(line, screen.Dim.Textf("after input %d ", snapshot.LastInput))
		}
	}
	var events []string
	for i := index.EventFrom(p.Time); i < len(index.Events) && index.Events[i].Time == p.Time; i++ {
		if event := index.Events[i]; event.Frame == p.Frame && !slices.Contains(events, event.Name) {
			line = append(line, screen.Replay.Textf("● %s ", event.Name))
			events = append(events, event.Name)
		}
	}
	line = append(line, carriedCalls(index, p, events)...)
	if p.Reordered {
		line = append(line, screen.Warning.Text("reordered "))
	}
	if p.Inferred {
		line = append(line, screen.Dim.Text("fate inferred"))
	}
	return line
}
