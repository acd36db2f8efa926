// Package screen is a grid of terminal cells to draw on. Drawing is clipped to an
// [Area] and all text is made printable, so nothing that a view draws can
// overflow a line or reach the terminal as an escape sequence.
package screen

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Screen is one frame.
type Screen struct {
	width, height int
	cells         []cell
	targets       []target
}

// cell is blank if it has neither rune nor text.
type cell struct {
	text string
	r    rune
	// covered says that the glyph to the left is wide.
	covered bool
	style   Style
}

// Gesture is something done with the mouse.
type Gesture uint8

// The gestures.
const (
	Click Gesture = iota
	Drag
	WheelUp
	WheelDown
)

// Pointer is a gesture at a cell.
type Pointer struct {
	Gesture Gesture
	X, Y    int
}

type target struct {
	area   Area
	handle func(Pointer)
}

// New returns a blank screen.
func New(width, height int) *Screen {
	width, height = max(0, width), max(0, height)
	return &Screen{width: width, height: height, cells: make([]cell, width*height)}
}

// Area returns the whole screen.
func (s *Screen) Area() Area { return Area{screen: s, W: s.width, H: s.height} }

// Point hands a gesture to the topmost area under it that asked for it.
func (s *Screen) Point(p Pointer) {
	for _, t := range slices.Backward(s.targets) {
		if x, y := p.X-t.area.x, p.Y-t.area.y; t.area.holds(x, y) {
			t.handle(Pointer{p.Gesture, x, y})
			return
		}
	}
}

// Render returns the frame as lines with escape sequences.
func (s *Screen) Render(theme *Theme) string {
	var out strings.Builder
	out.Grow(2 * len(s.cells))
	for y := range s.height {
		if y > 0 {
			out.WriteByte('\n')
		}
		row := s.cells[y*s.width : (y+1)*s.width]
		for len(row) > 0 && row[len(row)-1] == (cell{}) {
			row = row[:len(row)-1]
		}
		renderRow(&out, row, theme)
	}
	return out.String()
}

func renderRow(out *strings.Builder, row []cell, theme *Theme) {
	style := Plain
	for _, c := range row {
		if c.covered {
			continue
		}
		if c.style != style {
			style = c.style
			out.WriteString(theme[style])
		}
		switch {
		case c.text != "":
			out.WriteString(c.text)
		case c.r != 0:
			out.WriteRune(c.r)
		default:
			out.WriteByte(' ')
		}
	}
	if style != Plain {
		out.WriteString(ansi.ResetStyle)
	}
}

// set replaces a cell, and blanks what is left of a wide glyph that it was part of.
func (s *Screen) set(x, y int, c cell) {
	row := s.cells[y*s.width : (y+1)*s.width]
	if row[x].covered && !c.covered {
		for left := x - 1; left >= 0; left-- {
			start := !row[left].covered
			row[left] = cell{style: row[left].style}
			if start {
				break
			}
		}
	}
	for right := x + 1; right < len(row) && row[right].covered; right++ {
		row[right] = cell{style: row[right].style}
	}
	row[x] = c
}
