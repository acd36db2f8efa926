package tui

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

// session is the state that all views share.
type session struct {
	ctx     context.Context
	capture *inspect.Capture
	// timer sends a message after a delay.
	timer func(time.Duration, tea.Msg) tea.Cmd
	// saving is held while a file is written.
	saving sync.Mutex

	survey  *survey
	polling bool
	conn    *connection
	// chosen says that the user has picked the connection, which until then is the worst.
	chosen bool

	cursor    cursor
	playing   playback
	marks     []float64
	selection selection
	filter    *filter.Filter
	// names are the protocol's own, as seen so far, for completion.
	names filter.Names

	view    viewID
	history []viewID
	// notice replaces the hints until the next key.
	notice  screen.Line
	pending []tea.Cmd
}

// survey is an overview with what the views look up in it. It never changes.
type survey struct {
	*inspect.Overview
	// worstFirst holds the connections, and byConn each one's findings by rank.
	worstFirst       []*record.Connection
	byConn           map[int][]*record.Finding
	byID             map[int]*record.Finding
	incidents        []incident.Incident
	errors, warnings int
	end              float64
}

func newSurvey(overview *inspect.Overview) *survey {
	for i, c := range overview.Connections {
		if !overview.Done && c.ReplayOff != "" && c.EndTime-c.Time < replayStarts {
			young := *c
			young.ReplayOff, overview.Connections[i] = "", &young
		}
	}
	v := &survey{
		Overview:   overview,
		worstFirst: slices.SortedFunc(slices.Values(overview.Connections), inspect.CompareConnections),
		byConn:     map[int][]*record.Finding{}, byID: map[int]*record.Finding{},
		incidents: incident.Find(overview.Connections, overview.Findings),
	}
	for _, f := range overview.Findings {
		v.byConn[f.Conn] = append(v.byConn[f.Conn], f)
		if f.ID != 0 {
			v.byID[f.ID] = f
		}
		switch f.Severity {
		case record.SeverityError:
			v.errors++
		case record.SeverityWarning:
			v.warnings++
		default:
		}
	}
	for _, c := range overview.Connections {
		v.end = max(v.end, c.EndTime)
	}
	return v
}

func (v *survey) connection(conn int) *record.Connection {
	i, found := slices.BinarySearchFunc(v.Connections, conn, func(c *record.Connection, conn int) int { return c.Conn - conn })
	if !found {
		return nil
	}
	return v.Connections[i]
}

func (v *survey) worst(conn int) *record.Finding {
	if findings := v.byConn[conn]; len(findings) > 0 {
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

func keyOf(f *record.Finding) findingKey {
	if f == nil {
		return findingKey{}
	}
	return findingKey{f.Conn, f.Frame, f.Kind}
}

func (s *session) start(cmd tea.Cmd) { s.pending = append(s.pending, cmd) }

func (s *session) say(format string, args ...any) {
	s.notice = screen.Line{screen.Accent.Textf(format, args...)}
}

// streaming reports whether packets are still coming, with no end in sight.
func (s *session) streaming() bool {
	return !s.survey.Done && (s.capture.Input.Live || s.survey.Total == 0)
}

// poll fetches a new overview, and goes on doing so until the capture is read.
func (s *session) poll() {
	if s.polling || s.survey.Done {
		return
	}
	s.polling = true
	s.start(func() tea.Msg {
		next := newSurvey(s.capture.Overview())
		return finished(func() {
			if s.adopt(next); !next.Done {
				s.start(s.timer(pollInterval, finished(func() { s.polling = false })))
			}
		})
	})
}

func (s *session) adopt(next *survey) {
	s.survey = next
	if s.conn != nil {
		s.conn.refresh(s)
	}
	// Live, the worst connection changes too often to be worth chasing.
	steady := s.conn != nil && (s.chosen || s.streaming() && s.conn.recognised())
	if !steady && len(next.worstFirst) > 0 {
		s.openConnection(next.worstFirst[0])
	}
}

func (s *session) show(view viewID) {
	if view != s.view {
		s.history = append(slices.DeleteFunc(s.history, func(id viewID) bool { return id == view }), s.view)
		s.view = view
	}
}

func (s *session) captureWarnings() []string {
	if err := s.survey.Err; err != nil {
		return append([]string{"Reading stopped early: " + err.Error()}, s.survey.Warnings...)
	}
	return s.survey.Warnings
}

type viewID uint8

const (
	connectionsID viewID = iota
	timelineID
	packetsID
	eventsID
	worldID
	bandwidthID
	findingsID
	viewCount
)

func (s *session) copy(text string) {
	if text == "" {
		s.say("There is nothing to copy here.")
		return
	}
	s.start(tea.SetClipboard(text))
	s.say("Sent to the terminal's clipboard: %.200s", widget.FirstLine(text))
}
