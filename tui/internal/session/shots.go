package session

import "github.com/tickscope/tickscope/dissect/record"

// ShooterHere returns the connection whose shot caused the finding at the cursor, or nil.
func (s *Session) ShooterHere() *record.Connection {
	if f := s.FindingHere(); f != nil && f.Kind == record.KindHitBehindCover && len(f.Others) > 0 {
		return s.Survey.Connection(f.Others[0])
	}
	return nil
}

// StepShot moves to the shot that caused the finding at the cursor, or else to
// the player's next or previous shot.
func (s *Session) StepShot(forward bool) {
	if shooter := s.ShooterHere(); shooter != nil {
		frames := s.FindingHere().Frames
		s.HoldCursor()
		s.open(shooter)
		s.Cursor.shotIn = frames
		s.Say("This is the shooter's connection.")
		return
	}
	switch t := s.Conn.Index.NextShot(s.Column(), forward); {
	case t != nil:
		s.MoveToColumn(t.Column)
	case s.Conn.Index.HasShots:
		s.Say("No more shots that way.")
	default:
		s.Say("This connection's player fired no shot that the protocol describes.")
	}
}

// AwaitsShot reports whether the cursor will move to a shot once the connection has loaded.
func (s *Session) AwaitsShot() bool { return s.Cursor.shotIn != nil }

func (s *Session) findShot() {
	if !s.AwaitsShot() || !s.Conn.Loaded() {
		return
	}
	t := s.Conn.Index.ShotIn(s.Cursor.shotIn)
	s.Cursor.shotIn = nil
	if t != nil {
		s.MoveToColumn(t.Column)
	}
}
