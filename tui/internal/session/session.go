package session

import (
	"context"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/analysis/incident"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// pollInterval is how often a capture that is still being read is looked at.
const pollInterval = 200 * time.Millisecond

// replayStarts is for how many seconds replay may be off merely because a
// connection that is still being read has settled too little.
const replayStarts = 5

// Session is the state that all views share.
type Session struct {
	Ctx     context.Context
	Capture *inspect.Capture
	// timer sends a message after a delay.
	Timer func(time.Duration, tea.Msg) tea.Cmd
	// saving is held while a file is written.
	Saving sync.Mutex

	Survey  *Survey
	polling bool
	Conn    *Connection
	// chosen says that the user has picked the connection, which until then is the worst.
	Chosen bool

	Cursor    Cursor
	Playing   playback
	Marks     []float64
	Selection Selection
	Filter    *filter.Filter
	// names are the protocol's own, as seen so far, for completion.
	Names filter.Names

	Tab     ViewID
	History []ViewID
	// notice replaces the hints until the next key.
	Notice  screen.Line
	Pending []tea.Cmd
}

// Survey is an overview with what the views look up in it. It never changes.
type Survey struct {
	*inspect.Overview
	// worstFirst holds the connections, and byConn each one's findings by rank.
	WorstFirst               []*record.Connection
	ByConn                   map[int][]*record.Finding
	ByID                     map[int]*record.Finding
	Incidents                []incident.Incident
	ErrorCount, WarningCount int
	End                      float64
}

func NewSurvey(overview *inspect.Overview) *Survey {
	for i, c := range overview.Connections {
		if !overview.Done && c.ReplayOff != "" && c.EndTime-c.Time < replayStarts {
			young := *c
			young.ReplayOff, overview.Connections[i] = "", &young
		}
	}
	v := &Survey{
		Overview:   overview,
		WorstFirst: slices.SortedFunc(slices.Values(overview.Connections), inspect.CompareConnections),
		ByConn:     map[int][]*record.Finding{}, ByID: map[int]*record.Finding{},
		Incidents: incident.Find(overview.Connections, overview.Findings),
	}
	for _, f := range overview.Findings {
		v.ByConn[f.Conn] = append(v.ByConn[f.Conn], f)
		if f.ID != 0 {
			v.ByID[f.ID] = f
		}
		switch f.Severity {
		case record.SeverityError:
			v.ErrorCount++
		case record.SeverityWarning:
			v.WarningCount++
		default:
		}
	}
	for _, c := range overview.Connections {
		v.End = max(v.End, c.EndTime)
	}
	return v
}

func (v *Survey) Connection(conn int) *record.Connection {
	i, found := slices.BinarySearchFunc(v.Connections, conn, func(c *record.Connection, conn int) int { return c.Conn - conn })
	if !found {
		return nil
	}
	return v.Connections[i]
}

func (v *Survey) worst(conn int) *record.Finding {
	if findings := v.ByConn[conn]; len(findings) > 0 {
		return findings[0]
	}
	return nil
}

// findingKey identifies a finding from one overview to the next, with or without an id.
type findingKey struct {
	conn  int
	frame int64
	kind  record.Kind
}

func KeyOf(f *record.Finding) findingKey {
	if f == nil {
		return findingKey{}
	}
	return findingKey{f.Conn, f.Frame, f.Kind}
}

func (s *Session) Start(cmd tea.Cmd) { s.Pending = append(s.Pending, cmd) }

func (s *Session) Say(format string, args ...any) {
	s.Notice = screen.Line{screen.Accent.Textf(format, args...)}
}

// Streaming reports whether packets are still coming, with no end in sight.
func (s *Session) Streaming() bool {
	return !s.Survey.Done && (s.Capture.Input.Live || s.Survey.Total == 0)
}

// Poll fetches a new overview, and goes on doing so until the capture is read.
func (s *Session) Poll() {
	if s.polling || s.Survey.Done {
		return
	}
	s.polling = true
	s.Start(func() tea.Msg {
		next := NewSurvey(s.Capture.Overview())
		return Finished(func() {
			if s.adopt(next); !next.Done {
				s.Start(s.Timer(pollInterval, Finished(func() { s.polling = false })))
			}
		})
	})
}

func (s *Session) adopt(next *Survey) {
	s.Survey = next
	if s.Conn != nil {
		s.Conn.refresh(s)
	}
	// Live, the worst connection changes too often to be worth chasing.
	steady := s.Conn != nil && (s.Chosen || s.Streaming() && s.Conn.Recognised())
	if !steady && len(next.WorstFirst) > 0 {
		s.OpenConnection(next.WorstFirst[0])
	}
}

func (s *Session) Show(view ViewID) {
	if view != s.Tab {
		s.History = append(slices.DeleteFunc(s.History, func(id ViewID) bool { return id == view }), s.Tab)
		s.Tab = view
	}
}

func (s *Session) CaptureWarnings() []string {
	if err := s.Survey.Err; err != nil {
		return append([]string{"Reading stopped early: " + err.Error()}, s.Survey.Warnings...)
	}
	return s.Survey.Warnings
}

type ViewID uint8

const (
	ConnectionsID ViewID = iota
	TimelineID
	PacketsID
	eventsID
	WorldID
	bandwidthID
	FindingsID
	ViewCount
)

func (s *Session) Copy(text string) {
	if text == "" {
		s.Say("There is nothing to copy here.")
		return
	}
	s.Start(tea.SetClipboard(text))
	s.Say("Sent to the terminal's clipboard: %.200s", widget.FirstLine(text))
}
