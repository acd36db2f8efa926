package screen

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/tickscope/tickscope/internal/text/words"
)

// Span is text in one style. The text may be anything: it is made printable
// when it is drawn.
type Span struct {
	Text  string
	Style Style
}

// Line is a row of spans.
type Line []Span

// Width returns the number of cells that the line takes.
func (l Line) Width() (width int) {
	for _, span := range l {
		width += Width(span.Text)
	}
	return width
}

// String returns the line's text, made printable.
func (l Line) String() string {
	var out strings.Builder
	for _, span := range l {
		out.WriteString(words.Printable(span.Text))
	}
	return out.String()
}

// Width returns the number of cells that text takes.
func Width(text string) (width int) {
	for _, cells := range glyphs(text) {
		width += cells
	}
	return width
}

// Fit pads text to a width, or cuts it with an ellipsis.
func Fit(text string, width int) string {
	if cells := Width(text); cells <= width {
		return text + strings.Repeat(" ", width-cells)
	}
	var out strings.Builder
	for glyph, cells := range glyphs(text) {
		if cells >= width {
			break
		}
		out.WriteString(glyph)
		width -= cells
	}
	return out.String() + strings.Repeat("…", min(max(width, 0), 1)) + strings.Repeat(" ", max(width-1, 0))
}

// glyphs yields the printable form of text, with the width of each glyph.
func glyphs(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for text := words.Printable(text); text != ""; {
			glyph, width := firstGlyph(text)
			text = text[len(glyph):]
			if width > 0 && !yield(glyph, width) {
				return
			}
		}
	}
}

func firstGlyph(text string) (glyph string, width int) {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		if text[0] < ' ' {
			return text[:1], 0
		}
		return text[:1], 1
	}
	glyph, width = ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	if _, size := utf8.DecodeRuneInString(glyph); size < len(glyph) {
		// Terminals disagree on the width of joined emoji, but not on that of their parts.
		parts := 0
		for _, r := range glyph {
			parts += ansi.StringWidthWc(string(r))
		}
		if parts != width {
			return glyph[:size], ansi.StringWidthWc(glyph[:size])
		}
	}
	return glyph, width
}

// Wrap breaks a line at spaces into lines of at most the given width. All but
// the first are indented by hang cells.
func Wrap(line Line, width, hang int) []Line {
	if width < 2 || line.Width() <= width {
		return []Line{line}
	}
	hang = min(hang, width/2)
	lines, used := []Line{nil}, 0
	breakLine := func() {
		lines = append(lines, Plain.Line(strings.Repeat(" ", hang)))
		used = hang
	}
	add := func(text string, cells int, style Style) {
		lines[len(lines)-1] = append(lines[len(lines)-1], Span{text, style})
		used += cells
	}
	for _, span := range line {
		for word := range strings.SplitAfterSeq(span.Text, " ") {
			cells := Width(strings.TrimSuffix(word, " "))
			if cells <= width-hang {
				if cells > 0 && used+cells > width {
					breakLine()
				}
				if used+cells >= width {
					add(strings.TrimSuffix(word, " "), Width(word), span.Style)
				} else {
					add(word, Width(word), span.Style)
				}
				continue
			}
			for glyph, cells := range glyphs(word) {
				if used+cells > width {
					breakLine()
				}
				add(glyph, cells, span.Style)
			}
		}
	}
	return lines
}

// WrapAll wraps each line, keeping its indentation.
func WrapAll(lines []Line, width int) (wrapped []Line) {
	for _, line := range lines {
		hang := 0
		if len(line) > 1 && strings.HasSuffix(line[0].Text, "  ") {
			// A first span that ends in two spaces is a label.
			hang = Width(line[0].Text)
		}
		wrapped = append(wrapped, Wrap(line, width, hang)...)
	}
	return wrapped
}
