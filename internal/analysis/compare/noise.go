package compare

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/tickscope/tickscope/internal/analysis/figures"
)

const (
	// falseAlarms is how often chance may give a change among rows that are judged together.
	falseAlarms = 0.01
	// leastSlices is the number of stretches of time that it takes to see how a run varies.
	leastSlices = 3
	// usualLuck is the share by which bandwidth and the like may differ between two matches of one game.
	usualLuck = 0.075
)

// sample is a part of a run. Its figure is sum over weight, such as bits over seconds.
type sample struct{ sum, weight float64 }

func (s *sample) add(more sample) {
	s.sum += more.sum
	s.weight += more.weight
}

func total(samples []sample) (all sample) {
	for _, s := range samples {
		all.add(s)
	}
	return all
}

// estimate is one figure of one run, split in two ways. Packets are not independent:
// a fight raises every player's traffic at once, and a slow path one player's throughout.
type estimate struct {
	byPlayer, bySlice []sample
	// sampled says that bySlice covers only some of the players.
	sampled bool
	// atLeast says that it is a lower bound, and mark shows that or any other doubt.
	atLeast bool
	mark    string
	// bias is how far from the truth the way of measuring may put it.
	bias float64
	// phaseSpread is the standard deviation between players that the phase of their ticks gives.
	phaseSpread float64
}

func (e *estimate) value() float64 {
	all := total(e.byPlayer)
	return all.sum / all.weight
}

func (e *estimate) makeLowerBound() {
	e.atLeast = true
	e.mark = figures.Figure{Most: math.Inf(1)}.Mark()
}

func (e *estimate) stated() *Value {
	if e == nil {
		return nil
	}
	return &Value{Value: *rounded(e.value()), Mark: e.mark}
}

// spread is how much some samples differ from each other.
type spread struct {
	// residuals are what each sample adds to the error of the overall figure.
	residuals []float64
	// count is the number of samples, less if their weights are uneven.
	count float64
}

func spreadOf(samples []sample) spread {
	all := total(samples)
	if all.weight == 0 {
		return spread{}
	}
	var s spread
	var squaredShares float64
	for _, one := range samples {
		share := one.weight / all.weight
		s.residuals = append(s.residuals, (one.sum-all.sum*share)/all.weight)
		squaredShares += share * share
	}
	s.count = 1 / squaredShares
	return s
}

// measurable reports whether there are two samples or more, and no single one outweighs the rest.
func (s spread) measurable() bool { return s.count >= 1.5 }

// variance is that of the overall figure.
func (s spread) variance() (sum float64) {
	for _, residual := range s.residuals {
		sum += residual * residual
	}
	return sum * s.count / (s.count - 1)
}

// margin returns the error that is exceeded only with a given chance, by Student's t.
func margin(variance, freedom, chance float64) float64 {
	x := mathext.InvRegIncBeta(freedom/2, 0.5, chance)
	return math.Sqrt(variance * freedom * (1 - x) / x)
}

// welchMargin is the margin of the difference between two independent figures.
func welchMargin(a, b spread, chance float64) float64 {
	variance := a.variance() + b.variance()
	if variance == 0 {
		return 0
	}
	shareA, shareB := a.variance()/variance, b.variance()/variance
	freedom := 1 / (shareA*shareA/(a.count-1) + shareB*shareB/(b.count-1))
	return margin(variance, freedom, chance)
}

// pairedMargin sets the slices against each other in order, which cancels what both
// runs do at the same point, such as loading the map.
func pairedMargin(a, b spread, chance float64) float64 {
	paired := spread{residuals: make([]float64, max(len(a.residuals), len(b.residuals))), count: min(a.count, b.count)}
	copy(paired.residuals, a.residuals)
	for i, residual := range b.residuals {
		paired.residuals[i] -= residual
	}
	return margin(paired.variance(), paired.count-1, chance)
}

// borrowedMargin takes both runs to vary as one of them does, as they would if nothing had changed.
func borrowedMargin(from, other spread, chance float64) float64 {
	if !from.measurable() {
		return math.Inf(1)
	}
	return margin(from.variance()*(1+from.count/other.count), from.count-1, chance)
}

// noiseOf returns the largest difference that chance explains, which is infinite
// if the runs are too short to show that.
func noiseOf(before, after *estimate, by yardstick) float64 {
	a, b := spreadOf(before.bySlice), spreadOf(after.bySlice)
	longEnough := min(len(before.bySlice), len(after.bySlice)) >= leastSlices && a.measurable() && b.measurable()
	if !longEnough {
		return math.Inf(1)
	}
	chance := falseAlarms / float64(by.peers)
	overTime := min(welchMargin(a, b, chance), pairedMargin(a, b, chance))
	betweenPlayers := noiseBetweenPlayers(before, after, a.variance()+b.variance())
	betweenMatches := noiseBetweenMatches(before, after, overTime, by.luck)
	return max(overTime, betweenPlayers, betweenMatches, noiseOfPhases(before, after)) + math.Abs(before.bias-after.bias)
}

// noiseBetweenMatches allows for what no single run can show: its map, and how its play
// went. A figure that varies within a match is taken to vary more between matches, up
// to a limit. One that is steady, such as a field of fixed size, gets no allowance.
func noiseBetweenMatches(before, after *estimate, overTime, limit float64) float64 {
	const factor, steadyWithin = 2.5, 0.005
	onePlayer := min(len(before.byPlayer), len(after.byPlayer)) == 1
	steady := overTime <= steadyWithin*max(before.value(), after.value())
	inBoth := before.value() != 0 && after.value() != 0
	if onePlayer && inBoth && !steady {
		// One player may keep to one habit for a whole match.
		return limit
	}
	return min(factor*overTime, limit)
}

// noiseBetweenPlayers is what comes of having other players in each run. It is 0 if they
// differ little more than the variance over time explains, since that is better known.
func noiseBetweenPlayers(before, after *estimate, varianceOverTime float64) float64 {
	// A change must stand out over time as well, so this chance is not shared among the rows.
	const chance = falseAlarms / 2
	const clearlyMore = 3
	a, b := spreadOf(before.byPlayer), spreadOf(after.byPlayer)
	if !a.measurable() && !b.measurable() {
		return 0
	}
	// A change that hits one player widens that run's spread, and so would hide itself.
	bySteadier := min(borrowedMargin(a, b, chance), borrowedMargin(b, a, chance))
	switch {
	case !a.measurable() || !b.measurable():
		return bySteadier
	case a.variance()+b.variance() <= clearlyMore*varianceOverTime:
		return 0
	case before.sampled || after.sampled:
		// The slices may have missed that one player, so nothing would tell a change from a rare event.
		return welchMargin(a, b, chance)
	}
	return min(welchMargin(a, b, chance), bySteadier)
}

// noiseOfPhases is known beforehand, and so holds even for one player.
func noiseOfPhases(before, after *estimate) float64 {
	const sigmas = 3
	errorOf := func(e *estimate) float64 { return e.phaseSpread / math.Sqrt(spreadOf(e.byPlayer).count) }
	return sigmas * math.Hypot(errorOf(before), errorOf(after))
}
