package game

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

var everyone netip.AddrPort

// checkConnection compares all that the decoder gives for a client with the truth.
func checkConnection(t *testing.T, p *played, client netip.AddrPort) (s *seen, verified int64) {
	t.Helper()
	s = decodeClient(t, p.datagrams, client)
	for _, input := range truthOf[*record.Input](p, client) {
		if got, ok := s.inputs[input.Tick]; ok && !input.Conflict && !slices.Equal(got.Raw, input.Fields.Raw) {
			t.Fatalf("input %d is %v, want %v", input.Tick, got.Raw, input.Fields.Raw)
		}
	}
	events := [2]int{}
	for _, want := range truthOf[*record.Event](p, client) {
		if got, ok := s.events[want.Dir][want.ID]; ok {
			events[want.Dir]++
			if got.Name != want.Name || got.Fields.Layout != want.Fields.Layout || !slices.Equal(got.Fields.Raw, want.Fields.Raw) || got.HasText && got.Text != *want.Text {
				t.Fatalf("event is %+v, want %+v", got, want)
			}
		}
	}
	if events != [2]int{len(s.events[0]), len(s.events[1])} {
		t.Fatalf("the truth has only %v of the captured events", events)
	}
	checkSnapshots(t, s, truthOf[*record.Snapshot](p, client))
	if s.settings.ClientAuthority {
		// The server steps nothing. The dissect package's tests replay the claims.
		return s, 0
	}

	var planted []int64
	for _, finding := range truthOf[*record.Finding](p, client) {
		if finding.Kind == record.KindDesync {
			planted = append(planted, *finding.Tick)
		}
	}
	verified, differing := s.replay(t, substitutedTicks(p, client))
	if !slices.Equal(differing, planted) {
		t.Fatalf("replay differs at server ticks %v, want %v", differing, planted)
	}
	return s, verified
}

func checkSnapshots(t *testing.T, s *seen, truth []*record.Snapshot) {
	t.Helper()
	for _, got := range s.snapshots {
		for truth[0].Tick != got.tick {
			truth = truth[1:]
		}
		want := truth[0]
		if !slices.Equal(got.player.Raw, want.Player.Fields.Raw) || got.lastInput != *want.LastInput || got.entities == nil || len(got.entities) != len(want.Entities) {
			t.Fatalf("snapshot is %+v, want %+v", got, want)
		}
		for _, entity := range want.Entities {
			if values := got.entities[entity.ID]; !slices.Equal(values[:], entity.Fields.Raw) {
				t.Fatalf("tick %d: entity %d is %v, want %v", got.tick, entity.ID, values, entity.Fields.Raw)
			}
		}
	}
}

// checkPredictions fails if a prediction is wrong with no event to explain it.
func checkPredictions(t *testing.T, s *seen) {
	t.Helper()
next:
	for _, snapshot := range s.snapshots {
		prediction, ok := s.predictions[snapshot.lastInput]
		if !ok || slices.Equal(prediction.State.Raw, snapshot.player.Raw) {
			continue
		}
		for id := prediction.NewestEvent + 1; id <= snapshot.newestEvent; id++ {
			if event, ok := s.events[decode.ServerToClient][id]; !ok || event.AffectsPlayer {
				continue next
			}
		}
		t.Fatalf("input %d: predicted %v, the server has %v", snapshot.lastInput, prediction.State.Raw, snapshot.player.Raw)
	}
}

func TestScenariosHoldForEverySeed(t *testing.T) {
	const seedsPerScenario = 6
	for _, scenario := range Scenarios() {
		for seed := range uint64(seedsPerScenario) {
			t.Run(fmt.Sprint(scenario.Name, seed), func(t *testing.T) {
				cfg := Config{Scenario: scenario.Name, Seed: seed, Clients: max(2+int(seed%3), len(scenario.cast)), Duration: 20 * time.Second}
				p := play(t, cfg)
				for index := range cfg.Clients {
					checkTrouble(t, p, ClientAddress(index+1), scenario.troubleOf(index), scenario.stall)
				}
			})
		}
	}
}

