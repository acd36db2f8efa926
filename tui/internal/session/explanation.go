package session

import (
	"context"
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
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
		key = subject{finding: keyOf(f), id: f.ID, done: s.Survey.Done}
	}
	e.wanted = key
	e.job.CancelUnless(func(running subject) bool { return running == key })
	e.job.Want(s, key, func(ctx context.Context) (*explain.Explanation, error) {
		if f != nil {
			return explain.Finding(ctx, s.Capture, f)
		}
		return explain.At(ctx, s.Capture, key.conn, duration(time))
	})
}

// Result returns the story that was last asked for, which is nil until it is there.
func (e *Explanation) Result() (*explain.Explanation, error) {
	if !e.job.Has(e.wanted) {
		return nil, nil
	}
	return e.job.Value, e.job.Err
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}
