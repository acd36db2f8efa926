package smoothing

import (
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
)

var testTiming = Timing{Tick: 0.001, Interval: interval, ToClient: oneWay}

func (p *play) sightings(from, to float64) (around []Sighting) {
	for _, s := range p.snapshots {
		if s.Time >= from && s.Time <= to {
			around = append(around, Sighting{s, p.lost[s.Frame]})
		}
	}
	return around
}

func (p *play) draw(now float64) []Drawn {
	return Draw(testTiming, DefaultDelay, now, p.sightings(testTiming.Window(now, DefaultDelay)))
}

func TestDrawAtConstantVelocity(t *testing.T) {
	for _, now := range []float64{3, 3.01, 3.04, 9.95} {
		drawn := newPlay(straight).draw(now)[0]
		near(t, "the server's x", drawn.Server[0], speed*now, exact)
		near(t, "the extrapolated x", drawn.Extrapolated[0], speed*now, exact)
		near(t, "the interpolated x", drawn.Interpolated[0], speed*(now-0.125), exact)
	}
}

func TestDrawHoldsWhenDry(t *testing.T) {
	drawn := newPlay(straight).lose(10).draw(5.2)[0]
	near(t, "the interpolated x", drawn.Interpolated[0], speed*4.95, exact)
	near(t, "the extrapolated x", drawn.Extrapolated[0], speed*5.2, exact)
	if !drawn.Dry {
		t.Error("the buffer is not dry")
	}
}

func TestDrawSnapsWhenEachMethodLearnsOfATeleport(t *testing.T) {
	p := newPlay(straight)
	for _, s := range p.snapshots[100:] {
		s.Entities[0].Pos[2] = 50
	}
	for now, want := range map[float64][3]float64{5.01: {50, 0, 0}, 5.03: {50, 50, 0}, 5.12: {50, 50, 0}, 5.13: {50, 50, 50}} {
		d := p.draw(now)[0]
		if got := [3]float64{d.Server[2], d.Extrapolated[2], d.Interpolated[2]}; got != want {
			t.Errorf("at %v the server, extrapolation and interpolation have z %v, want %v", now, got, want)
		}
	}
}

func TestDrawDropsAnEntityThatHasLeft(t *testing.T) {
	p := newPlay(straight)
	for _, s := range p.snapshots[100:] {
		s.Entities = nil
	}
	if d := p.draw(5.05)[0]; d.Server != nil || d.Extrapolated != nil || d.Interpolated == nil {
		t.Errorf("only interpolation should still draw it, but got %+v", d)
	}
	if drawn := p.draw(5.2); len(drawn) != 0 {
		t.Errorf("got %+v", drawn)
	}
}

func BenchmarkDraw(b *testing.B) {
	p := newPlay(straight)
	for _, s := range p.snapshots {
		for id := range int64(63) {
			s.Entities = append(s.Entities, record.Entity{ID: id + 2, Pos: s.Entities[0].Pos})
		}
	}
	for b.Loop() {
		p.draw(5)
	}
}
