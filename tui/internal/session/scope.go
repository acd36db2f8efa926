package session

import (
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/filter"
)

// Scope is what a view measures: one connection or all, as far as they have been read.
type Scope struct {
	// Conn is 0 for all connections.
	Conn int
	// growth changes as the capture grows, and is -1 once it is read.
	growth int
}

// Scope returns what to measure now. While the capture grows, it changes at an
// interval of some seconds, and less often as there is more to measure.
func (s *Session) Scope(interval int) Scope {
	scope, end := Scope{Conn: s.Conn.Conn}, int(s.Conn.EndTime)
	if s.CoversAll {
		scope.Conn, end = 0, int(s.Survey.End)
	}
	const secondsPerInterval = 60
	interval *= 1 + max(end, 0)/secondsPerInterval
	scope.growth = end - end%interval
	if s.Survey.Done {
		scope.growth = -1
	}
	return scope
}

// Measurable is false while all connections are wanted of a file that is still
// being read. Measuring them over and over would only slow the reading down.
func (s *Session) Measurable() bool { return !s.CoversAll || s.Survey.Done || s.Streaming() }

// Covered returns the connections of the scope.
func (s *Session) Covered() []*record.Connection {
	if s.CoversAll {
		return s.Survey.Connections
	}
	return []*record.Connection{s.Conn.Connection}
}

// SetPlotted takes the expression to graph, or none if it is blank.
func (s *Session) SetPlotted(expression string) error {
	if strings.TrimSpace(expression) == "" {
		s.Plotted = nil
		return nil
	}
	number, err := filter.CompileNumber(expression)
	if err != nil {
		return err
	}
	s.PlotHistory.add(expression)
	s.Plotted = number
	s.Show(GraphsTab)
	return nil
}
