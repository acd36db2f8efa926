package check

import (
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
)

// Budget is how the connections fared against one limit.
type Budget struct {
	Limit        *filter.Limit
	Measurements []Measurement
}

// Measurement is one connection, held against one limit.
type Measurement struct {
	Connection *record.Connection
	// Figures are those that the limit names.
	Figures []figures.Figure
	Holds   filter.Truth
}

func judgeBudget(limit *filter.Limit, connections []*record.Connection) Budget {
	budget := Budget{Limit: limit}
	for _, c := range connections {
		m := Measurement{Connection: c}
		ranges := map[string]filter.Range{}
		for _, name := range limit.Names() {
			figure := figures.Of(c, name, limit.Stated(c, name))
			m.Figures = append(m.Figures, figure)
			if figure.Known {
				ranges[name] = filter.Range{Least: figure.Least, Most: figure.Most}
			}
		}
		m.Holds = limit.Judge(c, ranges)
		budget.Measurements = append(budget.Measurements, m)
	}
	return budget
}

// With returns the measurements that had an outcome.
func (b Budget) With(outcome filter.Truth) []Measurement {
	return slices.DeleteFunc(slices.Clone(b.Measurements), func(m Measurement) bool { return m.Holds != outcome })
}

// Holds returns the worst outcome of any connection. With no connection it is undecided.
func (b Budget) Holds() filter.Truth {
	if len(b.Measurements) == 0 {
		return filter.Undecided
	}
	worst := filter.True
	for _, m := range b.Measurements {
		worst = min(worst, m.Holds)
	}
	return worst
}

// CountBudgets counts the budgets that had an outcome.
func (r Result) CountBudgets(outcome filter.Truth) (count int) {
	for _, budget := range r.Budgets {
		if budget.Holds() == outcome {
			count++
		}
	}
	return count
}
