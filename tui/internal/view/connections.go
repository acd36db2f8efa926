package view

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/facts"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// connectionsView lists the connections over the timeline of the selected one.
type connectionsView struct {
	list    widget.List
	header  widget.Header[*record.Connection]
	rows    session.Job[connectionRows, []*record.Connection]
	preview *timelineView
}

type connectionRows struct {
	survey  *session.Survey
	filter  *filter.Filter
	sorting widget.Sorting[*record.Connection]
}

// The orders of the list. Ties stay worst first, as all rows are without an order.
var (
	byLoss      = widget.Descending("loss", figures.WorstLoss)
	byRoundTrip = widget.Descending("round trip", func(c *record.Connection) float64 { return cmp.Or(c.RTT, &record.RoundTrip{}).Mean })
	byBytes     = widget.Descending("bytes", func(c *record.Connection) int64 { return c.C2S.WireBytes + c.S2C.WireBytes })
	byNumber    = widget.Ascending("number", func(c *record.Connection) int { return c.Conn })
	byPlayer    = widget.Ascending("player", func(c *record.Connection) string { return strings.ToLower(c.Player) })
	byMap       = widget.Ascending("map", func(c *record.Connection) string { return c.Map })
	byProtocol  = widget.Ascending("protocol", figures.Stack)
	byPackets   = widget.Descending("packets", func(c *record.Connection) int64 { return c.Packets })
	byFindings  = widget.Descending("findings", func(c *record.Connection) int64 { return int64(c.Errors + c.Warnings) })
	byVerified  = widget.Ascending("share verified", func(c *record.Connection) float64 { return figures.ReplayCoverage(c).Share() })
	byInputs    = widget.Descending("inputs lost", func(c *record.Connection) int64 { return cmp.Or(c.Inputs, &record.InputCounts{}).Lost })
	byClient    = &connectionOrder{Name: "client", Compare: func(a, b *record.Connection) int { return a.Client.Compare(b.Client) }}
	byServer    = &connectionOrder{Name: "server", Compare: func(a, b *record.Connection) int { return a.Server.Compare(b.Server) }}

	// keyedOrders are those that the key goes through.
	keyedOrders = []*connectionOrder{nil, byLoss, byRoundTrip, byBytes, byNumber}
)

type connectionOrder = widget.Order[*record.Connection]

func (*connectionsView) Tab() session.Tab { return session.ConnectionsTab }

func (v *connectionsView) Prepare(s *session.Session) {
	key := connectionRows{s.Survey, s.FilterFor(record.TypeConnection, record.TypeFinding), v.header.Sorting}
	v.rows.Want(s, key, func(context.Context) ([]*record.Connection, error) { return key.build(), nil })
	rows := v.rows.Value
	if !v.rows.Has(key) || len(rows) == 0 {
		return
	}
	if v.header.TakeClick() || rowOfOpen(s, rows) < 0 {
		s.ChooseAtWorst(rows[0])
	}
}

func (key connectionRows) build() []*record.Connection {
	rows := slices.DeleteFunc(slices.Clone(key.survey.WorstFirst), func(c *record.Connection) bool { return !key.keeps(c) })
	key.sorting.Sort(rows)
	return rows
}

// keeps reports whether the filter matches a connection or one of its findings.
func (key connectionRows) keeps(c *record.Connection) bool {
	if key.filter == nil || key.filter.Match(c) {
		return true
	}
	return slices.ContainsFunc(key.survey.ByConn[c.Conn], func(f *record.Finding) bool { return key.filter.Match(f) })
}

// rowOfOpen returns the row of the open connection, or -1.
func rowOfOpen(s *session.Session, rows []*record.Connection) int {
	return slices.IndexFunc(rows, func(c *record.Connection) bool { return c.Conn == s.Conn.Conn })
}

func (v *connectionsView) step(s *session.Session, forward bool) {
	rows := v.rows.Value
	if v.rows.Key.filter == nil && v.header.By == nil {
		// The rows are only kept up while this view is on show.
		rows = s.Survey.WorstFirst
	}
	if len(rows) == 0 {
		return
	}
	row := max(0, rowOfOpen(s, rows))
	if forward {
		row++
	} else {
		row--
	}
	if !s.Following() {
		s.HoldCursor()
	}
	s.Choose(rows[(row+len(rows))%len(rows)])
}

