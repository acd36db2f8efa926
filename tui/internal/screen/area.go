package screen

// Area is a rectangle of a screen, with coordinates of its own. What is drawn
// outside it is dropped.
type Area struct {
	W, H int

	screen *Screen
	x, y   int
}

func (a Area) holds(x, y int) bool { return x >= 0 && y >= 0 && x < a.W && y < a.H }

// Sub returns the part of a rectangle that lies in the area.
func (a Area) Sub(x, y, w, h int) Area {
	left, top := min(max(x, 0), a.W), min(max(y, 0), a.H)
	right, bottom := min(max(x+w, left), a.W), min(max(y+h, top), a.H)
	return Area{screen: a.screen, x: a.x + left, y: a.y + top, W: right - left, H: bottom - top}
}

// Row returns one row.
func (a Area) Row(y int) Area { return a.Sub(0, y, a.W, 1) }

// SplitY returns the first rows and the others.
func (a Area) SplitY(rows int) (top, bottom Area) {
	rows = max(rows, 0)
	return a.Sub(0, 0, a.W, rows), a.Sub(0, rows, a.W, a.H)
}

// SplitX returns the first columns and the others.
func (a Area) SplitX(columns int) (left, right Area) {
	columns = max(columns, 0)
	return a.Sub(0, 0, columns, a.H), a.Sub(columns, 0, a.W, a.H)
}

// Padded leaves out a column on each side.
func (a Area) Padded() Area { return a.Sub(1, 0, a.W-2, a.H) }

// Put draws a rune of the program's own that is one cell wide.
func (a Area) Put(x, y int, r rune, style Style) {
	if a.holds(x, y) {
		a.screen.set(a.x+x, a.y+y, cell{r: r, style: style})
	}
}

// PutSymbol draws a symbol, unless it is none.
func (a Area) PutSymbol(x, y int, symbol Symbol) {
	if symbol.Rune != 0 {
		a.Put(x, y, symbol.Rune, symbol.Style)
	}
}

// Fill draws a rune in every cell.
func (a Area) Fill(r rune, style Style) {
	for y := range a.H {
		for x := range a.W {
			a.Put(x, y, r, style)
		}
	}
}

// Apply adds effects to every cell.
func (a Area) Apply(effects Style) {
	for y := range a.H {
		for x := range a.W {
			a.screen.cells[(a.y+y)*a.screen.width+a.x+x].style |= effects
		}
	}
}

// Print draws spans from a cell on, ending in an ellipsis if they do not fit.
// It returns the column after them.
func (a Area) Print(x, y int, spans ...Span) int {
	if y < 0 || y >= a.H {
		return x
	}
	for _, span := range spans {
		for glyph, width := range glyphs(span.Text) {
			if x+width > a.W {
				if glyph == " " {
					continue
				}
				a.Put(a.W-1, y, '…', span.Style)
				return a.W
			}
			for i := 0; i < width && x >= 0; i++ {
				a.screen.set(a.x+x+i, a.y+y, cell{text: glyph, style: span.Style, covered: i > 0})
			}
			x += width
		}
	}
	return x
}

// PrintRight draws spans so that they end at the right edge, and returns their first column.
func (a Area) PrintRight(y int, spans ...Span) int {
	x := max(0, a.W-Line(spans).Width())
	a.Print(x, y, spans...)
	return x
}

// Lines draws one line to a row.
func (a Area) Lines(lines []Line) {
	for y, line := range lines[:min(len(lines), a.H)] {
		a.Print(0, y, line...)
	}
}

// Paragraphs draws lines wrapped to the area's width, and returns the rows they take.
func (a Area) Paragraphs(lines ...Line) int {
	wrapped := WrapAll(lines, a.W)
	a.Lines(wrapped)
	if len(wrapped) > a.H {
		a.Put(a.W-1, a.H-1, '…', Dim)
	}
	return len(wrapped)
}

// Box draws a border with a title, and returns the area inside it. The box
// that has the focus has a heavy border.
func (a Area) Box(focused bool, title ...Span) Area {
	if a.W < 4 || a.H < 2 {
		return a.Sub(0, 0, 0, 0)
	}
	border, style := []rune("─│╭╮╰╯"), Faint
	if focused {
		border, style = []rune("━┃┏┓┗┛"), Accent
	}
	a.Row(0).Fill(border[0], style)
	a.Row(a.H-1).Fill(border[0], style)
	a.Sub(0, 0, 1, a.H).Fill(border[1], style)
	a.Sub(a.W-1, 0, 1, a.H).Fill(border[1], style)
	for i, corner := range border[2:] {
		a.Put(i%2*(a.W-1), i/2*(a.H-1), corner, style)
	}
	if len(title) > 0 {
		top := a.Sub(1, 0, a.W-2, 1)
		x := top.Print(0, 0, Plain.Text(" "))
		x = top.Print(x, 0, title...)
		top.Print(x, 0, Plain.Text(" "))
	}
	return a.Sub(2, 1, a.W-4, a.H-2)
}

// OnPointer asks for the mouse gestures over the area.
func (a Area) OnPointer(handle func(Pointer)) {
	a.screen.targets = append(a.screen.targets, target{a, handle})
}
