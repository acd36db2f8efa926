// Package check decides whether a capture passes, as a game's CI needs to know.
package check

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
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

// Gate is what a capture must pass.
type Gate struct {
	Rules []Rule
	// Budgets must each hold for every connection.
	Budgets []*filter.Limit
	// AnyProtocol lets budgets alone pass a capture in which no game is recognised.
	AnyProtocol bool
	// Simulated says that the user gave a simulation, and SimulationBroke that it stopped working.
	Simulated, SimulationBroke bool
}

// FailsOn reports whether a finding of this kind fails a capture.
func (g Gate) FailsOn(kind record.Kind) bool {
	return slices.ContainsFunc(g.Rules, func(r Rule) bool { return r.failsOn(kind) })
}

// Verdict is the outcome of a check. All but Passed and Failed say why the
// capture could not be checked.
type Verdict uint8

// The verdicts.
const (
	Passed Verdict = iota
	Failed
	// NoGameTraffic means that no packet is of a known game.
	NoGameTraffic
	// SimulationBroke means that the simulation stopped working on the way.
	SimulationBroke
	// Unreadable means that most of the game's packets were cut short or not decoded, or
	// that one of its connections could not be decrypted.
	Unreadable
	// NotAnalysed means that an analysis which the gate asks for did not run.
	NotAnalysed
	// NotMeasured means that the capture cannot tell whether some budget holds.
	NotMeasured
	// TooMany means that there are more connections than were kept to hold against the budgets.
	TooMany
)

// Result is a verdict, and what it rests on.
type Result struct {
	Verdict Verdict
	// Failing are the findings that a rule names.
	Failing []*record.Finding
	// Games are the connections of a known protocol.
	Games []*record.Connection
	// Lacks says what stood in the way, for Unreadable and NotAnalysed.
	Lacks []Lack
	// Budgeted are the connections that were held against Budgets: the games or,
	// if there are none, the lasting unrecognised flows. Unbudgeted counts the other flows.
	Budgeted   []*record.Connection
	Unbudgeted int
	Budgets    []Budget
}

// Lack is a kind of finding that some connections were not checked for.
type Lack struct {
	Kind  record.Kind
	Conns []int
	// Reason is that of the first connection.
	Reason string
}

// Judge checks a capture's summary. A failing finding counts however little was
// checked, unless the simulation broke, but a capture passes only if it could
// have shown one. A severity asks for whichever analyses the game allows, and a
// kind asks for its analysis on every connection.
func Judge(summary *inspect.Summary, gate Gate) Result {
	result := Result{Games: slices.DeleteFunc(inspect.Recognised(summary.Connections), func(c *record.Connection) bool { return c.Packets == 0 })}
	for _, f := range summary.Findings {
		if gate.FailsOn(f.Kind) {
			result.Failing = append(result.Failing, f)
		}
	}
	games := withoutSideFlows(result.Games)
	locked := slices.DeleteFunc(slices.Clone(games), func(c *record.Connection) bool { return !c.Locked })
	leftOut := summary.LeftOut.Games
	result.Budgeted = games
	if len(result.Games) == 0 {
		leftOut = summary.LeftOut.Flows
		result.Budgeted = figures.Players(summary.Connections)
	}
	result.Unbudgeted = len(summary.Connections) - len(result.Budgeted)
	for _, limit := range gate.Budgets {
		result.Budgets = append(result.Budgets, judgeBudget(limit, result.Budgeted))
	}
	lacks := gate.lacks(games)
	budgetsSuffice := gate.AnyProtocol && len(gate.Budgets) > 0 && len(result.Budgeted) > 0
	// A budget knows for itself which figures unreadable packets leave unknown.
	needsContent := len(gate.Rules) > 0
	switch {
	case gate.SimulationBroke:
		result.Verdict = SimulationBroke
	case len(result.Failing) > 0 || result.CountBudgets(filter.False) > 0:
		result.Verdict = Failed
	case len(result.Games) == 0 && !budgetsSuffice:
		result.Verdict = NoGameTraffic
	case needsContent && len(locked) > 0:
		result.Verdict = Unreadable
		result.Lacks = []Lack{lackOf(record.KindMalformed, locked)}
	case needsContent && mostlyUnreadable(games):
		result.Verdict = Unreadable
		result.Lacks = []Lack{lackOf(record.KindMalformed, games)}
	case len(lacks) > 0:
		result.Verdict = NotAnalysed
		result.Lacks = lacks
	case result.CountBudgets(filter.Undecided) > 0:
		result.Verdict = NotMeasured
	case len(gate.Budgets) > 0 && leftOut > 0:
		result.Verdict = TooMany
	}
	return result
}

// withoutSideFlows leaves out the connections that could not be decrypted and are not the
// game's, such as its voice chat: those of another protocol than any that could be read.
func withoutSideFlows(all []*record.Connection) []*record.Connection {
	readable := map[string]bool{}
	for _, c := range all {
		if !c.Locked && !figures.Brief(c) {
			readable[c.Protocol] = true
		}
	}
	isSideFlow := func(c *record.Connection) bool { return c.Locked && len(readable) > 0 && !readable[c.Protocol] }
	return slices.DeleteFunc(slices.Clone(all), isSideFlow)
}

func mostlyUnreadable(games []*record.Connection) bool {
	var unreadable, all int64
	for _, c := range games {
		all += c.Packets
		if !figures.Readable(c) {
			unreadable += c.Packets
		}
	}
	return 2*unreadable > all
}

func (g Gate) lacks(games []*record.Connection) (lacks []Lack) {
	lasting := slices.DeleteFunc(slices.Clone(games), figures.Brief)
	for _, kind := range record.Kinds() {
		named := slices.Contains(g.Rules, Rule(kind))
		simulated := g.Simulated && kind == record.KindDesync && g.FailsOn(kind)
		if !named && !simulated {
			continue
		}
		lack := lackOf(kind, games)
		if len(lack.Conns) < len(games) {
			if !named {
				continue
			}
			lack = lackOf(kind, lasting)
		}
		if len(lack.Conns) > 0 {
			lacks = append(lacks, lack)
		}
	}
	return lacks
}

func lackOf(kind record.Kind, games []*record.Connection) Lack {
	lack := Lack{Kind: kind}
	for _, c := range games {
		if analysis := c.AnalysisOf(kind); !analysis.Conclusive() {
			lack.Conns = append(lack.Conns, c.Conn)
			lack.Reason = cmp.Or(lack.Reason, analysis.Reason)
		}
	}
	return lack
}
