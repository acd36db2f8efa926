package session

import (
	"errors"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// FilterFor returns the filter if it can match one of the types, or else nil. So
// a filter narrows the lists that it is about, and leaves the others alone.
func (s *Session) FilterFor(types ...record.Type) *filter.Filter {
	isWanted := func(t record.Type) bool { return slices.Contains(types, t) }
	if s.Filter != nil && slices.ContainsFunc(s.Filter.Types(), isWanted) {
		return s.Filter
	}
	return nil
}

// indexFilter returns the filter if it is about what a connection holds.
func (s *Session) indexFilter() *filter.Filter {
	return s.FilterFor(record.TypeDatagram, record.TypePacket, record.TypeInput, record.TypeEvent,
		record.TypeSnapshot, record.TypeReplay, record.TypeShot, record.TypeMessage)
}

// History holds what a prompt has accepted, each text once and the newest last.
type History []string

func (h *History) add(text string) {
	*h = slices.DeleteFunc(*h, func(earlier string) bool { return earlier == text })
	*h = append(*h, text)
}

// SetFilter takes an expression, or none if it is blank.
func (s *Session) SetFilter(expression string) error {
	if strings.TrimSpace(expression) == "" {
		s.useFilter(nil)
		return nil
	}
	compiled, err := filter.Compile(expression)
	if err != nil {
		return err
	}
	s.FilterHistory.add(expression)
	s.useFilter(compiled)
	return nil
}

func (s *Session) useFilter(f *filter.Filter) {
	s.Filter = f
	if s.Conn != nil {
		s.open(s.Conn.Connection)
	}
}

// StepMatch moves to the next or previous thing that the filter matches.
func (s *Session) StepMatch(forward bool) {
	if s.Conn.Filter == nil {
		s.Say("There is no filter; %s sets one.", keymap.EditFilter.Key())
		return
	}
	time, found := s.Conn.Index.NextMatch(s.Column(), forward)
	if !found {
		s.Say("No more matches that way.")
		return
	}
	s.MoveTo(time, 0)
}

// reportMatches says what the filter found, once a connection has been searched.
func (s *Session) reportMatches() {
	c := s.Conn
	if c.Filter == nil {
		return
	}
	if c.Index.Matches > 0 {
		s.Say("Matches in this connection: %d. %s and %s go from one to the next.",
			c.Index.Matches, keymap.NextMatch.Key(), keymap.PreviousMatch.Key())
	} else if unseen, ok := errors.AsType[*filter.Error](c.Filter.Unseen()); ok {
		s.Notice = screen.Error.Line(unseen.Message)
	} else if !s.Tab.AllConnections {
		s.Say("Nothing in this connection matches the filter.")
	}
}
