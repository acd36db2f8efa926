package compare

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// findingRate is how often one kind of finding arose.
type findingRate struct {
	count int
	// estimate is nil if there was none, and none was looked for.
	estimate *estimate
}

func rateFindings(findings []*record.Finding, players []player, all *history) map[record.Kind]findingRate {
	keys := all.keys()
	places := map[int]int{}
	var noneByPlayer, noneBySlice []sample
	for i, p := range players {
		places[p.Conn] = i
		noneByPlayer = append(noneByPlayer, sample{weight: p.whole.playerSeconds})
	}
	for _, key := range keys {
		noneBySlice = append(noneBySlice, sample{weight: all.at(key).playerSeconds})
	}
	rates := map[record.Kind]findingRate{}
	for _, kind := range record.Kinds() {
		e := &estimate{byPlayer: slices.Clone(noneByPlayer), bySlice: slices.Clone(noneBySlice)}
		count := 0
		for _, f := range findings {
			place, isOfPlayer := places[f.Conn]
			if f.Kind == kind && isOfPlayer && shareOut(inspect.TimesOf(f), all, keys, e.bySlice) {
				e.byPlayer[place].sum++
				count++
			}
		}
		if !mostly(players, func(c *record.Connection) bool { return c.AnalysisOf(kind).Conclusive() }) {
			e.makeLowerBound()
		}
		if e.atLeast && count == 0 {
			e = nil
		}
		rates[kind] = findingRate{count, e}
	}
	return rates
}

// shareOut divides a finding among the slices that it spans, and reports whether there
// are any. Trouble that lasts throughout is then steady, and a moment of it is not.
func shareOut(times inspect.TimeRange, all *history, keys []int64, bySlice []sample) bool {
	var spanned []int
	for i, key := range keys {
		if all.timesOf(key).Overlaps(times) {
			spanned = append(spanned, i)
		}
	}
	for _, i := range spanned {
		bySlice[i].sum += 1 / float64(len(spanned))
	}
	return len(spanned) > 0
}

// findingRows has the kinds that either run has.
func findingRows(before, after *Run) (rows []Row) {
	// One finding in three hours of play.
	const least = 0.0001
	// A kind ranks by how near it comes to one finding for each player.
	onePerPlayer := float64(before.Players+after.Players) / (before.PlayerSeconds + after.PlayerSeconds)
	for _, kind := range record.Kinds() {
		a, b := before.findings[kind], after.findings[kind]
		if a.count+b.count == 0 {
			continue
		}
		row := Row{Group: GroupFinding, Name: string(kind), Title: string(kind), Unit: "/s"}
		row = row.judge(a.estimate, b.estimate, yardstick{
			least: least, whole: onePerPlayer, peers: len(record.Kinds()),
			leastNoise: noiseOfCounts(kind, before, after), skew: skewOfLengths(kind, before, after),
		})
		undecided := row.Verdict == TooShort || row.Verdict == Same
		if undecided && a.count == 0 {
			row.Verdict = New
		}
		if undecided && b.count == 0 {
			row.Verdict = Gone
		}
		if row.Before != nil {
			row.Before.Count = &a.count
		}
		if row.After != nil {
			row.After.Count = &b.count
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *Run) rateOf(kind record.Kind) float64 {
	return float64(r.findings[kind].count) / r.PlayerSeconds
}

// length is the time that a player played, on average.
func (r *Run) length() float64 { return r.PlayerSeconds / float64(r.Players) }

// noiseOfCounts takes the findings to be Poisson. A few that last throughout look
// steady over time, yet the next match may have none of them.
func noiseOfCounts(kind record.Kind, before, after *Run) float64 {
	const sigmas = 2.5
	variance := before.rateOf(kind)/before.PlayerSeconds + after.rateOf(kind)/after.PlayerSeconds
	return sigmas * math.Sqrt(variance)
}

// skewOfLengths allows for trouble that lasts. That is one finding however long
// the run, so the same trouble has a higher rate in the shorter run.
func skewOfLengths(kind record.Kind, before, after *Run) float64 {
	shorter, longer := before, after
	if shorter.length() > longer.length() {
		shorter, longer = longer, shorter
	}
	if shorter.rateOf(kind) <= longer.rateOf(kind) {
		return 0
	}
	return longer.rateOf(kind) * (longer.length()/shorter.length() - 1)
}
