package session

import "slices"

// Tab stands for a view, so that one view can lead to another without knowing it.
type Tab struct {
	Title string
	// AllConnections says that the view is about the whole capture, and not
	// only about the open connection.
	AllConnections bool
	// CanCoverAll says that the view follows [Session.CoversAll].
	CanCoverAll bool
}

// The tabs that are opened from elsewhere. Any other view names its own.
var (
	ConnectionsTab = Tab{Title: "Connections", AllConnections: true}
	TimelineTab    = Tab{Title: "Timeline"}
	PacketsTab     = Tab{Title: "Packets"}
	GraphsTab      = Tab{Title: "Graphs", CanCoverAll: true}
)

// Show switches to a view, and remembers the way back.
func (s *Session) Show(tab Tab) {
	if tab == s.Tab {
		return
	}
	s.history = slices.DeleteFunc(s.history, func(earlier Tab) bool { return earlier == tab })
	s.history = append(s.history, s.Tab)
	s.Tab = tab
}

// GoBack drops the range, or else the filter, or else returns to the view before.
func (s *Session) GoBack() {
	switch {
	case s.Selection.Active():
		s.Selection = Selection{}
		s.Say("Range dropped.")
	case s.Filter != nil:
		s.useFilter(nil)
		s.Say("Filter dropped.")
	case len(s.history) > 0:
		last := len(s.history) - 1
		s.Tab = s.history[last]
		s.history = s.history[:last]
	default:
		s.Tab = ConnectionsTab
	}
}
