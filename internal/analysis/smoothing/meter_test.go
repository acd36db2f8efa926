package smoothing

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
)

const exact = 1e-5

func TestProjectionIs75msAt50msAnd20Hz(t *testing.T) {
	times := newPlay(straight).result(t, Options{Delay: DefaultDelay}).Times
	if want := (Times{RoundTrip: 50, ToClient: 25, Tick: 1, Interval: 50, Lag: 125, Projection: 75}); *times != want {
		t.Errorf("got %+v, want %+v", *times, want)
	}
}

// Interpolation's whole delay is its own plus half the round trip.
func TestConstantVelocity(t *testing.T) {
	for _, p := range []*play{newPlay(straight), newPlay(straight).atClient()} {
		for _, delay := range []float64{0.05, 0.1, 0.3} {
			c := p.compare(t, delay)
			near(t, "extrapolation's worst error", c.Extrapolation.Error.Worst, 0, exact)
			near(t, "extrapolation's delay", *c.Extrapolation.Delay, 0, exact)
			want := speed * (delay + oneWay)
			near(t, "interpolation's mean error", c.Interpolation.Error.Mean, want, exact)
			near(t, "interpolation's worst error", c.Interpolation.Error.Worst, want, exact)
			near(t, "interpolation's 95th percentile", c.Interpolation.Error.P95, want, want/100)
			near(t, "interpolation's delay", *c.Interpolation.Delay, 1000*(delay+oneWay), exact)
			if *c.Interpolation.Dry != (Dry{}) || c.Turns != 0 || c.Teleports != 0 {
				t.Errorf("got %+v, dry %+v", c, c.Interpolation.Dry)
			}
		}
	}
}

func TestOvershootAtAStopOrTurn(t *testing.T) {
	for name, x := range map[string]func(float64) float64{
		"stop":     func(at float64) float64 { return speed * min(at, 5) },
		"reversal": func(at float64) float64 { return -speed * math.Abs(at-5) },
	} {
		c := newPlay(x).compare(t, DefaultDelay)
		if c.Turns != 1 {
			t.Fatalf("%s: got %d turns", name, c.Turns)
		}
		near(t, name+": extrapolation's overshoot", c.Extrapolation.Overshoot.Worst, speed*0.075, speed*frameTime)
		near(t, name+": interpolation's overshoot", c.Interpolation.Overshoot.Worst, 0, exact)
	}
}

func TestLostSnapshotsStillTellTheTruth(t *testing.T) {
	if c := newPlay(straight).lose(1).compare(t, DefaultDelay); c.Lost != 1 || c.Interpolation.Dry.Count != 0 {
		t.Errorf("100 ms covers one loss, but got %d lost and %+v", c.Lost, c.Interpolation.Dry)
	}
	// Ten losses leave 550 ms between updates, of which the delay covers 100.
	c := newPlay(straight).lose(10).compare(t, DefaultDelay)
	near(t, "dry spells", float64(c.Interpolation.Dry.Count), 1, 0)
	near(t, "dry time", c.Interpolation.Dry.Share*8.95, 0.45, frameTime)
	near(t, "interpolation's worst error", c.Interpolation.Error.Worst, speed*(0.55+oneWay), speed*frameTime)
	near(t, "extrapolation's error as it keeps going", c.Extrapolation.Error.Worst, 0, exact)

	stopped := newPlay(func(at float64) float64 { return speed * min(at, 4.95) }).lose(10).compare(t, DefaultDelay)
	near(t, "extrapolation's error past an unseen stop", stopped.Extrapolation.Error.Worst, speed*(0.55+oneWay), 0.4)
}

func TestAShortDelayRunsDry(t *testing.T) {
	near(t, "the dry share", newPlay(straight).compare(t, 0.02).Interpolation.Dry.Share, 0.6, 0.03)
}

func TestWhatIsNotSmoothingError(t *testing.T) {
	for name, test := range map[string]struct {
		change    func(i int, s *record.Snapshot)
		teleports int64
	}{
		"a respawn": {func(i int, s *record.Snapshot) { s.Entities[0].Pos[2] = float64(i/100) * 20 }, 1},
		"an absence": {func(i int, s *record.Snapshot) {
			if s.Entities[0].Pos[2] = float64(i / 100); i == 100 {
				s.Entities = nil
			}
		}, 0},
		"unknown values": {func(i int, s *record.Snapshot) {
			if i/10 == 10 {
				s.Complete, s.Entities[0].Pos = false, nil
			}
		}, 0},
		"filler": {func(i int, s *record.Snapshot) {
			if i/10 == 10 {
				s.Filler, s.Entities[0].Pos[1] = true, float64(i)
			}
		}, 0},
		"a new map": {func(i int, s *record.Snapshot) {
			if i >= 100 {
				s.Tick, s.Entities[0].Pos[2] = s.Tick-11_000, 1
			}
		}, 0},
		"ticks that leap ahead": {func(i int, s *record.Snapshot) { s.Tick += int64(i / 100 * 400) }, 0},
		"the own player and a still entity": {func(i int, s *record.Snapshot) {
			s.Player.Pos = &record.Position{0, 9, float64(i * i)}
			s.Entities = append(s.Entities, record.Entity{ID: 2, Pos: s.Player.Pos}, record.Entity{ID: 3, Pos: &record.Position{1, 2, 3}})
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlay(straight)
			for i, s := range p.snapshots {
				test.change(i, s)
			}
			c := p.compare(t, DefaultDelay)
			near(t, "interpolation's mean error", c.Interpolation.Error.Mean, speed*0.125, exact)
			near(t, "interpolation's worst error", c.Interpolation.Error.Worst, speed*0.125, exact)
			near(t, "extrapolation's worst error", c.Extrapolation.Error.Worst, 0, exact)
			near(t, "teleports", float64(c.Teleports), float64(test.teleports), 0)
			near(t, "dry spells", float64(c.Interpolation.Dry.Count), 0, 0)
		})
	}
}

