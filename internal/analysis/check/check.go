// Package check decides whether a capture passes, as a game's CI needs to know.
package check

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// Rule names what fails a capture: a kind of finding, or a severity, which
// stands for itself and all worse ones.
type Rule string

// Rules lists every rule.
func Rules() []Rule {
	rules := []Rule{Rule(record.SeverityError), Rule(record.SeverityWarning), Rule(record.SeverityInfo)}
	for _, kind := range record.Kinds() {
		rules = append(rules, Rule(kind))
	}
	return rules
}

func (r Rule) failsOn(kind record.Kind) bool {
	if !slices.Contains(record.Kinds(), kind) {
		// A later tickscope may have stored it in a bug report.
		return false
	}
	if least := record.Severity(r).Weight(); least > 0 {
		return kind.Severity().Weight() >= least
	}
	return kind == record.Kind(r)
}

// Verdict is the outcome of a check. All but Passed and Failed say why the
// capture could not be checked.
type Verdict uint8

// The verdicts.
const (
	Passed Verdict = iota
	Failed
	// NoGameTraffic means that no packet of a game was decoded.
	NoGameTraffic
	// SimulationBroke means that the simulation stopped working on the way.
	SimulationBroke
	// NothingVerified means that a rule names desyncs, but replay verified no tick.
	NothingVerified
)

// Result is a verdict, and what it rests on.
type Result struct {
	Verdict Verdict
	// Failing are the findings that a rule names.
	Failing []*record.Finding
	// Games are the connections of which some packet was decoded.
	Games []*record.Connection
}

// Judge checks a capture's summary. A failing finding always counts, but a
// capture passes only if it could have shown one.
func Judge(summary *inspect.Summary, rules []Rule, simulationBroke bool) Result {
	result := Result{Games: slices.DeleteFunc(inspect.Recognised(summary.Connections), nothingDecoded)}
	for _, f := range summary.Findings {
		if slices.ContainsFunc(rules, func(r Rule) bool { return r.failsOn(f.Kind) }) {
			result.Failing = append(result.Failing, f)
		}
	}
	needsReplay := slices.Contains(rules, Rule(record.KindDesync))
	verified := slices.ContainsFunc(result.Games, func(c *record.Connection) bool { return c.VerifiedTicks > 0 })
	switch {
	case len(result.Failing) > 0:
		result.Verdict = Failed
	case len(result.Games) == 0:
		result.Verdict = NoGameTraffic
	case simulationBroke:
		result.Verdict = SimulationBroke
	case needsReplay && !verified:
		result.Verdict = NothingVerified
	}
	return result
}

func nothingDecoded(c *record.Connection) bool {
	unread := c.C2S.Truncated + c.S2C.Truncated + c.C2S.Malformed + c.S2C.Malformed
	return unread == c.Packets
}
