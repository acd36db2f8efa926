package screen

import (
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func plain(s *Screen) string { return ansi.Strip(s.Render(NewTheme(NoColour))) }

func TestPrint(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"abcdef", "abcdef"},
		{"abcdefg", "abcde…"},
		{"abcdef  ", "abcdef"},
		{"日本語", "日本語"},
		{"日本語a", "日本 …"},
		{"a日本語", "a日本…"},
		{"\x1b[m", `\x1b[m`},
		{"e\u0301🎉", "e\u0301🎉"},
	} {
		s := New(6, 1)
		s.Area().Print(0, 0, Plain.Text(c.text))
		if plain(s) != c.want {
			t.Errorf("%q is drawn as %q, want %q", c.text, plain(s), c.want)
		}
	}
}

func TestCoveringHalfOfAWideGlyphBlanksTheOther(t *testing.T) {
	for x, want := range []string{"x 本", " x本"} {
		s := New(4, 1)
		s.Area().Print(0, 0, Plain.Text("日本"))
		s.Area().Put(x, 0, 'x', Plain)
		if plain(s) != want {
			t.Errorf("x at %d gives %q, want %q", x, plain(s), want)
		}
	}
}

func awkwardText() *rapid.Generator[string] {
	parts := []string{"a", "word", " ", "日", "🎉", "👩‍👧", "❤️", "🇯🇵", "\u0301", "\u200d", "\x1b[2J", "\n", "\t", "\u009b", "\xff", "\u202e"}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 20), func(p []string) string { return strings.Join(p, "") })
}

func TestNothingOverflowsOrControlsTheTerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, place := rapid.IntRange(0, 20).Draw(t, "width"), rapid.IntRange(-3, 22)
		s := New(width, 3)
		for range 5 {
			area := s.Area().Sub(place.Draw(t, "x"), 0, place.Draw(t, "w"), 3)
			area.Print(place.Draw(t, "from"), rapid.IntRange(-1, 3).Draw(t, "y"), Bold.Text(awkwardText().Draw(t, "text")))
		}
		for line := range strings.SplitSeq(plain(s), "\n") {
			if max(ansi.StringWidth(line), ansi.StringWidthWc(line)) > width || strings.ContainsFunc(line, unicode.IsControl) {
				t.Fatalf("a window of %d has the line %q", width, line)
			}
		}
	})
}

func TestWrapKeepsTheWidthAndTheWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(4, 30).Draw(t, "width")
		text := rapid.StringMatching(`([a-z日本]{1,12} ){0,12}[a-z]`).Draw(t, "text")
		var joined strings.Builder
		for _, line := range Wrap(Line{Plain.Text(text)}, width, rapid.IntRange(0, 2).Draw(t, "hang")) {
			if Width(strings.TrimRight(line.String(), " ")) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
			joined.WriteString(line.String())
		}
		if got := strings.ReplaceAll(joined.String(), " ", ""); got != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("%q wraps to %q", text, got)
		}
	})
}

func TestFit(t *testing.T) {
	for text, want := range map[string]string{"ab": "ab  ", "abcd": "abcd", "abcde": "abc…", "日本語": "日… "} {
		if got := Fit(text, 4); got != want {
			t.Errorf("%q fits as %q, want %q", text, got, want)
		}
	}
}

func TestPointerGoesToTheTopmostAreaInItsOwnCoordinates(t *testing.T) {
	s := New(10, 10)
	var below, above []Pointer
	s.Area().OnPointer(func(p Pointer) { below = append(below, p) })
	s.Area().Sub(2, 3, 4, 4).OnPointer(func(p Pointer) { above = append(above, p) })
	for _, p := range []Pointer{{Click, 3, 5}, {Drag, 6, 5}, {Click, 10, 0}} {
		s.Point(p)
	}
	if len(above) != 1 || above[0] != (Pointer{Click, 1, 2}) || len(below) != 1 || below[0] != (Pointer{Drag, 6, 5}) {
		t.Errorf("the upper area got %v and the lower %v", above, below)
	}
}
