package verdict

import (
	"io"
	"net/netip"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/check"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/export"
)

// schema is the version of the JSON.
const schema = 1

type reportJSON struct {
	Schema      int               `json:"schema"`
	Capture     *record.Capture   `json:"capture"`
	Verdict     string            `json:"verdict"`
	Reason      string            `json:"reason,omitzero"`
	Connections int               `json:"connections"`
	Findings    []*record.Finding `json:"findings"`
	Budgets     []budgetJSON      `json:"budgets"`
	Unbudgeted  int               `json:"unbudgeted_flows,omitzero"`
	Checked     []checkedJSON     `json:"checked"`
}

type budgetJSON struct {
	Budget      string            `json:"budget"`
	Limit       *float64          `json:"limit,omitzero"`
	Verdict     string            `json:"verdict"`
	Connections []measurementJSON `json:"connections"`
}

type measurementJSON struct {
	Conn    int            `json:"conn"`
	Client  netip.AddrPort `json:"client"`
	Player  string         `json:"player,omitzero"`
	Verdict string         `json:"verdict"`
	Figures []figureJSON   `json:"figures"`
}

type figureJSON struct {
	Name  string   `json:"name"`
	Value *float64 `json:"value,omitzero"`
	Least *float64 `json:"least,omitzero"`
	Most  *float64 `json:"most,omitzero"`
	Doubt string   `json:"doubt,omitzero"`
}

type checkedJSON struct {
	Kind   record.Kind           `json:"kind"`
	Status record.AnalysisStatus `json:"status"`
	Conns  []int                 `json:"conns"`
}

var outcomeNames = map[filter.Truth]string{filter.True: "passed", filter.False: "failed", filter.Undecided: "unknown"}

// WriteJSON writes one object.
func (r *Report) WriteJSON(w io.Writer) error {
	outcome := filter.Undecided
	switch r.Result.Verdict {
	case check.Passed:
		outcome = filter.True
	case check.Failed:
		outcome = filter.False
	default:
	}
	report := reportJSON{
		Schema: schema, Capture: r.Capture, Verdict: outcomeNames[outcome], Reason: r.Incomplete,
		Connections: len(r.Result.Games), Findings: r.Result.Failing,
	}
	if len(r.Result.Budgets) > 0 {
		report.Unbudgeted = r.Result.Unbudgeted
	}
	for _, budget := range r.Result.Budgets {
		report.Budgets = append(report.Budgets, budgetAsJSON(budget))
	}
	for _, kind := range r.kinds() {
		for _, status := range bestStatusFirst {
			if conns := r.connsWith(kind, status); len(conns) > 0 {
				report.Checked = append(report.Checked, checkedJSON{kind, status, conns})
			}
		}
	}
	_, err := w.Write(append(export.AppendValue(nil, &report), '\n'))
	return err
}

func budgetAsJSON(budget check.Budget) budgetJSON {
	out := budgetJSON{Budget: budget.Limit.String(), Limit: budget.Limit.Threshold(), Verdict: outcomeNames[budget.Holds()]}
	for _, m := range budget.Measurements {
		c := m.Connection
		one := measurementJSON{Conn: c.Conn, Client: c.Client, Player: c.Player, Verdict: outcomeNames[m.Holds]}
		for _, figure := range m.Figures {
			one.Figures = append(one.Figures, figureAsJSON(figure))
		}
		out.Connections = append(out.Connections, one)
	}
	return out
}

func figureAsJSON(figure figures.Figure) figureJSON {
	out := figureJSON{Name: figure.Name, Doubt: figure.Doubt}
	if figure.Known {
		out.Value = &figure.Value
	}
	if figure.Least != figure.Most {
		out.Least = &figure.Least
		if !figure.IsLowerBound() {
			out.Most = &figure.Most
		}
	}
	return out
}
