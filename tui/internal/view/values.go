package view

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

var directions = [2]decode.Direction{decode.ClientToServer, decode.ServerToClient}

func directionSpan(dir decode.Direction) screen.Span {
	if dir == decode.ClientToServer {
		return screen.Client.Text("→ c2s")
	}
	return screen.Server.Text("← s2c")
}

func positionText(pos *record.Position) string {
	if pos == nil {
		return ""
	}
	return fmt.Sprintf("%.2f, %.2f, %.2f", pos[0], pos[1], pos[2])
}

func distanceText(distance float64, unit string) string {
	return words.Quantity(math.Round(distance*100)/100, cmp.Or(unit, "units"))
}

// fieldSpans lists fields on one line, but for those to skip.
func fieldSpans(fields decode.Fields, skip func(i int) bool) screen.Line {
	var line screen.Line
	gap := ""
	for i := range fields.Raw {
		if !skip(i) {
			line = append(line, screen.Dim.Text(gap+fields.Layout.Fields[i].Name+" "), screen.Plain.Text(words.Value(fields, i)))
			gap = "  "
		}
	}
	return line
}

// fieldLines gives each field a line, with the values aligned.
func fieldLines(fields decode.Fields, room int) []screen.Line {
	// A few long names must not push every value onto a line of its own.
	const longestName, usualValue = 18, 11
	width := 0
	for i := range fields.Raw {
		width = max(width, min(len(fields.Layout.Fields[i].Name), longestName, room-usualValue))
	}
	var lines []screen.Line
	for i := range fields.Raw {
		lines = append(lines, widget.Labelled(fields.Layout.Fields[i].Name, width, screen.Plain.Text(words.Value(fields, i))))
	}
	return lines
}

func incidentLine(in *incident.Incident) screen.Line {
	side := string(in.Side)
	return screen.Line{
		(screen.Warning | screen.Bold).Textf("◈ %s%s-side incident. ", strings.ToUpper(side[:1]), side[1:]),
		screen.Plain.Text(in.Message),
	}
}

// timeWidth and frameWidth are those of the columns in a list of a connection's records.
func timeWidth(c *record.Connection) int { return len(words.ExactClock(c.EndTime)) }

func frameWidth(c *record.Connection) int { return max(len("frame"), len(fmt.Sprint(c.LastFrame))) }
