package view

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// ConnectionsView lists the connections over the timeline of the selected one.
type ConnectionsView struct {
	list    widget.List
	order   int
	rows    session.Job[connectionRows, []*record.Connection]
	Preview *TimelineView
}

type connectionRows struct {
	survey *session.Survey
	filter *filter.Filter
	order  int
}

// connectionOrder sorts by a measure, the highest first. Ties stay worst first.
type connectionOrder struct {
	name    string
	measure func(*record.Connection) float64
}

func connectionOrders() []connectionOrder {
	return []connectionOrder{
		{"worst first", func(*record.Connection) float64 { return 0 }},
		{"by loss", func(c *record.Connection) float64 { return figures.ConnectionLoss(c).Share() }},
		{"by round trip", func(c *record.Connection) float64 { return cmp.Or(c.RTT, &record.RoundTrip{}).Mean }},
		{"by bytes", func(c *record.Connection) float64 { return float64(c.Bytes) }},
		{"by number", func(c *record.Connection) float64 { return -float64(c.Conn) }},
	}
}

func (*ConnectionsView) Title() string { return "Connections" }

func (v *ConnectionsView) Prepare(s *session.Session) {
	key := connectionRows{s.Survey, s.FilterFor(record.TypeConnection, record.TypeFinding), v.order}
	v.rows.Want(s, key, func(context.Context) ([]*record.Connection, error) { return key.build(), nil })
	if rows := v.rows.Value; v.rows.Has(key) && len(rows) > 0 && v.place(s) < 0 {
		v.pick(s, rows[0])
	}
}

func (key connectionRows) build() []*record.Connection {
	rows := slices.Clone(key.survey.WorstFirst)
	if f := key.filter; f != nil {
		rows = slices.DeleteFunc(rows, func(c *record.Connection) bool {
			return !f.Match(c) && !slices.ContainsFunc(key.survey.ByConn[c.Conn], func(finding *record.Finding) bool { return f.Match(finding) })
		})
	}
	measure := connectionOrders()[key.order].measure
	slices.SortStableFunc(rows, func(a, b *record.Connection) int { return cmp.Compare(measure(b), measure(a)) })
	return rows
}

func (v *ConnectionsView) place(s *session.Session) int {
	return slices.IndexFunc(v.rows.Value, func(c *record.Connection) bool { return c.Conn == s.Conn.Conn })
}

// pick opens a connection at its worst finding, or live at its newest tick.
func (v *ConnectionsView) pick(s *session.Session, c *record.Connection) {
	if s.Chosen = true; c.Conn != s.Conn.Conn {
		s.OpenConnection(c)
		s.Cursor.Placed = false
		s.SettleCursor()
	}
}

// Step opens a neighbouring connection at the same time.
func (v *ConnectionsView) Step(s *session.Session, direction int) {
	rows := v.rows.Value
	if v.rows.Key.filter == nil && v.order == 0 {
		rows = s.Survey.WorstFirst
	}
	if len(rows) == 0 {
		return
	}
	place := slices.IndexFunc(rows, func(c *record.Connection) bool { return c.Conn == s.Conn.Conn })
	if s.Chosen = true; !s.Following() {
		s.MoveTo(s.Cursor.Time, 0)
	}
	s.OpenConnection(rows[(max(0, place)+direction+len(rows))%len(rows)])
}

func (v *ConnectionsView) Act(s *session.Session, a keymap.Action) bool {
	rows := v.rows.Value
	if row, ok := v.list.Target(a, v.place(s), len(rows)); ok {
		v.pick(s, rows[row])
		return true
	}
	switch a {
	case keymap.Open:
		s.Chosen = true
		s.Show(session.TimelineID)
	case keymap.SortRows:
		v.order = (v.order + 1) % len(connectionOrders())
	default:
		return v.Preview.Act(s, a)
	}
	return true
}

