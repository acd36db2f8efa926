package session

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/inspect"
)

// pollInterval is how often a capture that is still being read is looked at.
const pollInterval = 200 * time.Millisecond

// replayStarts is for how many seconds replay may be off merely because a
// connection that is still being read has settled too little.
const replayStarts = 5

// Survey is an overview with what the views look up in it. It never changes.
type Survey struct {
	*inspect.Overview
	// WorstFirst holds the connections, and ByConn each one's findings by rank.
	WorstFirst []*record.Connection
	ByConn     map[int][]*record.Finding
	ByID       map[int]*record.Finding
	Incidents  []incident.Incident
	// ErrorCount and WarningCount count findings.
	ErrorCount, WarningCount int
	// End is the time of the last packet.
	End float64
}

func newSurvey(overview *inspect.Overview) *Survey {
	for i, c := range overview.Connections {
		if !overview.Done && c.ReplayOff != "" && c.EndTime-c.Time < replayStarts {
			young := *c
			young.ReplayOff = ""
			overview.Connections[i] = &young
		}
	}
	v := &Survey{
		Overview:   overview,
		WorstFirst: slices.SortedFunc(slices.Values(overview.Connections), inspect.CompareConnections),
		ByConn:     map[int][]*record.Finding{},
		ByID:       map[int]*record.Finding{},
		Incidents:  incident.Find(overview.Connections, overview.Findings),
	}
	v.ErrorCount, v.WarningCount = figures.CountSeverities(overview.Findings)
	for _, f := range overview.Findings {
		v.ByConn[f.Conn] = append(v.ByConn[f.Conn], f)
		if f.ID != 0 {
			v.ByID[f.ID] = f
		}
	}
	for _, c := range overview.Connections {
		v.End = max(v.End, c.EndTime)
	}
	return v
}

// Connection returns the connection of a number, or nil.
func (v *Survey) Connection(conn int) *record.Connection {
	i, found := slices.BinarySearchFunc(v.Connections, conn, func(c *record.Connection, conn int) int { return c.Conn - conn })
	if !found {
		return nil
	}
	return v.Connections[i]
}

// CaptureWarnings returns the warnings about the capture itself, after the
// error that stopped reading, if any.
func (v *Survey) CaptureWarnings() []string {
	if v.Err != nil {
		return append([]string{"Reading stopped early: " + v.Err.Error()}, v.Warnings...)
	}
	return v.Warnings
}

// findingKey identifies a finding from one survey to the next, with or without an id.
type findingKey struct {
	conn  int
	frame int64
	kind  record.Kind
}

func keyOf(f *record.Finding) findingKey {
	if f == nil {
		return findingKey{}
	}
	return findingKey{f.Conn, f.Frame, f.Kind}
}

// SameFinding reports whether two findings are one, though they may come from
// different surveys. Either may be nil.
func SameFinding(a, b *record.Finding) bool { return keyOf(a) == keyOf(b) }

// Poll fetches a new survey, and goes on doing so until the capture is read.
func (s *Session) Poll() {
	if s.polling || s.Survey.Done {
		return
	}
	s.polling = true
	rest := restAfter(s.Survey)
	s.Start(func() tea.Msg {
		s.Capture.EndsWithin(rest)
		next := newSurvey(s.Capture.Overview())
		return Finished(func() {
			s.adopt(next)
			if !next.Done {
				s.Start(s.Timer(pollInterval, Finished(func() { s.polling = false })))
			}
		})
	})
}

// restAfter returns how much longer than pollInterval to wait. The analysis stands still
// while each open connection is summed up, so a crowd is looked at more seldom.
func restAfter(last *Survey) time.Duration {
	const perConnection, longest = time.Millisecond, time.Second
	wanted := min(time.Duration(len(last.Connections))*perConnection, longest)
	return max(wanted-pollInterval, 0)
}

func (s *Session) adopt(next *Survey) {
	s.Survey = next
	if s.Conn != nil {
		s.refreshConnection()
		// Live, the worst connection changes too often to be worth chasing.
		if s.chosen || (s.Streaming() && s.Conn.Recognised()) {
			return
		}
	}
	if len(next.WorstFirst) > 0 {
		s.open(next.WorstFirst[0])
	}
}
