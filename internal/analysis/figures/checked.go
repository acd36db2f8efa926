package figures

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Shortfall is one reason why some kinds of finding were not looked for in full.
type Shortfall struct {
	Kinds  []record.Kind
	Status record.AnalysisStatus
	Reason string
}

// CheckedFor starts a sentence about the kinds whose analysis has a status.
func CheckedFor(status record.AnalysisStatus) string {
	switch status {
	case record.AnalysisRan:
		return "Checked for"
	case record.AnalysisPartial:
		return "Partly checked for"
	case record.AnalysisInsufficient:
		return "Checked too little to rule out"
	default:
		return "Not checked for"
	}
}

// String returns a sentence.
func (s Shortfall) String() string {
	kinds := words.Join(s.Kinds)
	if len(s.Kinds) == len(record.Kinds()) {
		kinds = "any kind of finding"
	}
	return fmt.Sprintf("%s %s: %s.", CheckedFor(s.Status), kinds, strings.TrimSuffix(s.Reason, "."))
}

// Shortfalls groups by reason the kinds that a connection was not fully checked for.
// It leaves out what [ReplayOff] says.
func Shortfalls(c *record.Connection) (all []Shortfall) {
	for _, kind := range record.Kinds() {
		analysis := c.AnalysisOf(kind)
		replayOff := kind == record.KindDesync && analysis.Reason == c.ReplayOff
		if analysis.Status == record.AnalysisRan || replayOff || CannotArise(c, kind) {
			continue
		}
		i := slices.IndexFunc(all, func(s Shortfall) bool { return s.Reason == analysis.Reason && s.Status == analysis.Status })
		if i < 0 {
			i = len(all)
			all = append(all, Shortfall{Status: analysis.Status, Reason: analysis.Reason})
		}
		all[i].Kinds = append(all[i].Kinds, kind)
	}
	return all
}

// Unchecked lists the kinds of finding that cannot be ruled out for one of the connections.
func Unchecked(connections ...*record.Connection) []record.Kind {
	return slices.DeleteFunc(record.Kinds(), func(kind record.Kind) bool {
		return !slices.ContainsFunc(connections, func(c *record.Connection) bool {
			return !c.AnalysisOf(kind).Conclusive() && !CannotArise(c, kind)
		})
	})
}

// CannotArise reports whether a kind of finding belongs to another sort of game.
// One whose server sends snapshots has no peers to disagree.
func CannotArise(c *record.Connection, kind record.Kind) bool {
	return kind == record.KindChecksumMismatch && c.Snapshots != nil && Readable(c) && c.AnalysisOf(kind).Status == record.AnalysisOff
}

// Readable reports whether most of a connection's packets were decoded.
func Readable(c *record.Connection) bool { return c.AnalysisOf(record.KindMalformed).Conclusive() }
