// Package view has the views, one for each tab. To add one, implement [View] and
// list it in [NewSet]; its key, its tab and its entry in the help follow.
package view

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// View is one tab. It is only used while the session has a connection.
type View interface {
	Tab() session.Tab
	// Prepare starts the jobs whose results Draw needs.
	Prepare(s *session.Session)
	Draw(s *session.Session, area screen.Area)
	// Act reports whether the view had a use for the action.
	Act(s *session.Session, a keymap.Action) bool
	Hints(s *session.Session) []keymap.Hint
	// Selected returns the text to copy.
	Selected(s *session.Session) string
}

// Set is the views of one session.
type Set struct {
	// All is in the order of the tabs.
	All         []View
	connections *connectionsView
}

// NewSet returns every view.
func NewSet() *Set {
	lanes := &timelineView{scale: timeline.Zoom(1)}
	connections := &connectionsView{preview: lanes}
	return &Set{connections: connections, All: []View{
		connections,
		lanes,
		&packetsView{},
		&eventsView{},
		newWorldView(),
		&bandwidthView{},
		&findingsView{},
		&graphsView{},
	}}
}

// Of returns the view of a tab.
func (set *Set) Of(tab session.Tab) View {
	return set.All[slices.IndexFunc(set.All, func(v View) bool { return v.Tab() == tab })]
}

// StepConnection opens the next or previous connection in the order of the
// Connections view, at the same time.
func (set *Set) StepConnection(s *session.Session, forward bool) { set.connections.step(s, forward) }

// scopeHint is for the views that can cover all connections.
func scopeHint(s *session.Session) keymap.Hint {
	if s.CoversAll {
		return keymap.HintFor("one", keymap.ToggleAll)
	}
	return keymap.HintFor("all", keymap.ToggleAll)
}

const describeAdvice = "No decoder recognises this flow. Describe its format (see docs/guides/describe-a-protocol.md) and add --protocol game.yaml."

// drawAbsence says why a view has nothing to show.
func drawAbsence(s *session.Session, area screen.Area, what, why string) {
	if !s.Conn.Recognised() {
		why = describeAdvice
	}
	if s.Conn.Err != nil {
		why = "The reason: " + s.Conn.Err.Error() + "."
	}
	lines := []screen.Line{screen.Bold.Linef("No %s.", what), nil, screen.Plain.Line(why)}
	if !s.Conn.Loaded() {
		lines = []screen.Line{screen.Dim.Line("Opening the connection…")}
	}
	for _, note := range s.Conn.Notes {
		lines = append(lines, nil, screen.Warning.Line(note))
	}
	widget.DrawMessage(area, lines...)
}

// rowFrom returns the row of a frame at a time, or else the earliest from that time
// on, or else the latest. The rows may be in any order.
func rowFrom[R any](rows []R, from float64, frame int64, place func(R) (time float64, frame int64)) int {
	next, latest := -1, 0
	nextTime, latestTime := math.Inf(1), math.Inf(-1)
	for i, row := range rows {
		rowTime, rowFrame := place(row)
		if rowTime == from && rowFrame == frame {
			return i
		}
		if rowTime >= from && rowTime < nextTime {
			next, nextTime = i, rowTime
		}
		if rowTime >= latestTime {
			latest, latestTime = i, rowTime
		}
	}
	if next < 0 {
		return latest
	}
	return next
}
