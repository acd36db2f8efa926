package cli

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

// seriesOf returns each connection with its seconds.
func seriesOf(t *testing.T, games []dissect.Game, datagrams []decode.Datagram) map[*record.Connection][]*record.Series {
	t.Helper()
	whole := map[*record.Connection][]*record.Series{}
	open := map[int][]*record.Series{}
	options := dissect.Options{Games: games, Types: []record.Type{record.TypeConnection, record.TypeSeries}}
	d := dissect.New(options, func(rec record.Record) error {
		switch rec := rec.(type) {
		case *record.Series:
			open[rec.Conn] = append(open[rec.Conn], rec)
		case *record.Connection:
			whole[rec] = open[rec.Conn]
		}
		return nil
	})
	for i := range datagrams {
		capturetest.Must(t, d.Add(&datagrams[i]))
	}
	capturetest.Must(t, d.Close())
	return whole
}

func TestSeriesAddUpToTheirConnectionInEveryProtocol(t *testing.T) {
	for _, s := range allSamples(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			clean := s.read(t)
			holed := capturetest.Hole(rand.New(rand.NewPCG(1, 1)), clean)
			for _, datagrams := range [][]decode.Datagram{clean, holed} {
				for _, games := range [][]dissect.Game{s.games, nil} {
					for c, seconds := range seriesOf(t, games, datagrams) {
						checkSeconds(t, c, seconds)
						checkTraffic(t, c, seconds, decode.ClientToServer)
						checkTraffic(t, c, seconds, decode.ServerToClient)
					}
				}
			}
		})
	}
}

func checkSeconds(t *testing.T, c *record.Connection, seconds []*record.Series) {
	t.Helper()
	var samples, timed, late int64
	var duration, slowest float64
	for i, s := range seconds {
		if want := math.Floor(c.Time) + float64(i); s.Time != want {
			t.Fatalf("conn %d: second %v comes where %v should", c.Conn, s.Time, want)
		}
		duration += s.Duration
		if s.RTT != nil {
			samples += s.RTT.Samples
			slowest = max(slowest, s.RTT.Max)
		}
		if s.InputTiming != nil {
			timed += s.InputTiming.Timed
			late += s.InputTiming.Late
		}
	}
	if math.Abs(duration-(c.EndTime-c.Time)) > 0.01 {
		t.Errorf("conn %d: the seconds last %v s, and the connection from %v to %v", c.Conn, duration, c.Time, c.EndTime)
	}
	var rtt record.RoundTrip
	if c.RTT != nil {
		rtt = *c.RTT
	}
	if samples != rtt.Samples || slowest != rtt.Max {
		t.Errorf("conn %d: %d round trips up to %v ms, want %+v", c.Conn, samples, slowest, rtt)
	}
	var timing record.InputTiming
	if c.InputTiming != nil {
		timing = *c.InputTiming
	}
	if timed != timing.Timed || late != timing.Late {
		t.Errorf("conn %d: %d inputs timed and %d late, want %+v", c.Conn, timed, late, timing)
	}
}

func checkTraffic(t *testing.T, c *record.Connection, seconds []*record.Series, dir decode.Direction) {
	t.Helper()
	var packets, wireBytes, sent, lost int64
	for _, s := range seconds {
		traffic := s.Traffic(dir)
		packets += traffic.Packets
		wireBytes += traffic.WireBytes
		sent += traffic.Sent
		if traffic.Lost != nil {
			lost += *traffic.Lost
		}
	}
	whole := c.Traffic(dir)
	if packets != whole.Packets || wireBytes != whole.WireBytes {
		t.Errorf("conn %d %v: %d packets and %d bytes, want %d and %d", c.Conn, dir, packets, wireBytes, whole.Packets, whole.WireBytes)
	}
	loss := whole.LossFigure()
	if loss.Basis == record.LossUnknown {
		loss.Lost, loss.Sent = 0, sent
	}
	if lost != loss.Lost || sent != loss.Sent {
		t.Errorf("conn %d %v: lost %d of %d, want %+v", c.Conn, dir, lost, sent, loss)
	}
}

func TestSeriesPutAnOutageInItsOwnSeconds(t *testing.T) {
	outage := parseLines(t, succeed(t, "export", outageSample, "--type", "finding", "-Y", `kind == "packet_loss" && dir == "c2s"`))[0]
	lossy := parseLines(t, succeed(t, "export", outageSample, "--type", "series", "-Y", "c2s.loss_percent > 20"))
	if len(lossy) == 0 {
		t.Fatal("no second shows the outage")
	}
	for _, s := range lossy {
		at := s["time"].(float64)
		if s["conn"] != outage["conn"] || at < math.Floor(outage["time"].(float64)) || at > outage["end_time"].(float64) {
			t.Errorf("%v lies outside %v", s, outage)
		}
	}
}

func TestSeriesAreWrittenOnlyWhenNamed(t *testing.T) {
	records := parseLines(t, succeed(t, "export", outageSample, "-Y", "rtt.mean_ms > 0"))
	if len(records) < 2 || slices.ContainsFunc(records, func(rec jsonRecord) bool { return rec["type"] == "series" }) {
		t.Errorf("got %v, want connections alone", records)
	}
}

func TestASlowFlowsInferredFatesStayInTheirSeconds(t *testing.T) {
	datagrams := sample{path: outageSample}.read(t)
	for i := range datagrams {
		datagrams[i].Elapsed *= 20
	}
	var sent int64
	for c, seconds := range seriesOf(t, nil, datagrams) {
		for _, s := range seconds {
			sent += s.S2C.Sent
			if s.S2C.Sent > s.S2C.Packets+5 {
				t.Errorf("conn %d at %v s: %d packets have a fate, of %d captured", c.Conn, s.Time, s.S2C.Sent, s.S2C.Packets)
			}
		}
	}
	if sent == 0 {
		t.Error("no sequence was inferred")
	}
}
