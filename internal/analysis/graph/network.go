package graph

import (
	"context"
	"fmt"
	"maps"
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// leastMilliseconds is the least that an axis of times covers.
const leastMilliseconds = 4

var directions = [2]decode.Direction{decode.ClientToServer, decode.ServerToClient}

// Network is the graphs that series records give.
type Network struct {
	RoundTrip, Loss Graph
	// Margin is for servers that step by their clock, and Wait for the others.
	Margin, Wait Graph
}

// network is a [Network] in the making.
type network struct {
	roundTrip, margin, wait tally
	loss                    [2]tally
}

// MeasureNetwork analyses some connections again. Of a single one it also keeps
// each round trip and each input's margin.
func MeasureNetwork(ctx context.Context, capture *inspect.Capture, connections []*record.Connection) (*Network, error) {
	types := []record.Type{record.TypeSeries}
	if len(connections) == 1 {
		types = append(types, record.TypePacket, record.TypeInput)
	}
	analyse := func(c *record.Connection) (*network, error) {
		var one network
		err := capture.Analyse(ctx, c.Conn, types, one.add)
		if c.RTT == nil || c.RTT.Resolution > 0 {
			// Single round trips are finer than coarse timestamps can vouch for.
			one.roundTrip.samples = nil
		}
		return &one, err
	}
	var all network
	if err := inspect.Each(connections, analyse, all.merge); err != nil {
		return nil, err
	}
	return &Network{
		RoundTrip: roundTripGraph(&all.roundTrip, connections),
		Loss:      lossGraph(&all.loss, connections),
		Margin:    timingGraph("input margin", &all.margin),
		Wait:      timingGraph("input wait", &all.wait),
	}, nil
}

func (n *network) add(rec record.Record) error {
	switch rec := rec.(type) {
	case *record.Series:
		n.addSeries(rec)
	case *record.Packet:
		n.roundTrip.addSample(rec.Time, rec.RTT)
	case *record.Input:
		n.margin.addSample(rec.Time, rec.Margin)
		n.wait.addSample(rec.Time, rec.Wait)
	}
	return nil
}

func (n *network) addSeries(rec *record.Series) {
	if rtt := rec.RTT; rtt != nil {
		s := n.roundTrip.at(rec.Time)
		s.addMean(rtt.Mean, rtt.Min, rtt.Max, rtt.Samples)
		s.isBound = rtt.IncludesWait
	}
	if timing := rec.InputTiming; timing != nil {
		kind := &n.wait
		if timing.StepsByClock {
			kind = &n.margin
		}
		kind.at(rec.Time).addMean(timing.Mean, timing.Min, timing.Max, timing.Timed)
	}
	for _, dir := range directions {
		traffic := rec.Traffic(dir)
		if traffic.Sent == 0 {
			continue
		}
		// Packets of unknown fate count as sent, or the loss of several connections would be overstated.
		s := n.loss[dir].at(rec.Time)
		s.count = float64(traffic.Sent)
		s.isBound = traffic.Lost == nil || traffic.LossAtLeast
		if traffic.Lost != nil {
			s.sum = 100 * float64(*traffic.Lost)
		}
	}
}

func (n *network) merge(other *network) {
	n.roundTrip.merge(&other.roundTrip)
	n.margin.merge(&other.margin)
	n.wait.merge(&other.wait)
	for dir := range n.loss {
		n.loss[dir].merge(&other.loss[dir])
	}
}

// merge pools the values of two means.
func (t *tally) merge(other *tally) {
	t.samples = append(t.samples, other.samples...)
	for start, more := range other.seconds {
		t.at(start).merge(more)
	}
}

func (s *Second) merge(other *Second) {
	s.sum += other.sum
	s.count += other.count
	s.isBound = s.isBound || other.isBound
	if other.Spread.Known {
		s.Spread.Add(other.Spread.Min)
		s.Spread.Add(other.Spread.Max)
	}
}

// whole pools all seconds.
func (t *tally) whole() (all Second) {
	for _, s := range t.seconds {
		all.merge(s)
	}
	return all
}

func roundTripGraph(t *tally, connections []*record.Connection) Graph {
	g := Graph{Title: "round trip", Unit: "ms", LeastSpan: leastMilliseconds, Absence: "the capture has no acks that time it"}
	// style carries the marks that all of the figures get.
	style := record.RoundTrip{IncludesWait: t.whole().isBound}
	if len(connections) == 1 && connections[0].RTT != nil {
		style = *connections[0].RTT
	}
	g.describe = func(s Second) string {
		return withSpread(figures.RoundTripTime(&style, s.Value()), s.Spread, wholeNumber)
	}
	g.addCurve("", t)
	if whole := t.whole(); whole.count > 0 {
		g.Overall = figures.RoundTripRange(&style, whole.Spread.Min, whole.Spread.Max)
	}
	return g
}

func timingGraph(title string, t *tally) Graph {
	g := Graph{Title: title, Unit: "ms", ShowsZero: true, LeastSpan: leastMilliseconds, Absence: "no input could be timed"}
	g.describe = func(s Second) string { return withSpread(wholeNumber(s.Value())+" ms", s.Spread, wholeNumber) }
	g.addCurve("", t)
	if whole := t.whole(); whole.count > 0 {
		g.Overall = g.describe(whole)
	}
	return g
}

func lossGraph(tallies *[2]tally, connections []*record.Connection) Graph {
	g := Graph{Title: "loss", Unit: "%", ShowsZero: true, LeastSpan: 2, Absence: "the capture cannot tell"}
	g.describe = func(s Second) string {
		loss := record.LossFigure{Lost: int64(math.Round(s.sum / 100)), Sent: int64(s.count), Basis: record.LossExact}
		if s.isBound {
			loss.Basis = record.LossAtLeast
		}
		return figures.LossShare(loss)
	}
	for _, dir := range directions {
		// A lower bound of nothing tells nothing.
		maps.DeleteFunc(tallies[dir].seconds, func(_ float64, s *Second) bool { return s.isBound && s.sum == 0 })
		g.addCurve(dir.String(), &tallies[dir])
	}
	up := figures.PooledLoss(connections, decode.ClientToServer)
	down := figures.PooledLoss(connections, decode.ServerToClient)
	g.Overall = figures.UpAndDown(figures.LossShare(up), figures.LossShare(down))
	return g
}

// wholeNumber adds zero so that nothing rounds to "-0".
func wholeNumber(value float64) string { return words.Quantity(math.Round(value)+0, "") }

// withSpread returns the like of "75 ms (61 to 89)", and leaves out extremes that look the same.
func withSpread(mean string, spread timeline.Range, format func(float64) string) string {
	least, most := format(spread.Min), format(spread.Max)
	if least == most {
		return mean
	}
	return fmt.Sprintf("%s (%s to %s)", mean, least, most)
}
