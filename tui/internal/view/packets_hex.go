package view

import (
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// hexDump is the pane of bytes. It shows the buffer that the selected field lies in.
type hexDump struct {
	data                        []byte
	buffer, offset, top, perRow int
	rows                        int
}

// hexWidth returns the width of a row: its offset, its bytes in hex, and as text.
func hexWidth(perRow int) int { return 6 + 3*perRow + 1 + perRow }

func (h *hexDump) Act(a keymap.Action, tree *fieldTree) bool {
	page := h.perRow * max(1, h.rows-1)
	distance, ok := map[keymap.Action]int{
		keymap.Left: -1, keymap.Right: 1, keymap.Up: -h.perRow, keymap.Down: h.perRow, keymap.PageUp: -page, keymap.PageDown: page, keymap.ToStart: -len(h.data), keymap.ToEnd: len(h.data),
	}[a]
	if ok {
		h.moveTo(h.offset+distance, tree)
	}
	return ok
}

func (h *hexDump) moveTo(offset int, tree *fieldTree) {
	h.offset = max(0, min(offset, len(h.data)-1))
	tree.reveal(h.buffer, h.offset)
}

func (h *hexDump) Draw(area screen.Area, tree *fieldTree, focused bool, focus func()) {
	field := &decode.Node{}
	if row := tree.Selected(); row != nil && row.node != nil {
		field = row.node
	}
	buffer := tree.detail.Tree.Buffers[field.Buffer]
	h.data, h.buffer = buffer.Data, field.Buffer
	if !focused {
		h.offset = field.Start / 8
	}
	h.offset = max(0, min(h.offset, len(h.data)-1))

	area = area.Box(focused, append(screen.Line{screen.Bold.Text(buffer.Name), screen.Dim.Textf(" %d B", len(h.data))}, fieldPlace(field)...)...)
	h.rows, h.perRow = area.H, 16
	for h.perRow > 4 && hexWidth(h.perRow) > area.W {
		h.perRow /= 2
	}
	row := h.offset / h.perRow
	h.top = max(0, min(max(h.top, row-area.H+1), row, (len(h.data)-1)/h.perRow+1-area.H))
	for y := 0; y < area.H && (h.top+y)*h.perRow < len(h.data); y++ {
		h.drawRow(area.Row(y), (h.top+y)*h.perRow, field, focused)
	}
	area.OnPointer(func(p screen.Pointer) {
		focus()
		switch p.Gesture {
		case screen.WheelUp:
			h.Act(keymap.Up, tree)
		case screen.WheelDown:
			h.Act(keymap.Down, tree)
		default:
			x := widget.Choose(p.X > 6+3*h.perRow, p.X-7-3*h.perRow, (p.X-6)/3)
			h.moveTo((h.top+p.Y)*h.perRow+min(max(x, 0), h.perRow-1), tree)
		}
	})
}

func (h *hexDump) drawRow(area screen.Area, start int, field *decode.Node, focused bool) {
	area.Print(0, 0, screen.Faint.Textf("%04x", start))
	for i, b := range h.data[start:min(start+h.perRow, len(h.data))] {
		style, bit := widget.Choose(b == 0, screen.Dim, screen.Plain), 8*(start+i)
		switch {
		case field.Start <= bit && bit+8 <= field.End:
			style = screen.Bold | screen.Selected
		case field.Start < bit+8 && bit < field.End && field.Start < field.End:
			// The field has only some of this byte's bits; the title says which.
			style = screen.Warning | screen.Bold | screen.Shaded
		}
		if focused && start+i == h.offset {
			style = screen.Accent | screen.Bold | screen.Inverse
		}
		area.Print(6+3*i, 0, style.Textf("%02x", b))
		area.Put(7+3*h.perRow+i, 0, widget.Choose(b >= ' ' && b <= '~', rune(b), '·'), style)
	}
}

// fieldPlace says where a field lies. One that splits bytes is also drawn as a
// mask over them, in the order in which the protocol reads bits.
func fieldPlace(field *decode.Node) screen.Line {
	if field.End <= field.Start {
		return nil
	}
	if field.Start%8 == 0 && field.End%8 == 0 {
		return screen.Line{screen.Dim.Textf("  %s: %s %s", field.Name, words.Plural((field.End-field.Start)/8, "byte", "bytes"),
			words.Range(int64(field.Start/8), int64(field.End/8-1)))}
	}
	line := screen.Line{screen.Dim.Textf("  %s: %s %s ", field.Name, words.Plural(field.End-field.Start, "bit", "bits"),
		words.Range(int64(field.Start), int64(field.End-1)))}
	const longest = 32
	if field.End-field.Start > longest {
		return line
	}
	var mask strings.Builder
	for bit := field.Start / 8 * 8; bit < (field.End+7)/8*8; bit++ {
		mask.WriteString(widget.Choose(bit%8 == 0, " ", "") + widget.Choose(bit >= field.Start && bit < field.End, "■", "·"))
	}
	return append(line, screen.Warning.Text(mask.String()))
}
