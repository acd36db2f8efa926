// Package session is the state that all views and dialogs share: the capture,
// the open connection, the cursor, the filter, and the jobs under way.
//
// Only the interface's goroutine touches a session. Slow work runs in a [Job].
package session

import (
	"context"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// Session is the shared state.
type Session struct {
	Capture *inspect.Capture
	// Survey is what has been read of the capture so far.
	Survey *Survey
	// Conn is the open connection, or nil while the capture has none.
	Conn *Connection
	// CoversAll says that the views which can do so measure all connections.
	CoversAll bool

	Cursor    Cursor
	Selection Selection
	// Marks are times, in order.
	Marks         []float64
	Filter        *filter.Filter
	FilterHistory History
	// Plotted is the number that the user wants a graph of, or nil.
	Plotted     *filter.Number
	PlotHistory History
	// Names are the protocol's own, as seen so far, for completion.
	Names filter.Names

	// Tab is the view on show.
	Tab Tab
	// Notice replaces the hints until the next key.
	Notice screen.Line

	// Timer sends a message after a delay.
	Timer func(time.Duration, tea.Msg) tea.Cmd
	// Saving is held while a file is written.
	Saving sync.Mutex

	ctx     context.Context
	polling bool
	// chosen says that the user has picked the connection, which until then is the worst.
	chosen   bool
	playback playback
	history  []Tab
	pending  []tea.Cmd
}

// New returns a session that has read nothing yet. Its jobs end with ctx.
func New(ctx context.Context, capture *inspect.Capture) *Session {
	return &Session{
		Capture: capture,
		Survey:  newSurvey(&inspect.Overview{Total: -1}),
		Tab:     ConnectionsTab,
		Timer: func(delay time.Duration, msg tea.Msg) tea.Cmd {
			return tea.Tick(delay, func(time.Time) tea.Msg { return msg })
		},
		ctx: ctx,
	}
}

// Start queues a command for Bubble Tea.
func (s *Session) Start(cmd tea.Cmd) { s.pending = append(s.pending, cmd) }

// TakeCommands empties the queue.
func (s *Session) TakeCommands() tea.Cmd {
	cmds := s.pending
	s.pending = nil
	return tea.Batch(cmds...)
}

// Say sets the notice.
func (s *Session) Say(format string, args ...any) { s.Notice = screen.Accent.Linef(format, args...) }

// Copy sends text to the terminal's clipboard.
func (s *Session) Copy(text string) {
	if text == "" {
		s.Say("There is nothing to copy here.")
		return
	}
	s.Start(tea.SetClipboard(text))
	firstLine, _, more := strings.Cut(text, "\n")
	if more {
		firstLine += " …"
	}
	s.Say("Sent to the terminal's clipboard: %.200s", firstLine)
}

// Streaming reports whether packets are still coming, with no end in sight.
func (s *Session) Streaming() bool {
	return !s.Survey.Done && (s.Capture.Input.Live || s.Survey.Total == 0)
}

// HasBytes reports whether there are packets to decode, which a stored report may lack.
func (s *Session) HasBytes() bool { return s.Capture.HasBytes() }
