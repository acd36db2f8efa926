package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
)

// A summary keeps at least this many of each, and at most twice as many.
const (
	keptConnections = 10_000
	keptFindings    = 100_000
)

// Summary collects connections and findings. It is bounded: beyond its limits
// the smallest flows and the least pressing findings are only counted.
type Summary struct {
	Connections []*record.Connection
	Findings    []*record.Finding
	// LeftOut adds up the flows that are not kept.
	LeftOut Totals

	droppedFindings int
	// dropped is told of each connection that is not kept.
	dropped func(conn int)
}

// Totals add up connections or flows.
type Totals struct {
	// Games counts those of Flows that are of a known protocol.
	Flows, Games int
	Packets      int64
	// EndTime is that of the last to end, in seconds.
	EndTime float64
}

// Add counts one more.
func (t *Totals) Add(c *record.Connection) {
	t.Flows++
	if c.Protocol != record.UnknownProtocol {
		t.Games++
	}
	t.Packets += c.Packets
	t.EndTime = max(t.EndTime, c.EndTime)
}

// SummaryTypes are the records that a [Summary] takes.
func SummaryTypes() []record.Type { return []record.Type{record.TypeConnection, record.TypeFinding} }

// Add is a [dissect.Sink].
func (s *Summary) Add(rec record.Record) error {
	switch rec := rec.(type) {
	case *record.Connection:
		s.Connections = append(s.Connections, rec)
		if len(s.Connections) >= 2*keptConnections {
			s.dropConnections()
		}
	case *record.Finding:
		s.Findings = append(s.Findings, rec)
		if len(s.Findings) >= 2*keptFindings {
			s.dropFindings()
		}
	}
	return nil
}

func (s *Summary) dropConnections() {
	slices.SortFunc(s.Connections, CompareConnections)
	for _, c := range s.Connections[keptConnections:] {
		s.LeftOut.Add(c)
		if s.dropped != nil {
			s.dropped(c.Conn)
		}
	}
	s.Connections = slices.Delete(s.Connections, keptConnections, len(s.Connections))
}

func (s *Summary) dropFindings() {
	slices.SortFunc(s.Findings, record.CompareFindings)
	s.droppedFindings += len(s.Findings) - keptFindings
	s.Findings = slices.Delete(s.Findings, keptFindings, len(s.Findings))
}

// Sort puts connections in order of number, and findings in order of rank.
func (s *Summary) Sort() {
	slices.SortFunc(s.Connections, func(a, b *record.Connection) int { return cmp.Compare(a.Conn, b.Conn) })
	slices.SortFunc(s.Findings, record.CompareFindings)
}

// Connection returns the connection with the given number, or nil.
func (s *Summary) Connection(conn int) *record.Connection {
	for _, c := range s.Connections {
		if c.Conn == conn {
			return c
		}
	}
	return nil
}

// Length returns the time from the start of the capture to its last datagram.
func (s *Summary) Length() time.Duration {
	end := s.LeftOut.EndTime
	for _, c := range s.Connections {
		end = max(end, c.EndTime)
	}
	return time.Duration(math.Round(end * float64(time.Second)))
}

// Recognised returns the connections that are of a known protocol, in a new slice.
func Recognised(connections []*record.Connection) []*record.Connection {
	return slices.DeleteFunc(slices.Clone(connections), func(c *record.Connection) bool { return c.Protocol == record.UnknownProtocol })
}

// Warnings says what was left out.
func (s *Summary) Warnings() (warnings []string) {
	if s.LeftOut.Flows > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of the smallest flows are left out; `tickscope export --type connection` lists them all", s.LeftOut.Flows))
	}
	if s.droppedFindings > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of the least pressing findings are left out; `tickscope export --type finding` lists them all", s.droppedFindings))
	}
	return warnings
}

// CompareConnections puts the worst first: by errors, then warnings, then games
// before unrecognised flows, the busiest of those first.
func CompareConnections(a, b *record.Connection) int {
	aUnknown, bUnknown := a.Protocol == record.UnknownProtocol, b.Protocol == record.UnknownProtocol
	switch {
	case aUnknown && bUnknown:
		return cmp.Or(cmp.Compare(b.Packets, a.Packets), cmp.Compare(a.Conn, b.Conn))
	case aUnknown:
		return 1
	case bUnknown:
		return -1
	}
	return cmp.Or(cmp.Compare(b.Errors, a.Errors), cmp.Compare(b.Warnings, a.Warnings), cmp.Compare(a.Conn, b.Conn))
}
