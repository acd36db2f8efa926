package timeline

import (
	"math"
	"slices"
	"sort"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// lateTicks is how far behind the newest tick an input may settle. One that is
// older still means that the ticks have started again.
const lateTicks = 256

// tickRecord is an input, a replay or a shot record.
type tickRecord struct {
	input   *record.Input
	replay  *record.Replay
	shot    *record.Shot
	matched bool
}

func (x *Index) addTicks(records []tickRecord) {
	changed := len(x.Ticks)
	for _, rec := range records {
		var place int
		switch {
		case rec.input != nil:
			place = x.addInput(rec.input)
		case rec.replay != nil:
			place = x.addReplay(rec.replay)
		default:
			place = x.addShot(rec.shot)
		}
		x.Ticks[place].Matched = x.Ticks[place].Matched || rec.matched
		changed = min(changed, place)
	}
	x.tickBlocks.update(x.Ticks, changed)
	if x.measurePeriod() {
		changed = 0
	}
	x.place(changed)
}

func (x *Index) addInput(rec *record.Input) int {
	id := decode.InputID{Epoch: rec.Epoch, Tick: rec.Tick, Ordinal: rec.Ordinal}
	place, found := x.search(x.runOf(len(x.runs)-1), id)
	duplicate := found && x.Ticks[place].Captured()
	tooLate := place < len(x.Ticks)-lateTicks
	if duplicate || tooLate || x.startsAgain(place, rec) {
		x.runs = append(x.runs, len(x.Ticks))
		place, found = len(x.Ticks), false
	}
	if !found {
		x.Ticks = slices.Insert(x.Ticks, place, Tick{})
	}
	t := &x.Ticks[place]
	*t = Tick{
		Tick: rec.Tick, Epoch: int32(rec.Epoch), Ordinal: uint16(rec.Ordinal), Replay: t.Replay, Shot: t.Shot, Matched: t.Matched,
		Frame: rec.Frame, LastFrame: rec.LastFrame, Sends: uint16(min(rec.Sends, math.MaxUint16)),
		seen: rec.Time, values: x.keepValues(rec), fate: max(1, placeIn(inputFates, rec.Fate)),
		Inferred: rec.Inferred, Late: rec.Late, Conflict: rec.Conflict,
	}
	switch {
	case rec.Margin != nil:
		t.Margin, t.Timing = float32(*rec.Margin), TimedMargin
	case rec.Wait != nil:
		t.Margin, t.Timing = float32(*rec.Wait), TimedWait
	}
	x.InputTiming = max(x.InputTiming, t.Timing)
	return place
}

// startsAgain reports whether an input lies before all of the current run, yet
// came too long after them to be merely late.
func (x *Index) startsAgain(place int, rec *record.Input) bool {
	return place < len(x.Ticks) && place == x.runs[len(x.runs)-1] && rec.Time > x.Ticks[place].seen+1
}

func (x *Index) addReplay(rec *record.Replay) int {
	place := x.reserve(rec.Epoch, rec.Tick, rec.Time)
	x.Ticks[place].Replay = newReplay(rec)
	x.HasReplay = x.HasReplay || rec.Status != ""
	x.HasPrediction = x.HasPrediction || rec.ClientPos != nil
	x.HasTamper = x.HasTamper || rec.Tamper != nil
	return place
}

// addShot takes the newest epoch, since a shot names none.
func (x *Index) addShot(rec *record.Shot) int {
	var epoch int
	if n := len(x.Ticks); n > 0 {
		epoch = int(x.Ticks[n-1].Epoch)
	}
	place := x.reserve(epoch, rec.Tick, rec.Time)
	x.Ticks[place].Shot, x.HasShots = rec, true
	return place
}

// reserve returns the place of a tick, whose input may come later or never.
func (x *Index) reserve(epoch int, tick int64, seen float64) int {
	place, found := x.search(x.runOf(len(x.runs)-1), decode.InputID{Epoch: epoch, Tick: tick})
	if !found {
		x.Ticks = slices.Insert(x.Ticks, place, Tick{Tick: tick, Epoch: int32(epoch), seen: seen, values: -1})
	}
	return place
}

// NewestInput returns the last tick whose input has settled, or nil. Shots and
// replay can settle sooner, and so be at later ticks.
func (x *Index) NewestInput() *Tick {
	for i := len(x.Ticks) - 1; i >= 0; i-- {
		if x.Ticks[i].Captured() {
			return &x.Ticks[i]
		}
	}
	return nil
}

// NextShot returns the nearest tick that fired, after a column if forward is
// set and otherwise before it, or nil.
func (x *Index) NextShot(column int, forward bool) *Tick {
	from, step := x.TickFrom(column)-1, -1
	if forward {
		from, step = x.TickFrom(column+1), 1
	}
	for i := from; x.HasShots && i >= 0 && i < len(x.Ticks); i += step {
		if x.Ticks[i].Shot != nil {
			return &x.Ticks[i]
		}
	}
	return nil
}

// run is a stretch of the ticks in which their identities rise.
type run struct{ from, to int }

func (x *Index) runOf(i int) run {
	if i+1 < len(x.runs) {
		return run{x.runs[i], x.runs[i+1]}
	}
	return run{x.runs[i], len(x.Ticks)}
}

// search returns the place of the first tick of a run that is not before id.
func (x *Index) search(r run, id decode.InputID) (place int, found bool) {
	place = r.from + sort.Search(r.to-r.from, func(i int) bool { return x.Ticks[r.from+i].id().Compare(id) >= 0 })
	return place, place < r.to && x.Ticks[place].id() == id
}

// ColumnOfTick returns the column of an input tick, which need not be in the
// index. Where ticks start again, near picks among those of the same number.
func (x *Index) ColumnOfTick(epoch int, tick int64, near float64) (column int, ok bool) {
	if len(x.Ticks) == 0 {
		return 0, false
	}
	later := sort.Search(len(x.runs), func(i int) bool { return x.Ticks[x.runs[i]].Time > near })
	r := x.runOf(max(0, later-1))
	place, found := x.search(r, decode.InputID{Epoch: epoch, Tick: tick})
	switch {
	case found:
		return x.Ticks[place].Column, true
	case place == r.from || place == r.to:
		return 0, false
	}
	before, after := &x.Ticks[place-1], &x.Ticks[place]
	if int(before.Epoch) != epoch || int(after.Epoch) != epoch {
		return 0, false
	}
	distance := float64(tick - before.Tick)
	if x.sparse {
		distance = math.Ceil(distance / float64(after.Tick-before.Tick) * float64(after.Column-before.Column-1))
	}
	return before.Column + int(min(distance, float64(after.Column-before.Column-1))), true
}

// FindTick returns the column of a tick of any epoch, preferring the one at a time.
func (x *Index) FindTick(tick int64, near float64) (column int, ok bool) {
	if len(x.Ticks) == 0 {
		return 0, false
	}
	t := &x.Ticks[min(x.TickFrom(x.ColumnAt(near)), len(x.Ticks)-1)]
	column, ok = x.ColumnOfTick(int(t.Epoch), tick, t.Time)
	for i := 0; i < len(x.Ticks) && !ok; i++ {
		t = &x.Ticks[i]
		startsRun := i == 0 || t.Epoch != x.Ticks[i-1].Epoch || t.Tick < x.Ticks[i-1].Tick
		if startsRun {
			column, ok = x.ColumnOfTick(int(t.Epoch), tick, t.Time)
		}
	}
	return column, ok
}

// TickFrom returns the place of the first tick at or after a column.
func (x *Index) TickFrom(column int) int {
	return sort.Search(len(x.Ticks), func(i int) bool { return x.Ticks[i].Column >= column })
}

// TickAt returns the tick of a column. If the index lacks it but its number
// follows from its neighbours, that is a tick with nothing but its place.
func (x *Index) TickAt(column int) *Tick {
	place := x.TickFrom(column)
	if place < len(x.Ticks) && x.Ticks[place].Column == column {
		return &x.Ticks[place]
	}
	if place == 0 || place == len(x.Ticks) {
		return nil
	}
	before := &x.Ticks[place-1]
	if distance := column - before.Column; distance < x.step(before, &x.Ticks[place]) {
		return &Tick{Tick: before.Tick + int64(distance), Epoch: before.Epoch, Column: column, Time: x.TimeAt(column), values: -1}
	}
	return nil
}

func (x *Index) dropTicks(count int) {
	x.Ticks = slices.Clone(x.Ticks[count:])
	runs := []int{0}
	for _, start := range x.runs {
		if start > count {
			runs = append(runs, start-count)
		}
	}
	x.runs = runs

	unused := len(x.raw)
	for i := range x.Ticks {
		if place := x.Ticks[i].values; place >= 0 {
			unused = min(unused, place)
		}
	}
	x.raw, x.missing = slices.Clone(x.raw[unused:]), slices.Clone(x.missing[unused:])
	for i := range x.Ticks {
		if x.Ticks[i].values >= 0 {
			x.Ticks[i].values -= unused
		}
	}
}
