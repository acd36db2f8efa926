package tui

import (
	"context"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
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
		style := widget.Choose(step.Kind != "" && step.Finding == story.Finding, screen.Bold, screen.Plain)
		label := basis.Textf("%s %-*s  ", words.Clock(step.Time), widest, step.Basis)
		lines = append(lines, screen.Line{label, style.Text(step.Text), screen.Dim.Text(strings.TrimPrefix(step.Sentence(), step.Text))})
	}
	return lines
}
