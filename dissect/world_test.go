package dissect_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

var worldKinds = []record.Kind{record.KindBaselineStuck, record.KindEntityJitter, record.KindStateMismatch, record.KindChecksumMismatch}

func noWorldFindings(t *testing.T, got records) {
	t.Helper()
	for _, f := range got.findings(worldKinds...) {
		t.Errorf("unexpected: %s", show(f))
	}
}

func distanceTo(world boats, client int, id int64) float64 {
	player := world[int64(client+1)]
	return math.Hypot(float64(world[id][0]-player[0]), float64(world[id][1]-player[1]))
}

// driftFor moves the ferry ever further off for one client, until a tick.
func driftFor(wrong, until int) func(int, int, boats, boats) {
	return func(client, tick int, world, _ boats) {
		if client == wrong && tick >= faultTick && tick < until {
			values := world[ferry]
			values[0] -= int64(4 * (tick - faultTick + 1))
			world[ferry] = values
		}
	}
}

func TestWorldsThatRightlyDifferAreNoFinding(t *testing.T) {
	for name, h := range map[string]harbour{
		"healthy": {},
		"lossy":   {loss: 0.2},
		"short sight": {alter: func(client, _ int, world, _ boats) {
			for _, id := range []int64{ferry, buoy, shell} {
				if distanceTo(world, client, id) > 3200 {
					delete(world, id)
				}
			}
		}},
		"walls": {alter: func(client, tick int, world, _ boats) {
			if client == 0 && tick/70%2 == 1 {
				delete(world, ferry)
				delete(world, buoy)
			}
		}},
		"far entities are updated less often": {loss: 0.05, alter: func(client, tick int, world, previous boats) {
			if client == 0 && tick > faultTick && tick%9 != 0 {
				world[ferry] = previous[ferry]
			}
		}},
		"far entities are coarser": {alter: func(client, tick int, world, _ boats) {
			if client == 0 && tick > faultTick {
				world[ferry] = [3]int64{world[ferry][0] &^ 255, world[ferry][1] &^ 255}
			}
		}},
		"the own player is ahead": {alter: func(client, tick int, world, _ boats) {
			if own := world[int64(client+1)]; tick > faultTick {
				world[int64(client+1)] = [3]int64{own[0] + 900, own[1]}
			}
		}},
		"another match": {alter: func(client, tick int, world, _ boats) {
			for id, values := range world {
				world[id] = [3]int64{values[0] + int64(client*(500+tick)), values[1]}
			}
		}},
		"keyframes as baselines": {baseline: func(_, tick, _ int) int {
			if tick%60 == 0 {
				return -1
			}
			return tick - tick%60
		}},
		"a full snapshot every second": {loss: 0.03, baseline: func(_, tick, acked int) int {
			if tick%30 == 0 {
				return -1
			}
			return acked
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range seeds(4) {
				h.seed, h.clients = seed, 3
				noWorldFindings(t, h.run(t))
			}
		})
	}
}

func TestDriftIsFoundOnTheClientThatIsWrong(t *testing.T) {
	for seed := range seeds(6) {
		// With two clients only the jump tells who is wrong, and with more the majority.
		clients, until := 2, 250
		if seed%2 == 1 {
			clients, until = 5, harbourTicks
		}
		wrong := int(seed/2) % clients
		h := harbour{seed: seed, clients: clients, loss: 0.03, alter: driftFor(wrong, until)}
		f := only(t, h.run(t).findings(worldKinds...))
		worst := float64(4*(until-faultTick)) / 256
		placed := f.Conn == wrong+1 && *f.ServerTick == faultTick && *f.EndServerTick == int64(until-1)
		if !placed || !slices.Equal(f.Entities, []int64{ferry}) || math.Abs(*f.Distance-worst) > 0.1 || len(f.Others) != 1 {
			t.Errorf("seed %d: want connection %d off by %g m, got %s", seed, wrong+1, worst, show(f))
		}
	}
}

func TestGhostIsFoundOnTheClientThatKeepsIt(t *testing.T) {
	for seed := range seeds(6) {
		wrong := int(seed) % 3
		h := harbour{seed: seed, clients: 3, loss: 0.03, alter: func(client, tick int, world, previous boats) {
			if client == wrong && tick >= shellEnd {
				world[shell] = previous[shell]
			}
		}}
		f := only(t, h.run(t).findings(worldKinds...))
		if f.Conn != wrong+1 || *f.ServerTick != shellEnd || *f.EndServerTick != harbourTicks-1 || !slices.Equal(f.Entities, []int64{shell}) {
			t.Errorf("seed %d: got %s", seed, show(f))
		}
	}
}

