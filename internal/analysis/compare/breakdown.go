package compare

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/analysis/bandwidth"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/inspect"
)

const (
	// maxTeams is the most groups into which the players are dealt, each measured as one.
	maxTeams = 16
	// Each slice decodes its players from their start. It takes as many as make up
	// slicePackets, and in a large capture one in sliceShare.
	slicePackets = 50_000
	sliceShare   = 64
	// partLuck is the share by which a message or field usually differs at most between two matches.
	partLuck = 0.3
)

// part names a row of the breakdown.
type part struct {
	group Group
	dir   decode.Direction
	name  string
}

// cell is the bandwidth of some players during some time.
type cell struct {
	playerSeconds float64
	bits          map[part]int64
}

// breakdown is where a run's bytes went.
type breakdown struct {
	byPlayer, bySlice []cell
	// sampled says that the slices have only some of the players.
	sampled bool
}

// measureBreakdown returns nil if the packets cannot be read.
func measureBreakdown(ctx context.Context, capture *inspect.Capture, players []player, all *history, times inspect.TimeRange) (*breakdown, error) {
	if !mostly(players, figures.Readable) {
		return nil, nil
	}
	var b breakdown
	for team := range slices.Chunk(players, (len(players)+maxTeams-1)/maxTeams) {
		one, err := measureCell(ctx, capture, team, times, func(p player) *stretch { return p.whole })
		if err != nil {
			return nil, err
		}
		b.byPlayer = append(b.byPlayer, one)
	}
	for i, key := range all.keys() {
		during := func(p player) *stretch { return p.history.at(key) }
		present := slices.DeleteFunc(slices.Clone(players), func(p player) bool { return during(p).playerSeconds == 0 })
		chosen := someOf(present, i)
		b.sampled = b.sampled || len(chosen) < len(present)
		one, err := measureCell(ctx, capture, chosen, all.timesOf(key).Intersect(times), during)
		if err != nil {
			return nil, err
		}
		b.bySlice = append(b.bySlice, one)
	}
	return &b, nil
}

// someOf chooses the players of a slice. If it cannot take them all, each slice takes others.
func someOf(players []player, slice int) (chosen []player) {
	first := slice * len(players) / maxSlices
	var packets int64
	for _, p := range slices.Concat(players[first:], players[:first]) {
		if packets >= slicePackets && len(chosen)*sliceShare >= len(players) {
			break
		}
		chosen = append(chosen, p)
		packets += p.Packets
	}
	return chosen
}

func measureCell(ctx context.Context, capture *inspect.Capture, players []player, times inspect.TimeRange, during func(player) *stretch) (cell, error) {
	c := cell{bits: map[part]int64{}}
	if len(players) == 0 {
		return c, nil
	}
	var conns []int
	for _, p := range players {
		conns = append(conns, p.Conn)
		c.playerSeconds += during(p).playerSeconds
	}
	usage, err := bandwidth.MeasureSizes(ctx, capture, inspect.Selection{Conns: conns, Times: &times})
	if err != nil {
		return c, err
	}
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		t := usage.Traffic(dir)
		groups := map[Group][]bandwidth.Row{GroupMessage: t.Messages, GroupCall: t.Calls, GroupProperty: t.Properties, GroupField: t.Fields}
		for group, rows := range groups {
			for _, row := range rows {
				c.bits[part{group, dir, row.Name}] = row.Bits
			}
		}
	}
	return c, nil
}

func (c cell) kbit(of part) sample { return sample{float64(c.bits[of]) / 1000, c.playerSeconds} }

// estimatePart makes a part as doubtful as its direction's bandwidth, and returns nil if that is not known.
func (r *Run) estimatePart(of part) *estimate {
	whole := r.figures[kbitOf(of.dir)]
	if whole == nil {
		return nil
	}
	e := &estimate{sampled: r.breakdown.sampled, atLeast: whole.atLeast, mark: whole.mark}
	for _, c := range r.breakdown.byPlayer {
		e.byPlayer = append(e.byPlayer, c.kbit(of))
	}
	for _, c := range r.breakdown.bySlice {
		e.bySlice = append(e.bySlice, c.kbit(of))
	}
	return e
}

// partsOf lists the parts that any of the cells has, in a fixed order.
func partsOf(cells []cell) []part {
	all := map[part]int64{}
	for _, c := range cells {
		maps.Copy(all, c.bits)
	}
	return slices.SortedFunc(maps.Keys(all), func(a, b part) int {
		return cmp.Or(cmp.Compare(b.group, a.group), cmp.Compare(a.dir, b.dir), cmp.Compare(a.name, b.name))
	})
}

func breakdownRows(before, after *Run, figureRows []Row) (rows []Row) {
	if before.breakdown == nil || after.breakdown == nil {
		return nil
	}
	parts := partsOf(slices.Concat(before.breakdown.byPlayer, after.breakdown.byPlayer))
	bothWays := higherOf(kbitUp, before, after) + higherOf(kbitDown, before, after)
	peers := map[Group]int{}
	for _, p := range parts {
		peers[p.group]++
	}
	for _, p := range parts {
		whole := kbitOf(p.dir)
		by := yardstick{
			least: measures[whole].least, whole: bothWays,
			luck: usualLuck * higherOf(whole, before, after), peers: max(peers[p.group], len(measures)),
		}
		wholeChanged := slices.ContainsFunc(figureRows, func(row Row) bool {
			return row.Name == measures[whole].name && row.Verdict == Changed
		})
		a, b := before.estimatePart(p), after.estimatePart(p)
		if wholeChanged {
			// Some part must have changed, so the only question is which.
			by.peers = len(measures) / 2
			by.luck = min(by.luck, partLuck*max(a.value(), b.value()))
		}
		row := Row{Group: p.group, Name: p.name, Dir: &p.dir, Title: p.name, Unit: "kbit/s"}
		rows = append(rows, row.judge(a, b, by))
	}
	return rows
}

func kbitOf(dir decode.Direction) int {
	if dir == decode.ClientToServer {
		return kbitUp
	}
	return kbitDown
}