func TestAServerStallIsOneDrySpell(t *testing.T) {
	p := newPlay(straight)
	for _, s := range p.snapshots[80:] {
		s.Time += 0.4
	}
	dry := p.compare(t, DefaultDelay).Interpolation.Dry
	near(t, "dry spells", float64(dry.Count), 1, 0)
	near(t, "dry time", dry.Share*9.35, 0.35, 0.03)
}

func TestAnOvertakenSnapshotDoesNotPullBack(t *testing.T) {
	p := newPlay(straight).atClient()
	p.snapshots[100].Time += 0.07
	c := p.compare(t, DefaultDelay)
	near(t, "extrapolation's worst error", c.Extrapolation.Error.Worst, 0, 0.005)
	near(t, "interpolation's worst error", c.Interpolation.Error.Worst, speed*0.125, 0.005)
}

func TestReasonsForNoComparison(t *testing.T) {
	for want, change := range map[error]func(*record.Snapshot){
		ErrNoSnapshots: func(s *record.Snapshot) { s.Filler = true },
		ErrNoTicks:     func(s *record.Snapshot) { s.Tick = 0 },
		ErrNoPositions: func(s *record.Snapshot) { s.Entities[0].Pos = nil },
		ErrNoMotion:    func(s *record.Snapshot) { s.Entities[0].Pos[0] = 1 },
	} {
		p := newPlay(straight)
		for _, s := range p.snapshots {
			change(s)
		}
		result := p.result(t, Options{})
		if got := result.Skipped; got != want.Error() || !errors.Is(result.Err(), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTextStatesAssumptionsAndKeepsNamesInert(t *testing.T) {
	p := newPlay(straight)
	p.rtt.IncludesWait = true
	var out strings.Builder
	report := p.report(t, &record.Connection{RTT: &p.rtt, Player: "\x1b[2J"}, Options{Delay: DefaultDelay})
	if report.WriteText(&out, 1) != nil {
		t.Fatal("no report")
	}
	for _, want := range []string{`\x1b[2J`, "held its ack", "arrive 25 ms after", "projects 75 ms"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}

func TestALongCaptureIsBoundedAndFollowsADriftingClock(t *testing.T) {
	m := NewMeter(Timing{Tick: interval, Interval: interval, FromServer: oneWay}, Options{Delay: DefaultDelay})
	for i := range int64(20_000) {
		at := float64(i) * interval * 1.001
		m.Add(&record.Snapshot{
			Header: record.Header{Frame: i, Time: at}, Tick: i,
			Entities: []record.Entity{{ID: 0, Pos: &record.Position{speed * at}}, {ID: 1 + i, Pos: &record.Position{}}},
		}, Arrived)
	}
	if kept := len(m.waiting) + len(m.played) + len(m.tracker.still.path) + len(m.tracker.open) + len(m.tracker.moving[0].path); kept > 700 {
		t.Errorf("%d items are kept", kept)
	}
	tally, err := m.Finish()
	if err != nil {
		t.Fatal(err)
	}
	c := tally.Comparison()
	near(t, "the dry share", c.Interpolation.Dry.Share, 0, 0)
	near(t, "extrapolation's delay", *c.Extrapolation.Delay, 0, 2)
}

func TestWildSnapshotsGiveFiniteResults(t *testing.T) {
	for seed := range uint64(200) {
		random, p := rand.New(rand.NewPCG(seed, 0)), newPlay(straight)
		for _, s := range p.snapshots {
			switch random.IntN(5 + int(seed)) {
			case 0:
				s.Tick = int64(random.Uint64()) >> random.IntN(64)
			case 1:
				s.Time += math.Pow(10, 12*random.Float64()-3)
			case 2:
				s.Entities[0].Pos[1] = math.Pow(10, 200*random.Float64()-51)
			case 3:
				p.lost[s.Frame] = true
			}
		}
		if _, err := json.Marshal(p.result(t, Options{Delay: DefaultDelay})); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		if _, err := json.Marshal(Draw(testTiming, DefaultDelay, 5, p.sightings(0, 10))); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestSteeringStaysBoundedWhenUpdatesKeepComingLate(t *testing.T) {
	p := newPlay(func(at float64) float64 { return speed * math.Sin(at) })
	for frame := range int64(200) {
		p.lost[frame] = frame%4 != 0
	}
	if worst := p.compare(t, DefaultDelay).Extrapolation.Error.Worst; worst > 4*snapTravel*speed {
		t.Errorf("the worst error is %v", worst)
	}
}

func TestSurvey(t *testing.T) {
	// 20 updates in 30 ticks a second, with jitter, loss and a restart of the ticks.
	random := rand.New(rand.NewPCG(1, 0))
	var survey Survey
	for i := range uint64(10_000) {
		if tick := int64(i * 3 / 2); random.Float64() > 0.2 {
			survey.Add(&record.Snapshot{Header: record.Header{Time: float64(tick)/30 + 0.03*random.Float64()}, Tick: tick % 9000, Seq: new(i)})
		}
	}
	if _, err := survey.Timing(nil); !errors.Is(err, ErrNoRoundTrip) {
		t.Errorf("with no round trip, got %v", err)
	}
	timing, _ := survey.Timing(&record.RoundTrip{Mean: 100, ClientSide: 20})
	near(t, "the tick", timing.Tick, 1.0/30, 1e-6)
	near(t, "the interval", timing.Interval, 0.05, 0.001)
	near(t, "the way to the client", timing.ToClient, 0.01, exact)
	near(t, "the way from the server", timing.FromServer, 0.04, exact)
}
