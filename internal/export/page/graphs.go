package page

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxPoints is how many points of a curve are drawn.
const maxPoints = 800

// graph is one row of a chart, with an upright axis of its own.
type graph struct {
	Title, Unit string
	Labels      []label
	Shapes      shapes
}

type point struct{ time, value float64 }

// curve is one line of a graph, in order of time.
type curve struct {
	class, label string
	points       []point
}

func (c *curve) add(time, value float64) { c.points = append(c.points, point{time, value}) }

// chart collects graphs over one time axis.
type chart struct {
	Axis   *timeAxis
	Graphs []graph
	// pause is how many seconds without a point break a line.
	pause float64
}

// fromZero starts the range of a graph whose values mean most beside zero.
var fromZero = timeline.Range{Known: true}

// add adds a graph, unless it would be empty. Its axis covers values and the curves.
func (c *chart) add(title, unit string, values timeline.Range, curves ...curve) {
	empty := true
	for i := range curves {
		line := &curves[i]
		line.points = slices.DeleteFunc(line.points, func(p point) bool { return !c.Axis.times.Holds(p.time) })
		line.points = extremes(line.points)
		for _, p := range line.points {
			values.Add(p.value)
			empty = false
		}
	}
	if empty {
		return
	}
	upright, labels := valueAxis(values)
	g := graph{Title: title, Unit: name(unit), Labels: labels}
	for _, line := range curves {
		for i, p := range line.points {
			s := g.Shapes.of(line.class, line.label)
			x, y := c.Axis.within(p.time), upright.within(p.value)
			if i == 0 || p.time-line.points[i-1].time > c.pause {
				s.dot(x, y)
			} else {
				s.lineTo(x, y)
			}
		}
	}
	c.Graphs = append(c.Graphs, g)
}

// extremes thins points out to the least and the greatest of each stretch, which keeps the spikes.
func extremes(points []point) (kept []point) {
	if len(points) <= maxPoints {
		return points
	}
	byValue := func(a, b point) int { return cmp.Compare(a.value, b.value) }
	for stretch := range slices.Chunk(points, 2*len(points)/maxPoints+1) {
		first, second := slices.MinFunc(stretch, byValue), slices.MaxFunc(stretch, byValue)
		if second.time < first.time {
			first, second = second, first
		}
		kept = append(kept, first, second)
	}
	return kept
}

// eachWay returns a curve for each direction.
func eachWay() []curve {
	var curves []curve
	for _, dir := range directions {
		curves = append(curves, curve{class: words.Sender(dir), label: "to " + words.Receiver(dir)})
	}
	return curves
}

// addPackets graphs what each packet measured.
func (c *chart) addPackets(index *timeline.Index, connection *record.Connection) {
	roundTrip := curve{class: "accent"}
	delays, sizes := eachWay(), eachWay()
	for i := range index.Packets {
		p := &index.Packets[i]
		if p.HasRTT {
			roundTrip.add(p.Time, float64(p.RTT))
		}
		if p.OtherFrame != 0 {
			delays[p.Dir].add(p.Time, float64(p.Delay))
		}
		if p.Captured {
			sizes[p.Dir].add(p.Time, float64(p.Size))
		}
	}
	c.add("Round trip", roundTripUnit(connection), timeline.Range{}, roundTrip)
	c.add("One-way delay", "ms", timeline.Range{}, delays...)
	c.add("Packet size", "bytes", fromZero, sizes...)
}

// addTicks graphs what is known of each input.
func (c *chart) addTicks(index *timeline.Index) {
	timing := curve{class: "client"}
	correction := curve{class: "warning"}
	tamper := curve{class: "error"}
	for i := range index.Ticks {
		t := &index.Ticks[i]
		if t.Timing != timeline.Untimed && t.Timing == index.InputTiming {
			timing.add(t.Time, float64(t.Margin))
		}
		if t.Replay == nil {
			continue
		}
		if t.Replay.Client != nil && t.Replay.Server != nil {
			correction.add(t.Time, t.Replay.Correction)
		}
		if t.Replay.Tamper != nil {
			tamper.add(t.Time, t.Replay.Tamper.Score)
		}
	}
	c.add(timingTitle(index.InputTiming == timeline.TimedMargin), "ms", fromZero, timing)
	c.add("Prediction error", index.Unit, fromZero, correction)
	c.add("Tamper score", "cheating above "+words.Quantity(record.TamperThreshold, ""), fromZero, tamper)
}

func roundTripUnit(c *record.Connection) string {
	if c.RTT != nil && c.RTT.IncludesWait {
		return "ms, with the time that each end held its ack"
	}
	return "ms"
}

func timingTitle(stepsByClock bool) string {
	if stepsByClock {
		return "Input margin"
	}
	return "Input wait at the server"
}