// checkTrouble fails unless a client had its trouble and no other.
func checkTrouble(t *testing.T, p *played, client netip.AddrPort, planned trouble, stalls bool) {
	t.Helper()
	s, verified := checkConnection(t, p, client)
	if !s.settings.ClientAuthority && verified < int64(len(s.inputs))*95/100 {
		t.Errorf("%s: verified %d of %d ticks", client, verified, len(s.inputs))
	}
	var kinds []record.Kind
	for _, finding := range truthOf[*record.Finding](p, client) {
		kinds = append(kinds, finding.Kind)
		// Each late input brings a small correction of its own.
		slight := finding.Distance != nil && *finding.Distance < 0.1 && planned != lateInputs
		if (finding.Kind == record.KindInputLost && finding.Count != outageExcess+1) || slight {
			t.Errorf("%s: too small: %+v", client, finding)
		}
	}
	want := map[trouble][]record.Kind{
		outage:     {record.KindMisprediction, record.KindInputLost},
		desync:     {record.KindDesync, record.KindMisprediction},
		rewrite:    {record.KindHistoryConflict},
		blackHole:  {record.KindMTUBlackHole},
		lateInputs: {record.KindMisprediction, record.KindInputLate},

		speedhack:    {record.KindTamper},
		teleport:     {record.KindTamper},
		runsForCover: {record.KindHitBehindCover},
		jitters:      {record.KindHitDenied},
	}[planned]
	if planned == speedhack && !s.settings.ClientAuthority {
		// Such a server checks no claims, so its log accuses nobody. The cheat is in the number of inputs.
		want = nil
		if honest := len(truthOf[*record.Input](p, ClientAddress(1))); len(s.inputs) < honest*5/4 {
			t.Errorf("%s: made %d inputs, and an honest client %d", client, len(s.inputs), honest)
		}
	}
	if stalls {
		want = append(want, record.KindServerStall)
	}
	if planned.scripted() || planned == lateInputs {
		// These troubles recur.
		kinds = slices.Compact(kinds)
	}
	if !slices.Equal(kinds, want) {
		t.Errorf("%s: the findings are %v, want %v", client, kinds, want)
	}
	if planned != outage && planned != desync && planned != lateInputs && !s.settings.ClientAuthority {
		checkPredictions(t, s)
	}
	if lost := lostShare(p, client); planned == noTrouble && lost != 0 || planned == wifi && (lost < 0.02 || lost > 0.09) {
		t.Errorf("%s: lost %.3f of its packets", client, lost)
	}
}

func lostShare(p *played, client netip.AddrPort) float64 {
	packets, lost := truthOf[*record.Packet](p, client), 0
	for _, packet := range packets {
		if packet.Fate.Lost() {
			lost++
		}
	}
	return float64(lost) / float64(len(packets))
}

func TestReplayIsExactOnAnyNetwork(t *testing.T) {
	moon, err := LoadTemplates(moonFile)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range 12 {
		cfg := Config{
			Seed: uint64(seed), Clients: 5, Duration: 15 * time.Second, Tap: []Tap{TapServer, TapClient}[seed%2],
			Depth: []int{1, 24, 33, 64, 3}[seed%5], TickRate: []int{30, 10, 60}[seed%3], SnapshotRate: []int{0, 0, 7, 10}[seed%4],
			ClientSeq: new(uint16(65500)), ServerSeq: new(uint16(65450)),
			Network: Network{
				Loss: 0.3, Burst: 1 + seed%3, Latency: time.Duration(seed) * 20 * time.Millisecond, Jitter: 40 * time.Millisecond,
				Duplicate: 0.1, Reorder: 0.2, Outages: []Outage{{Start: 9 * time.Second, Length: 2 * time.Second, Way: Way(seed % 3)}},
			},
		}
		if seed%4 == 1 {
			cfg.Templates = moon
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := play(t, cfg)
			if s, verified := checkConnection(t, p, ClientAddress(1)); verified < int64(len(s.inputs))*8/10 {
				t.Errorf("verified %d of %d ticks", verified, len(s.inputs))
			}
		})
	}
}

func TestCrowdSeesOnlyItsNeighbours(t *testing.T) {
	p := play(t, Config{Clients: 100, Duration: 4 * time.Second, Tap: TapClient, Watch: 50})
	s, _ := checkConnection(t, p, ClientAddress(50))
	checkPredictions(t, s)
	if count := len(s.snapshots[len(s.snapshots)-1].entities); count < 6 || count > 16 {
		t.Errorf("the last snapshot has %d entities", count)
	}
	for _, r := range truthOf[record.Located](p, everyone) {
		if r.Head().Client != ClientAddress(50) {
			t.Fatalf("a client's tap has truth about %s", r.Head().Client)
		}
	}
}

