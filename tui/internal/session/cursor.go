package session

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// Cursor is the moment that every view shows.
type Cursor struct {
	Time float64
	// frame and finding say more exactly what was picked, if anything was.
	Frame   int64
	Finding *record.Finding
	// shotIn holds frames, while the cursor waits for the shot in one of them to load.
	ShotIn []int64
	// placed is false while the cursor moves by itself: to the newest tick when
	// live, and otherwise to the connection's worst finding.
	Placed bool
}

// Selection is a range of time. While it is growing, its far end is the cursor.
type Selection struct {
	Anchor, Far     float64
	Active, growing bool
}

// playback moves the cursor in real time. Each start has a new number, which
// lets the timers of earlier ones run out.
type playback struct {
	On     bool
	number int
}

func (s *Session) Following() bool { return !s.Cursor.Placed && s.Streaming() }

// SettleCursor keeps the cursor on its subject while the index grows.
func (s *Session) SettleCursor() {
	if s.Conn == nil {
		return
	}
	index := s.Conn.Index
	if !s.Cursor.Placed {
		s.Cursor = Cursor{Time: s.Conn.Time}
		switch {
		case s.Streaming():
			s.Cursor.Time = s.newest()
		case s.Survey.worst(s.Conn.Conn) != nil:
			s.Cursor.Finding = s.Survey.worst(s.Conn.Conn)
		case len(index.Ticks) > 0:
			s.Cursor.Time = index.TimeAt(index.ColumnAt(startOfPlay(index)))
		}
	}
	if f := s.Cursor.Finding; f != nil {
		first, _ := index.Span(f)
		// A finding about inputs leads to their packets, not to the one that revealed it.
		s.Cursor.Time, s.Cursor.Frame = index.TimeAt(first), widget.Choose(f.Tick == nil || f.InputTick != nil, f.Frame, 0)
	}
	s.findShot()
	if s.Selection.growing {
		s.Selection.Far = s.Cursor.Time
	}
}

// startOfPlay returns the time of the first tick, or later that of the first snapshot to follow the inputs.
func startOfPlay(index *timeline.Index) float64 {
	start := index.Ticks[0].Time
	if i := slices.IndexFunc(index.Snapshots, func(s timeline.Snapshot) bool { return s.HasLastInput && !s.Filler }); i >= 0 {
		return max(start, index.Snapshots[i].Time)
	}
	return start
}

// newest returns the time of the newest settled input, unless inputs have stopped while packets go on.
func (s *Session) newest() float64 {
	const settling = 3
	index := s.Conn.Index
	end := max(index.Extent().Max, s.Conn.Time)
	if t := index.NewestInput(); t != nil && t.Time > end-settling {
		return t.Time
	}
	return end
}

func (s *Session) Column() int { return s.Conn.Index.ColumnAt(s.Cursor.Time) }

func (s *Session) Tick() *timeline.Tick { return s.Conn.Index.TickAt(s.Column()) }

func (s *Session) MoveTo(time float64, frame int64) {
	s.Cursor, s.Chosen = Cursor{Time: time, Frame: frame, Placed: true}, true
}

func (s *Session) MoveToColumn(column int) {
	first, last := s.Conn.Index.Columns()
	s.MoveTo(s.Conn.Index.TimeAt(min(max(column, first), last)), 0)
}

func (s *Session) MoveToFinding(f *record.Finding) {
	if rec := s.Survey.Connection(f.Conn); rec != nil {
		s.OpenConnection(rec)
		s.MoveTo(f.Time, f.Frame)
		s.Cursor.Finding = f
	}
}

// MoveAlong handles the keys that move along the axis, by steps of some columns.
func (s *Session) MoveAlong(a keymap.Action, step, page int) bool {
	distances := map[keymap.Action]int{
		keymap.Left: -step, keymap.Right: step, keymap.FarLeft: -10 * step, keymap.FarRight: 10 * step, keymap.PageUp: -page, keymap.PageDown: page,
		keymap.ToStart: -math.MaxInt32, keymap.ToEnd: math.MaxInt32,
	}
	distance, ok := distances[a]
	if ok {
		s.MoveToColumn(s.Column() + distance)
		s.FollowIf(a == keymap.ToEnd)
	}
	return ok
}

func (s *Session) FollowIf(atEnd bool) {
	if atEnd && s.Streaming() {
		s.Cursor.Placed = false
	}
}

// FindingHere returns the finding that was picked, or else the worst at the cursor.
func (s *Session) FindingHere() *record.Finding {
	if s.Conn == nil {
		return nil
	}
	if picked := s.Cursor.Finding; picked != nil {
		// A finding that was still going on may have grown or settled since.
		findings := s.Survey.ByConn[picked.Conn]
		if i := slices.IndexFunc(findings, func(f *record.Finding) bool { return KeyOf(f) == KeyOf(picked) }); i >= 0 && picked.ID == 0 {
			return findings[i]
		}
		return picked
	}
	return s.Conn.FindingOver(s, s.Column(), s.Column())
}

