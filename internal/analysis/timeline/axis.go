package timeline

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/tickscope/tickscope/dissect/record"
)

const (
	defaultRate = 30
	// fewestColumns keeps a brief flow from being drawn as a speck.
	fewestColumns = 60
	// A pause between inputs is drawn as a gap once it is this long, in seconds
	// and in ticks. Anything shorter is jitter.
	gapSeconds, gapTicks = 0.25, 5
	// sampleTicks is how many ticks settle the length of one, where the game does not state it.
	sampleTicks = 512
	// instant keeps the times of ticks apart.
	instant = 1e-7
	// lead is how much of a column lies before its time, so that what is due
	// at a tick and a hair early still counts to that tick.
	lead = 0.25
	// maxStep keeps columns countable whatever the ticks and timestamps claim.
	maxStep = 1 << 30
)

// axis lays a connection out in columns. Each input tick has one, whenever its
// packet came. So has each tick that is missing, and each tick's length of time
// in which there were no inputs.
type axis struct {
	sparse bool
	// period is the length of a tick in seconds.
	period        float64
	periodSettled bool
	start         float64
	// runs holds the places at which the ticks start again.
	runs []int
}

func newAxis(conn *record.Connection, sparse, whole bool) axis {
	a := axis{sparse: sparse, start: conn.Time, runs: []int{0}}
	rate := cmp.Or(conn.C2S.LikelyTickRate, conn.S2C.LikelyTickRate, defaultRate)
	if conn.TickRate > 0 && !sparse {
		rate, a.periodSettled = conn.TickRate, true
	} else if conn.Inputs == nil {
		// With nothing to align to, jitter would leave columns of one beat empty.
		rate /= 2
		if length := conn.EndTime - conn.Time; whole && length > 0 {
			rate = max(rate, fewestColumns/length)
		}
	}
	a.period = 1 / min(max(rate, 0.1), 1000)
	return a
}

// Period returns how many seconds a column usually stands for.
func (x *Index) Period() float64 { return x.period }

// measurePeriod takes the period from the first ticks, and reports whether it did.
func (x *Index) measurePeriod() bool {
	const stride = 8
	if x.periodSettled {
		return false
	}
	var samples []float64
	for i := stride; i < min(len(x.Ticks), sampleTicks); i++ {
		if elapsed := x.Ticks[i].seen - x.Ticks[i-stride].seen; elapsed > 0 {
			samples = append(samples, elapsed/stride)
		}
	}
	x.periodSettled = len(x.Ticks) >= sampleTicks
	if len(samples) == 0 {
		return false
	}
	slices.Sort(samples)
	x.period = max(samples[len(samples)/2], 0.001)
	return true
}

// step returns how many ticks after one comes the other.
func (a *axis) step(from, to *Tick) int {
	if distance := to.Tick - from.Tick; !a.sparse && from.Epoch == to.Epoch && distance > 1 && distance < maxStep {
		return int(distance)
	}
	return 1
}

// place gives columns and times to the ticks from the one that changed on.
// Ticks that first came in one frame are spread over the time before it.
func (x *Index) place(changed int) {
	if changed >= len(x.Ticks) {
		return
	}
	for changed > 0 && !x.endsGroup(changed-1) {
		changed--
	}
	for from, i := changed, changed; i < len(x.Ticks); i++ {
		if x.endsGroup(i) || i == len(x.Ticks)-1 {
			x.placeGroup(from, i)
			from = i + 1
		}
	}
}

func (x *Index) endsGroup(i int) bool {
	return x.Ticks[i].Captured() && (i+1 == len(x.Ticks) || x.Ticks[i+1].Frame != x.Ticks[i].Frame)
}

func (x *Index) placeGroup(first, last int) {
	ticks := x.Ticks
	var before Tick
	if first > 0 {
		before = ticks[first-1]
	}
	column := before.Column
	for i := first; i <= last; i++ {
		if i > 0 {
			column += x.step(&ticks[i-1], &ticks[i])
		}
		ticks[i].Column = column
	}
	length := float64(column-before.Column) * x.period
	end := ticks[last].seen
	if first == 0 {
		before.Time = end - length
	} else if !ticks[last].Captured() {
		end = before.Time + length
	}

	var idle int
	if pause := end - before.Time - length; pause >= max(gapSeconds, gapTicks*x.period) {
		idle = int(min(pause/x.period, maxStep))
	}
	columns := float64(max(1, column+idle-before.Column))
	pace := max((end-before.Time)/columns, instant)
	end = max(end, before.Time+pace*float64(column+idle-before.Column)-instant/2)
	for i := first; i <= last; i++ {
		ticks[i].Column += idle
		ticks[i].Time = end - pace*float64(column+idle-ticks[i].Column)
	}
}

// Edge returns the time at which a column begins, which is a little before its own.
func (x *Index) Edge(column int) float64 {
	time := x.TimeAt(column)
	return time - lead*(time-x.TimeAt(column-1))
}

// TimeAt returns the time of a column.
func (x *Index) TimeAt(column int) float64 {
	from, pace := x.segment(x.TickFrom(column + 1))
	return from.Time + float64(column-from.Column)*pace
}

// ColumnAt returns the column that holds a time.
func (x *Index) ColumnAt(time float64) int {
	from, pace := x.segment(sort.Search(len(x.Ticks), func(i int) bool { return x.Ticks[i].Time > time }))
	return from.Column + int(max(-maxStep, min(math.Floor((time-from.Time)/pace+lead), maxStep)))
}

// segment returns the tick before the given place, and the seconds to a column after it.
func (x *Index) segment(next int) (from *Tick, pace float64) {
	switch {
	case len(x.Ticks) == 0:
		return &Tick{Time: x.start}, x.period
	case next == 0:
		return &x.Ticks[0], x.period
	case next == len(x.Ticks):
		return &x.Ticks[next-1], x.period
	}
	from, to := &x.Ticks[next-1], &x.Ticks[next]
	return from, max((to.Time-from.Time)/float64(to.Column-from.Column), math.SmallestNonzeroFloat32)
}

// Columns returns the first and the last column that hold anything.
func (x *Index) Columns() (first, last int) {
	extent := x.Extent()
	if !extent.Known {
		return 0, 0
	}
	return x.ColumnAt(extent.Min), x.ColumnAt(extent.Max)
}
