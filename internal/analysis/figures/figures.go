// Package figures works out a connection's headline figures and puts them into
// words: loss, round trip, the share that replay verified, and their bounds.
// Each figure has one form, which every view takes from here.
package figures

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// CannotTell stands for a figure that the capture does not give.
const CannotTell = "cannot tell"

// These go before a figure that is a bound or an estimate.
const (
	atLeast = "≥"
	atMost  = "≤"
	about   = "~"
)

// UpAndDown joins a figure's two directions, or is "" if both are.
func UpAndDown(up, down string) string {
	if up == "" && down == "" {
		return ""
	}
	return cmp.Or(up, "-") + " / " + cmp.Or(down, "-")
}

// Kbit returns a direction's kilobits a second on the wire, or "" if it has no rate.
func Kbit(t *record.Traffic) string {
	if t.KbitPerSecond == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", t.KbitPerSecond)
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

// Brief reports whether a connection is too short to analyse, as a status query
// is, or a player who joins as the capture ends.
func Brief(c *record.Connection) bool {
	const seconds, packets = 2, 30
	return c.EndTime-c.Time < seconds || c.Packets < packets
}

// Players returns the connections that stand for a capture's players: those of
// games or, if no game is recognised, the unrecognised flows that are not brief.
func Players(connections []*record.Connection) []*record.Connection {
	if games := inspect.Recognised(connections); len(games) > 0 {
		return games
	}
	return slices.DeleteFunc(slices.Clone(connections), Brief)
}
