package widget

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// ProseWidth keeps sentences readable in a wide window.
const ProseWidth = 110

// DrawMessage fills an area that has nothing else to show with paragraphs.
func DrawMessage(area screen.Area, lines ...screen.Line) {
	area.Sub(2, 1, min(area.W-4, ProseWidth), area.H).Paragraphs(lines...)
}

// DrawFacts puts lines in a box. It cuts long ones rather than lose the first few to wrapping.
func DrawFacts(area screen.Area, title screen.Line, lines []screen.Line) {
	const essential = 3
	box := area.Box(false, title...)
	rows := make([]screen.Line, 0, box.H)
	for i, line := range lines {
		wrapped := screen.WrapAll(lines[i:i+1], box.W)
		essentialLeft := max(0, min(len(lines), essential)-i-1)
		if len(rows)+len(wrapped)+essentialLeft <= box.H {
			rows = append(rows, wrapped...)
		} else {
			rows = append(rows, line)
		}
	}
	box.Lines(rows)
}

// Beside sets two columns of lines next to each other.
func Beside(left, right []screen.Line, leftWidth int) []screen.Line {
	lines := make([]screen.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		gap := screen.Plain.Line(strings.Repeat(" ", max(1, leftWidth-lines[i].Width())))
		lines[i] = slices.Concat(lines[i], gap, line)
	}
	return lines
}

// Labelled is a line that starts with a label, under whose end it wraps.
func Labelled(label string, width int, spans ...screen.Span) screen.Line {
	return append(screen.Dim.Linef("%-*s  ", width, label), spans...)
}

// PlainText returns lines without their styles, for the clipboard.
func PlainText(lines []screen.Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = strings.TrimRight(line.String(), " ")
	}
	return strings.Join(texts, "\n")
}

// HintLine takes as many hints as fit.
func HintLine(hints []keymap.Hint, width int) screen.Line {
	var line screen.Line
	gap := ""
	for _, h := range hints {
		next := screen.Line{screen.Accent.Text(gap + h.Keys), screen.Dim.Text(" " + h.Does)}
		if line.Width()+next.Width() <= width {
			line = append(line, next...)
			gap = "  "
		}
	}
	return line
}
