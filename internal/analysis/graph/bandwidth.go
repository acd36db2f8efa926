package graph

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/bandwidth"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxParts is how many curves a total is split into.
const maxParts = 5

// usage is one direction's bandwidth in the making, in kilobits.
type usage struct {
	total tally
	parts map[string]*tally
}

// MeasureBandwidth returns a graph for each direction. Its curves are the total,
// and then the messages or calls, the dearest first.
func MeasureBandwidth(ctx context.Context, capture *inspect.Capture, connections []*record.Connection) (graphs [2]Graph, err error) {
	usages := [2]usage{{parts: map[string]*tally{}}, {parts: map[string]*tally{}}}
	measure := func(c *record.Connection) ([]bandwidth.Second, error) {
		return bandwidth.MeasureSeconds(ctx, capture, c.Conn)
	}
	err = inspect.Each(connections, measure, func(seconds []bandwidth.Second) {
		for _, dir := range directions {
			usages[dir].add(seconds, dir)
		}
	})
	for _, dir := range directions {
		graphs[dir] = usages[dir].graph(connections, dir)
	}
	return graphs, err
}

func (u *usage) add(seconds []bandwidth.Second, dir decode.Direction) {
	// A direction without a single packet may just not have been captured.
	if !slices.ContainsFunc(seconds, func(s bandwidth.Second) bool { return len(s.Rows[dir]) > 0 }) {
		return
	}
	for _, s := range seconds {
		var bits int64
		for _, row := range s.Rows[dir] {
			if u.parts[row.Name] == nil {
				u.parts[row.Name] = &tally{}
			}
			u.parts[row.Name].at(s.Start).addAmount(kilobits(row.Bits))
			bits += row.Bits
		}
		u.total.at(s.Start).addAmount(kilobits(bits))
	}
}

func kilobits(bits int64) float64 { return float64(bits) / 1000 }

func (u *usage) graph(connections []*record.Connection, dir decode.Direction) Graph {
	g := Graph{Title: "bandwidth " + dir.String(), Unit: "kbit/s", ShowsZero: true, LeastSpan: 1, Absence: "the capture has no packets that way"}
	g.describe = func(s Second) string { return fmt.Sprintf("%.1f", s.Value()) }
	g.addCurve("total", &u.total)

	names, others := u.notableParts()
	for _, name := range names {
		g.addCurve(name, u.sumOf(name))
	}
	if others != nil {
		g.addCurve(fmt.Sprintf("(%d others)", len(others)), u.sumOf(others...))
	}

	var wireBytes int64
	for _, c := range connections {
		wireBytes += c.Traffic(dir).WireBytes
	}
	g.Overall = words.Bytes(wireBytes)
	if len(connections) == 1 && connections[0].Traffic(dir).KbitPerSecond > 0 {
		g.Overall = figures.Kbit(connections[0].Traffic(dir)) + " kbit/s"
	}
	return g
}

// notableParts picks those that deserve a curve, by their share of all bits and of
// the busiest second, so that a brief flood in a long capture has its name.
func (u *usage) notableParts() (notable, others []string) {
	const leastWeight = 0.05
	sum, peak := u.total.sumAndPeak()
	weights := map[string]float64{}
	for name, part := range u.parts {
		partSum, partPeak := part.sumAndPeak()
		weights[name] = partSum/sum + partPeak/peak
	}
	names := slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b))
	})
	count := 0
	for count < min(len(names), maxParts-1) && weights[names[count]] >= leastWeight {
		count++
	}
	if len(names)-count <= 1 {
		return names, nil
	}
	return names[:count], names[count:]
}

func (t *tally) sumAndPeak() (sum, peak float64) {
	for _, start := range slices.Sorted(maps.Keys(t.seconds)) {
		sum += t.seconds[start].sum
		peak = max(peak, t.seconds[start].sum)
	}
	return sum, peak
}

// sumOf adds up some parts. Wherever the total is known, a part that was not sent is zero.
func (u *usage) sumOf(names ...string) *tally {
	var sum tally
	for start := range u.total.seconds {
		sum.at(start).addAmount(0)
	}
	for _, name := range names {
		for start, s := range u.parts[name].seconds {
			sum.at(start).addAmount(s.sum)
		}
	}
	return &sum
}
