package page

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/floorplan"
	"github.com/tickscope/tickscope/internal/analysis/statediff"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// closeUp is how many seconds either side of the finding's start the second plan shows.
	closeUp = 0.6
	// floorCells is how finely the arena is drawn along each side.
	floorCells = 100
	// A plan has up to maxPathPoints of the player's path, a quarter as many of another's,
	// and maxLinks corrections or shots.
	maxPathPoints = 400
	maxLinks      = 100
)

// plan is a view from above.
type plan struct {
	Title, Axes string
	Floor       *shape
	Shapes      shapes
	// Bar is the length, in percent, of what BarText says.
	Bar, BarText string

	axes          floorplan.Axes
	across, along scale
}

// plansOf returns the whole window and a close-up, or nothing if there are no positions.
func plansOf(r *Report, index *timeline.Index, times inspect.TimeRange) (plans []*plan) {
	start := r.Finding.Time
	if first, _ := index.Span(r.Finding); len(index.Ticks) > 0 {
		start = index.TimeAt(first)
	}
	near := inspect.Between(start-closeUp, start+2*closeUp).Intersect(times)
	for _, shown := range []inspect.TimeRange{times, near} {
		if p := newPlan(r, index, shown, start); p != nil {
			plans = append(plans, p)
		}
	}
	// A close-up that is no closer adds nothing.
	return slices.CompactFunc(plans, func(a, b *plan) bool { return a.across == b.across && a.along == b.along })
}

// scene is what moved during some time.
type scene struct {
	player   timeline.PlayerTrails
	entities map[int64][]record.Position
	ticks    []timeline.Tick
	// shots are those that the finding is about.
	shots []*record.Shot
	// bodies are those of one snapshot.
	bodies []statediff.Body
}

func sceneOf(r *Report, index *timeline.Index, times inspect.TimeRange) *scene {
	s := &scene{
		player:   index.PlayerTrails(times.To, 0, times.To-times.From),
		entities: map[int64][]record.Position{},
		ticks:    index.Ticks[index.TickFrom(index.ColumnAt(times.From)):index.TickFrom(index.ColumnAt(times.To)+1)],
	}
	for _, rec := range r.Records {
		if !times.Overlaps(inspect.TimesOf(rec)) {
			continue
		}
		switch rec := rec.(type) {
		case *record.Snapshot:
			s.addSnapshot(rec, r.Finding.Entities)
		case *record.Shot:
			aboutShots := r.Finding.Kind == record.KindHitDenied || r.Finding.Kind == record.KindHitBehindCover
			if aboutShots && slices.Contains(r.Finding.Frames, rec.Frame) && len(s.shots) < maxLinks {
				s.shots = append(s.shots, rec)
			}
		}
	}
	return s
}

func (s *scene) addSnapshot(snapshot *record.Snapshot, named []int64) {
	if snapshot.Filler || snapshot.PartsMissing {
		return
	}
	if bodies := statediff.Bodies(snapshot); len(bodies) > len(s.bodies) {
		s.bodies = bodies
	}
	for _, e := range snapshot.Entities {
		hasRoom := len(s.entities) < maxEntities || (slices.Contains(named, e.ID) && len(s.entities) < 2*maxEntities)
		if e.Pos != nil && (hasRoom || s.entities[e.ID] != nil) {
			s.entities[e.ID] = append(s.entities[e.ID], *e.Pos)
		}
	}
}

// subject returns the positions that must be in view.
func (s *scene) subject(named []int64) []record.Position {
	positions := slices.Concat(s.player.Client.Path, s.player.Server.Path, s.player.Replay.Path)
	for id, path := range s.entities {
		if slices.Contains(named, id) {
			positions = append(positions, path...)
		}
	}
	for _, shot := range s.shots {
		for _, pos := range []*record.Position{shot.Eye, shot.SeenPos, shot.TestedPos, shot.TargetPos} {
			if pos != nil {
				positions = append(positions, *pos)
			}
		}
	}
	if len(positions) == 0 {
		return slices.Concat(slices.Collect(maps.Values(s.entities))...)
	}
	return positions
}

