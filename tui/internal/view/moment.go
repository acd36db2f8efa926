package view

import (
	"fmt"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/fates"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/tamperscore"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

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
	const most = 6
	index := s.Conn.Index
	from := index.Edge(s.Column())
	to := max(from, index.Edge(s.Column()+1))
	events := index.Events[index.EventFrom(from):index.EventFrom(to)]
	packets := index.Packets[index.PacketFrom(from):index.PacketFrom(to)]
	if !s.Conn.Recognised() {
		return []screen.Line{screen.Plain.Line(words.Count(len(packets), "packet"))}
	}

	var lines []screen.Line
	if t := s.Tick(); t != nil {
		lines = tickLines(s, t)
	} else if len(index.Ticks) > 0 {
		lines = append(lines, screen.Dim.Line("The capture has no input at this time."))
	}
	lines = append(lines, messageLines(index, index.RarestCalls(from, to, most), events[:min(len(events), most)])...)
	for i := range packets[:min(len(packets), most)] {
		lines = append(lines, packetLine(&packets[i]))
	}
	if len(lines) == 0 {
		return []screen.Line{screen.Dim.Line("No packets at this time.")}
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
	return screen.Line{directionSpan(p.Dir), screen.Dim.Text(text + ": "), packetSymbol(p.Fate()).Style.Text(string(p.Fate()))}
}

func tickLines(s *session.Session, t *timeline.Tick) []screen.Line {
	index := s.Conn.Index
	var lines []screen.Line
	if values := index.Values(t); !values.IsZero() {
		lines = append(lines, inputLine(values))
	}
	if t.Shot != nil {
		lines = append(lines, shotLines(t.Shot, index.Unit)...)
	}
	if t.Replay != nil {
		lines = append(lines, tamperLines(t.Replay.Tamper)...)
	}
	lines = append(lines, fateLine(s, t))
	if t.Conflict {
		lines = append(lines, screen.Error.Line("Its copies differ; this is the first."))
	}
	if t.Replay != nil && t.Replay.Substituted {
		return append(lines, screen.Warning.Line(fates.Substitution(s.Conn.Traits.MissingInput)))
	}
	if snapshot := index.Applying(t); snapshot != nil && t.Captured() && t.Fate() != record.InputLost {
		verb := "passed by"
		if snapshot.LastInput == t.Tick {
			verb = "applied in"
		}
		lines = append(lines, screen.Dim.Linef("%s snapshot %d, frame %d", verb, snapshot.Tick, snapshot.Frame))
	}
	return lines
}

// inputLine gives an input's keys, and then its other fields.
func inputLine(values decode.Fields) screen.Line {
	buttons := values.Layout.WithRole(decode.RoleButtons)
	others := fieldSpans(values, func(i int) bool { return i == buttons })
	if buttons < 0 {
		return others
	}
	keys := strings.ReplaceAll(words.Value(values, buttons), "+", " ")
	if values.Known(buttons) && values.Raw[buttons] == 0 {
		keys = "no keys"
	}
	return append(screen.Line{(screen.Client | screen.Bold).Text(keys), screen.Plain.Text("  ")}, others...)
}

func fateLine(s *session.Session, t *timeline.Tick) screen.Line {
	var input fates.Input
	if t.Captured() {
		input = fates.OfCaptured(t)
	} else {
		newest := s.Conn.Index.NewestInput()
		pending := !s.Conn.Ended() && (newest == nil || t.Column > newest.Column)
		input = fates.OfUncaptured(t, s.Findings(), pending)
	}
	return screen.Line{inputSymbol(input.Fate).Style.Text(string(input.Fate)), screen.Plain.Text(": " + input.How)}
}

// tamperLines gives a score above zero, and the checks that a claim failed.
func tamperLines(tamper *record.Tamper) []screen.Line {
	if tamper == nil || (tamper.Score == 0 && len(tamper.Failed) == 0) {
		return nil
	}
	style := screen.Warning
	if tamper.Score > record.TamperThreshold {
		style = screen.Error
	}
	lines := []screen.Line{{style.Textf("tamper score %.1f", tamper.Score), screen.Dim.Textf(" (threshold %d)", record.TamperThreshold)}}
	for _, f := range tamper.Failed {
		lines = append(lines, screen.Line{style.Textf("%s: ", f.Check), screen.Plain.Text(tamperscore.Describe(&f))})
	}
	return lines
}
