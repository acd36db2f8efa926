package tui

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// proseWidth keeps sentences readable in a wide window.
const proseWidth = 110

const (
	describeAdvice = "No decoder recognises this flow. Describe its format (see docs/describe-a-protocol.md) and add --protocol game.yaml."
	noBytes        = "This report holds decoded records only, without the packets' bytes."
)

// symbol is how one cell of a lane looks. The rune alone tells the states apart.
type symbol struct {
	r     rune
	style screen.Style
}

func (s symbol) with(text string) screen.Span { return s.style.Textf("%c %s", s.r, text) }

func severitySymbol(severity record.Severity) symbol {
	switch severity {
	case record.SeverityError:
		return symbol{'✖', screen.Error}
	case record.SeverityWarning:
		return symbol{'▲', screen.Warning}
	default:
		return symbol{'i', screen.Accent}
	}
}

// severitySpan formats a severity's symbol and a text.
func severitySpan(severity record.Severity, format, text string) screen.Span {
	s := severitySymbol(severity)
	return s.style.Textf(format, s.r, text)
}

func findingTitle(f *record.Finding) screen.Span {
	return severitySymbol(f.Severity).with(string(f.Kind))
}

func inputSymbol(fate record.InputFate) symbol {
	switch fate {
	case record.InputDelivered, record.InputArrived:
		return symbol{'•', screen.Good}
	case record.InputRecovered:
		return symbol{'r', screen.Warning}
	case record.InputLost:
		return symbol{'x', screen.Error | screen.Bold}
	case record.InputUnknown:
		return symbol{'◦', screen.Dim}
	}
	return symbol{}
}

func packetSymbol(fate record.PacketFate) symbol {
	switch fate {
	case record.PacketDelivered:
		return symbol{'•', screen.Good}
	case record.PacketLostAfter, record.PacketLostBefore:
		return symbol{'x', screen.Error}
	case record.PacketMissing:
		return symbol{'m', screen.Warning}
	case record.PacketUncaptured:
		return symbol{'u', screen.Accent}
	case record.PacketUnknown:
		return symbol{'◦', screen.Dim}
	}
	return symbol{}
}

func replaySymbol(status record.ReplayStatus) symbol {
	switch status {
	case record.ReplayVerified:
		return symbol{'•', screen.Good}
	case record.ReplayUnverified:
		return symbol{'◦', screen.Dim}
	case record.ReplayDesync:
		return symbol{'≠', screen.Error | screen.Bold}
	}
	return symbol{}
}

func directionSpan(dir decode.Direction) screen.Span {
	if dir == decode.ClientToServer {
		return screen.Client.Text("→ c2s")
	}
	return screen.Server.Text("← s2c")
}

func connectionName(c *record.Connection) string {
	if c.Player != "" {
		return c.Player
	}
	return c.Client.String()
}

// connectionLabel numbers a connection as the go-to prompt does, where # is a finding.
func connectionLabel(c *record.Connection) string {
	return fmt.Sprintf("c%d %s", c.Conn, connectionName(c))
}

// meter draws a share of the given width.
func meter(share float64, width int) string {
	filled := min(max(int(math.Round(share*float64(width))), 0), max(width, 0))
	return strings.Repeat("━", filled) + strings.Repeat("┄", max(0, width-filled))
}

// bar draws a part of a whole that would fill the given width.
func bar(part, whole int64, width int) string {
	if whole <= 0 || width <= 0 {
		return ""
	}
	return strings.Repeat("▆", int(math.Round(min(max(float64(part)/float64(whole), 0), 1)*float64(width))))
}

// beside sets two columns of lines next to each other.
func beside(left, right []screen.Line, leftWidth int) []screen.Line {
	lines := make([]screen.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		gap := screen.Plain.Text(strings.Repeat(" ", max(1, leftWidth-lines[i].Width())))
		lines[i] = slices.Concat(lines[i], screen.Line{gap}, line)
	}
	return lines
}

// labelled is a line that starts with a label, under whose end it wraps.
func labelled(label string, width int, spans ...screen.Span) screen.Line {
	return append(screen.Line{screen.Dim.Textf("%-*s  ", width, label)}, spans...)
}

// fieldSpans lists the known fields but those to skip, as names and values.
func fieldSpans(fields decode.Fields, skip func(i int) bool) (line screen.Line) {
	for i := range fields.Raw {
		if skip == nil || !skip(i) {
			name := choose(line == nil, "", "  ") + fields.Layout.Fields[i].Name
			line = append(line, screen.Dim.Text(name+" "), screen.Plain.Text(words.Value(fields, i)))
		}
	}
	return line
}

func plainText(lines []screen.Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = strings.TrimRight(line.String(), " ")
	}
	return strings.Join(texts, "\n")
}

func firstLine(text string) string {
	line, _, more := strings.Cut(text, "\n")
	return line + choose(more, " …", "")
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
