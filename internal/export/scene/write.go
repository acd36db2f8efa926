package scene

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export/scene/mesh"
)

const (
	// heading gives the version of the objects' names and shapes.
	heading = "# tickscope scene 1: Y is up, in world units\n"
	// maxSide is the most cells of an arena along each axis, and margin how many
	// are kept around the paths when it must be cut.
	maxSide, margin = 256, 16
)

// ErrEmpty says that there is nothing to draw.
var ErrEmpty = errors.New("there is neither an arena nor any position to draw")

// style is a colour and a section, in units of the scene's line width. A player's
// three paths usually coincide, so each has a section that shows beside the others.
type style struct {
	colour        colour
	width, height float64
}

var (
	serverStyle = style{colour{0.1, 0.4, 0.9}, 1.2, 1.2}
	clientStyle = style{colour{1, 0.55, 0.05}, 0.35, 2.4}
	replayStyle = style{colour{0.1, 0.7, 0.35}, 2.4, 0.35}
	entityStyle = style{colour{0.6, 0.4, 0.75}, 0.8, 0.8}

	errorColour, warningColour = colour{0.9, 0.1, 0.1}, colour{1, 0.85, 0.1}
)

// shape is a path as it is drawn.
type shape struct {
	name string
	path *path
	style
}

// WriteOBJ writes the scene as Wavefront OBJ. It returns notes on what is left out.
func (s *Scene) WriteOBJ(out io.Writer) ([]string, error) {
	players := s.playerShapes()
	entities, leftOut := s.entityShapes()
	shapes := slices.Concat(players, entities)
	if len(shapes) == 0 && s.Arena == nil {
		return nil, ErrEmpty
	}
	var told notes
	s.noteLimits(&told, shapes, leftOut)

	w := &objWriter{Writer: bufio.NewWriter(out)}
	_, _ = w.WriteString(heading)
	low, high := bounds(shapes)
	line := cmp.Or(low.Distance(high), 1) / 1000
	if s.Arena != nil {
		_, edge := s.Arena.Voxels()
		line = edge / 10
		s.writeArena(w, shapes, players, &told)
	}
	for _, shape := range shapes {
		w.object(shape.name)
		for _, stroke := range shape.path.strokes() {
			points := make([]vector, len(stroke))
			for i, point := range stroke {
				points[i] = upright(point.pos, s.Up)
			}
			w.tube(points, shape.width*line, shape.height*line, shape.colour)
		}
	}
	for _, m := range s.markers {
		s.writeMarker(w, m, line)
	}
	return told, w.Flush()
}

func (s *Scene) playerShapes() (shapes []shape) {
	for _, p := range s.players {
		for _, drawn := range []shape{{"server", &p.server, serverStyle}, {"client", &p.client, clientStyle}, {"replay", &p.replay, replayStyle}} {
			if drawn.path.lift(); len(drawn.path.points) > 0 {
				drawn.name = strings.TrimSuffix(fmt.Sprintf("conn%d_%s_%s", p.conn.Conn, drawn.name, p.conn.Player), "_")
				shapes = append(shapes, drawn)
			}
		}
	}
	return shapes
}

// entityShapes prefers the entities that move most.
func (s *Scene) entityShapes() (shapes []shape, leftOut int) {
	byID := func(a, b *entity) int { return cmp.Or(cmp.Compare(a.id, b.id), a.server.Compare(b.server)) }
	entities := slices.DeleteFunc(slices.SortedFunc(maps.Values(s.entities), byID), func(e *entity) bool {
		e.lift()
		return s.own[e.entityKey] || len(e.points) == 0
	})
	if leftOut = len(entities) - maxEntities; leftOut > 0 {
		slices.SortStableFunc(entities, func(a, b *entity) int { return len(b.points)<<b.thinned - len(a.points)<<a.thinned })
		entities = entities[:maxEntities]
		slices.SortFunc(entities, byID)
	}
	for _, e := range entities {
		e.thinTo(pointBudget / len(entities))
		shapes = append(shapes, shape{fmt.Sprintf("entity%d", e.id), &e.path, entityStyle})
	}
	return shapes, leftOut
}

// bounds returns the corners of the box around the paths, or the origin twice.
func bounds(shapes []shape) (low, high record.Position) {
	if len(shapes) > 0 {
		low, high = shapes[0].path.points[0].pos, shapes[0].path.points[0].pos
	}
	for _, shape := range shapes {
		for _, point := range shape.path.points {
			for axis, value := range point.pos {
				low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
			}
		}
	}
	return low, high
}

// writeMarker draws a pin that stands on the finding's place.
func (s *Scene) writeMarker(w *objWriter, m marker, line float64) {
	// An error and the warning that it causes often share a place.
	c, height, stem := warningColour, 30*line, line/2
	if m.finding.Severity == record.SeverityError {
		c, height, stem = errorColour, 48*line, line/3
	}
	w.object(fmt.Sprintf("finding%d_%s_conn%d", m.finding.ID, m.finding.Kind, m.finding.Conn))
	foot := upright(m.pos, s.Up)
	head := foot.plus(vector{0, height, 0})
	w.tube([]vector{foot, head}, stem, stem, c)
	w.tube([]vector{head}, 5*line, 5*line, c)
}

func (s *Scene) writeArena(w *objWriter, all, players []shape, told *notes) {
	size, edge := s.Arena.Voxels()
	low, high := cutArena(size, edge, all, players, players[:min(len(players), 1)])
	told.add(low != [3]int{} || high != size,
		"the arena has %d×%d×%d cells, so only the %d×%d×%d around the players are drawn; choose another part with --conn, --from and --to",
		size[0], size[1], size[2], high[0]-low[0], high[1]-low[1], high[2]-low[2])

	surface := mesh.Dual(low, high, s.Arena.Solid)
	vertical := 1
	if s.Up == decode.RoleZ {
		vertical = 2
	}
	w.object("arena")
	first := w.vertices + 1
	for _, v := range surface.Vertices {
		// Higher is lighter, which shows steps and cover even in a view with no lights.
		grey := math.Round(55+35*min((v[vertical]-float64(low[vertical]))/6, 1)) / 100
		w.vertex(upright(record.Position(vector(v).times(edge)), s.Up), colour{grey, grey, grey})
	}
	for _, polygon := range surface.Polygons {
		w.face(first, polygon...)
	}
}

// cutArena returns the cells to draw: all that fit, or else those around the
// first group of paths that fits, or else those at the middle of the last group.
func cutArena(size [3]int, edge float64, groups ...[]shape) (low, high [3]int) {
	high = size
	for i, group := range groups {
		from, to := bounds(group)
		for axis, cells := range size {
			if high[axis]-low[axis] <= maxSide {
				continue
			}
			cell := func(at float64) int { return int(max(0, min(at/edge, float64(cells)))) }
			low[axis], high[axis] = max(cell(from[axis])-margin, 0), min(cell(to[axis])+margin, cells)
			if i == len(groups)-1 && high[axis]-low[axis] > maxSide {
				low[axis] = (low[axis] + high[axis] - maxSide) / 2
				high[axis] = low[axis] + maxSide
			}
		}
	}
	return low, high
}
