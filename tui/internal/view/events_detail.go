package view

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// eventContent gives an event's text, and then the fields that do not repeat it.
func eventContent(event *record.Event) screen.Line {
	fields := fieldSpans(event.Fields, func(i int) bool {
		return event.Text != nil && *event.Text != "" && event.Fields.TextAt(i) == *event.Text
	})
	if event.Text == nil {
		return fields
	}
	return append(screen.Plain.Line("“"+*event.Text+"”  "), fields...)
}

// eventLines tells an event's way, and draws it too if there is a width for that.
func eventLines(index *timeline.Index, event *record.Event, width int) []screen.Line {
	const labelWidth = 8
	end := timeline.Event{Event: event}.AckTime()
	sends := widget.Labelled("sent in", labelWidth)
	var copies []*timeline.Packet
	for _, frame := range event.Frames {
		span := screen.Plain.Textf("%d ", frame)
		if p := index.PacketOfFrame(frame, event.Time); p != nil {
			copies = append(copies, p)
			end = max(end, p.Time)
			if p.Fate().Lost() {
				span = screen.Error.Textf("%d(lost) ", frame)
			}
		}
		sends = append(sends, span)
	}
	if unlisted := event.Sends - len(event.Frames); unlisted > 0 {
		sends = append(sends, screen.Dim.Textf("and %d more", unlisted))
	}

	ack := screen.Warning.Text("no ack is in the capture")
	if event.AckDelay != nil {
		ack = screen.Plain.Textf("by the %s in frame %d, %.1f ms after it was first sent", words.Receiver(event.Dir), event.AckFrame, *event.AckDelay)
	}

	var lines []screen.Line
	if width > 2 && end > event.Time {
		lines = append(lines, widget.Labelled("way", labelWidth, eventTrack(event, copies, end, width)...))
	}
	if fate := eventFate(event); fate != nil {
		lines = append(lines, widget.Labelled("fate", labelWidth, fate...))
	}
	lines = append(lines, widget.Labelled("acked", labelWidth, ack), sends)
	if content := eventContent(event); content != nil {
		lines = append(lines, widget.Labelled("content", labelWidth, content...))
	}
	return lines
}

// eventFate returns nil unless there is more to say than the ack does.
func eventFate(event *record.Event) screen.Line {
	switch {
	case event.Fate == record.EventLost:
		return screen.Error.Line("lost, and never sent again")
	case event.Blocked != nil && event.BlockedBy != nil:
		line := screen.Warning.Linef("arrived, and waited %s for event %d", words.Seconds(*event.Blocked/1000), *event.BlockedBy)
		if event.Inferred {
			line = append(line, screen.Dim.Text(" (inferred)"))
		}
		return line
	case event.Fate == record.EventDelivered && event.AckDelay == nil:
		return screen.Plain.Line("delivered: a packet that carried it was acked")
	}
	return nil
}

func eventTrack(event *record.Event, copies []*timeline.Packet, end float64, width int) screen.Line {
	track := slices.Repeat(screen.Faint.Line("─"), width)
	place := func(time float64) int {
		return min(max(int((time-event.Time)/(end-event.Time)*float64(width-1)), 0), width-1)
	}
	for _, p := range copies {
		send := screen.Replay.Text("●")
		if p.Fate().Lost() {
			send = screen.Error.Text("x")
		}
		track[place(p.Time)] = send
	}
	if event.AckDelay != nil {
		track[place(timeline.Event{Event: event}.AckTime())] = (screen.Good | screen.Bold).Text("┤")
	}
	return track
}
