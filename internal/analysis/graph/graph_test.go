package graph

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/bandwidth"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func lossyMatch(t *testing.T) (*inspect.Capture, []*record.Connection) {
	network := game.Network{Loss: 0.05, Duplicate: 0.05, Latency: 30 * time.Millisecond, Jitter: 15 * time.Millisecond}
	capture := inspecttest.Play(t, game.Config{Seed: 1, Clients: 3, Duration: 6 * time.Second, Network: network})
	return capture, capture.Overview().Connections
}

func TestOverallFiguresAreThoseOfTheSummary(t *testing.T) {
	capture, connections := lossyMatch(t)
	c := connections[0]
	network := must(MeasureNetwork(t.Context(), capture, connections[:1]))
	if want := figures.RoundTripRange(c.RTT, c.RTT.Min, c.RTT.Max); network.RoundTrip.Overall != want {
		t.Errorf("the round trip is %s, want %s", network.RoundTrip.Overall, want)
	}
	if want := figures.LossUpAndDown(c); network.Loss.Overall != want {
		t.Errorf("the loss is %s, want %s", network.Loss.Overall, want)
	}
	if got := int64(len(network.RoundTrip.Curves[0].Samples)); got != c.RTT.Samples {
		t.Errorf("%d samples, want %d", got, c.RTT.Samples)
	}
}

func TestBandwidthByMessageAddsUpToTheBandwidthView(t *testing.T) {
	capture, connections := lossyMatch(t)
	usage := must(bandwidth.Measure(t.Context(), capture, inspect.Selection{}))
	graphs := must(MeasureBandwidth(t.Context(), capture, connections))
	for _, dir := range directions {
		sums := map[string]float64{}
		for _, c := range graphs[dir].Curves {
			for _, s := range c.Seconds {
				sums[c.Name] += s.Value()
			}
		}
		var total float64
		for _, row := range usage.Traffic(dir).Messages {
			want := kilobits(row.Bits)
			if row.Name == "(duplicates)" {
				want = 0
			}
			total += want
			if got, named := sums[row.Name]; named && math.Abs(got-want) > 1e-6 {
				t.Errorf("%v %s has %v kbit, want %v", dir, row.Name, sums[row.Name], want)
			}
		}
		var totalAndParts float64
		for _, sum := range sums {
			totalAndParts += sum
		}
		if len(sums) < 3 || math.Abs(sums["total"]-total) > 1e-6 || math.Abs(totalAndParts-2*total) > 1e-6 {
			t.Errorf("%v has %v kbit, want %v", dir, sums, total)
		}
	}
}

func TestLossOfSeveralCountsUnknownFatesAsSent(t *testing.T) {
	var all network
	for _, seconds := range [][]record.SeriesTraffic{
		{{Sent: 10, Lost: new(int64(5))}, {Sent: 10, Lost: new(int64(0))}, {Sent: 10, Lost: new(int64(1))}},
		{{Sent: 90}, {Sent: 90}, {Sent: 30, Lost: new(int64(0))}},
	} {
		var one network
		for i, traffic := range seconds {
			one.addSeries(&record.Series{Header: record.Header{Time: float64(i)}, C2S: traffic})
		}
		all.merge(&one)
	}
	g := lossGraph(&all.loss, nil)
	for i, want := range []string{"≥5.0%", "", "2.5%", ""} {
		if got := g.Reading(&g.Curves[0], float64(i)+0.5); got != want {
			t.Errorf("second %d reads %q, want %q", i, got, want)
		}
	}
}

func TestADirectionThatWasNotCapturedHasNoBandwidth(t *testing.T) {
	datagrams := inspecttest.Generate(t, game.Config{Clients: 1, Duration: 3 * time.Second})
	client := datagrams[0].Src
	oneWay := slices.DeleteFunc(datagrams, func(d decode.Datagram) bool { return d.Src != client })
	capture := inspecttest.Load(t, inspecttest.Input(oneWay))
	graphs := must(MeasureBandwidth(t.Context(), capture, capture.Overview().Connections))
	if len(graphs[decode.ServerToClient].Curves) > 0 || len(graphs[decode.ClientToServer].Curves) == 0 {
		t.Errorf("got %+v", graphs)
	}
}

func TestAFieldFollowsItsRecordsAndTheFilter(t *testing.T) {
	capture, connections := lossyMatch(t)
	number := must(filter.CompileNumber("8 * size"))
	narrowing := must(filter.Compile(`type == "packet" && kind == "snapshot"`))
	var want []Sample
	err := capture.Analyse(t.Context(), 1, []record.Type{record.TypePacket}, func(rec record.Record) error {
		if p := rec.(*record.Packet); p.Kind == "snapshot" {
			want = append(want, Sample{p.Time, float64(8 * p.Size)})
		}
		return nil
	})
	g := must(MeasureField(t.Context(), capture, connections[:1], number, narrowing))
	i := slices.IndexFunc(g.Curves, func(c Curve) bool { return c.Name == "packet s2c" })
	if err != nil || i < 0 || len(g.Curves[i].Samples) != len(want) {
		t.Fatalf("got %+v, want %d samples (%v)", g, len(want), err)
	}
	for _, s := range want {
		if !slices.Contains(g.Curves[i].Samples, s) {
			t.Errorf("%v is missing", s)
		}
	}

	misspelt := must(MeasureField(t.Context(), capture, connections, must(filter.CompileNumber("fields.yaww")), nil))
	if len(misspelt.Curves) > 0 || !strings.Contains(misspelt.Absence, "did you mean") {
		t.Errorf("got %+v", misspelt)
	}
}

func TestATraceKeepsSpikesAndGaps(t *testing.T) {
	var values tally
	for i := range 3000 {
		time, value := float64(i)/30, 50.0
		if i == 400 {
			value = 300
		}
		if time < 50 || time >= 70 {
			values.at(time).addMean(value, value, value, 1)
			values.addSample(time, &value)
		}
	}
	var g Graph
	g.addCurve("", &values)
	values.samples = nil
	g.addCurve("", &values)
	window := Window{From: 0, To: 100, Columns: 20}
	sampled := g.Curves[0].Trace(window)
	bySecond := g.Curves[1].Trace(window)
	for _, columns := range [][]timeline.Range{sampled.Line, bySecond.Spread} {
		for x, got := range columns {
			want := timeline.Range{Min: 50, Max: 50, Known: true}
			if x == 2 {
				want.Max = 300
			} else if x >= 10 && x < 14 {
				want = timeline.Range{}
			}
			if got != want {
				t.Errorf("column %d is %+v, want %+v", x, got, want)
			}
		}
	}
}
