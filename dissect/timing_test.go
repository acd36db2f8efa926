package dissect_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

var timingKinds = []record.Kind{
	record.KindInputLate, record.KindInputBacklog, record.KindClockDrift, record.KindServerStall, record.KindServerSlow,
}

// skiffAt returns one of skiff's descriptions, with another tick rate.
func skiffAt(t *testing.T, file string, rate int) []dissect.Game {
	t.Helper()
	text, err := os.ReadFile("../examples/skiff/" + file)
	if err != nil {
		t.Fatal(err)
	}
	protocol, err := schema.Parse(file, bytes.Replace(text, []byte("tick_rate: 30"), fmt.Appendf(nil, "tick_rate: %d", rate), 1))
	if err != nil {
		t.Fatal(err)
	}
	return []dissect.Game{{Protocol: protocol}}
}

func (r *modelRun) analyse(t *testing.T, types ...record.Type) records {
	t.Helper()
	file := "skiff.yaml"
	if r.server == stepsByClock {
		file = "skiff-clock.yaml"
	}
	return analyse(t, dissect.Options{Games: skiffAt(t, file, r.rate), Workers: 1, Types: types}, r.datagrams)
}

// eachModel plays a model at both taps, at several tick rates, latencies and jitters.
func eachModel(t *testing.T, name string, base model, check func(*testing.T, *modelRun, records)) {
	for seed := range seeds(6) {
		m := base
		m.tap = []game.Tap{game.TapServer, game.TapClient}[seed%2]
		m.rate = []int{30, 60, 20}[seed%3]
		m.latency = time.Duration(15+seed*37%90) * ms
		m.jitter += time.Duration(1+seed*5%8) * ms
		m.margin += time.Duration(10+seed*7%20) * ms
		t.Run(fmt.Sprintf("%s/%s/%d", name, m.tap, seed), func(t *testing.T) {
			t.Parallel()
			run := m.play(seed)
			check(t, run, run.analyse(t))
		})
	}
}

// exactly returns the timing findings, which must be one of each of the kinds.
func exactly(t *testing.T, got records, kinds ...record.Kind) (found []*record.Finding) {
	t.Helper()
	for _, f := range got.findings(timingKinds...) {
		if !slices.Contains(kinds, f.Kind) {
			t.Errorf("unexpected %s", show(f))
		}
	}
	for _, kind := range kinds {
		found = append(found, only(t, got.findings(kind)))
	}
	return found
}

func expectNear(t *testing.T, f *record.Finding, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s is %.3f, want %.3f ± %.3f: %s", what, got, want, tolerance, show(f))
	}
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// held returns a path that holds one direction's packets back for a time, or both.
func held(length time.Duration, dirs ...decode.Direction) func(decode.Direction, time.Duration) time.Duration {
	return func(dir decode.Direction, sent time.Duration) time.Duration {
		if sent < onset || !slices.Contains(dirs, dir) {
			return 0
		}
		return max(onset+length-sent, 0)
	}
}

// queued returns a path on which one direction's delay grows by a share of the time, for five seconds.
func queued(share float64, slow decode.Direction) func(decode.Direction, time.Duration) time.Duration {
	return func(dir decode.Direction, sent time.Duration) time.Duration {
		if dir != slow {
			return 0
		}
		return time.Duration(share * float64(min(max(sent-onset, 0), 5*time.Second)))
	}
}

func TestTheNetworkAndSoundClocksGiveNoTimingFinding(t *testing.T) {
	up, down := decode.ClientToServer, decode.ServerToClient
	for name, m := range map[string]model{
		"calm":                 {server: stepsOne},
		"jitter":               {server: stepsByClock, jitter: 45 * ms},
		"jitter at a queue":    {server: stepsOne, jitter: 25 * ms},
		"wild jitter":          {jitter: 250 * ms},
		"loss":                 {loss: 0.15, jitter: 20 * ms},
		"few snapshots":        {server: stepsByClock, everyTicks: 3},
		"crystal":              {server: stepsByClock, drift: 0.0002},
		"client stall":         {clientStall: 600 * ms},
		"client sets clock":    {shift: 150 * ms},
		"downlink held":        {server: stepsByClock, delay: held(500*ms, down)},
		"downlink held a bit":  {delay: held(180*ms, down)},
		"both held":            {delay: held(700*ms, up, down)},
		"downlink queue":       {server: stepsByClock, delay: queued(0.25, down)},
		"small downlink queue": {server: stepsOne, delay: queued(0.03, down)},
		"uplink queue":         {delay: queued(0.2, up)},
		"small uplink queue":   {delay: queued(0.02, up)},
	} {
		eachModel(t, name, m, func(t *testing.T, _ *modelRun, got records) { exactly(t, got) })
	}
}

