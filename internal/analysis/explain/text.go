package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tickscope/tickscope/internal/text/words"
)

// Text renders the explanation for a person, in lines of at most width columns
// where that leaves room for a few words. A width of 0 keeps each step on one line.
func (e *Explanation) Text(width int) string {
	const narrowest = 20
	wrap := func(text string, indent int) string {
		if width <= 0 {
			return text
		}
		return strings.ReplaceAll(ansi.Wrap(text, max(width-indent, narrowest), ""), "\n", "\n"+strings.Repeat(" ", indent))
	}
	var out strings.Builder
	out.WriteString(wrap(e.Title, 0) + "\n")
	several := slices.ContainsFunc(e.Steps, func(s Step) bool { return s.Conn != 0 && s.Conn != e.Steps[0].Conn })
	conn := 0
	for i, step := range e.Steps {
		newConn := step.Conn != conn && step.Conn != 0
		if i == 0 || step.Time < e.Steps[i-1].Time || newConn {
			out.WriteString("\n")
		}
		if newConn {
			conn = step.Conn
			if several || e.Finding == 0 {
				fmt.Fprintf(&out, "Connection %d\n", conn)
			}
		}
		lead := fmt.Sprintf("%8s  %-11s  ", words.Clock(step.Time), step.Basis)
		out.WriteString(lead + wrap(step.Sentence(), len(lead)) + "\n")
	}
	if e.Wireshark != (Wireshark{}) {
		out.WriteString("\n")
	}
	if e.Wireshark.Filter != "" {
		// It stays on one line, to be copied.
		out.WriteString("Wireshark filter: " + e.Wireshark.Filter + "\n")
	}
	if e.Wireshark.Note != "" {
		out.WriteString(wrap(e.Wireshark.Note, 0) + "\n")
	}
	return out.String()
}

// Sentence returns the step's text, with the finding that it states and its frames.
func (s *Step) Sentence() string {
	var notes []string
	switch {
	case s.Kind != "" && s.Finding != 0:
		notes = append(notes, fmt.Sprintf("finding %d, %s", s.Finding, s.Kind))
	case s.Kind != "":
		notes = append(notes, string(s.Kind))
	}
	frames := words.Strings(s.Frames...)
	if len(frames) > 4 {
		frames = []string{frames[0], frames[1], "...", frames[len(frames)-1]}
	}
	if len(frames) > 0 {
		notes = append(notes, words.Plural(len(frames), "frame ", "frames ")+words.Join(frames))
	}
	if len(notes) == 0 {
		return s.Text
	}
	return s.Text + " [" + strings.Join(notes, "; ") + "]"
}
