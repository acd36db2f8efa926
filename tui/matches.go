package tui

import (
	"errors"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

// filterFor returns the filter if it can match one of the types, or else nil. So
// a filter narrows the lists that it is about, and leaves the others alone.
func (s *session) filterFor(types ...record.Type) *filter.Filter {
	if s.filter != nil && slices.ContainsFunc(s.filter.Types(), func(t record.Type) bool { return slices.Contains(types, t) }) {
		return s.filter
	}
	return nil
}

// indexFilter returns the filter if it is about what a connection holds.
func (s *session) indexFilter() *filter.Filter {
	return s.filterFor(record.TypeDatagram, record.TypePacket, record.TypeInput, record.TypeEvent, record.TypeSnapshot, record.TypeReplay, record.TypeShot)
}

// setFilter takes an expression, or none if it is blank.
func (s *session) setFilter(expression string) error {
	var compiled *filter.Filter
	if strings.TrimSpace(expression) != "" {
		var err error
		if compiled, err = filter.Compile(expression); err != nil {
			return err
		}
	}
	if s.filter = compiled; s.conn != nil {
		s.openConnection(s.conn.Connection)
	}
	return nil
}

// reportMatches says what the filter found, once a connection has been searched.
func (s *session) reportMatches() {
	var unseen *filter.Error
	switch c := s.conn; {
	case c.filter == nil:
	case c.index.Matches > 0:
		s.say("Matches in this connection: %d. %s and %s go from one to the next.", c.index.Matches, keymap.NextMatch.Key(), keymap.PreviousMatch.Key())
	case errors.As(c.filter.Unseen(), &unseen):
		s.notice = screen.Line{screen.Error.Text(unseen.Message)}
	case s.view != connectionsID && s.view != findingsID:
		s.say("Nothing in this connection matches the filter.")
	}
}
