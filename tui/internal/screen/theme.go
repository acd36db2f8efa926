package screen

import (
	"fmt"
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Style is one ink, combined by | with any of the effects.
type Style uint8

// The inks, named for what they mean.
const (
	Plain Style = iota
	Dim
	Faint
	Accent
	Good
	Warning
	Error
	Client
	Server
	Replay

	inkMask Style = 1<<4 - 1
)

// The effects.
const (
	Bold Style = 1 << (iota + 4)
	// Selected is the background of the cursor, and Shaded that of a range or of
	// the cursor in a pane without the focus.
	Selected
	Shaded
	Inverse
)

// Text returns text in this style.
func (s Style) Text(text string) Span { return Span{text, s} }

// Textf returns formatted text in this style.
func (s Style) Textf(format string, args ...any) Span { return Span{fmt.Sprintf(format, args...), s} }

// Line returns a line of text in this style.
func (s Style) Line(text string) Line { return Line{s.Text(text)} }

// Linef returns a line of formatted text in this style.
func (s Style) Linef(format string, args ...any) Line { return Line{s.Textf(format, args...)} }

// Symbol is how one cell looks. The zero value is none.
type Symbol struct {
	Rune  rune
	Style Style
}

// Symbol returns a rune in this style.
func (s Style) Symbol(r rune) Symbol { return Symbol{r, s} }

// Palette is what the terminal can show.
type Palette uint8

// The palettes.
const (
	DarkBackground Palette = iota
	LightBackground
	// BasicColours are the terminal's own sixteen.
	BasicColours
	NoColour
)

// Theme holds the escape sequence of every style.
type Theme [256]string

// NewTheme returns the theme for a palette.
func NewTheme(palette Palette) *Theme {
	var theme Theme
	for style := range theme {
		theme[style] = sequence(Style(style), palette).String()
	}
	return &theme
}

func sequence(style Style, palette Palette) ansi.Style {
	out := ansi.Style{}.Reset()
	ink := style & inkMask
	if colour := inkColour(ink, palette); colour != nil {
		out = out.ForegroundColor(colour)
	} else if ink == Dim || ink == Faint {
		out = out.Faint()
	}
	if style&Bold != 0 {
		out = out.Bold()
	}
	hasShades := palette == DarkBackground || palette == LightBackground
	switch {
	case style&Inverse != 0, style&Selected != 0 && !hasShades:
		out = out.Reverse(true)
	case style&Selected != 0:
		out = out.BackgroundColor(pick(palette, "153", "24", ""))
	case style&Shaded != 0 && hasShades:
		out = out.BackgroundColor(pick(palette, "254", "237", ""))
	case style&Shaded != 0:
		out = out.Underline(true)
	}
	return out
}

func inkColour(ink Style, palette Palette) color.Color {
	switch ink {
	case Dim:
		return pick(palette, "241", "248", "")
	case Faint:
		return pick(palette, "247", "241", "")
	case Accent:
		return pick(palette, "25", "75", "4")
	case Good:
		return pick(palette, "28", "114", "2")
	case Warning:
		return pick(palette, "130", "221", "3")
	case Error:
		return pick(palette, "160", "203", "1")
	case Client:
		return pick(palette, "30", "80", "6")
	case Server:
		return pick(palette, "91", "177", "5")
	case Replay:
		return pick(palette, "166", "215", "3")
	default:
		return nil
	}
}

func pick(palette Palette, light, dark, basic string) color.Color {
	if number := [...]string{dark, light, basic, ""}[palette]; number != "" {
		return lipgloss.Color(number)
	}
	return nil
}