// StepFinding moves to the connection's next or previous finding in time.
func (s *Session) StepFinding(direction int) {
	spans := slices.Clone(s.Conn.Findings(s))
	if len(spans) == 0 {
		s.Say("This connection has no findings.")
		return
	}
	slices.SortStableFunc(spans, func(a, b FindingSpan) int { return cmp.Compare(a.First, b.First) })
	if direction < 0 {
		slices.Reverse(spans)
	}
	column := s.Column()
	next := slices.IndexFunc(spans, func(f FindingSpan) bool { return (f.First-column)*direction > 0 })
	if at := slices.IndexFunc(spans, func(f FindingSpan) bool { return KeyOf(f.Finding) == KeyOf(s.Cursor.Finding) }); at >= 0 {
		next = at + 1
	}
	if next < 0 || next == len(spans) {
		next = 0
		s.Say("No more findings that way; went round to the other end.")
	}
	s.MoveToFinding(spans[next].Finding)
}

func (s *Session) StepMatch(forward bool) {
	if s.Conn.Filter == nil {
		s.Say("There is no filter; %s sets one.", keymap.EditFilter.Key())
	} else if time, ok := s.Conn.Index.NextMatch(s.Column(), forward); ok {
		s.MoveTo(time, 0)
	} else {
		s.Say("No more matches that way.")
	}
}

func (s *Session) ToggleMark() {
	column, before := s.Column(), len(s.Marks)
	s.Marks = slices.DeleteFunc(s.Marks, func(time float64) bool { return s.Conn.Index.ColumnAt(time) == column })
	if len(s.Marks) < before {
		s.Say("Mark cleared.")
		return
	}
	s.Marks = append(s.Marks, s.Cursor.Time)
	slices.Sort(s.Marks)
	s.Say("Marked %s; %s goes from mark to mark.", words.Clock(s.Cursor.Time), keymap.NextMark.Key())
}

func (s *Session) StepMark() {
	if len(s.Marks) == 0 {
		s.Say("There are no marks; %s sets one.", keymap.SetMark.Key())
		return
	}
	column := s.Column()
	next := slices.IndexFunc(s.Marks, func(time float64) bool { return s.Conn.Index.ColumnAt(time) > column })
	s.MoveTo(s.Marks[max(0, next)], 0)
}

func (s *Session) ToggleRange() {
	if s.Selection.growing {
		s.Selection.growing = false
		s.Say("Bandwidth and saving now cover this range; %s drops it.", keymap.Back.Key())
		return
	}
	s.Selection = Selection{Anchor: s.Cursor.Time, Far: s.Cursor.Time, Active: true, growing: true}
	s.Say("Move to the other end of the range, then press %s again.", keymap.SelectRange.Key())
}

func (r Selection) bounds() (from, to float64) { return min(r.Anchor, r.Far), max(r.Anchor, r.Far) }

// Durations returns the range as flags give it, with zeros for no limit.
func (r Selection) Durations() (from, to time.Duration) {
	if !r.Active {
		return 0, 0
	}
	low, high := r.bounds()
	if math.IsInf(high, 1) {
		return Duration(low), 0
	}
	return Duration(low), max(Duration(high), 1)
}

func (r Selection) String() string {
	from, to := r.bounds()
	if math.IsInf(to, 1) {
		return "from " + words.Clock(from)
	}
	return words.Clock(from) + "-" + words.Clock(to)
}

func Duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

func (s *Session) TogglePlay() {
	switch {
	case s.Following():
		s.MoveTo(s.Cursor.Time, 0)
	case s.Streaming():
		s.Cursor.Placed = false
	default:
		s.Playing = playback{On: !s.Playing.On, number: s.Playing.number + 1}
		s.playOn(s.Playing)
	}
}

func (s *Session) playOn(started playback) {
	const frame = time.Second / 30
	s.Start(s.Timer(frame, Finished(func() {
		if s.Playing != started || !started.On {
			return
		}
		end := s.Conn.Index.Extent().Max
		s.MoveTo(min(s.Cursor.Time+frame.Seconds(), end), 0)
		s.Playing.On = s.Cursor.Time < end
		s.playOn(started)
	})))
}

// shotLingers is for how many seconds the World view goes on showing a shot.
const shotLingers = 0.5

// ShooterHere returns the connection whose shot caused the finding at the cursor, or nil.
func (s *Session) ShooterHere() *record.Connection {
	if f := s.FindingHere(); f != nil && f.Kind == record.KindHitBehindCover && len(f.Others) > 0 {
		return s.Survey.Connection(f.Others[0])
	}
	return nil
}

// findShot moves to the shot that the cursor waits for, once the connection has loaded.
func (s *Session) findShot() {
	frames := s.Cursor.ShotIn
	if frames == nil || !s.Conn.Loaded {
		return
	}
	s.Cursor.ShotIn = nil
	ticks := s.Conn.Index.Ticks
	if i := slices.IndexFunc(ticks, func(t timeline.Tick) bool { return t.Shot != nil && slices.Contains(frames, t.Shot.Frame) }); i >= 0 {
		s.MoveToColumn(ticks[i].Column)
	}
}

func (s *Session) StepShot(forward bool) {
	if shooter := s.ShooterHere(); shooter != nil {
		frames := s.FindingHere().Frames
		s.MoveTo(s.Cursor.Time, 0)
		s.OpenConnection(shooter)
		s.Cursor.ShotIn = frames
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

// RecentShot returns the shot at the cursor or just before it, or nil.
func (s *Session) RecentShot() *record.Shot {
	if t := s.Conn.Index.NextShot(s.Column()+1, false); t != nil && t.Time > s.Cursor.Time-shotLingers {
		return t.Shot
	}
	return nil
}

func (s *Session) SelectedColumns() (first, last int, ok bool) {
	from, to := s.Selection.bounds()
	return s.Conn.Index.ColumnAt(from), s.Conn.Index.ColumnAt(to), s.Selection.Active
}
