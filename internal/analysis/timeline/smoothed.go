package timeline

import (
	"context"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
)

// One entity's trail reaches back smoothedSeconds, in smoothedSteps.
const smoothedSeconds, smoothedSteps = 1.0, 30

// Smoothing asks where a client would have drawn the other entities.
type Smoothing struct {
	Timing smoothing.Timing
	// Now is the instant and Delay the interpolation delay, in seconds.
	Now, Delay float64
	// Entity is the one that gets a trail.
	Entity int64
}

// Smoothed is every entity at one instant, and the way of one of them there.
type Smoothed struct {
	Entities []smoothing.Drawn
	Trail    []smoothing.Drawn
	// earlier is every entity at the time that interpolation shows.
	earlier []smoothing.Drawn
}

// Stretch returns the frames that [Smoothing.Draw] needs. It is a step of its
// own because only the index's goroutine may use the index.
func (s Smoothing) Stretch(index *Index) Stretch {
	from, to := s.Timing.Window(s.Now, s.Delay)
	return index.Stretch(from-smoothedSeconds, to)
}

// Draw rebuilds the snapshots of the stretch, and smooths them.
func (s Smoothing) Draw(ctx context.Context, seeker *Seeker, stretch Stretch) (*Smoothed, error) {
	snapshots, err := seeker.Snapshots(ctx, stretch.First, stretch.Last)
	if err != nil {
		return nil, err
	}
	all := make([]smoothing.Sighting, len(snapshots))
	one := make([]smoothing.Sighting, len(snapshots))
	for i, snapshot := range snapshots {
		alone := *snapshot
		alone.Entities = slices.DeleteFunc(slices.Clone(snapshot.Entities), func(e record.Entity) bool { return e.ID != s.Entity })
		lost := stretch.Lost[snapshot.Frame]
		all[i] = smoothing.Sighting{Snapshot: snapshot, Lost: lost}
		one[i] = smoothing.Sighting{Snapshot: &alone, Lost: lost}
	}
	smoothed := &Smoothed{
		Entities: smoothing.Draw(s.Timing, s.Delay, s.Now, all),
		earlier:  smoothing.Draw(s.Timing, s.Delay, s.Now-s.Timing.Lag(s.Delay), all),
	}
	for step := smoothedSteps; step > 0; step-- {
		then := s.Now - smoothedSeconds*float64(step)/smoothedSteps
		smoothed.Trail = append(smoothed.Trail, smoothing.Draw(s.Timing, s.Delay, then, one)...)
	}
	return smoothed, nil
}

// Find returns an entity, or nil.
func (s *Smoothed) Find(id int64) *smoothing.Drawn {
	if i := slices.IndexFunc(s.Entities, func(e smoothing.Drawn) bool { return e.ID == id }); i >= 0 {
		return &s.Entities[i]
	}
	return nil
}

// Fastest returns the entity that moves most, with how far interpolation lags
// behind it, or 0 if none moves. One that has just jumped does not count.
func (s *Smoothed) Fastest() (id int64, lag float64) {
	for _, earlier := range s.earlier {
		e := s.Find(earlier.ID)
		if e == nil || e.Server == nil || e.Interpolated == nil || earlier.Server == nil {
			continue
		}
		if distance := min(e.Server.Distance(*e.Interpolated), e.Server.Distance(*earlier.Server)); distance > lag {
			id, lag = e.ID, distance
		}
	}
	return id, lag
}
