package session

import (
	"context"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// Explanation fetches the story of a finding, or of a moment.
type Explanation struct {
	job    Job[subject, *explain.Explanation]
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

// Want asks about a finding, or about the time in the current connection if there is none.
func (e *Explanation) Want(s *Session, f *record.Finding, time float64) {
	key := subject{conn: s.Conn.Conn, time: time, done: s.Survey.Done}
	if f != nil {
		key = subject{finding: KeyOf(f), id: f.ID, done: s.Survey.Done}
	}
	e.wanted = key
	e.job.Abandon(func(running subject) bool { return running != key })
	e.job.Want(s, key, func(ctx context.Context) (*explain.Explanation, error) {
		if f != nil {
			return explain.Finding(ctx, s.Capture, f)
		}
		return explain.At(ctx, s.Capture, key.conn, Duration(time))
	})
}

func (e *Explanation) Lines() (lines []screen.Line) {
	switch {
	case !e.job.Has(e.wanted):
		return []screen.Line{{screen.Dim.Text("Working it out…")}}
	case e.job.Err != nil:
		return []screen.Line{{screen.Error.Text(e.job.Err.Error())}}
	}
	story, widest := e.job.Value, 0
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