func (*ConnectionsView) Hints(s *session.Session) []keymap.Hint {
	if !s.Conn.Recognised() {
		return []keymap.Hint{keymap.HintFor("select", keymap.Up, keymap.Down), keymap.HintFor("timeline", keymap.Open), keymap.HintFor("sort", keymap.SortRows), keymap.HintFor("filter", keymap.EditFilter)}
	}
	return []keymap.Hint{
		keymap.HintFor("select", keymap.Up, keymap.Down), keymap.HintFor("timeline", keymap.Open), keymap.HintFor("finding", keymap.NextFinding), keymap.HintFor("explain", keymap.ExplainHere),
		keymap.HintFor("report", keymap.SaveReport), keymap.HintFor("sort", keymap.SortRows), keymap.HintFor("filter", keymap.EditFilter),
	}
}

func (*ConnectionsView) Selected(s *session.Session) string {
	return widget.PlainText(connectionFacts(s.Conn.Connection))
}

func (v *ConnectionsView) Draw(s *session.Session, area screen.Area) {
	_, area = area.SplitY(drawIncidents(s, area.Sub(0, 0, area.W, area.H/7).Padded()))

	rows := v.rows.Value
	top, rest := area.SplitY(1 + min(max(len(rows), 1), max(area.H/3, area.H-26)))
	header, body := top.SplitY(1)
	columns := widget.FitTable(area.W-1, connectionColumns(s, rows)...)
	columns.DrawHeader(header)
	v.list.Selected = v.place(s)
	v.list.Draw(body, len(rows), true, func(i int, line screen.Area) { columns.DrawRow(line, rows[i]) }, func(i int) { v.pick(s, rows[i]) })
	if len(rows) == 0 && v.rows.Key.filter != nil {
		body.Print(1, 0, screen.Dim.Text("No connection, and none of their findings, matches the filter."))
	}

	rule, rest := rest.SplitY(1)
	rule.Fill('─', screen.Faint)
	rule, _ = rule.SplitX(rule.Padded().PrintRight(0, screen.Dim.Textf(" %d of %d, %s ", v.place(s)+1, len(rows), connectionOrders()[v.order].name)))
	rule.Print(1, 0, screen.Bold.Textf(" %s ", widget.ConnectionLabel(s.Conn.Connection)), screen.Dim.Text(widget.Choose(s.Conn.Map != "", "on "+s.Conn.Map+" ", "")))

	facts := screen.WrapAll(connectionFacts(s.Conn.Connection), rest.W-2)
	if rest.H-len(facts) >= 24 {
		var above screen.Area
		above, rest = rest.SplitY(len(facts) + 1)
		above.Padded().Lines(facts)
	}
	v.Preview.Draw(s, rest)
}

// drawIncidents returns the rows that it took. One incident may wrap; of several each gets a row.
func drawIncidents(s *session.Session, area screen.Area) (rows int) {
	incidents := s.Survey.Incidents
	if len(incidents) == 1 {
		return min(area.H, area.Paragraphs(incidentLine(&incidents[0])))
	}
	rows = min(len(incidents), area.H)
	for y := range rows {
		in, row := &incidents[y], area.Row(y)
		if more := len(incidents) - area.H; y == area.H-1 && more > 0 {
			row, _ = row.SplitX(row.PrintRight(0, screen.Dim.Textf(" and %d more under Findings", more)))
		}
		row.Print(0, 0, incidentLine(in)...)
	}
	return rows
}

