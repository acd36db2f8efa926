package session

import "time"

// playback moves the cursor in real time. Each start has a new number, which
// lets the timers of earlier ones run out.
type playback struct {
	on     bool
	number int
}

// Playing reports whether the cursor is moving in real time.
func (s *Session) Playing() bool { return s.playback.on }

// TogglePlay plays or pauses a file, and follows or pauses live traffic.
func (s *Session) TogglePlay() {
	switch {
	case s.Following():
		s.HoldCursor()
	case s.Streaming():
		s.Follow()
	default:
		s.playback = playback{on: !s.playback.on, number: s.playback.number + 1}
		s.playOn(s.playback)
	}
}

func (s *Session) playOn(started playback) {
	const frame = time.Second / 30
	s.Start(s.Timer(frame, Finished(func() {
		if s.playback != started || !started.on {
			return
		}
		end := s.Conn.Index.Extent().Max
		s.MoveTo(min(s.Cursor.Time+frame.Seconds(), end), 0)
		s.playback.on = s.Cursor.Time < end
		s.playOn(started)
	})))
}
