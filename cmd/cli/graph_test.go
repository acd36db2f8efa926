package cli

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/graph"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func TestGraphsAgreeWithSeriesInEveryProtocol(t *testing.T) {
	for _, s := range allSamples(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			datagrams := capturetest.Hole(rand.New(rand.NewPCG(1, 1)), s.read(t))
			in := inspecttest.Input(datagrams)
			in.Games = s.games
			loaded := inspecttest.Load(t, in)
			for c, seconds := range seriesOf(t, s.games, datagrams) {
				one := []*record.Connection{c}
				network, err := graph.MeasureNetwork(t.Context(), loaded, one)
				capturetest.Must(t, err)
				rates, err := graph.MeasureBandwidth(t.Context(), loaded, one)
				capturetest.Must(t, err)

				checkCurve(t, &network.RoundTrip, "", seconds, func(s *record.Series) *float64 {
					if s.RTT == nil {
						return nil
					}
					return &s.RTT.Mean
				})
				for _, g := range []*graph.Graph{&network.RoundTrip, &network.Margin, &network.Wait} {
					checkExtremes(t, g)
				}
				for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
					checkCurve(t, &network.Loss, dir.String(), seconds, func(s *record.Series) *float64 { return s.Traffic(dir).LossPercent })
					if c.Traffic(dir).Packets > 0 {
						checkCurve(t, &rates[dir], "total", seconds, func(s *record.Series) *float64 { return &s.Traffic(dir).KbitPerSecond })
					}
				}
			}
		})
	}
}

// checkCurve wants a value in just those seconds whose record has one.
func checkCurve(t *testing.T, g *graph.Graph, name string, records []*record.Series, figure func(*record.Series) *float64) {
	t.Helper()
	var seconds []graph.Second
	if i := slices.IndexFunc(g.Curves, func(c graph.Curve) bool { return c.Name == name }); i >= 0 {
		seconds = g.Curves[i].Seconds
	}
	known := slices.DeleteFunc(slices.Clone(records), func(s *record.Series) bool { return figure(s) == nil })
	if len(seconds) != len(known) {
		t.Fatalf("%s %s has %d seconds, want %d", g.Title, name, len(seconds), len(known))
	}
	for i, want := range known {
		if got := seconds[i]; got.Start != want.Time || math.Abs(got.Value()-*figure(want)) > 0.001 {
			t.Errorf("conn %d: %s %s is %v at %v, want %v at %v", want.Conn, g.Title, name, got.Value(), got.Start, *figure(want), want.Time)
		}
	}
}

// checkExtremes wants what is drawn to reach the extremes of the seconds.
func checkExtremes(t *testing.T, g *graph.Graph) {
	t.Helper()
	for _, c := range g.Curves {
		for _, s := range c.Seconds {
			trace := c.Trace(graph.Window{From: s.Start, To: s.Start + 1, Columns: 1})
			drawn := g.Extent([]graph.Trace{trace})
			if slack := 0.051 * s.Spread.Size(); drawn.Min > s.Spread.Min+slack || drawn.Max < s.Spread.Max-slack {
				t.Errorf("at %v %s is drawn over %+v, and spans %+v", s.Start, g.Title, drawn, s.Spread)
			}
		}
	}
}
