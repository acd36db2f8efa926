package widget

import (
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// Pager scrolls lines of text.
type Pager struct {
	top int
	// rows and height are as last drawn.
	rows, height int
}

// Scroll applies an action, and reports whether it is one that scrolls.
func (p *Pager) Scroll(a keymap.Action) bool {
	top, scrolls := rowAfter(a, p.top, max(1, p.rows-p.height+1), p.height)
	p.top = top
	return scrolls
}

// Rewind goes back to the first line.
func (p *Pager) Rewind() { p.top = 0 }

// Draw wraps the lines, and says at the end of the area if there are more.
func (p *Pager) Draw(area screen.Area, lines []screen.Line) {
	lines = screen.WrapAll(lines, area.W)
	p.rows, p.height = len(lines), area.H
	p.top = max(0, min(p.top, p.rows-area.H))
	area.Lines(lines[p.top:])
	if more := p.rows - p.top - area.H; more > 0 && area.H > 1 {
		last := area.Row(area.H - 1)
		last.Fill(' ', screen.Plain)
		last.Print(0, 0, screen.Accent.Textf("↓ %d more lines", more+1))
	}
	area.OnPointer(func(pointer screen.Pointer) {
		switch pointer.Gesture {
		case screen.WheelUp:
			p.top -= wheelRows
		case screen.WheelDown:
			p.top += wheelRows
		default:
		}
	})
}