func connectionColumns(s *session.Session, rows []*record.Connection) []widget.Column[*record.Connection] {
	type row = *record.Connection
	var number, address, player, protocol, level int
	var games bool
	for _, c := range rows[:min(len(rows), 200)] {
		number, address = max(number, len(strconv.Itoa(c.Conn))), max(address, len(c.Client.String()))
		player, protocol = max(player, screen.Width(c.Player)), max(protocol, screen.Width(c.Protocol))
		level = max(level, screen.Width(c.Map))
		games = games || c.Protocol != record.UnknownProtocol
	}
	columns := []widget.Column[row]{{Title: "", Width: 1 + max(number, len(strconv.Itoa(len(s.Survey.Connections)))), Flush: true,
		Cell: func(c row) screen.Line { return screen.Plain.Linef("c%d", c.Conn) }}}
	if player > 0 {
		columns = append(columns, widget.Column[row]{Title: "player", Width: min(max(player, 6), 16), Cell: func(c row) screen.Line {
			return widget.CellIf(true, screen.Bold, "%s", c.Player)
		}})
	}
	if level > 0 {
		columns = append(columns, widget.Column[row]{Title: "map", Width: min(max(level, 3), 14), Optional: 5, Cell: func(c row) screen.Line { return screen.Plain.Linef("%s", c.Map) }})
	}
	columns = append(columns,
		widget.Column[row]{Title: "client", Width: address, Optional: widget.Choose(player > 0, 3, 0), Cell: func(c row) screen.Line { return screen.Plain.Linef("%s", c.Client) }},
		widget.Column[row]{Title: "server", Width: max(address, 21), Optional: widget.Choose(games, 8, 1), Cell: func(c row) screen.Line { return screen.Plain.Linef("%s", c.Server) }},
		widget.Column[row]{Title: "protocol", Width: min(max(protocol, 8), 14), Optional: 4, Cell: func(c row) screen.Line { return screen.Plain.Linef("%s", c.Protocol) }},
		widget.Column[row]{Title: "packets", Width: 7, Flush: true, Optional: widget.Choose(games, 7, 0), Cell: func(c row) screen.Line { return screen.Plain.Linef("%d", c.Packets) }},
		widget.Column[row]{Title: "bytes", Width: 8, Flush: true, Optional: 6, Cell: func(c row) screen.Line { return screen.Plain.Linef("%s", words.Bytes(c.Bytes)) }},
	)
	if games {
		columns = append(columns, gameColumns()...)
	}
	return append(columns, widget.Column[row]{Title: widget.Choose(games, "findings", "pace"), Width: 21, Grows: true,
		Cell: func(c row) screen.Line { return verdict(s, c) }})
}

func gameColumns() []widget.Column[*record.Connection] {
	type row = *record.Connection
	return []widget.Column[row]{
		{Title: "rtt", Width: 7, Flush: true, Optional: 1, Cell: func(c row) screen.Line {
			return widget.CellIf(c.RTT != nil, screen.Plain, "%s", figures.RoundTrip(c.RTT))
		}},
		{Title: "loss", Width: 6, Flush: true, Optional: 1, Cell: func(c row) screen.Line {
			loss := figures.ConnectionLoss(c)
			return widget.CellIf(true, widget.Choose(loss.Lost > 0, screen.Warning, screen.Plain), "%s", loss.Percent())
		}},
		{Title: "inputs lost", Width: 11, Flush: true, Optional: 2, Cell: func(c row) screen.Line {
			inputs := cmp.Or(c.Inputs, &record.InputCounts{})
			return widget.CellIf(c.Inputs != nil, widget.Choose(inputs.Lost > 0, screen.Error, screen.Plain), "%s", figures.InputsLost(c.Inputs))
		}},
		{Title: "verified", Width: 8, Flush: true, Optional: 2, Cell: func(c row) screen.Line {
			if figures.ReplayUnavailable(c) {
				return widget.CellIf(true, screen.Dim, "n/a")
			}
			return screen.Plain.Linef("%s", figures.ReplayCoverage(c).Percent())
		}},
	}
}

// verdict lists the kinds of a connection's findings, or the pace of an unrecognised flow.
func verdict(s *session.Session, c *record.Connection) (line screen.Line) {
	if c.Protocol == record.UnknownProtocol {
		if rate := cmp.Or(c.S2C.LikelyTickRate, c.C2S.LikelyTickRate); rate > 0 {
			return screen.Plain.Linef("likely %g ticks/s", rate)
		}
		return screen.Plain.Linef("%.1f packets/s", c.C2S.Rate+c.S2C.Rate)
	}
	findings := s.Survey.ByConn[c.Conn]
	if len(findings) == 0 {
		return screen.Line{screen.Good.Text("✔ none")}
	}
	for len(findings) > 0 {
		count := 1
		for count < len(findings) && findings[count].Kind == findings[0].Kind {
			count++
		}
		line = append(line, widget.FindingTitle(findings[0]), screen.Dim.Text(widget.Choose(count > 1, " ×"+strconv.Itoa(count), "")+"  "))
		findings = findings[count:]
	}
	return line
}
