package tui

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

// cursor is the moment that every view shows.
type cursor struct {
	time float64
	// frame and finding say more exactly what was picked, if anything was.
	frame   int64
	finding *record.Finding
	// shotIn holds frames, while the cursor waits for the shot in one of them to load.
	shotIn []int64
	// placed is false while the cursor moves by itself: to the newest tick when
	// live, and otherwise to the connection's worst finding.
	placed bool
}

// selection is a range of time. While it is growing, its far end is the cursor.
type selection struct {
	anchor, far     float64
	active, growing bool
}

// playback moves the cursor in real time. Each start has a new number, which
// lets the timers of earlier ones run out.
type playback struct {
	on     bool
	number int
}

func (s *session) following() bool { return !s.cursor.placed && s.streaming() }

// settleCursor keeps the cursor on its subject while the index grows.
func (s *session) settleCursor() {
	if s.conn == nil {
		return
	}
	index := s.conn.index
	if !s.cursor.placed {
		s.cursor = cursor{time: s.conn.Time}
		switch {
		case s.streaming():
			s.cursor.time = s.newest()
		case s.survey.worst(s.conn.Conn) != nil:
			s.cursor.finding = s.survey.worst(s.conn.Conn)
		case len(index.Ticks) > 0:
			s.cursor.time = index.TimeAt(index.ColumnAt(startOfPlay(index)))
		}
	}
	if f := s.cursor.finding; f != nil {
		first, _ := index.Span(f)
		// A finding about inputs leads to their packets, not to the one that revealed it.
		s.cursor.time, s.cursor.frame = index.TimeAt(first), widget.Choose(f.Tick == nil || f.InputTick != nil, f.Frame, 0)
	}
	s.findShot()
	if s.selection.growing {
		s.selection.far = s.cursor.time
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
func (s *session) newest() float64 {
	const settling = 3
	index := s.conn.index
	end := max(index.Extent().Max, s.conn.Time)
	if t := index.NewestInput(); t != nil && t.Time > end-settling {
		return t.Time
	}
	return end
}

func (s *session) column() int { return s.conn.index.ColumnAt(s.cursor.time) }

func (s *session) tick() *timeline.Tick { return s.conn.index.TickAt(s.column()) }

func (s *session) moveTo(time float64, frame int64) {
	s.cursor, s.chosen = cursor{time: time, frame: frame, placed: true}, true
}

func (s *session) moveToColumn(column int) {
	first, last := s.conn.index.Columns()
	s.moveTo(s.conn.index.TimeAt(min(max(column, first), last)), 0)
}

func (s *session) moveToFinding(f *record.Finding) {
	if rec := s.survey.connection(f.Conn); rec != nil {
		s.openConnection(rec)
		s.moveTo(f.Time, f.Frame)
		s.cursor.finding = f
	}
}

// moveAlong handles the keys that move along the axis, by steps of some columns.
func (s *session) moveAlong(a keymap.Action, step, page int) bool {
	distances := map[keymap.Action]int{
		keymap.Left: -step, keymap.Right: step, keymap.FarLeft: -10 * step, keymap.FarRight: 10 * step, keymap.PageUp: -page, keymap.PageDown: page,
		keymap.ToStart: -math.MaxInt32, keymap.ToEnd: math.MaxInt32,
	}
	distance, ok := distances[a]
	if ok {
		s.moveToColumn(s.column() + distance)
		s.followIf(a == keymap.ToEnd)
	}
	return ok
}

func (s *session) followIf(atEnd bool) {
	if atEnd && s.streaming() {
		s.cursor.placed = false
	}
}

// findingHere returns the finding that was picked, or else the worst at the cursor.
func (s *session) findingHere() *record.Finding {
	if s.conn == nil {
		return nil
	}
	if picked := s.cursor.finding; picked != nil {
		// A finding that was still going on may have grown or settled since.
		findings := s.survey.byConn[picked.Conn]
		if i := slices.IndexFunc(findings, func(f *record.Finding) bool { return keyOf(f) == keyOf(picked) }); i >= 0 && picked.ID == 0 {
			return findings[i]
		}
		return picked
	}
	return s.conn.findingOver(s, s.column(), s.column())
}

// stepFinding moves to the connection's next or previous finding in time.
func (s *session) stepFinding(direction int) {
	spans := slices.Clone(s.conn.findings(s))
	if len(spans) == 0 {
		s.say("This connection has no findings.")
		return
	}
	slices.SortStableFunc(spans, func(a, b findingSpan) int { return cmp.Compare(a.first, b.first) })
	if direction < 0 {
		slices.Reverse(spans)
	}
	column := s.column()
	next := slices.IndexFunc(spans, func(f findingSpan) bool { return (f.first-column)*direction > 0 })
	if at := slices.IndexFunc(spans, func(f findingSpan) bool { return keyOf(f.Finding) == keyOf(s.cursor.finding) }); at >= 0 {
		next = at + 1
	}
	if next < 0 || next == len(spans) {
		next = 0
		s.say("No more findings that way; went round to the other end.")
	}
	s.moveToFinding(spans[next].Finding)
}

func (s *session) stepMatch(forward bool) {
	if s.conn.filter == nil {
		s.say("There is no filter; %s sets one.", keymap.EditFilter.Key())
	} else if time, ok := s.conn.index.NextMatch(s.column(), forward); ok {
		s.moveTo(time, 0)
	} else {
		s.say("No more matches that way.")
	}
}

func (s *session) toggleMark() {
	column, before := s.column(), len(s.marks)
	s.marks = slices.DeleteFunc(s.marks, func(time float64) bool { return s.conn.index.ColumnAt(time) == column })
	if len(s.marks) < before {
		s.say("Mark cleared.")
		return
	}
	s.marks = append(s.marks, s.cursor.time)
	slices.Sort(s.marks)
	s.say("Marked %s; %s goes from mark to mark.", words.Clock(s.cursor.time), keymap.NextMark.Key())
}

func (s *session) stepMark() {
	if len(s.marks) == 0 {
		s.say("There are no marks; %s sets one.", keymap.SetMark.Key())
		return
	}
	column := s.column()
	next := slices.IndexFunc(s.marks, func(time float64) bool { return s.conn.index.ColumnAt(time) > column })
	s.moveTo(s.marks[max(0, next)], 0)
}

func (s *session) toggleRange() {
	if s.selection.growing {
		s.selection.growing = false
		s.say("Bandwidth and saving now cover this range; %s drops it.", keymap.Back.Key())
		return
	}
	s.selection = selection{anchor: s.cursor.time, far: s.cursor.time, active: true, growing: true}
	s.say("Move to the other end of the range, then press %s again.", keymap.SelectRange.Key())
}

func (r selection) bounds() (from, to float64) { return min(r.anchor, r.far), max(r.anchor, r.far) }

// durations returns the range as flags give it, with zeros for no limit.
func (r selection) durations() (from, to time.Duration) {
	if !r.active {
		return 0, 0
	}
	low, high := r.bounds()
	if math.IsInf(high, 1) {
		return duration(low), 0
	}
	return duration(low), max(duration(high), 1)
}

func (r selection) String() string {
	from, to := r.bounds()
	if math.IsInf(to, 1) {
		return "from " + words.Clock(from)
	}
	return words.Clock(from) + "-" + words.Clock(to)
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

func (s *session) togglePlay() {
	switch {
	case s.following():
		s.moveTo(s.cursor.time, 0)
	case s.streaming():
		s.cursor.placed = false
	default:
		s.playing = playback{on: !s.playing.on, number: s.playing.number + 1}
		s.playOn(s.playing)
	}
}

func (s *session) playOn(started playback) {
	const frame = time.Second / 30
	s.start(s.timer(frame, finished(func() {
		if s.playing != started || !started.on {
			return
		}
		end := s.conn.index.Extent().Max
		s.moveTo(min(s.cursor.time+frame.Seconds(), end), 0)
		s.playing.on = s.cursor.time < end
		s.playOn(started)
	})))
}

// shotLingers is for how many seconds the World view goes on showing a shot.
const shotLingers = 0.5

// shooterHere returns the connection whose shot caused the finding at the cursor, or nil.
func (s *session) shooterHere() *record.Connection {
	if f := s.findingHere(); f != nil && f.Kind == record.KindHitBehindCover && len(f.Others) > 0 {
		return s.survey.connection(f.Others[0])
	}
	return nil
}

// findShot moves to the shot that the cursor waits for, once the connection has loaded.
func (s *session) findShot() {
	frames := s.cursor.shotIn
	if frames == nil || !s.conn.loaded {
		return
	}
	s.cursor.shotIn = nil
	ticks := s.conn.index.Ticks
	if i := slices.IndexFunc(ticks, func(t timeline.Tick) bool { return t.Shot != nil && slices.Contains(frames, t.Shot.Frame) }); i >= 0 {
		s.moveToColumn(ticks[i].Column)
	}
}

func (s *session) stepShot(forward bool) {
	if shooter := s.shooterHere(); shooter != nil {
		frames := s.findingHere().Frames
		s.moveTo(s.cursor.time, 0)
		s.openConnection(shooter)
		s.cursor.shotIn = frames
		s.say("This is the shooter's connection.")
		return
	}
	switch t := s.conn.index.NextShot(s.column(), forward); {
	case t != nil:
		s.moveToColumn(t.Column)
	case s.conn.index.HasShots:
		s.say("No more shots that way.")
	default:
		s.say("This connection's player fired no shot that the protocol describes.")
	}
}

// recentShot returns the shot at the cursor or just before it, or nil.
func (s *session) recentShot() *record.Shot {
	if t := s.conn.index.NextShot(s.column()+1, false); t != nil && t.Time > s.cursor.time-shotLingers {
		return t.Shot
	}
	return nil
}

func (s *session) selectedColumns() (first, last int, ok bool) {
	from, to := s.selection.bounds()
	return s.conn.index.ColumnAt(from), s.conn.index.ColumnAt(to), s.selection.active
}
