package view

import (
	"context"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// findingsView ranks the findings of all connections, and explains the selected one.
type findingsView struct {
	list    widget.List
	header  widget.Header[*record.Finding]
	rows    session.Job[findingRows, []*record.Finding]
	current *record.Finding
	focus   focus

	story session.Explanation
	chain session.Memo[*record.Finding, screen.Line]
	pager widget.Pager
}

type findingRows struct {
	survey  *session.Survey
	filter  *filter.Filter
	sorting widget.Sorting[*record.Finding]
}

func (key findingRows) build() []*record.Finding {
	rows := slices.DeleteFunc(slices.Clone(key.survey.Findings), func(f *record.Finding) bool {
		return key.filter != nil && !key.filter.Match(f)
	})
	key.sorting.Sort(rows)
	return rows
}

func (*findingsView) Tab() session.Tab { return session.Tab{Title: "Findings", AllConnections: true} }

func (v *findingsView) Prepare(s *session.Session) {
	key := findingRows{s.Survey, s.FilterFor(record.TypeFinding), v.header.Sorting}
	v.rows.Want(s, key, func(context.Context) ([]*record.Finding, error) { return key.build(), nil })
	rows := v.rows.Value
	if len(rows) == 0 {
		v.current = nil
		return
	}
	if v.rows.Has(key) && v.header.TakeClick() {
		s.MoveToFinding(rows[0])
	}
	wanted := v.current
	if here := s.FindingHere(); here != nil && s.UserHasMoved() {
		wanted = here
	}
	row := max(0, slices.IndexFunc(rows, func(f *record.Finding) bool { return session.SameFinding(f, wanted) }))
	v.list.Selected = row
	if !session.SameFinding(rows[row], v.current) {
		v.pager.Rewind()
	}
	v.current = rows[row]
	// While packets come in, the cursor stays with them until a finding is picked.
	if s.Survey.Done && !session.SameFinding(v.current, s.Cursor.Finding) {
		v.moveToCurrent(s)
	}
	v.story.Want(s, v.current, 0)
}

func (v *findingsView) moveToCurrent(s *session.Session) {
	if v.current != nil {
		s.MoveToFinding(v.current)
		s.SettleCursor()
	}
}

func (v *findingsView) Act(s *session.Session, a keymap.Action) bool {
	switch a {
	case keymap.NextFinding:
		return v.step(s, keymap.Down)
	case keymap.PreviousFinding:
		return v.step(s, keymap.Up)
	case keymap.NextPane, keymap.PreviousPane:
		v.focus = v.focus.other()
		return true
	case keymap.Open:
		v.moveToCurrent(s)
		s.Show(session.TimelineTab)
		return true
	case keymap.SaveReport, keymap.ExplainHere:
		// These open their dialog as in any view, on the finding at the cursor.
		v.moveToCurrent(s)
		return false
	default:
		if v.focus == onText {
			return v.pager.Scroll(a)
		}
		return v.step(s, a)
	}
}

func (v *findingsView) step(s *session.Session, a keymap.Action) bool {
	moved := v.list.Move(a, len(v.rows.Value))
	if moved {
		s.MoveToFinding(v.rows.Value[v.list.Selected])
	}
	return moved
}

func (v *findingsView) Hints(*session.Session) []keymap.Hint {
	arrows, otherPane := "select", "explanation"
	if v.focus == onText {
		arrows, otherPane = "scroll", "list"
	}
	return []keymap.Hint{
		keymap.HintFor(arrows, keymap.Up, keymap.Down),
		keymap.HintFor("timeline", keymap.Open),
		keymap.HintFor("report", keymap.SaveReport),
		keymap.HintFor(otherPane, keymap.NextPane),
		keymap.HintFor("filter", keymap.EditFilter),
		keymap.HintFor("copy", keymap.CopyText),
	}
}

func (v *findingsView) Selected(s *session.Session) string {
	return widget.PlainText(v.explanationLines(s.Survey))
}

func (v *findingsView) Draw(s *session.Session, area screen.Area) {
	rows := v.rows.Value
	if len(rows) == 0 {
		widget.DrawMessage(area, whyNoFindings(s.Survey)...)
		return
	}
	top, bottom := area.SplitY(1 + min(len(rows), max(3, area.H/3)))
	header, body := top.SplitY(1)
	table := widget.FitTable(area.W-1, findingColumns(s.Survey)...)
	table.DrawHeader(header, &v.header)
	header.Padded().PrintRight(0, screen.Dim.Textf("%d of %d", v.list.Selected+1, len(rows)))
	v.list.Draw(body, len(rows), v.focus == onList,
		func(i int, line screen.Area) { table.DrawRow(line, rows[i]) },
		func(i int) {
			v.focus = onList
			s.MoveToFinding(rows[i])
		})
	if v.current != nil {
		const stepLabelWidth = 22
		box := bottom.Box(v.focus == onText, screen.Bold.Text("What happened"))
		v.pager.Draw(box.Sub(0, 0, stepLabelWidth+widget.ProseWidth, box.H), v.explanationLines(s.Survey))
	}
}

func (v *findingsView) explanationLines(survey *session.Survey) []screen.Line {
	f := v.current
	if f == nil {
		return nil
	}
	var lines []screen.Line
	chain := v.chain.Get(f, func() screen.Line { return chainLine(survey.ByConn[f.Conn], f) })
	if chain != nil {
		lines = append(lines, chain)
	}
	for i := range survey.Incidents {
		if in := &survey.Incidents[i]; in.Includes(f) {
			lines = append(lines, incidentLine(in))
		}
	}
	if lines != nil {
		lines = append(lines, nil)
	}
	return append(lines, widget.ExplanationLines(v.story.Result())...)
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
		link := ", "
		if effect.Cause == before.ID {
			link = " → "
		}
		line = append(line, screen.Dim.Text(link), widget.FindingTitle(effect))
		before = effect
	}
	return line
}