// checkLate compares the inputs marked late with the model's, but for those at the capture's two ends.
func checkLate(t *testing.T, run *modelRun, got records) {
	t.Helper()
	inputs := all[*record.Input](got)
	for _, in := range inputs[run.rate : len(inputs)-run.rate] {
		// At the client, the one snapshot that shows it may be lost. The input then has no margin.
		undecided := run.tap == game.TapClient && !in.Late && in.Margin == nil
		if _, late := run.late[in.Tick]; in.Late != late && !undecided {
			t.Fatalf("late is %v in truth: %s", late, show(in))
		}
	}
}

func TestLateInputsAreMarkedWithTheirMargin(t *testing.T) {
	for name, m := range map[string]model{
		"all":             {server: stepsByClock, shift: 60 * ms},
		"far too late":    {server: stepsByClock, shift: 400 * ms},
		"some":            {server: stepsByClock, shift: 45 * ms, jitter: 40 * ms},
		"sparse snapshot": {server: stepsByClock, shift: 90 * ms, everyTicks: 2},
	} {
		eachModel(t, name, m, func(t *testing.T, run *modelRun, got records) {
			f := exactly(t, got, record.KindInputLate)[0]
			var worst time.Duration
			for _, by := range run.late {
				worst = max(worst, by)
			}
			tolerance := 1.0
			if run.tap == game.TapClient {
				tolerance = millis(run.tick*time.Duration(max(run.everyTicks, 1)) + run.jitter)
			}
			expectNear(t, f, "the margin needed", *f.Needed, millis(worst), tolerance)
			if run.everyTicks == 0 {
				checkLate(t, run, got)
			}
			expectNear(t, f, "the count", float64(f.Count), float64(len(run.late)), float64(run.rate)/2)
			if lean := run.analyse(t, record.TypeFinding); show(only(t, lean.findings(record.KindInputLate))) != show(f) {
				t.Errorf("the finding depends on the records that are wanted: %s", lean.jsonLines())
			}
		})
	}
}

func TestLateInputsShowWithoutADescriptionThatSaysStepsByClock(t *testing.T) {
	m := model{server: stepsByClock, rate: 30, latency: 25 * ms, jitter: ms, margin: 20 * ms, shift: 40 * ms}
	run := m.play(1)
	got := analyse(t, dissect.Options{Games: skiffAt(t, "skiff.yaml", m.rate)}, run.datagrams)
	exactly(t, got, record.KindInputLate)
	checkLate(t, run, got)
}

func TestAnInputThatLossDelaysIsLateAndOneThatItTakesIsNot(t *testing.T) {
	eachModel(t, "loss", model{server: stepsByClock, loss: 0.3}, checkLate)
}

func TestDriftIsMeasuredAndCausesWhatFollows(t *testing.T) {
	for _, m := range []model{
		{server: stepsByClock, drift: -0.012, margin: 40 * ms}, {server: stepsByClock, drift: -0.05, margin: 40 * ms},
		{server: stepsOne, drift: 0.02}, {server: stepsOne, drift: 0.08, jitter: 20 * ms},
	} {
		eachModel(t, fmt.Sprint(m.drift), m, func(t *testing.T, run *modelRun, got records) {
			effect := record.KindInputLate
			if run.drift > 0 {
				effect = record.KindInputBacklog
			}
			found := exactly(t, got, record.KindClockDrift, effect)
			expectNear(t, found[0], "the drift", *found[0].Actual, 100*run.drift, 10*math.Abs(run.drift))
			expectNear(t, found[0], "the start", found[0].Time, onset.Seconds(), 1.2)
			if found[1].Cause != found[0].ID {
				t.Errorf("the drift is not the cause of %s", show(found[1]))
			}
		})
	}
}

func TestAClientStallLeavesABacklog(t *testing.T) {
	for _, stall := range []time.Duration{250 * ms, 800 * ms} {
		eachModel(t, stall.String(), model{server: stepsOne, clientStall: stall}, func(t *testing.T, run *modelRun, got records) {
			f := exactly(t, got, record.KindInputBacklog)[0]
			expectNear(t, f, "the rise", *f.Actual-*f.Expected, millis(stall), millis(2*run.tick))
			expectNear(t, f, "the start", f.Time, onset.Seconds(), 0.2)
		})
	}
}

func TestAHoleInTheCaptureHidesNoDrift(t *testing.T) {
	for _, hole := range []time.Duration{onset + 500*ms, onset + time.Second, onset + 2300*ms} {
		eachModel(t, hole.String(), model{server: stepsByClock, drift: -0.02, margin: 40 * ms, hole: hole}, func(t *testing.T, run *modelRun, got records) {
			f := only(t, got.findings(record.KindClockDrift))
			expectNear(t, f, "the drift", *f.Actual, 100*run.drift, 10*math.Abs(run.drift))
		})
	}
}

