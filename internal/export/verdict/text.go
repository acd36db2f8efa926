package verdict

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/check"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxListed is how many connections the text lists beneath a budget.
const maxListed = 20

// WriteText lists the failing findings and the budgets. If the capture passed or
// failed, it goes on to what was not checked, and ends with the verdict.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	export.WriteFindings(&text, r.Result.Failing, 0)
	for _, budget := range r.Result.Budgets {
		writeBudget(&text, budget)
	}
	if n := r.Result.Unbudgeted; n > 0 && len(r.Result.Budgets) > 0 {
		fmt.Fprintf(&text, "The budgets leave out %s, which `tickscope summary` lists.\n", words.Count(n, "other flow"))
	}
	if r.Incomplete == "" {
		for _, status := range bestStatusFirst {
			r.writeKinds(&text, status)
		}
		r.writeLastLine(&text)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r *Report) writeLastLine(text *strings.Builder) {
	result := r.Result
	outcome := "passed"
	if result.Verdict == check.Failed {
		var causes []string
		if n := len(result.Failing); n > 0 {
			causes = append(causes, words.Count(n, "finding"))
		}
		if n := result.CountBudgets(filter.False); n > 0 {
			causes = append(causes, words.Count(n, "budget"))
		}
		outcome = "failed on " + words.List(causes)
	}
	held := fmt.Sprintf("%s with %s; %s",
		words.Count(len(result.Games), "connection"), export.CountFindings(r.Findings), export.Verification(result.Games))
	if len(result.Games) == 0 && len(result.Budgets) > 0 {
		held = words.Count(len(result.Budgeted), "unrecognised flow") + ", which only budgets can check"
	}
	fmt.Fprintf(text, "%s %s: %s\n", words.Printable(r.Capture.Source), outcome, held)
}

// writeKinds lists those of the gate's kinds whose analysis has a status on some connection.
func (r *Report) writeKinds(text *strings.Builder, status record.AnalysisStatus) {
	var kinds []string
	for _, kind := range r.kinds() {
		conns := r.connsWith(kind, status)
		if len(conns) == 0 {
			continue
		}
		name := string(kind)
		if where := OnSome(conns, r.Result.Games); where != "" {
			name += " (" + strings.TrimSpace(where) + ")"
		}
		kinds = append(kinds, name)
	}
	if len(kinds) > 0 {
		fmt.Fprintf(text, "%s %s.\n", figures.CheckedFor(status), words.Join(kinds))
	}
}

func writeBudget(text *strings.Builder, budget check.Budget) {
	all := words.Count(len(budget.Measurements), "connection")
	if budget.Holds() == filter.True {
		fmt.Fprintf(text, "Budget %s holds on %s%s.\n", expression(budget), all, headroom(budget))
		return
	}
	if failed := budget.With(filter.False); len(failed) > 0 {
		fmt.Fprintf(text, "Budget %s fails on %d of %s:\n", expression(budget), len(failed), all)
		writeMeasurements(text, furthestFirst(failed, budget.Limit.Threshold()))
	}
	if undecided := budget.With(filter.Undecided); len(undecided) > 0 {
		fmt.Fprintf(text, "Budget %s cannot be checked on %d of %s:\n", expression(budget), len(undecided), all)
		writeMeasurements(text, undecided)
	}
}

// furthestFirst sorts by distance from the threshold, if the budget compares one figure with one.
func furthestFirst(all []check.Measurement, threshold *float64) []check.Measurement {
	if threshold == nil || len(all[0].Figures) != 1 {
		return all
	}
	distance := func(m check.Measurement) float64 { return math.Abs(m.Figures[0].Value - *threshold) }
	slices.SortStableFunc(all, func(a, b check.Measurement) int { return cmp.Compare(distance(b), distance(a)) })
	return all
}

// headroom names the connection that came closest to breaking a budget on one figure.
func headroom(budget check.Budget) string {
	if budget.Limit.Threshold() == nil || len(budget.Limit.Names()) != 1 {
		return ""
	}
	sorted := furthestFirst(budget.With(filter.True), budget.Limit.Threshold())
	closest := sorted[len(sorted)-1]
	return fmt.Sprintf("; at worst, on conn %d, %s", closest.Connection.Conn, measured(closest))
}

func writeMeasurements(text *strings.Builder, all []check.Measurement) {
	for _, m := range all[:min(len(all), maxListed)] {
		fmt.Fprintf(text, "  %s: %s\n", who(m.Connection), measured(m))
	}
	if more := len(all) - maxListed; more > 0 {
		fmt.Fprintf(text, "  and %d more; --format json lists them\n", more)
	}
}
