package session

import (
	"math"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/keymap"
)

// Cursor is the moment that every view shows.
type Cursor struct {
	Time float64
	// Frame and Finding say more exactly what was picked, if anything was.
	Frame   int64
	Finding *record.Finding

	// shotIn holds frames, while the cursor waits for the shot in one of them to load.
	shotIn []int64
	// placed is false while the cursor moves by itself: to the newest tick when
	// live, and otherwise to the connection's worst finding.
	placed bool
}

// Following reports whether the cursor follows live traffic.
func (s *Session) Following() bool { return !s.Cursor.placed && s.Streaming() }

// UserHasMoved reports whether the user has picked a connection or a moment.
func (s *Session) UserHasMoved() bool { return s.Cursor.placed || s.chosen }

// Column returns the cursor's place on the axis.
func (s *Session) Column() int { return s.Conn.Index.ColumnAt(s.Cursor.Time) }

// Tick returns the tick at the cursor, or nil.
func (s *Session) Tick() *timeline.Tick { return s.Conn.Index.TickAt(s.Column()) }

// SettleCursor keeps the cursor on its subject while the index grows.
func (s *Session) SettleCursor() {
	if s.Conn == nil {
		return
	}
	if !s.Cursor.placed {
		s.Cursor = s.defaultCursor()
	}
	if f := s.Cursor.Finding; f != nil {
		first, _ := s.Conn.Index.Span(f)
		s.Cursor.Time = s.Conn.Index.TimeAt(first)
		s.Cursor.Frame = f.Frame
		if aboutInputs := f.Tick != nil && f.InputTick == nil; aboutInputs {
			// Lead to the inputs' own packets, not to the one that revealed the finding.
			s.Cursor.Frame = 0
		}
	}
	s.findShot()
	if s.Selection.state == growing {
		s.Selection.far = s.Cursor.Time
	}
}

func (s *Session) defaultCursor() Cursor {
	index := s.Conn.Index
	findings := s.Survey.ByConn[s.Conn.Conn]
	switch {
	case s.Streaming():
		return Cursor{Time: index.Newest(s.Conn.Time)}
	case len(findings) > 0:
		return Cursor{Finding: findings[0]}
	case len(index.Ticks) > 0:
		return Cursor{Time: index.TimeAt(index.ColumnAt(index.StartOfPlay()))}
	}
	return Cursor{Time: s.Conn.Time}
}

// MoveTo places the cursor at a time, and on a frame unless that is 0.
func (s *Session) MoveTo(time float64, frame int64) {
	s.Cursor = Cursor{Time: time, Frame: frame, placed: true}
	s.chosen = true
}

// HoldCursor keeps the cursor at its time, whatever it was on or following.
func (s *Session) HoldCursor() { s.MoveTo(s.Cursor.Time, 0) }

// MoveToColumn places the cursor on a column, or on the nearest that holds anything.
func (s *Session) MoveToColumn(column int) {
	first, last := s.Conn.Index.Columns()
	s.MoveTo(s.Conn.Index.TimeAt(min(max(column, first), last)), 0)
}

// Distance returns how far a key moves along an axis, if it is one that does.
func Distance(a keymap.Action, step, page int) (distance int, moves bool) {
	distances := map[keymap.Action]int{
		keymap.Left: -step, keymap.Right: step,
		keymap.FarLeft: -10 * step, keymap.FarRight: 10 * step,
		keymap.PageUp: -page, keymap.PageDown: page,
		keymap.ToStart: -math.MaxInt32, keymap.ToEnd: math.MaxInt32,
	}
	distance, moves = distances[a]
	return distance, moves
}

// MoveAlong handles the keys that move along the axis, by steps of some columns.
func (s *Session) MoveAlong(a keymap.Action, step, page int) bool {
	distance, moves := Distance(a, step, page)
	if moves {
		s.MoveToColumn(s.Column() + distance)
	}
	if a == keymap.ToEnd {
		s.Follow()
	}
	return moves
}

// Follow lets the cursor follow the traffic, if that is live.
func (s *Session) Follow() {
	if s.Streaming() {
		s.Cursor.placed = false
	}
}