func TestJitterIsFoundOnEveryClient(t *testing.T) {
	for seed := range seeds(4) {
		h := harbour{seed: seed, clients: 2, loss: 0.05, alter: func(_, tick int, world, _ boats) {
			if tick >= faultTick && tick%2 == 0 {
				world[buoy] = [3]int64{2308, -1000}
			}
		}}
		found := h.run(t).findings(worldKinds...)
		if len(found) != 2 {
			t.Fatalf("seed %d: got %d findings", seed, len(found))
		}
		for _, f := range found {
			if f.Kind != record.KindEntityJitter || f.Field != "x" || *f.Distance != 8.0/256 || f.Count != harbourTicks-faultTick {
				t.Errorf("seed %d: got %s", seed, show(f))
			}
		}
	}
}

func TestStuckBaselineNamesTheEntityListedTwice(t *testing.T) {
	const rejected = 90
	inFault := func(client, tick int) bool { return client == 1 && tick >= faultTick && tick < faultTick+rejected }
	for seed := range seeds(4) {
		h := harbour{seed: seed, clients: 2, twice: inFault, baseline: func(client, tick, acked int) int {
			switch {
			case !inFault(client, acked):
				return acked
			case tick-(faultTick-1) > 60:
				return -1
			}
			return faultTick - 1
		}}
		f := only(t, h.run(t).findings(worldKinds...))
		if f.Conn != 2 || f.Count != rejected || *f.Actual != 60 || *f.ServerTick != faultTick || !slices.Equal(f.Entities, []int64{ferry}) {
			t.Errorf("seed %d: got %s", seed, show(f))
		}
	}
}

func TestFullSnapshotsThatKeepNoBeatAreNeedless(t *testing.T) {
	asked := []int{100, 109, 130, 137, 170, 182, 230}
	for seed := range seeds(4) {
		h := harbour{seed: seed, clients: 1, baseline: func(_, tick, acked int) int {
			if slices.Contains(asked, tick) || slices.Contains(asked, tick-1) {
				return -1
			}
			return acked
		}}
		f := only(t, h.run(t).findings(worldKinds...))
		if f.Kind != record.KindBaselineStuck || f.Count != int64(2*len(asked)) || *f.ServerTick != faultTick {
			t.Errorf("seed %d: got %s", seed, show(f))
		}
	}
}

func TestACrowdIsSampledTheSameWayInEveryRun(t *testing.T) {
	h := harbour{clients: 34, alter: driftFor(10, harbourTicks)}
	games, datagrams := h.capture()
	types := []record.Type{record.TypeFinding, record.TypeConnection}
	plain := analyse(t, dissect.Options{Games: games, Workers: 1, Types: types}, datagrams)
	if f := only(t, plain.findings(worldKinds...)); f.Conn != 11 {
		t.Errorf("got %s", show(f))
	}
	leftOut := 0
	for _, c := range all[*record.Connection](plain) {
		if analysis := c.AnalysisOf(record.KindStateMismatch); !analysis.Conclusive() {
			leftOut++
			if !strings.Contains(analysis.Reason, "32 connections") {
				t.Errorf("connection %d: %+v", c.Conn, analysis)
			}
		}
		if (c.Warnings == 1) != (c.Conn == 11) {
			t.Errorf("connection %d has %d warnings", c.Conn, c.Warnings)
		}
	}
	if leftOut != 2 {
		t.Errorf("%d connections are outside the sample, want 2", leftOut)
	}

	var other records
	d := dissect.New(dissect.Options{Games: games, Workers: 4, Types: append(types, record.TypeSnapshot)}, func(rec record.Record) error {
		if rec.RecordType() == record.TypeSnapshot {
			return nil
		}
		return other.add(rec)
	})
	heldSeen := false
	for i := range datagrams {
		if err := d.Add(&datagrams[i]); err != nil {
			t.Fatal(err)
		}
		if i%997 == 0 {
			if err := d.Flush(); err != nil {
				t.Fatal(err)
			}
			_, held := d.Progress()
			heldSeen = heldSeen || slices.ContainsFunc(held, func(f *record.Finding) bool { return f.Kind == record.KindStateMismatch })
		}
	}
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(plain.jsonLines(), other.jsonLines()) {
		t.Error("the records depend on the batching, the cores or the types wanted")
	}
	if !heldSeen {
		t.Error("the mismatch did not show while it went on")
	}
}

// A burst of lost acks ends just as the server starts its chain of baselines again.
func TestAcksThatComeAtOnceAfterALossAreNotIgnored(t *testing.T) {
	outage := game.Outage{Start: 2700 * time.Millisecond, Length: 300 * time.Millisecond, Way: game.Uplink}
	for range 12 {
		outage.Start += 20 * time.Millisecond
		network := game.Network{Latency: 30 * time.Millisecond, Outages: []game.Outage{outage}}
		datagrams, _ := generate(t, game.Config{Scenario: "clean", Clients: 1, Duration: 5 * time.Second, Network: network})
		noWorldFindings(t, analyseReference(t, datagrams))
	}
}