// whyNoFindings says how much was checked, without which an empty list means nothing.
func whyNoFindings(survey *session.Survey) []screen.Line {
	if len(survey.Findings) > 0 {
		return []screen.Line{screen.Dim.Line("No finding matches the filter.")}
	}
	games := slices.DeleteFunc(slices.Clone(survey.Connections), func(c *record.Connection) bool { return c.Protocol == record.UnknownProtocol })
	if len(games) == 0 {
		return []screen.Line{screen.Bold.Line("Nothing was checked."), nil, screen.Plain.Line(describeAdvice)}
	}
	title := "No findings in " + words.Count(len(games), "game connection")
	if !survey.Done {
		title += " so far"
	}
	replay := screen.Plain.Line("Replay " + figures.ReplayCoverage(games...).String() + ".")
	unchecked := figures.Unchecked(games...)
	if len(unchecked) == 0 {
		return []screen.Line{screen.Good.Line("✔ " + title + "."), nil, replay}
	}
	return []screen.Line{
		screen.Bold.Line(title + ", but not everything was checked."), nil, replay,
		screen.Plain.Line("Not ruled out: " + words.Join(unchecked) + ". The Connections view says why."),
	}
}

var (
	findingsByID   = widget.Ascending("id", func(f *record.Finding) int { return f.ID })
	findingsByKind = widget.Ascending("kind", func(f *record.Finding) record.Kind { return f.Kind })
	findingsByTime = widget.Ascending("time", func(f *record.Finding) float64 { return f.Time })
	findingsByConn = widget.Ascending("connection", func(f *record.Finding) int { return f.Conn })
)

func findingColumns(survey *session.Survey) []widget.Column[*record.Finding] {
	type row = *record.Finding
	return []widget.Column[row]{
		{Title: "id", Order: findingsByID, Width: len(strconv.Itoa(len(survey.Findings))) + 1, Flush: true,
			Cell: func(f row) screen.Line { return widget.CellIf(f.ID != 0, screen.Dim, "%d", f.ID) }},
		{Title: "finding", Order: findingsByKind, Width: 18, Cell: func(f row) screen.Line { return screen.Line{widget.FindingTitle(f)} }},
		{Title: "time", Order: findingsByTime, Width: len(words.Clock(survey.End)), Flush: true,
			Cell: func(f row) screen.Line { return screen.Plain.Line(words.Clock(f.Time)) }},
		{Title: "connection", Order: findingsByConn, Width: 12, Optional: 1, Cell: func(f row) screen.Line {
			if c := survey.Connection(f.Conn); c != nil && c.Player != "" {
				return screen.Plain.Line(widget.ConnectionLabel(c))
			}
			return screen.Plain.Linef("c%d", f.Conn)
		}},
		{Width: 10, Grows: true, Cell: func(f row) screen.Line { return screen.Dim.Line(f.Message) }},
	}
}
