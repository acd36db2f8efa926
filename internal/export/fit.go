package export

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// columnGap is the number of spaces between two columns.
const columnGap = 2

// textColumn is a column's title, followed by its cells.
type textColumn []string

func (c textColumn) width() (widest int) {
	for _, cell := range c {
		widest = max(widest, ansi.StringWidth(cell))
	}
	return widest
}

func tableWidth(columns []textColumn) int {
	width := -columnGap
	for _, c := range columns {
		width += columnGap + c.width()
	}
	return width
}

// writeColumns writes a table. If it is wider than width, and that is not 0, a server,
// protocol or map that all rows share goes in a line beneath it. The columns that still
// do not fit go in further tables, which each repeat the first column.
func writeColumns(out *strings.Builder, columns []textColumn, width int) {
	if width == 0 || tableWidth(columns) <= width {
		writeAligned(out, columns)
		return
	}
	var alike []string
	part := []textColumn{columns[0]}
	for _, c := range columns[1:] {
		title, cells := c[0], c[1:]
		isName := slices.Contains([]string{"server", "protocol", "map"}, title)
		if isName && !slices.ContainsFunc(cells, func(cell string) bool { return cell != cells[0] }) {
			alike = append(alike, title+" "+cells[0])
			continue
		}
		if len(part) > 1 && tableWidth(part)+columnGap+c.width() > width {
			writeAligned(out, part)
			out.WriteString("\n")
			part = part[:1]
		}
		part = append(part, c)
	}
	writeAligned(out, part)
	if len(alike) > 0 {
		out.WriteString("In every row: " + strings.Join(alike, ", ") + "\n")
	}
}

func writeAligned(out *strings.Builder, columns []textColumn) {
	lines := make([]string, len(columns[0]))
	for _, c := range columns {
		width := c.width() + columnGap
		for row, cell := range c {
			lines[row] += cell + strings.Repeat(" ", width-ansi.StringWidth(cell))
		}
	}
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// wrapLines breaks the lines that are wider than width, unless that is 0. It breaks at
// spaces, since a hyphen is mostly part of a flag or a range.
func wrapLines(text string, width int) string {
	if width == 0 {
		return text
	}
	// Any character must fit behind the indent.
	const narrowest = 20
	width = max(width, narrowest)
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		indent := hangingIndent(line, width)
		for ansi.StringWidth(line) > width {
			head := ansi.Truncate(line, width, "")
			if space := strings.LastIndex(line[:len(head)+1], " "); space > len(indent) {
				head = line[:space]
			}
			out.WriteString(strings.TrimRight(head, " ") + "\n")
			line = indent + strings.TrimLeft(line[len(head):], " ")
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// hangingIndent returns what a line's continuations start with.
func hangingIndent(line string, width int) string {
	const pastID, slightly = 5, 2
	content := strings.TrimLeft(line, " ")
	indent := len(line) - len(content)
	if strings.HasPrefix(content, "#") {
		indent += pastID
	}
	return strings.Repeat(" ", min(max(indent, slightly), width/2))
}
