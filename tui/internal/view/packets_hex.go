package view

import (
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/analysis/headers"
	"github.com/tickscope/tickscope/internal/stream/infer"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// hexDump is the pane of bytes. It shows the buffer that the selected field lies in.
type hexDump struct {
	data   []byte
	buffer int
	// offset is the selected byte, and top the first row on show.
	offset, top int
	// rows and perRow are as last drawn.
	rows, perRow int
	// kinds is the map of the first bytes, in an unrecognised flow.
	kinds []infer.Kind
}

// A row has its offset, its bytes in hex from hexStart on, and then as text.
const hexStart = 6

func textStart(perRow int) int { return hexStart + 3*perRow + 1 }
func hexWidth(perRow int) int  { return textStart(perRow) + perRow }

func (h *hexDump) act(a keymap.Action, tree *fieldTree) bool {
	page := h.perRow * max(1, h.rows-1)
	distances := map[keymap.Action]int{
		keymap.Left: -1, keymap.Right: 1,
		keymap.Up: -h.perRow, keymap.Down: h.perRow,
		keymap.PageUp: -page, keymap.PageDown: page,
		keymap.ToStart: -len(h.data), keymap.ToEnd: len(h.data),
	}
	distance, moves := distances[a]
	if moves {
		h.moveTo(h.offset+distance, tree)
	}
	return moves
}

func (h *hexDump) moveTo(offset int, tree *fieldTree) {
	h.offset = max(0, min(offset, len(h.data)-1))
	tree.reveal(h.buffer, h.offset)
}

func (h *hexDump) point(p screen.Pointer, tree *fieldTree) {
	switch p.Gesture {
	case screen.WheelUp:
		h.act(keymap.Up, tree)
	case screen.WheelDown:
		h.act(keymap.Down, tree)
	default:
		column := (p.X - hexStart) / 3
		if p.X >= textStart(h.perRow) {
			column = p.X - textStart(h.perRow)
		}
		h.moveTo((h.top+p.Y)*h.perRow+min(max(column, 0), h.perRow-1), tree)
	}
}

func (h *hexDump) draw(area screen.Area, tree *fieldTree, focused bool, takeFocus func()) {
	field := &decode.Node{}
	if row := tree.selected(); row != nil && row.node != nil {
		field = row.node
	}
	buffer := tree.detail.Tree.Buffers[field.Buffer]
	h.data = buffer.Data
	h.buffer = field.Buffer
	if !focused {
		h.offset = field.Start / 8
	}
	h.offset = max(0, min(h.offset, len(h.data)-1))

	title := screen.Line{screen.Bold.Text(buffer.Name), screen.Dim.Textf(" %d B", len(h.data))}
	area = area.Box(focused, append(title, fieldPlace(field)...)...)
	h.kinds = mappedKinds(tree.detail.Inferred, h.data)
	if len(h.kinds) > 0 && area.H > 1 {
		area.Print(0, area.H-1, byteMapLegend(h.kinds)...)
		area, _ = area.SplitY(area.H - 1)
	}
	h.rows = area.H
	h.perRow = 16
	for h.perRow > 4 && hexWidth(h.perRow) > area.W {
		h.perRow /= 2
	}
	row := h.offset / h.perRow
	allRows := (len(h.data)-1)/h.perRow + 1
	h.top = max(0, min(max(h.top, row-area.H+1), row, allRows-area.H))
	for y := 0; y < area.H && (h.top+y)*h.perRow < len(h.data); y++ {
		h.drawRow(area.Row(y), (h.top+y)*h.perRow, field, focused)
	}
	area.OnPointer(func(p screen.Pointer) {
		takeFocus()
		h.point(p, tree)
	})
}

func (h *hexDump) drawRow(area screen.Area, start int, field *decode.Node, focused bool) {
	area.Print(0, 0, screen.Faint.Textf("%04x", start))
	for i, b := range h.data[start:min(start+h.perRow, len(h.data))] {
		style := byteStyle(b, start+i, field)
		if start+i < len(h.kinds) && !touchesByte(field, start+i) {
			style = kindStyles[h.kinds[start+i]]
		}
		if focused && start+i == h.offset {
			style = screen.Accent | screen.Bold | screen.Inverse
		}
		text := '·'
		if b >= ' ' && b <= '~' {
			text = rune(b)
		}
		area.Print(hexStart+3*i, 0, style.Textf("%02x", b))
		// The map's letters have a column beside the text if there is room, and else follow their bytes.
		if start+i < len(h.kinds) {
			kind := h.kinds[start+i]
			if mapStart := hexWidth(h.perRow) + 2; mapStart+h.perRow <= area.W {
				area.Put(mapStart+i, 0, headers.Letter(kind), kindStyles[kind])
			} else if kind != infer.Constant && kind != infer.Varied {
				area.Put(hexStart+3*i+2, 0, headers.Letter(kind), screen.Faint)
			}
		}
		area.Put(textStart(h.perRow)+i, 0, text, style)
	}
}

func byteStyle(b byte, offset int, field *decode.Node) screen.Style {
	switch bit := 8 * offset; {
	case field.Start <= bit && bit+8 <= field.End:
		return screen.Bold | screen.Selected
	case field.Start < field.End && touchesByte(field, offset):
		// The field has only some of this byte's bits; the title says which.
		return screen.Warning | screen.Bold | screen.Shaded
	case b == 0:
		return screen.Dim
	}
	return screen.Plain
}

func touchesByte(field *decode.Node, offset int) bool {
	return field.Start < 8*offset+8 && field.End > 8*offset
}

// fieldPlace says where a field lies. One that splits bytes is also drawn as a
// mask over them, in the order in which the protocol reads bits.
func fieldPlace(field *decode.Node) screen.Line {
	size := field.End - field.Start
	if size <= 0 {
		return nil
	}
	if field.Start%8 == 0 && field.End%8 == 0 {
		return screen.Dim.Linef("  %s: %s %s", field.Name, words.Plural(size/8, "byte", "bytes"), words.Range(int64(field.Start/8), int64(field.End/8-1)))
	}
	line := screen.Dim.Linef("  %s: %s %s ", field.Name, words.Plural(size, "bit", "bits"), words.Range(int64(field.Start), int64(field.End-1)))
	const longestMask = 32
	if size > longestMask {
		return line
	}
	var mask strings.Builder
	for bit := field.Start / 8 * 8; bit < (field.End+7)/8*8; bit++ {
		if bit%8 == 0 {
			mask.WriteString(" ")
		}
		if bit >= field.Start && bit < field.End {
			mask.WriteString("■")
		} else {
			mask.WriteString("·")
		}
	}
	return append(line, screen.Warning.Text(mask.String()))
}
