package smoothing

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	speed = 6.0
	// The tests' server sends 20 updates a second, over a round trip of 50 ms.
	interval, oneWay = 0.05, 0.025
)

// play is a connection whose ticks are milliseconds.
type play struct {
	snapshots []*record.Snapshot
	lost      map[int64]bool
	rtt       record.RoundTrip
}

func straight(at float64) float64 { return speed * at }

// newPlay captures, at the server, ten seconds of entity 1 moving along x.
func newPlay(x func(at float64) float64) *play {
	p := &play{lost: map[int64]bool{}, rtt: record.RoundTrip{Mean: 50, ClientSide: 50}}
	for i := range int64(200) {
		at := float64(i) * interval
		p.snapshots = append(p.snapshots, &record.Snapshot{
			Header: record.Header{Frame: i + 1, Time: at}, Tick: 7000 + 50*i, Complete: true,
			Player:   &record.Player{},
			Entities: []record.Entity{{ID: 1, Pos: &record.Position{x(at), 0, 0}}},
		})
	}
	return p
}

// atClient moves the capture point to the client.
func (p *play) atClient() *play {
	p.rtt.ClientSide = 0
	for _, s := range p.snapshots {
		s.Time += oneWay
	}
	return p
}

// lose drops the updates from 5 s on, after the capture point.
func (p *play) lose(count int64) *play {
	for i := range count {
		p.lost[101+i] = true
	}
	return p
}

// report measures the play as the one connection of a capture.
func (p *play) report(t *testing.T, conn *record.Connection, options Options) *Report {
	t.Helper()
	slices.SortStableFunc(p.snapshots, func(a, b *record.Snapshot) int { return cmp.Compare(a.Time, b.Time) })
	report := NewReport(options)
	for _, s := range p.snapshots {
		packet := &record.Packet{Header: s.Header, Dir: decode.ServerToClient, Captured: true, Fate: record.PacketDelivered}
		if p.lost[packet.Frame] {
			packet.Fate = record.PacketLostAfter
		}
		report.Watch(s)
		report.Watch(packet)
	}
	report.Watch(conn)
	err := report.Measure([]*record.Connection{conn}, func(_ int, visit func(*record.Snapshot)) error {
		for _, s := range p.snapshots {
			visit(s)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func (p *play) result(t *testing.T, options Options) *Result {
	t.Helper()
	return p.report(t, &record.Connection{RTT: &p.rtt}, options).Connections[0]
}

// compare leaves out the first second, in which extrapolation learns the velocity.
func (p *play) compare(t *testing.T, delay float64) *Comparison {
	t.Helper()
	result := p.result(t, Options{Delay: delay, Covers: func(at float64) bool { return at >= 1 }})
	if result.Comparison == nil {
		t.Fatalf("not measured: %s", result.Skipped)
	}
	return result.Comparison
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if off := math.Abs(got - want); off > tolerance || math.IsNaN(off) {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}
