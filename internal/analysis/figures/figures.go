// Package figures works out a connection's headline figures and puts them into
// words: loss, round trip, the share that replay verified, and their bounds.
//
// The terminal interface and the text summary both take them from here. Where
// the two show a figure differently, both forms stand side by side.
package figures

import "github.com/tickscope/tickscope/dissect/record"

// manyUnknown reports whether more fates are unknown than the few at the end of
// any capture, so that a count of losses is only a lower bound.
func manyUnknown(unknown, total int64) bool { return unknown*20 > total }

// atLeast marks a figure that is a lower bound.
func atLeast(figure string, lowerBound bool) string {
	if figure != "" && lowerBound {
		return "≥" + figure
	}
	return figure
}

// CountSeverities counts the errors and the warnings among findings.
func CountSeverities(findings []*record.Finding) (errors, warnings int) {
	for _, f := range findings {
		switch f.Severity {
		case record.SeverityError:
			errors++
		case record.SeverityWarning:
			warnings++
		default:
		}
	}
	return errors, warnings
}
