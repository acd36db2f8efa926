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
	if s.Filter != nil && slices.ContainsFunc(s.Filter.Types(), func(t record.Type) bool { return slices.Contains(types, t) }) {
		return s.Filter
	}
	return nil
}

// indexFilter returns the filter if it is about what a connection holds.
func (s *Session) indexFilter() *filter.Filter {
	return s.FilterFor(record.TypeDatagram, record.TypePacket, record.TypeInput, record.TypeEvent, record.TypeSnapshot, record.TypeReplay, record.TypeShot)
}

// SetFilter takes an expression, or none if it is blank.
func (s *Session) SetFilter(expression string) error {
	var compiled *filter.Filter
	if strings.TrimSpace(expression) != "" {
		var err error
		if compiled, err = filter.Compile(expression); err != nil {
			return err
		}
	}
	if s.Filter = compiled; s.Conn != nil {
		s.OpenConnection(s.Conn.Connection)
	}
	return nil
}

// reportMatches says what the filter found, once a connection has been searched.
func (s *Session) reportMatches() {
	var unseen *filter.Error
	switch c := s.Conn; {
	case c.Filter == nil:
	case c.Index.Matches > 0:
		s.Say("Matches in this connection: %d. %s and %s go from one to the next.", c.Index.Matches, keymap.NextMatch.Key(), keymap.PreviousMatch.Key())
	case errors.As(c.Filter.Unseen(), &unseen):
		s.Notice = screen.Line{screen.Error.Text(unseen.Message)}
	case s.Tab != ConnectionsID && s.Tab != FindingsID:
		s.Say("Nothing in this connection matches the filter.")
	}
}
