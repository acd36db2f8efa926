package view

import (
	"context"
	"slices"
	"strconv"

	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// FindingsView ranks the findings of all connections, and explains the selected one.
type FindingsView struct {
	list    widget.List
	rows    session.Job[findingRows, []*record.Finding]
	story   session.Explanation
	pager   widget.Pager
	reading bool
	current *record.Finding
	chain   session.Memo[*record.Finding, screen.Line]
}

type findingRows struct {
	survey *session.Survey
	filter *filter.Filter
}

func (*FindingsView) Title() string { return "Findings" }

func (v *FindingsView) Prepare(s *session.Session) {
	key := findingRows{s.Survey, s.FilterFor(record.TypeFinding)}
	v.rows.Want(s, key, func(context.Context) ([]*record.Finding, error) {
		return slices.DeleteFunc(slices.Clone(key.survey.Findings), func(f *record.Finding) bool {
			return key.filter != nil && !key.filter.Match(f)
		}), nil
	})
	rows := v.rows.Value
	if len(rows) == 0 {
		v.current = nil
		return
	}
	wanted := v.current
	if here := s.FindingHere(); here != nil && (s.Cursor.Placed || s.Chosen) {
		wanted = here
	}
	row := max(0, slices.IndexFunc(rows, func(f *record.Finding) bool { return session.KeyOf(f) == session.KeyOf(wanted) }))
	v.list.Selected = row
	if session.KeyOf(rows[row]) != session.KeyOf(v.current) {
		v.pager.Rewind()
	}
	v.current = rows[row]
	// While packets come in, the cursor stays with them until a finding is picked.
	if session.KeyOf(v.current) != session.KeyOf(s.Cursor.Finding) && s.Survey.Done {
		s.MoveToFinding(v.current)
		s.SettleCursor()
	}
	v.story.Want(s, v.current, 0)
}

func (v *FindingsView) Act(s *session.Session, a keymap.Action) bool {
	switch a {
	case keymap.NextFinding:
		return v.step(s, keymap.Down)
	case keymap.PreviousFinding:
		return v.step(s, keymap.Up)
	case keymap.NextPane, keymap.PreviousPane:
		v.reading = !v.reading
	case keymap.Open, keymap.SaveReport, keymap.ExplainHere:
		if v.current != nil {
			s.MoveToFinding(v.current)
			s.SettleCursor()
		}
		if a == keymap.Open {
			s.Show(session.TimelineID)
		}
		return a == keymap.Open
	default:
		return v.reading && v.pager.Scroll(a) || v.step(s, a)
	}
	return true
}

func (v *FindingsView) step(s *session.Session, a keymap.Action) bool {
	moved := v.list.Move(a, len(v.rows.Value))
	if moved {
		s.MoveToFinding(v.rows.Value[v.list.Selected])
	}
	return moved
}

func (v *FindingsView) Hints(*session.Session) []keymap.Hint {
	return []keymap.Hint{
		keymap.HintFor(widget.Choose(v.reading, "scroll", "select"), keymap.Up, keymap.Down), keymap.HintFor("timeline", keymap.Open), keymap.HintFor("report", keymap.SaveReport),
		keymap.HintFor(widget.Choose(v.reading, "list", "explanation"), keymap.NextPane), keymap.HintFor("filter", keymap.EditFilter), keymap.HintFor("copy", keymap.CopyText),
	}
}

func (v *FindingsView) Selected(s *session.Session) string {
	return widget.PlainText(v.explanationLines(s))
}

func (v *FindingsView) Draw(s *session.Session, area screen.Area) {
	rows := v.rows.Value
	if len(rows) == 0 {
		area.Sub(2, 1, min(area.W-4, widget.ProseWidth), area.H).Paragraphs(v.absence(s)...)
		return
	}
	top, bottom := area.SplitY(1 + min(len(rows), max(3, area.H/3)))
	header, body := top.SplitY(1)
	columns := widget.FitTable(area.W-1, findingColumns(s)...)
	columns.DrawHeader(header)
	header.Padded().PrintRight(0, screen.Dim.Textf("%d of %d", v.list.Selected+1, len(rows)))
	v.list.Draw(body, len(rows), !v.reading, func(i int, line screen.Area) { columns.DrawRow(line, rows[i]) }, func(i int) {
		v.reading = false
		s.MoveToFinding(rows[i])
	})
	if v.current != nil {
		box := bottom.Box(v.reading, screen.Bold.Text("What happened"))
		v.pager.Draw(box.Sub(0, 0, widget.ProseWidth+22, box.H), v.explanationLines(s))
	}
}

func (v *FindingsView) explanationLines(s *session.Session) (lines []screen.Line) {
	f := v.current
	if f == nil {
		return nil
	}
	if chain := v.chain.Get(f, func() screen.Line { return chainLine(s.Survey.ByConn[f.Conn], f) }); chain != nil {
		lines = append(lines, chain)
	}
	for i := range s.Survey.Incidents {
		if in := &s.Survey.Incidents[i]; in.Includes(f) {
			lines = append(lines, incidentLine(in))
		}
	}
	if lines != nil {
		lines = append(lines, nil)
	}
	return append(lines, v.story.Lines()...)
}

func (v *FindingsView) absence(s *session.Session) []screen.Line {
	if len(s.Survey.Findings) > 0 {
		return []screen.Line{{screen.Dim.Text("No finding matches the filter.")}}
	}
	var games int
	var verified, unverified int64
	for _, c := range s.Survey.Connections {
		if c.Protocol != record.UnknownProtocol {
			games, verified, unverified = games+1, verified+c.VerifiedTicks, unverified+c.UnverifiedTicks
		}
	}
	title := screen.Line{screen.Good.Textf("✔ No findings in %s%s.", words.Count(games, "game connection"), widget.Choose(s.Survey.Done, "", " so far"))}
	switch {
	case games == 0:
		return []screen.Line{{screen.Bold.Text("Nothing was checked.")}, nil, {screen.Plain.Text(widget.DescribeAdvice)}}
	case verified == 0:
		return []screen.Line{title, nil, {screen.Plain.Text("Replay checked no ticks, so a desync would not have been seen.")}}
	}
	return []screen.Line{title, nil, {screen.Plain.Textf("Replay checked %d of %d ticks against the server.", verified, verified+unverified)}}
}

func findingColumns(s *session.Session) []widget.Column[*record.Finding] {
	type row = *record.Finding
	return []widget.Column[row]{
		{Title: "id", Width: len(strconv.Itoa(len(s.Survey.Findings))) + 1, Flush: true,
			Cell: func(f row) screen.Line { return widget.CellIf(f.ID != 0, screen.Dim, "%d", f.ID) }},
		{Title: "finding", Width: 18, Cell: func(f row) screen.Line { return screen.Line{widget.FindingTitle(f)} }},
		{Title: "time", Width: len(words.Clock(s.Survey.End)), Flush: true, Cell: func(f row) screen.Line { return screen.Plain.Linef("%s", words.Clock(f.Time)) }},
		{Title: "connection", Width: 12, Optional: 1, Cell: func(f row) screen.Line {
			if c := s.Survey.Connection(f.Conn); c != nil && c.Player != "" {
				return screen.Plain.Linef("c%d %s", f.Conn, c.Player)
			}
			return screen.Plain.Linef("c%d", f.Conn)
		}},
		{Width: 10, Grows: true, Cell: func(f row) screen.Line { return widget.CellIf(true, screen.Dim, "%s", f.Message) }},
	}
}

// chainLine draws a finding between its causes and its effects, or is nil if it has neither.
func chainLine(findings []*record.Finding, f *record.Finding) screen.Line {
	causes, effects := explain.Chain(findings, f)
	if len(causes)+len(effects) == 0 {
		return nil
	}
	var line screen.Line
	for _, cause := range causes {
		line = append(line, widget.FindingTitle(cause), screen.Dim.Text(" → "))
	}
	own := widget.FindingTitle(f)
	line = append(line, (own.Style | screen.Bold).Text("["+own.Text+"]"))
	before := f
	for _, effect := range effects {
		line = append(line, screen.Dim.Text(widget.Choose(effect.Cause == before.ID, " → ", ", ")), widget.FindingTitle(effect))
		before = effect
	}
	return line
}

func incidentLine(in *incident.Incident) screen.Line {
	side := string(in.Side)
	return screen.Line{(screen.Warning | screen.Bold).Textf("◈ %s%s-side incident. ", strings.ToUpper(side[:1]), side[1:]), screen.Plain.Text(in.Message)}
}
