package scene

import (
	"bufio"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

const longestName = 64

// vector is a place or a direction in the model, whose Y is up.
type vector [3]float64

func (v vector) plus(o vector) vector   { return vector{v[0] + o[0], v[1] + o[1], v[2] + o[2]} }
func (v vector) minus(o vector) vector  { return v.plus(o.times(-1)) }
func (v vector) times(f float64) vector { return vector{v[0] * f, v[1] * f, v[2] * f} }

func (v vector) cross(o vector) vector {
	return vector{v[1]*o[2] - v[2]*o[1], v[2]*o[0] - v[0]*o[2], v[0]*o[1] - v[1]*o[0]}
}

// unit returns the direction of v, or fallback if it has none to speak of.
func (v vector) unit(fallback vector) vector {
	if length := record.Position(v).Distance(record.Position{}); length > 1e-9 {
		return v.times(1 / length)
	}
	return fallback
}

// upright turns a position so that Y is up. It is a rotation, which keeps left
// and right as they were.
func upright(pos record.Position, up decode.Role) vector {
	if up == decode.RoleZ {
		return vector{pos[0], pos[2], -pos[1]}
	}
	return vector(pos)
}

// colour is red, green and blue from 0 to 1. It follows each vertex, which needs
// no second file; a viewer that does not know the extension ignores it.
type colour [3]float64

// objWriter writes Wavefront OBJ. Its buffer keeps the first error until Flush.
type objWriter struct {
	*bufio.Writer
	vertices int
}

// object starts a named object. The name stays one word of letters and digits.
func (w *objWriter) object(name string) {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' {
			return r
		}
		return '_'
	}, name))
	_, _ = w.WriteString("o " + string(runes[:min(len(runes), longestName)]) + "\n")
}

// vertex returns the new vertex's number.
func (w *objWriter) vertex(v vector, c colour) int {
	line := append(w.AvailableBuffer(), 'v')
	for _, number := range [...]float64{v[0], v[1], v[2], c[0], c[1], c[2]} {
		// Adding 0 turns -0 into 0.
		line = strconv.AppendFloat(append(line, ' '), math.Round(number*1e4)/1e4+0, 'f', -1, 64)
	}
	_, _ = w.Write(append(line, '\n'))
	w.vertices++
	return w.vertices
}

// face takes vertex numbers relative to base, anticlockwise as seen from outside.
func (w *objWriter) face(base int, corners ...int) {
	line := append(w.AvailableBuffer(), 'f')
	for _, corner := range corners {
		line = strconv.AppendInt(append(line, ' '), int64(base+corner), 10)
	}
	_, _ = w.Write(append(line, '\n'))
}

// tube draws a closed tube whose section is a diamond of the given half width
// and half height. Its ends are pointed, so a single point makes an octahedron.
func (w *objWriter) tube(points []vector, width, height float64, c colour) {
	first := w.vertices + 1
	ahead, side := vector{1, 0, 0}, vector{0, 0, 1}
	var tail vector
	for i, at := range points {
		from := at.minus(points[max(i-1, 0)]).unit(vector{})
		to := points[min(i+1, len(points)-1)].minus(at).unit(vector{})
		ahead = from.plus(to).unit(ahead)
		side = ahead.cross(vector{0, 1, 0}).unit(side)
		up := side.cross(ahead)
		for _, out := range [...]vector{up.times(height), side.times(width), up.times(-height), side.times(-width)} {
			w.vertex(at.plus(out), c)
		}
		if i == 0 {
			tail = at.minus(ahead.times(width))
		}
	}
	start := w.vertex(tail, c) - first
	end := w.vertex(points[len(points)-1].plus(ahead.times(width)), c) - first
	lastRing := 4 * (len(points) - 1)
	for a := range 4 {
		b := (a + 1) % 4
		w.face(first, start, b, a)
		for ring := 0; ring < lastRing; ring += 4 {
			w.face(first, ring+a, ring+b, ring+4+b, ring+4+a)
		}
		w.face(first, end, lastRing+a, lastRing+b)
	}
}
