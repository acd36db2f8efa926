package widget

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// NoBytes says why a stored report has no packets to show or to save.
const NoBytes = "This report holds decoded records only, without the packets' bytes."

// SeveritySymbol returns the mark of a finding.
func SeveritySymbol(severity record.Severity) screen.Symbol {
	switch severity {
	case record.SeverityError:
		return screen.Error.Symbol('✖')
	case record.SeverityWarning:
		return screen.Warning.Symbol('▲')
	default:
		return screen.Accent.Symbol('i')
	}
}

// FindingTitle returns a finding's mark and kind.
func FindingTitle(f *record.Finding) screen.Span {
	mark := SeveritySymbol(f.Severity)
	return mark.Style.Textf("%c %s", mark.Rune, f.Kind)
}

// ConnectionLabel numbers a connection as the go-to prompt does, where # is a finding.
func ConnectionLabel(c *record.Connection) string {
	return fmt.Sprintf("c%d %s", c.Conn, cmp.Or(c.Player, c.Client.String()))
}

// ExplanationLines sets out an explanation, which is nil while it is being worked out.
func ExplanationLines(story *explain.Explanation, err error) []screen.Line {
	switch {
	case err != nil:
		return []screen.Line{screen.Error.Line(err.Error())}
	case story == nil:
		return []screen.Line{screen.Dim.Line("Working it out…")}
	}
	widest := 0
	for _, step := range story.Steps {
		widest = max(widest, len(step.Basis))
	}
	basisStyles := map[explain.Basis]screen.Style{explain.Observed: screen.Good, explain.Inferred: screen.Warning}
	var lines []screen.Line
	for _, step := range story.Steps {
		style := screen.Plain
		if step.Kind != "" && step.Finding == story.Finding {
			style = screen.Bold
		}
		lines = append(lines, screen.Line{
			basisStyles[step.Basis].Textf("%s %-*s  ", words.Clock(step.Time), widest, step.Basis),
			style.Text(step.Text),
			screen.Dim.Text(strings.TrimPrefix(step.Sentence(), step.Text)),
		})
	}
	return lines
}
