package widget

import (
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

const (
	DescribeAdvice = "No decoder recognises this flow. Describe its format (see docs/describe-a-protocol.md) and add --protocol game.yaml."
)

// SeveritySpan formats a severity's symbol and a text.
func SeveritySpan(severity record.Severity, format, text string) screen.Span {
	s := SeveritySymbol(severity)
	return s.Style.Textf(format, s.Rune, text)
}

func InputSymbol(fate record.InputFate) screen.Symbol {
	switch fate {
	case record.InputDelivered, record.InputArrived:
		return screen.Symbol{'•', screen.Good}
	case record.InputRecovered:
		return screen.Symbol{'r', screen.Warning}
	case record.InputLost:
		return screen.Symbol{'x', screen.Error | screen.Bold}
	case record.InputUnknown:
		return screen.Symbol{'◦', screen.Dim}
	}
	return screen.Symbol{}
}

func PacketSymbol(fate record.PacketFate) screen.Symbol {
	switch fate {
	case record.PacketDelivered:
		return screen.Symbol{'•', screen.Good}
	case record.PacketLostAfter, record.PacketLostBefore:
		return screen.Symbol{'x', screen.Error}
	case record.PacketMissing:
		return screen.Symbol{'m', screen.Warning}
	case record.PacketUncaptured:
		return screen.Symbol{'u', screen.Accent}
	case record.PacketUnknown:
		return screen.Symbol{'◦', screen.Dim}
	}
	return screen.Symbol{}
}

func ReplaySymbol(status record.ReplayStatus) screen.Symbol {
	switch status {
	case record.ReplayVerified:
		return screen.Symbol{'•', screen.Good}
	case record.ReplayUnverified:
		return screen.Symbol{'◦', screen.Dim}
	case record.ReplayDesync:
		return screen.Symbol{'≠', screen.Error | screen.Bold}
	}
	return screen.Symbol{}
}

func DirectionSpan(dir decode.Direction) screen.Span {
	if dir == decode.ClientToServer {
		return screen.Client.Text("→ c2s")
	}
	return screen.Server.Text("← s2c")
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
