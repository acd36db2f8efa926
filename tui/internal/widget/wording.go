package widget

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

// ProseWidth keeps sentences readable in a wide window.
const ProseWidth = 110

const (
	DescribeAdvice = "No decoder recognises this flow. Describe its format (see docs/describe-a-protocol.md) and add --protocol game.yaml."
	NoBytes        = "This report holds decoded records only, without the packets' bytes."
)

// Symbol is how one cell of a lane looks. The rune alone tells the states apart.
type Symbol struct {
	R     rune
	Style screen.Style
}

func (s Symbol) with(text string) screen.Span { return s.Style.Textf("%c %s", s.R, text) }

func SeveritySymbol(severity record.Severity) Symbol {
	switch severity {
	case record.SeverityError:
		return Symbol{'✖', screen.Error}
	case record.SeverityWarning:
		return Symbol{'▲', screen.Warning}
	default:
		return Symbol{'i', screen.Accent}
	}
}

// SeveritySpan formats a severity's symbol and a text.
func SeveritySpan(severity record.Severity, format, text string) screen.Span {
	s := SeveritySymbol(severity)
	return s.Style.Textf(format, s.R, text)
}

func FindingTitle(f *record.Finding) screen.Span {
	return SeveritySymbol(f.Severity).with(string(f.Kind))
}

func InputSymbol(fate record.InputFate) Symbol {
	switch fate {
	case record.InputDelivered, record.InputArrived:
		return Symbol{'•', screen.Good}
	case record.InputRecovered:
		return Symbol{'r', screen.Warning}
	case record.InputLost:
		return Symbol{'x', screen.Error | screen.Bold}
	case record.InputUnknown:
		return Symbol{'◦', screen.Dim}
	}
	return Symbol{}
}

func PacketSymbol(fate record.PacketFate) Symbol {
	switch fate {
	case record.PacketDelivered:
		return Symbol{'•', screen.Good}
	case record.PacketLostAfter, record.PacketLostBefore:
		return Symbol{'x', screen.Error}
	case record.PacketMissing:
		return Symbol{'m', screen.Warning}
	case record.PacketUncaptured:
		return Symbol{'u', screen.Accent}
	case record.PacketUnknown:
		return Symbol{'◦', screen.Dim}
	}
	return Symbol{}
}

func ReplaySymbol(status record.ReplayStatus) Symbol {
	switch status {
	case record.ReplayVerified:
		return Symbol{'•', screen.Good}
	case record.ReplayUnverified:
		return Symbol{'◦', screen.Dim}
	case record.ReplayDesync:
		return Symbol{'≠', screen.Error | screen.Bold}
	}
	return Symbol{}
}

func DirectionSpan(dir decode.Direction) screen.Span {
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

// ConnectionLabel numbers a connection as the go-to prompt does, where # is a finding.
func ConnectionLabel(c *record.Connection) string {
	return fmt.Sprintf("c%d %s", c.Conn, connectionName(c))
}

// Meter draws a share of the given width.
func Meter(share float64, width int) string {
	filled := min(max(int(math.Round(share*float64(width))), 0), max(width, 0))
	return strings.Repeat("━", filled) + strings.Repeat("┄", max(0, width-filled))
}

// Bar draws a part of a whole that would fill the given width.
func Bar(part, whole int64, width int) string {
	if whole <= 0 || width <= 0 {
		return ""
	}
	return strings.Repeat("▆", int(math.Round(min(max(float64(part)/float64(whole), 0), 1)*float64(width))))
}

// Beside sets two columns of lines next to each other.
func Beside(left, right []screen.Line, leftWidth int) []screen.Line {
	lines := make([]screen.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		gap := screen.Plain.Text(strings.Repeat(" ", max(1, leftWidth-lines[i].Width())))
		lines[i] = slices.Concat(lines[i], screen.Line{gap}, line)
	}
	return lines
}

// Labelled is a line that starts with a label, under whose end it wraps.
func Labelled(label string, width int, spans ...screen.Span) screen.Line {
	return append(screen.Line{screen.Dim.Textf("%-*s  ", width, label)}, spans...)
}

// FieldSpans lists the known fields but those to skip, as names and values.
func FieldSpans(fields decode.Fields, skip func(i int) bool) (line screen.Line) {
	for i := range fields.Raw {
		if skip == nil || !skip(i) {
			name := Choose(line == nil, "", "  ") + fields.Layout.Fields[i].Name
			line = append(line, screen.Dim.Text(name+" "), screen.Plain.Text(words.Value(fields, i)))
		}
	}
	return line
}

func PlainText(lines []screen.Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = strings.TrimRight(line.String(), " ")
	}
	return strings.Join(texts, "\n")
}

func FirstLine(text string) string {
	line, _, more := strings.Cut(text, "\n")
	return line + Choose(more, " …", "")
}

func Choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
