package session

import (
	"slices"

	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
)

// ToggleMark sets or clears a mark at the cursor.
func (s *Session) ToggleMark() {
	column := s.Column()
	isHere := func(time float64) bool { return s.Conn.Index.ColumnAt(time) == column }
	if slices.ContainsFunc(s.Marks, isHere) {
		s.Marks = slices.DeleteFunc(s.Marks, isHere)
		s.Say("Mark cleared.")
		return
	}
	s.Marks = append(s.Marks, s.Cursor.Time)
	slices.Sort(s.Marks)
	s.Say("Marked %s; %s goes from mark to mark.", words.Clock(s.Cursor.Time), keymap.NextMark.Key())
}

// StepMark moves to the next mark, or round to the first.
func (s *Session) StepMark() {
	if len(s.Marks) == 0 {
		s.Say("There are no marks; %s sets one.", keymap.SetMark.Key())
		return
	}
	column := s.Column()
	next := slices.IndexFunc(s.Marks, func(time float64) bool { return s.Conn.Index.ColumnAt(time) > column })
	s.MoveTo(s.Marks[max(0, next)], 0)
}
