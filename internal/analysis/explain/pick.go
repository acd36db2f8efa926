package explain

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// ErrNoFinding says that there is nothing to pick, which need not be a failure.
var ErrNoFinding = errors.New("there is no finding")

// Query says which finding is meant. Each part is optional.
type Query struct {
	ID int
	// Conn leaves out the findings that do not involve this connection.
	Conn int
	// At asks for the worst finding around a time, instead of one by its ID.
	At *time.Duration
}

// Pick returns the finding that a query means. An empty query means the one that
// a bug report is about, or else the worst.
func Pick(capture *inspect.Capture, query Query) (*record.Finding, error) {
	name := capture.Input.Name
	overview := capture.Overview()
	if query.Conn != 0 && overview.Connection(query.Conn) == nil {
		return nil, fmt.Errorf("%s has no connection %d; `tickscope summary` lists them", name, query.Conn)
	}
	if query == (Query{}) && capture.Input.Report != nil {
		query.ID = capture.Input.Report.Finding
	}
	if query.At == nil && query.ID != 0 {
		return query.byID(name, overview.Findings)
	}

	// The overview's findings are in order of rank, the worst first.
	candidates := where(overview.Findings, query.involves)
	if len(candidates) == 0 {
		return nil, ErrNoFinding
	}
	if query.At == nil {
		return candidates[0], nil
	}
	return worstAround(name, candidates, *query.At)
}

func (q Query) involves(f *record.Finding) bool {
	return q.Conn == 0 || f.Conn == q.Conn || slices.Contains(f.Others, q.Conn)
}

func (q Query) byID(name string, findings []*record.Finding) (*record.Finding, error) {
	found := first(findings, func(f *record.Finding) bool { return f.ID == q.ID })
	if found == nil {
		return nil, fmt.Errorf("%s has no finding %d; `tickscope summary` lists them", name, q.ID)
	}
	if !q.involves(found) {
		return nil, fmt.Errorf("finding %d is about connection %d, not %d; leave out --conn", q.ID, found.Conn, q.Conn)
	}
	return found, nil
}

func worstAround(name string, ranked []*record.Finding, at time.Duration) (*record.Finding, error) {
	if found := first(ranked, func(f *record.Finding) bool { return Around(f, at) }); found != nil {
		return found, nil
	}
	now := record.Seconds(at)
	nearest := Nearest(ranked, now)
	return nil, fmt.Errorf("%s has no finding around %s; the nearest is the %s at %s, which --finding %d picks",
		name, words.Clock(now), nearest.Kind, words.Clock(nearest.Time), nearest.ID)
}
