package tui

import (
	"context"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// explanation fetches the story of a finding, or of a moment.
type explanation struct {
	job    job[subject, *explain.Explanation]
	wanted subject
}

type subject struct {
	finding findingKey
	id      int
	conn    int
	time    float64
	// done makes for one more try once the whole capture is read.
	done bool
}

// want asks about a finding, or about the time in the current connection if there is none.
func (e *explanation) want(s *session, f *record.Finding, time float64) {
	key := subject{conn: s.conn.Conn, time: time, done: s.survey.Done}
	if f != nil {
		key = subject{finding: keyOf(f), id: f.ID, done: s.survey.Done}
	}
	e.wanted = key
	e.job.abandon(func(running subject) bool { return running != key })
	e.job.want(s, key, func(ctx context.Context) (*explain.Explanation, error) {
		if f != nil {
			return explain.Finding(ctx, s.capture, f)
		}
		return explain.At(ctx, s.capture, key.conn, duration(time))
	})
}

func (e *explanation) lines() (lines []screen.Line) {
	switch {
	case !e.job.has(e.wanted):
		return []screen.Line{{screen.Dim.Text("Working it out…")}}
	case e.job.err != nil:
		return []screen.Line{{screen.Error.Text(e.job.err.Error())}}
	}
	story, widest := e.job.value, 0
	for _, step := range story.Steps {
		widest = max(widest, len(step.Basis))
	}
	for _, step := range story.Steps {
		basis := map[explain.Basis]screen.Style{explain.Observed: screen.Good, explain.Inferred: screen.Warning}[step.Basis]
		style := choose(step.Kind != "" && step.Finding == story.Finding, screen.Bold, screen.Plain)
		label := basis.Textf("%s %-*s  ", words.Clock(step.Time), widest, step.Basis)
		lines = append(lines, screen.Line{label, style.Text(step.Text), screen.Dim.Text(strings.TrimPrefix(step.Sentence(), step.Text))})
	}
	return lines
}

// chainLine draws a finding between its causes and its effects, or is nil if it has neither.
func chainLine(findings []*record.Finding, f *record.Finding) screen.Line {
	causes, effects := explain.Chain(findings, f)
	if len(causes)+len(effects) == 0 {
		return nil
	}
	var line screen.Line
	for _, cause := range causes {
		line = append(line, findingTitle(cause), screen.Dim.Text(" → "))
	}
	own := findingTitle(f)
	line = append(line, (own.Style | screen.Bold).Text("["+own.Text+"]"))
	before := f
	for _, effect := range effects {
		line = append(line, screen.Dim.Text(choose(effect.Cause == before.ID, " → ", ", ")), findingTitle(effect))
		before = effect
	}
	return line
}

func incidentLine(in *incident.Incident) screen.Line {
	side := string(in.Side)
	return screen.Line{(screen.Warning | screen.Bold).Textf("◈ %s%s-side incident. ", strings.ToUpper(side[:1]), side[1:]), screen.Plain.Text(in.Message)}
}

// newExplainer shows the story of what lies under the cursor.
func newExplainer(s *session) dialog {
	var story explanation
	f, time := s.findingHere(), s.cursor.time
	title := screen.Line{screen.Bold.Text("Around " + words.Clock(time))}
	if f != nil {
		title = screen.Line{findingTitle(f), screen.Dim.Text(" at " + words.Clock(f.Time))}
	}
	return &reader{
		title: title,
		fetch: func(s *session) { story.want(s, f, time) },
		lines: func(*session, int) []screen.Line { return story.lines() },
	}
}
