package session

import (
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui/internal/keymap"
)

// Selection is the range of time that the user marks. The zero value is none.
type Selection struct {
	state       selectionState
	anchor, far float64
}

type selectionState uint8

const (
	unselected selectionState = iota
	// growing has the cursor for its far end.
	growing
	fixed
)

// Between returns the range between two times, in either order.
func Between(anchor, far float64) Selection { return Selection{fixed, anchor, far} }

// StartInRange selects a range as flags give it, with zeros for no limit, and
// puts the cursor at its start.
func (s *Session) StartInRange(from, to time.Duration) {
	if from <= 0 && to <= 0 {
		return
	}
	s.Selection = Between(record.Seconds(from), math.Inf(1))
	if to > 0 {
		s.Selection.far = record.Seconds(to)
	}
	s.Cursor = Cursor{Time: s.Selection.anchor, placed: true}
}

// ToggleRange starts a range at the cursor, or ends the one that is growing.
func (s *Session) ToggleRange() {
	if s.Selection.state == growing {
		s.Selection.state = fixed
		s.Say("Bandwidth and saving now cover this range; %s drops it.", keymap.Back.Key())
		return
	}
	s.Selection = Selection{growing, s.Cursor.Time, s.Cursor.Time}
	s.Say("Move to the other end of the range, then press %s again.", keymap.SelectRange.Key())
}

// SelectedColumns returns the range's place on the axis, if there is a range.
func (s *Session) SelectedColumns() (first, last int, ok bool) {
	times := s.Selection.Times()
	return s.Conn.Index.ColumnAt(times.From), s.Conn.Index.ColumnAt(times.To), s.Selection.Active()
}

// Active reports whether there is a range.
func (r Selection) Active() bool { return r.state != unselected }

// Times returns the range, or all time if there is none.
func (r Selection) Times() inspect.TimeRange {
	if !r.Active() {
		return inspect.AllTime()
	}
	return inspect.Between(min(r.anchor, r.far), max(r.anchor, r.far))
}

func (r Selection) String() string { return r.Times().String() }
