package page

import (
	"math"
	"strconv"
	"time"

	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// side is the width and the height of every drawing, which the browser stretches.
// Labels are placed in percent instead, so that they keep their size on a phone.
const side = 1000

// A shape is all that one drawing has in one style.
type shape struct {
	// Class names the style, and Label, unless it is empty, says what it means.
	Class, Label string
	path         []byte
}

// Path returns SVG path data.
func (s *shape) Path() string { return string(s.path) }

func (s *shape) command(letter byte, numbers ...float64) {
	s.path = append(s.path, letter)
	for i, number := range numbers {
		if i > 0 {
			s.path = append(s.path, ' ')
		}
		s.path = strconv.AppendFloat(s.path, math.Round(number*10)/10, 'f', -1, 64)
	}
}

// dot starts a line. One that goes no further shows as its round end.
func (s *shape) dot(x, y float64) {
	s.command('M', x, y)
	s.command('h', 0)
}

func (s *shape) lineTo(x, y float64) { s.command('L', x, y) }

func (s *shape) box(left, top, right, bottom float64) {
	s.command('M', left, top)
	s.command('H', right)
	s.command('V', bottom)
	s.command('H', left)
	s.command('z')
}

// shapes are drawn in order.
type shapes []*shape

// of returns the shape with a style and a meaning, and adds it if it is new.
func (all *shapes) of(class, label string) *shape {
	for _, s := range *all {
		if s.Class == class && s.Label == label {
			return s
		}
	}
	added := &shape{Class: class, Label: label}
	*all = append(*all, added)
	return added
}

// scale maps values onto a side of a drawing. It runs backwards if to is below from.
type scale struct{ from, to float64 }

// at returns a value's place, which may lie somewhat outside the drawing.
func (s scale) at(value float64) float64 {
	share := (value - s.from) / (s.to - s.from)
	if math.IsNaN(share) {
		return 0
	}
	return side * min(max(share, -9), 9)
}

// within is like at, but stays inside.
func (s scale) within(value float64) float64 { return min(max(s.at(value), 0), side) }

// label is text at a place along an axis.
type label struct{ At, Text string }

func percent(place float64) string { return strconv.FormatFloat(100*place/side, 'f', 2, 64) + "%" }

// roundStep returns the least of 1, 2, 5, 10, 20 and so on, or their tenths, that is at least rough.
func roundStep(rough float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= rough {
			return multiple * power
		}
	}
	return 10 * power
}

// labels marks the multiples of a step.
func (s scale) labels(step float64, text func(float64) string) (labels []label) {
	const most, slack = 12, 1e-6
	first := math.Ceil(min(s.from, s.to)/step - slack)
	for i := range most {
		// Adding zero turns -0 into 0.
		value := (first+float64(i))*step + 0
		if !(value <= max(s.from, s.to)+slack*step) {
			break
		}
		labels = append(labels, label{percent(s.within(value)), name(text(value))})
	}
	return labels
}

// valueAxis returns an upright scale with round ends that holds some values.
func valueAxis(values timeline.Range) (scale, []label) {
	const steps, finest = 3, 0.001
	size := values.Size()
	if size == 0 {
		size = max(math.Abs(values.Max)/10, 1)
	}
	step := roundStep(max(size/steps, finest))
	bottom := math.Floor(values.Min/step) * step
	top := max(math.Ceil(values.Max/step)*step, bottom+step)
	upright := scale{from: top, to: bottom}
	return upright, upright.labels(step, func(value float64) string { return words.Quantity(value, "") })
}

// timeAxis is shared by the rows of a chart.
type timeAxis struct {
	scale
	times  inspect.TimeRange
	Labels []label
	// Start and Length mark the finding, in percent.
	Start, Length string
}

func newTimeAxis(times, marked inspect.TimeRange) *timeAxis {
	const steps = 6
	a := &timeAxis{scale: scale{times.From, times.To}, times: times}
	step := roundStep(max((times.To-times.From)/steps, 0.01))
	clock := words.Clock
	if step >= 1 {
		clock = words.ShortClock
	}
	if step > 10 {
		step = 30 * math.Ceil(step/30)
	}
	a.Labels = a.labels(step, clock)
	a.Start = percent(a.within(marked.From))
	a.Length = percent(max(0, a.within(marked.To)-a.within(marked.From)))
	return a
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