func TestMidGameCapture(t *testing.T) {
	slow := Network{Latency: 150 * time.Millisecond}
	p := play(t, Config{Seed: 3, Duration: 12 * time.Second, Network: slow})
	for _, cut := range []int{700, 1111, 1500} {
		s := decodeClient(t, p.datagrams[cut:], ClientAddress(2))
		for _, snapshot := range s.snapshots[2*DefaultTickRate:] {
			if snapshot.entities == nil {
				t.Fatalf("cut at %d: tick %d still rests on a snapshot from before the capture", cut, snapshot.tick)
			}
		}
		if verified, differing := s.replay(t, nil); verified < 100 || differing != nil || s.settings.Player != "birch" {
			t.Errorf("cut at %d: verified %d, differing %v, settings %+v", cut, verified, differing, s.settings)
		}
	}

	custom := sim.StockTemplates()
	custom[0].Speed++
	p = play(t, Config{Duration: 5 * time.Second, Templates: custom})
	err := simulation.New().Configure(*decodeClient(t, p.datagrams[300:], ClientAddress(1)).settings)
	if err == nil || !strings.Contains(err.Error(), "customised templates") {
		t.Errorf("a customised game without its welcome: %v", err)
	}
}

func TestSameConfigSameBytes(t *testing.T) {
	cfg := Config{Scenario: "demo", Seed: 9}
	first := play(t, cfg)
	if !reflect.DeepEqual(first, play(t, cfg)) {
		t.Error("two runs differ")
	}
	var size, frames int
	err := Generate(cfg, func(d *decode.Datagram) error {
		if want := first.datagrams[frames]; !reflect.DeepEqual(*d, want) || d.Frame != int64(frames+1) || d.Time.Nanosecond()%1000 != 0 {
			return fmt.Errorf("without truth: %+v, want %+v", d, want)
		}
		if frames > 0 && d.Elapsed < first.datagrams[frames-1].Elapsed {
			return fmt.Errorf("time runs backward at frame %d", d.Frame)
		}
		const pcapngOverhead = 32 + 14 + 20 + 8 + 3
		size, frames = size+d.Length+pcapngOverhead, frames+1
		return nil
	}, nil)
	if err != nil || size > 1_500_000 {
		t.Errorf("the demo has %d bytes: %v", size, err)
	}
}

func TestEveryKindOfEventHappens(t *testing.T) {
	outlasting := Network{Outages: []Outage{{Start: 5 * time.Second, Length: time.Minute, Way: Uplink, Client: 2}}}
	p := play(t, Config{Clients: 6, Duration: 20 * time.Second, Network: outlasting})
	events := truthOf[*record.Event](p, everyone)
	for kind := wire.EventChat; kind <= wire.EventLeave; kind++ {
		if !slices.ContainsFunc(events, func(e *record.Event) bool { return e.Name == kind.String() }) {
			t.Errorf("no %s event", kind)
		}
	}
}

func TestFirstErrorEndsTheGame(t *testing.T) {
	full, calls := errors.New("disk full"), 0
	err := Generate(Config{}, func(*decode.Datagram) error { calls++; return full }, nil)
	if !errors.Is(err, full) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestConfigErrors(t *testing.T) {
	for want, cfg := range map[string]Config{
		`no scenario "lag"; choose one of clean, wifi`: {Scenario: "lag"},
		"number of clients must be from 1 to 10000":    {Clients: -1},
		"duration must be from 1s":                     {Duration: time.Millisecond},
		"tap must be server or client":                 {Tap: "router"},
		"client to watch must be from 1 to 4":          {Watch: 5},
		"tick rate must be from 10 to 240":             {TickRate: 1000},
		"snapshot rate must be from 1 to 30":           {SnapshotRate: 60},
		"depth must be from 1 to 64":                   {Depth: 65},
		"needs a history depth of 2":                   {Scenario: "rewrite", Depth: 1},
		"lost must be from 0 to 1, not NaN":            {Network: Network{Loss: math.NaN()}},
		"an outage needs":                              {Network: Network{Outages: []Outage{{}}}},
		"1 to 64 templates":                            {Templates: sim.Templates{}},
	} {
		if err := Generate(cfg, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkGenerate(b *testing.B) {
	packets := 0
	for b.Loop() {
		if err := Generate(Config{Clients: 1000, Duration: 3 * time.Second}, func(*decode.Datagram) error { packets++; return nil }, nil); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(packets)/b.Elapsed().Seconds(), "packets/s")
}
