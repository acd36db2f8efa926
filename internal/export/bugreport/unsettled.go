package bugreport

import (
	"context"
	"errors"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// UnsettledWarning is for a report whose finding, or one of its causes or effects, could still change.
const UnsettledWarning = "the trouble had not settled, so the report has it as it stood, and its findings may get other numbers"

var errWithdrawn = errors.New("later packets did not bear this finding out, so there is nothing to report")

// settlement is a connection as it would be if the capture ended now. A finding
// that is still going on has no id and no cause until then.
type settlement struct {
	// lastFrame is where the connection was taken to end.
	lastFrame int64
	// provisional holds the ids of the findings that had not settled.
	provisional map[int]bool
}

// settle gives the overview's unsettled findings of a connection their causes, and
// ids above all others. It replaces records, since they are shared.
func settle(ctx context.Context, capture *inspect.Capture, overview *inspect.Overview, conn int) (settlement, error) {
	s := settlement{provisional: map[int]bool{}}
	var ended inspect.Summary
	if err := capture.Analyse(ctx, conn, inspect.SummaryTypes(), ended.Add); err != nil {
		return s, err
	}
	for _, connection := range ended.Connections {
		s.lastFrame = max(s.lastFrame, connection.LastFrame)
	}
	endings := map[identity]*record.Finding{}
	for _, f := range ended.Findings {
		endings[identityOf(f)] = f
	}
	lastID := 0
	for _, f := range overview.Findings {
		lastID = max(lastID, f.ID, f.Cause)
	}

	// ids turns the ids of the ended connection into those of the overview.
	ids := map[int]int{}
	var replaced []*record.Finding
	for i, f := range overview.Findings {
		if f.Conn != conn {
			continue
		}
		id := f.ID
		if id == 0 {
			lastID++
			id = lastID
		}
		// A finding about several connections has no ending, and stays as it stands.
		now := *f
		if ending := endings[identityOf(f)]; ending != nil {
			ids[ending.ID] = id
			now = *ending
		}
		// A cause has its id as soon as an effect settles, though it may still grow.
		if f.ID != 0 && same(f, &now) {
			continue
		}
		now.ID = id
		s.provisional[id] = true
		overview.Findings[i] = &now
		replaced = append(replaced, &now)
	}
	for _, f := range replaced {
		if endings[identityOf(f)] != nil {
			f.Cause = ids[f.Cause]
		}
	}
	return s, nil
}

// current returns a finding as the overview has it now.
func current(overview *inspect.Overview, f *record.Finding) (*record.Finding, error) {
	i := slices.IndexFunc(overview.Findings, func(other *record.Finding) bool {
		return identityOf(other) == identityOf(f) && (f.ID == 0 || other.ID == f.ID)
	})
	if i < 0 || overview.Findings[i].ID == 0 {
		return nil, errWithdrawn
	}
	return overview.Findings[i], nil
}
