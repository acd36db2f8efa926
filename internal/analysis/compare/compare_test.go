package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
)

func TestMarginIsStudentsT(t *testing.T) {
	for freedom, want := range map[float64]float64{1: 12.706, 5: 2.571, 30: 2.042} {
		if got := margin(1, freedom, 0.05); math.Abs(got-want) > 0.001 {
			t.Errorf("with %v degrees of freedom the margin is %v, want %v", freedom, got, want)
		}
	}
}

// estimateOf plays a run of four players for fifteen slices.
func estimateOf(value func(player, slice int) float64) *estimate {
	e := &estimate{byPlayer: make([]sample, 4), bySlice: make([]sample, 15)}
	for player := range e.byPlayer {
		for slice := range e.bySlice {
			one := sample{value(player, slice), 1}
			e.byPlayer[player].add(one)
			e.bySlice[slice].add(one)
		}
	}
	return e
}

func verdictOn(before, after *estimate) Verdict {
	return Row{}.judge(before, after, yardstick{least: 0.01, peers: len(measures)}).Verdict
}

func TestChanceIsSeldomCalledAChange(t *testing.T) {
	const trials = 300
	random := rand.New(rand.NewPCG(1, 2))
	for name, sizes := range map[string]struct{ ofPlayer, ofSlice float64 }{
		"independent": {0, 0}, "players differ": {20, 0}, "moments differ": {0, 20},
	} {
		play := func() *estimate {
			var offsets [4 + 15]float64
			for i := range offsets {
				offsets[i] = random.NormFloat64()
			}
			return estimateOf(func(player, slice int) float64 {
				return 100 + sizes.ofPlayer*offsets[player] + sizes.ofSlice*offsets[4+slice] + 10*random.NormFloat64()
			})
		}
		alarms := 0
		for range trials {
			if verdictOn(play(), play()) == Changed {
				alarms++
			}
		}
		if alarms > trials/40 {
			t.Errorf("%s: %d of %d are called a change", name, alarms, trials)
		}
	}
}

func TestALastingDifferenceIsAChangeAndAMomentIsNot(t *testing.T) {
	raised := func(by float64, where func(player, slice int) bool) *estimate {
		return estimateOf(func(player, slice int) float64 {
			if where(player, slice) {
				return 100 + by
			}
			return 100
		})
	}
	everywhere := func(int, int) bool { return true }
	for name, test := range map[string]struct {
		after *estimate
		want  Verdict
	}{
		"all, by a little":  {raised(5, everywhere), Changed},
		"all, by a trifle":  {raised(1, everywhere), Same},
		"one player":        {raised(50, func(player, _ int) bool { return player == 0 }), Changed},
		"all, for a moment": {raised(500, func(_, slice int) bool { return slice == 7 }), TooShort},
	} {
		if got := verdictOn(raised(0, everywhere), test.after); got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

func TestALowerBoundShowsOnlyARise(t *testing.T) {
	steady := func(value float64) *estimate { return estimateOf(func(int, int) float64 { return value }) }
	for value, want := range map[float64]Verdict{1: Unknown, 5: Unknown, 9: Changed} {
		bound := steady(value)
		bound.makeLowerBound()
		if got := verdictOn(steady(5), bound); got != want {
			t.Errorf("from 5 to at least %v is %s, want %s", value, got, want)
		}
	}
}

func TestAHistoryOfAnyLengthKeepsItsSums(t *testing.T) {
	h := newHistory(0)
	for second := int64(-3); second < 5000; second++ {
		h.add(second, &stretch{playerSeconds: 1})
	}
	if n := len(h.slices); n > maxSlices || n < maxSlices/2 || h.whole().playerSeconds != 5003 {
		t.Errorf("%d slices hold %v s", n, h.whole().playerSeconds)
	}
}

// runWithLastingLoss has one finding from start to end for each of some players.
func runWithLastingLoss(players, affected, seconds int) *Run {
	all := newHistory(0)
	var everyone []player
	var findings []*record.Finding
	for conn := range players {
		head := record.Header{Conn: conn}
		ran := []record.Analysis{{Kinds: []record.Kind{record.KindPacketLoss}, Status: record.AnalysisRan}}
		everyone = append(everyone, player{
			Connection: &record.Connection{Header: head, Analyses: ran}, whole: &stretch{playerSeconds: float64(seconds)},
		})
		if conn < affected {
			findings = append(findings, &record.Finding{Header: head, Kind: record.KindPacketLoss, EndTime: float64(seconds)})
		}
	}
	for second := range seconds {
		all.add(int64(second), &stretch{playerSeconds: float64(players)})
	}
	return &Run{Players: players, PlayerSeconds: float64(players * seconds), findings: rateFindings(findings, everyone, all)}
}

func TestLastingFindingsChangeOnlyByTheirNumber(t *testing.T) {
	for name, test := range map[string]struct {
		before, after *Run
		want          Verdict
	}{
		"a longer run":           {runWithLastingLoss(100, 100, 16), runWithLastingLoss(100, 100, 64), TooShort},
		"a shorter run":          {runWithLastingLoss(100, 100, 64), runWithLastingLoss(100, 100, 16), TooShort},
		"one player of two":      {runWithLastingLoss(2, 0, 16), runWithLastingLoss(2, 1, 16), New},
		"all, in a shorter run":  {runWithLastingLoss(100, 10, 64), runWithLastingLoss(100, 100, 16), Changed},
		"fewer, in a longer run": {runWithLastingLoss(100, 100, 16), runWithLastingLoss(100, 10, 64), Changed},
	} {
		if got := findingRows(test.before, test.after)[0].Verdict; got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}