func (v *connectionsView) Act(s *session.Session, a keymap.Action) bool {
	rows := v.rows.Value
	if row, moves := v.list.Target(a, rowOfOpen(s, rows), len(rows)); moves {
		s.ChooseAtWorst(rows[row])
		return true
	}
	switch a {
	case keymap.Open:
		s.Choose(s.Conn.Connection)
		s.Show(session.TimelineTab)
	case keymap.SortRows:
		next := (slices.Index(keyedOrders, v.header.By) + 1) % len(keyedOrders)
		v.header.Sorting = widget.Sorting[*record.Connection]{By: keyedOrders[next]}
	default:
		return v.preview.Act(s, a)
	}
	return true
}

func (*connectionsView) Hints(s *session.Session) []keymap.Hint {
	hints := []keymap.Hint{keymap.HintFor("select", keymap.Up, keymap.Down), keymap.HintFor("timeline", keymap.Open)}
	if s.Conn.Recognised() {
		hints = append(hints,
			keymap.HintFor("finding", keymap.NextFinding),
			keymap.HintFor("explain", keymap.ExplainHere),
			keymap.HintFor("report", keymap.SaveReport),
		)
	}
	return append(hints, keymap.HintFor("sort", keymap.SortRows), keymap.HintFor("filter", keymap.EditFilter))
}

func (*connectionsView) Selected(s *session.Session) string {
	return widget.PlainText(connectionFacts(s.Conn.Connection))
}

func (v *connectionsView) Draw(s *session.Session, area screen.Area) {
	incidentRows := drawIncidents(s.Survey.Incidents, area.Sub(0, 0, area.W, area.H/7).Padded())
	_, area = area.SplitY(incidentRows)

	listRows := min(max(len(v.rows.Value), 1), max(area.H/3, area.H-26))
	table, rest := area.SplitY(1 + listRows)
	v.drawTable(s, table)
	rule, rest := rest.SplitY(1)
	v.drawRule(s, rule)

	const roomyPreview = 24
	facts := screen.WrapAll(connectionFacts(s.Conn.Connection), rest.W-2)
	if rest.H-len(facts) >= roomyPreview {
		var above screen.Area
		above, rest = rest.SplitY(len(facts) + 1)
		above.Padded().Lines(facts)
	}
	v.preview.Draw(s, rest)
}

func (v *connectionsView) drawTable(s *session.Session, area screen.Area) {
	rows := v.rows.Value
	header, body := area.SplitY(1)
	table := widget.FitTable(area.W-1, connectionColumns(s.Survey, rows)...)
	table.DrawHeader(header, &v.header)
	v.list.Selected = rowOfOpen(s, rows)
	v.list.Draw(body, len(rows), true,
		func(i int, line screen.Area) { table.DrawRow(line, rows[i]) },
		func(i int) { s.ChooseAtWorst(rows[i]) })
	if len(rows) == 0 && v.rows.Key.filter != nil {
		body.Print(1, 0, screen.Dim.Text("No connection, and none of their findings, matches the filter."))
	}
}

// drawRule parts the table from the preview, and names the connection that is in it.
func (v *connectionsView) drawRule(s *session.Session, rule screen.Area) {
	rows := v.rows.Value
	rule.Fill('─', screen.Faint)
	order := "worst first"
	if by := v.header.By; by != nil {
		order = "by " + by.Name
	}
	place := screen.Dim.Textf(" %d of %d, %s ", rowOfOpen(s, rows)+1, len(rows), order)
	rule, _ = rule.SplitX(rule.Padded().PrintRight(0, place))
	name := screen.Bold.Linef(" %s ", widget.ConnectionLabel(s.Conn.Connection))
	if s.Conn.Map != "" {
		name = append(name, screen.Dim.Text("on "+s.Conn.Map+" "))
	}
	rule.Print(1, 0, name...)
}

// drawIncidents returns the rows that it took. One incident may wrap; of several each gets a row.
func drawIncidents(incidents []incident.Incident, area screen.Area) int {
	if len(incidents) == 1 {
		return min(area.H, area.Paragraphs(incidentLine(&incidents[0])))
	}
	rows := min(len(incidents), area.H)
	for y := range rows {
		row := area.Row(y)
		if more := len(incidents) - area.H; y == area.H-1 && more > 0 {
			row, _ = row.SplitX(row.PrintRight(0, screen.Dim.Textf(" and %d more under Findings", more)))
		}
		row.Print(0, 0, incidentLine(&incidents[y])...)
	}
	return rows
}

// connectionFacts puts a connection's record into lines.
func connectionFacts(c *record.Connection) (lines []screen.Line) {
	const labelWidth = len("client sent")
	for _, fact := range facts.Of(c) {
		style := screen.Plain
		if fact.Label == facts.Note {
			style = screen.Warning
		}
		lines = append(lines, widget.Labelled(fact.Label, labelWidth, style.Text(fact.Text)))
	}
	return lines
}
