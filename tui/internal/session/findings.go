package session

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
)

// Findings returns the connection's findings by rank, with their places.
func (s *Session) Findings() []timeline.PlacedFinding {
	c := s.Conn
	return c.placed.Get(placedKey{s.Survey, c.Index.Version}, func() []timeline.PlacedFinding {
		return c.Index.Place(s.Survey.ByConn[c.Conn])
	})
}

// FindingOver returns the most pressing finding that touches the columns, or nil.
func (s *Session) FindingOver(first, last int) *record.Finding {
	for _, f := range s.Findings() {
		if f.Touches(first, last) {
			return f.Finding
		}
	}
	return nil
}

// FindingHere returns the finding that was picked, or else the worst at the cursor, or nil.
func (s *Session) FindingHere() *record.Finding {
	if s.Conn == nil {
		return nil
	}
	picked := s.Cursor.Finding
	if picked == nil {
		return s.FindingOver(s.Column(), s.Column())
	}
	if picked.ID == 0 {
		// A finding that was still going on may have grown or settled since.
		for _, f := range s.Survey.ByConn[picked.Conn] {
			if SameFinding(f, picked) {
				return f
			}
		}
	}
	return picked
}

// MoveToFinding opens a finding's connection, and places the cursor on the finding.
func (s *Session) MoveToFinding(f *record.Finding) {
	if rec := s.Survey.Connection(f.Conn); rec != nil {
		s.open(rec)
		s.MoveTo(f.Time, f.Frame)
		s.Cursor.Finding = f
	}
}

// StepFinding moves to the connection's next or previous finding in time.
func (s *Session) StepFinding(forward bool) {
	findings := slices.Clone(s.Findings())
	if len(findings) == 0 {
		s.Say("This connection has no findings.")
		return
	}
	slices.SortStableFunc(findings, func(a, b timeline.PlacedFinding) int { return cmp.Compare(a.First, b.First) })
	direction := 1
	if !forward {
		direction = -1
		slices.Reverse(findings)
	}
	column := s.Column()
	next := slices.IndexFunc(findings, func(f timeline.PlacedFinding) bool { return (f.First-column)*direction > 0 })
	// Several findings can start in one column, so step on from the one that was picked.
	picked := slices.IndexFunc(findings, func(f timeline.PlacedFinding) bool { return SameFinding(f.Finding, s.Cursor.Finding) })
	if picked >= 0 {
		next = picked + 1
	}
	if next < 0 || next == len(findings) {
		next = 0
		s.Say("No more findings that way; went round to the other end.")
	}
	s.MoveToFinding(findings[next].Finding)
}