func newPlan(r *Report, index *timeline.Index, times inspect.TimeRange, start float64) *plan {
	if times.To <= times.From {
		return nil
	}
	s := sceneOf(r, index, times)
	subject := s.subject(r.Finding.Entities)
	if len(subject) == 0 {
		return nil
	}
	p := &plan{Title: times.String(), axes: floorplan.AxesOf(r.Traits.Up, s.bodies)}
	p.Axes = fmt.Sprintf("%c to the right, %c upwards", "xyz"[p.axes.Across], "xyz"[p.axes.Along])
	p.frame(subject, index.Unit)
	if r.Floor != nil {
		p.drawFloor(r.Floor)
	}
	for _, id := range slices.Sorted(maps.Keys(s.entities)) {
		if slices.Contains(r.Finding.Entities, id) {
			p.drawPath("accent", "entities in the finding", s.entities[id], maxPathPoints/4)
		} else {
			p.drawPath("others", "other entities", s.entities[id], maxPathPoints/4)
		}
	}
	p.drawPath("server wide", "server", s.player.Server.Path, maxPathPoints)
	p.drawPath("client", "client", s.player.Client.Path, maxPathPoints)
	p.drawPath("replay dashed", "replay", s.player.Replay.Path, maxPathPoints)
	p.drawCorrections(s.ticks)
	p.drawShots(s.shots)
	if before := index.PlayerTrails(start, 0, closeUp).Server.Path; len(before) > 0 {
		p.drawSpot("ink", "the player as the finding begins", &before[len(before)-1])
	}
	return p
}

// frame fits a square around some positions.
func (p *plan) frame(positions []record.Position, unit string) {
	const margin, smallest, barsAcross = 1.3, 2, 8
	var across, along timeline.Range
	for _, pos := range positions {
		across.Add(pos[p.axes.Across])
		along.Add(pos[p.axes.Along])
	}
	size := max(margin*across.Size(), margin*along.Size(), smallest)
	left := across.Min - (size-across.Size())/2
	bottom := along.Min - (size-along.Size())/2
	p.across = scale{left, left + size}
	p.along = scale{bottom + size, bottom}
	bar := roundStep(size / barsAcross)
	p.Bar = percent(p.across.within(left + bar))
	p.BarText = name(words.Quantity(bar, unit))
}

func (p *plan) place(pos record.Position) (x, y float64) {
	return p.across.at(pos[p.axes.Across]), p.along.at(pos[p.axes.Along])
}

// drawFloor shades what rises above the floor.
func (p *plan) drawFloor(floor *floorplan.Plan) {
	const cell = side / floorCells
	size := (p.across.to - p.across.from) / floorCells
	walls := &shape{}
	for row := range floorCells {
		raised := func(column int) bool {
			across := p.across.from + (float64(column)+0.5)*size
			along := p.along.from - (float64(row)+0.5)*size
			return column < floorCells && floor.Highest(across, along, size, size) > floor.Floor
		}
		for column := 0; column < floorCells; column++ {
			first := column
			for raised(column) {
				column++
			}
			if column > first {
				walls.box(float64(first*cell), float64(row*cell), float64(column*cell), float64((row+1)*cell))
			}
		}
	}
	if len(walls.path) > 0 {
		p.Floor = walls
	}
}

// drawPath leaves out a leap, such as a respawn, which would look like a way that was walked.
func (p *plan) drawPath(class, label string, path []record.Position, most int) {
	const leapSteps = 12
	if len(path) == 0 {
		return
	}
	leap := leapSteps * usualStep(path)
	stride := len(path)/most + 1
	s := p.Shapes.of(class, label)
	s.dot(p.place(path[0]))
	leapt := false
	for i := 1; i < len(path); i++ {
		leapt = leapt || path[i].Distance(path[i-1]) > leap
		switch {
		case i%stride != 0 && i < len(path)-1:
		case leapt:
			s.dot(p.place(path[i]))
			leapt = false
		default:
			s.lineTo(p.place(path[i]))
		}
	}
}

// usualStep returns the median length of the steps that go anywhere.
func usualStep(path []record.Position) float64 {
	var steps []float64
	for i := 1; i < len(path); i++ {
		if step := path[i].Distance(path[i-1]); step > 0 {
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 {
		return math.Inf(1)
	}
	slices.Sort(steps)
	return steps[len(steps)/2]
}

func (p *plan) drawCorrections(ticks []timeline.Tick) {
	drawn := 0
	for _, t := range ticks {
		if r := t.Replay; r != nil && r.Correction > 0 && !r.Explained && drawn < maxLinks {
			p.drawLink("error", "correction", r.Client, r.Server)
			drawn++
		}
	}
}

func (p *plan) drawShots(shots []*record.Shot) {
	for _, shot := range shots {
		p.drawLink("warning", "shot", shot.Eye, shot.SeenPos)
		p.drawSpot("accent", "where the target was by then", shot.TargetPos)
		p.drawSpot("error", "where the server tested it", shot.TestedPos)
		p.drawSpot("warning", "where the shooter saw it", shot.SeenPos)
	}
}

func (p *plan) drawLink(class, label string, from, to *record.Position) {
	if from != nil && to != nil {
		s := p.Shapes.of(class, label)
		s.dot(p.place(*from))
		s.lineTo(p.place(*to))
	}
}

func (p *plan) drawSpot(class, label string, pos *record.Position) {
	if pos != nil {
		p.Shapes.of(class+" spot", label).dot(p.place(*pos))
	}
}
