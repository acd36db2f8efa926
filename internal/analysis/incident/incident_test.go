package incident

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

type world struct {
	connections []*record.Connection
	findings    []*record.Finding
}

func newWorld(clients int, seconds float64) *world {
	w := &world{}
	for conn := 1; conn <= clients; conn++ {
		w.connections = append(w.connections, &record.Connection{
			Header: record.Header{Conn: conn, Client: netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, byte(conn >> 8), byte(conn)}), 5000)},
			Server: game.ServerAddress, Protocol: "game", EndTime: seconds, C2S: record.Traffic{Rate: 30},
		})
	}
	return w
}

func (w *world) add(conn int, kind record.Kind, at, length float64, count int64) {
	w.findings = append(w.findings, &record.Finding{
		Header: record.Header{Conn: conn, Time: at}, ID: len(w.findings) + 1, Kind: kind, EndTime: at + length,
		Count: count, Dir: new(decode.ClientToServer),
	})
}

// lossy gives each client lasting loss from the start, and trouble of its own every so many seconds.
func (w *world) lossy(seed uint64, every float64) *world {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, c := range w.connections {
		start := random.ExpFloat64()
		w.add(c.Conn, record.KindPacketLoss, start, c.EndTime-start, int64(c.EndTime))
		for _, kind := range []record.Kind{record.KindPacketLoss, record.KindLatencySpike, record.KindInputLost} {
			for at := random.ExpFloat64() * every; at < c.EndTime; at += 0.4 + random.ExpFloat64()*every {
				w.add(c.Conn, kind, at, 0.4, 12)
			}
		}
	}
	return w
}

func TestChanceOverlapsAreNoIncident(t *testing.T) {
	for _, clients := range []int{3, 5, 20, 1000} {
		for _, every := range []float64{2, 15, 200} {
			for seed := range uint64(min(20, 2000/clients)) {
				w := newWorld(clients, 60).lossy(seed, every)
				if found := Find(w.connections, w.findings); len(found) > 0 {
					t.Errorf("%d clients, trouble every %v s, seed %d: %s", clients, every, seed, found[0].Message)
				}
			}
		}
	}
}

func TestAnIncidentStandsOutAmongLossyClients(t *testing.T) {
	w := newWorld(1000, 60).lossy(1, 15)
	for conn := 1; conn <= 300; conn++ {
		w.add(conn, record.KindPacketLoss, 30+float64(conn)/3000, 1, 30)
	}
	found := Find(w.connections, w.findings)
	if len(found) != 1 || len(found[0].Conns) < 300 || len(found[0].Conns) > 380 || !found[0].Includes(w.findings[len(w.findings)-1]) ||
		!strings.Contains(found[0].Message, "a path that these clients share") {
		t.Fatalf("got %d incidents: %.300v", len(found), found)
	}
}

func TestRepeatedIncidentsDoNotHideEachOther(t *testing.T) {
	w := newWorld(4, 30)
	for at := 3.0; at < 30; at += 3 {
		for conn := 1; conn <= 4; conn++ {
			w.add(conn, record.KindSilence, at, 1, 0)
			w.add(conn, record.KindLatencySpike, at+1.1, 0.2, 3)
		}
	}
	found := Find(w.connections, w.findings)
	if len(found) != 9 || !strings.Contains(found[0].Message, "all 4 connections to 192.0.2.1:27500 had silence and a latency spike") {
		t.Errorf("got %+v", found)
	}
}

func TestServersAreApartButTheCaptureIsOne(t *testing.T) {
	w := newWorld(4, 60)
	for _, c := range w.connections {
		c.Server = netip.AddrPortFrom(c.Server.Addr(), uint16(c.Conn))
		w.add(c.Conn, record.KindDesync, 10, 0, 1)
		w.add(c.Conn, record.KindCaptureGap, 20, 1, 30)
	}
	if found := Find(w.connections, w.findings); len(found) != 1 || found[0].Side != SideCapture || found[0].Time != 20 {
		t.Errorf("got %+v", found)
	}
}

func TestPlayedGames(t *testing.T) {
	find := func(datagrams []decode.Datagram) []Incident {
		o := inspecttest.Load(t, inspecttest.Input(datagrams)).Overview()
		return Find(o.Connections, o.Findings)
	}
	config := game.Config{Clients: 24, Duration: 15 * time.Second, Network: game.Network{Loss: 0.1, Burst: 8}}
	if found := find(inspecttest.Generate(t, config)); len(found) > 0 {
		t.Errorf("independent loss: %+v", found)
	}

	config.Clients, config.Network = 4, game.Network{Outages: []game.Outage{{Start: 8 * time.Second, Length: time.Second, Way: game.Uplink}}}
	found := find(inspecttest.Generate(t, config))
	if len(found) != 1 || found[0].Side != SideServer || len(found[0].Conns) != 4 || !slices.Contains(found[0].Kinds, record.KindInputLost) {
		t.Errorf("an outage of all: %+v", found)
	}

	config.Network = game.Network{}
	found = find(slices.DeleteFunc(inspecttest.Generate(t, config), func(d decode.Datagram) bool {
		return d.Elapsed > 8*time.Second && d.Elapsed < 8500*time.Millisecond
	}))
	if len(found) != 1 || found[0].Side != SideCapture || !strings.Contains(found[0].Message, "the capture's fault") {
		t.Errorf("a gap in the capture: %+v", found)
	}
}

func BenchmarkFind(b *testing.B) {
	w := newWorld(1000, 500).lossy(1, 15)
	for b.Loop() {
		Find(w.connections, w.findings)
	}
	b.ReportMetric(float64(len(w.findings)), "findings")
}
