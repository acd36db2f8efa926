package scene

import (
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
)

const (
	minPoints = 64
	// longestGap is the time, in seconds, across which two positions are still joined.
	longestGap = 1.0
	// longestReorder is how long after a tick an earlier one counts as overtaken.
	longestReorder = 0.25
	// farthest is about where a viewer's 32-bit floats stop being of use.
	farthest = 1e9
)

// path is where something went, as strokes: the pen lifts at a teleport, and
// wherever the position is not known.
type path struct {
	points []pathPoint
	// Beyond limit points it keeps only one in every 1<<thinned.
	limit, thinned, skipped int
	pace                    *smoothing.Pace

	// head is the newest position. Whether the step to it, at speed, was a
	// teleport is decided by the step after.
	head          pathPoint
	drawing       bool
	tick          int64
	time          float64
	before, speed float64
}

type pathPoint struct {
	pos record.Position
	// starts says that a stroke begins here.
	starts bool
}

func (p *path) add(pos *record.Position, tick int64, time float64) {
	if pos != nil && p.restsAt(pos) && tick > p.tick && time-p.time <= longestGap {
		p.tick, p.time = tick, time
		return
	}
	if pos == nil || pos.Distance(record.Position{}) > farthest {
		return
	}
	if p.drawing && tick <= p.tick && time-p.time < longestReorder {
		return
	}
	if tick <= p.tick || time-p.time > longestGap {
		p.lift()
	}
	if p.drawing {
		p.keepHead(pos.Distance(p.head.pos) / float64(uint64(tick-p.tick)))
	}
	p.head = pathPoint{pos: *pos, starts: !p.drawing}
	p.drawing, p.tick, p.time = true, tick, time
}

// restsAt reports whether the path has stood at a position for so long that
// doing so again changes nothing. Most of a large world does.
func (p *path) restsAt(pos *record.Position) bool {
	settled := p.drawing && !p.head.starts && p.before == 0 && p.speed == 0
	return settled && p.head.pos == *pos && p.points[len(p.points)-1].pos == *pos
}

// lift ends the stroke.
func (p *path) lift() {
	if p.drawing {
		p.keepHead(0)
		p.drawing, p.before = false, 0
	}
}

func (p *path) keepHead(after float64) {
	head := p.head
	if !head.starts && p.pace.Teleports(p.before, p.speed, after) {
		head.starts, p.speed = true, 0
	}
	p.before, p.speed = p.speed, after

	last := len(p.points) - 1
	switch {
	case last >= 0 && head.pos == p.points[last].pos:
		// Standing still adds nothing.
	case !head.starts && last >= 0 && !p.points[last].starts && p.skipped+1 < 1<<p.thinned:
		// The last point moves along, so that a stroke always ends where it should.
		p.points[last] = head
		p.skipped++
	default:
		p.points, p.skipped = append(p.points, head), 0
		p.thinTo(p.limit)
	}
}

// thinTo drops every other point until at most limit are left.
func (p *path) thinTo(limit int) {
	for len(p.points) > limit {
		// Strokes keep their ends, unless there are so many that whole ones must go.
		keepEnds := len(p.strokes()) < limit/4
		kept, starts := p.points[:0], false
		for i, point := range p.points {
			isEnd := point.starts || i+1 == len(p.points) || p.points[i+1].starts
			if starts = starts || point.starts; i%2 == 0 || keepEnds && isEnd {
				kept, starts = append(kept, pathPoint{point.pos, starts}), false
			}
		}
		p.points, p.thinned = kept, min(p.thinned+1, 30)
	}
}

func (p *path) strokes() (strokes [][]pathPoint) {
	start := 0
	for i := range p.points {
		if i+1 == len(p.points) || p.points[i+1].starts {
			strokes, start = append(strokes, p.points[start:i+1]), i+1
		}
	}
	return strokes
}
