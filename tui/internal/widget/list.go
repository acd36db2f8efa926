// Package widget has the parts that views and dialogs are built from. None of
// them knows the session.
package widget

import (
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

const wheelRows = 3

// List is a selected row and the window of rows around it.
type List struct {
	Selected int

	top int
	// height is as last drawn.
	height int
}

// Target returns the row that an action leads to from another, if it is one that moves.
func (l *List) Target(a keymap.Action, from, rows int) (row int, ok bool) {
	return rowAfter(a, from, rows, l.height)
}

func rowAfter(a keymap.Action, from, rows, height int) (row int, ok bool) {
	page := max(1, height-1)
	distances := map[keymap.Action]int{
		keymap.Up: -1, keymap.Down: 1,
		keymap.PageUp: -page, keymap.PageDown: page,
		keymap.ToStart: -rows, keymap.ToEnd: rows,
	}
	distance, moves := distances[a]
	return max(0, min(from+distance, rows-1)), moves && rows > 0
}

// Move applies an action to the selection, and reports whether it is one that moves.
func (l *List) Move(a keymap.Action, rows int) bool {
	row, moves := l.Target(a, l.Selected, rows)
	l.Selected = row
	return moves
}

// Draw has each visible row drawn and shows the selection. pick is told of the
// row that the mouse selects.
func (l *List) Draw(area screen.Area, rows int, focused bool, drawRow func(i int, line screen.Area), pick func(i int)) {
	l.height = area.H
	l.Selected = min(l.Selected, rows-1)
	if l.Selected >= 0 {
		l.scrollToSelection()
	}
	l.top = max(0, min(l.top, rows-area.H))
	for y := range min(area.H, rows-l.top) {
		line := area.Row(y)
		drawRow(l.top+y, line.Sub(1, 0, line.W-1, 1))
		if l.top+y == l.Selected {
			highlight(line, focused)
		}
	}
	l.Selected = max(l.Selected, 0)

	area.OnPointer(func(p screen.Pointer) {
		if row := l.pointedAt(p, rows); row >= 0 && row < rows {
			l.Selected = row
			pick(row)
		}
	})
}

// scrollToSelection keeps a margin around the selection, and centres it after a jump.
func (l *List) scrollToSelection() {
	margin := min(2, (l.height-1)/2)
	jumped := l.Selected < l.top-l.height || l.Selected > l.top+l.height+margin
	if jumped {
		l.top = l.Selected - l.height/2
	}
	l.top = min(max(l.top, l.Selected+margin+1-l.height), l.Selected-margin)
}

func (l *List) pointedAt(p screen.Pointer, rows int) int {
	switch p.Gesture {
	case screen.WheelUp:
		return max(l.Selected-wheelRows, 0)
	case screen.WheelDown:
		return min(l.Selected+wheelRows, rows-1)
	default:
		return l.top + p.Y
	}
}

func highlight(line screen.Area, focused bool) {
	ink, background := screen.Faint, screen.Shaded
	if focused {
		ink, background = screen.Accent, screen.Selected
	}
	line.Put(0, 0, '▌', ink)
	line.Apply(background)
}