func TestAHoleInTheCaptureIsNoPauseAndLeavesStallsUnchecked(t *testing.T) {
	eachModel(t, "hole", model{server: stepsOne, clientStall: 400 * ms, hole: onset - 300*ms}, func(t *testing.T, _ *modelRun, got records) {
		if f := only(t, got.findings(record.KindInputBacklog)); strings.Contains(f.Message, "no input came") {
			t.Errorf("the hole is taken for the client's pause: %s", show(f))
		}
		for _, analysis := range only(t, all[*record.Connection](got)).Analyses {
			if analysis.Name == "server_ticks" && analysis.Status != record.AnalysisPartial {
				t.Errorf("server_ticks is %s, though a stall may lie in the hole", analysis.Status)
			}
		}
	})
}

func TestAStallIsTheServersAndSoIsWhatFollows(t *testing.T) {
	for name, c := range map[string]struct {
		model
		effects []record.Kind
	}{
		"catches up":  {model: model{server: stepsByClock, serverStall: 500 * ms}},
		"short":       {model: model{serverStall: 150 * ms}},
		"long":        {model{serverStall: 2500 * ms}, []record.Kind{record.KindSilence}},
		"forgets":     {model{server: stepsOne, serverStall: 400 * ms, forgetsTicks: true}, []record.Kind{record.KindInputBacklog}},
		"steps first": {model{server: stepsByClock, serverStall: 600 * ms, stepsFirst: true}, []record.Kind{record.KindInputLate}},
	} {
		eachModel(t, name, c.model, func(t *testing.T, run *modelRun, got records) {
			found := exactly(t, got, append([]record.Kind{record.KindServerStall}, c.effects...)...)
			expectNear(t, found[0], "the length", *found[0].Actual, millis(run.serverStall), millis(run.tick+run.jitter))
			expectNear(t, found[0], "the start", found[0].Time, onset.Seconds(), 0.2)
			for _, effect := range found[1:] {
				if effect.Cause != found[0].ID {
					t.Errorf("the stall is not the cause of %s", show(effect))
				}
			}
		})
	}
}

func TestASlowServerIsTimedAndIsNotTheClientsDrift(t *testing.T) {
	for name, m := range map[string]model{
		"a little":       {slowTo: 0.9, slowFrom: onset, slowTime: 6 * time.Second},
		"by half":        {slowTo: 0.5, slowFrom: onset, slowTime: 3 * time.Second, jitter: 20 * ms},
		"with a queue":   {server: stepsOne, slowTo: 0.75, slowFrom: onset, slowTime: 5 * time.Second},
		"from the start": {slowTo: 0.7, slowTime: 9 * time.Second},
	} {
		eachModel(t, name, m, func(t *testing.T, run *modelRun, got records) {
			kinds := []record.Kind{record.KindServerSlow}
			if run.server == stepsOne {
				kinds = append(kinds, record.KindInputBacklog)
			}
			found := exactly(t, got, kinds...)
			f, rate := found[0], float64(run.rate)
			expectNear(t, f, "the rate", *f.Actual, rate*run.slowTo, rate/15)
			expectNear(t, f, "the usual rate", *f.Expected, rate, 0)
			expectNear(t, f, "the start", f.Time, run.slowFrom.Seconds(), 1.1)
			expectNear(t, f, "the end", f.EndTime, (run.slowFrom + run.slowTime).Seconds(), 1.1)
			if len(found) > 1 && found[1].Cause != f.ID {
				t.Errorf("the slow server is not the cause of %s", show(found[1]))
			}
		})
	}
}

func checkLateInputs(t *testing.T, got, truth records) {
	found, want := exactly(t, got, record.KindInputLate)[0], only(t, truth.findings(record.KindInputLate))
	if *found.Tick != *want.Tick || *found.EndTick != *want.EndTick || found.Count != want.Count {
		t.Errorf("got   %s\ntruth %s", show(found), show(want))
	}
	corrections := got.findings(record.KindMisprediction)
	if len(corrections) == 0 || slices.ContainsFunc(corrections, func(f *record.Finding) bool { return f.Cause != found.ID }) {
		t.Errorf("the late inputs do not cause every misprediction of %d", len(corrections))
	}
}

func checkStall(t *testing.T, got, truth records) {
	found, want := only(t, all[*record.Finding](got)), only(t, truth.findings(record.KindServerStall))
	if found.Kind != want.Kind || *found.ServerTick != *want.ServerTick {
		t.Fatalf("got   %s\ntruth %s", show(found), show(want))
	}
	expectNear(t, found, "the length", *found.Actual, 1000*(want.EndTime-want.Time), 3)
}
