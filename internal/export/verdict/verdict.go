// Package verdict writes the result of a check: as text for a person, as JSON for
// a script, and as JUnit XML for a CI server.
package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/check"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Report is all that is written about a check.
type Report struct {
	Capture *record.Capture
	Gate    check.Gate
	Result  check.Result
	// Findings include those that do not fail the capture.
	Findings []*record.Finding
	// Incomplete says why the capture neither passed nor failed, and is otherwise "".
	Incomplete string
}

// OnSome names some connections, unless they are all of the games.
func OnSome(conns []int, games []*record.Connection) string {
	const maxNamed = 6
	if len(conns) == len(games) {
		return ""
	}
	return " on conn " + words.ShortList(words.Strings(conns...), maxNamed)
}

var bestStatusFirst = []record.AnalysisStatus{record.AnalysisRan, record.AnalysisPartial, record.AnalysisInsufficient, record.AnalysisOff}

// kinds lists the kinds of finding that would fail the capture.
func (r *Report) kinds() []record.Kind {
	return slices.DeleteFunc(record.Kinds(), func(kind record.Kind) bool { return !r.Gate.FailsOn(kind) })
}

// connsWith lists the games on which the analysis that raises a kind has a status.
func (r *Report) connsWith(kind record.Kind, status record.AnalysisStatus) (conns []int) {
	for _, c := range r.Result.Games {
		if c.AnalysisOf(kind).Status == status && !figures.CannotArise(c, kind) {
			conns = append(conns, c.Conn)
		}
	}
	return conns
}

// who returns the like of `conn 2 (192.0.2.12:50002, "birch")`.
func who(c *record.Connection) string {
	if c.Player == "" {
		return fmt.Sprintf("conn %d (%s)", c.Conn, c.Client)
	}
	return fmt.Sprintf("conn %d (%s, %q)", c.Conn, c.Client, c.Player)
}

// measured gives a connection's figures, and what is wrong with them if they decide nothing.
func measured(m check.Measurement) string {
	var parts []string
	for _, figure := range m.Figures {
		part := figure.String()
		if m.Holds == filter.Undecided && figure.Doubt != "" {
			part += ", since " + strings.TrimSuffix(figure.Doubt, ".")
		}
		parts = append(parts, part)
	}
	return words.Printable(strings.Join(parts, "; "))
}

// expression returns a budget on one line.
func expression(budget check.Budget) string {
	return words.Printable(strings.Join(strings.Fields(budget.Limit.String()), " "))
}
