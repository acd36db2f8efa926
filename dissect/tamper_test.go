package dissect_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/tamperscore"
)

func cheats(config *game.Config, client netip.AddrPort) bool {
	return (config.Scenario == "speedhack" || config.Scenario == "teleport") && client == game.ClientAddress(1)
}

// checkHonest demands more than no accusation: not one point, unless the client rewrote its inputs.
func checkHonest(t *testing.T, got, truth records) {
	t.Helper()
	for _, f := range got.findings(record.KindTamper) {
		t.Fatalf("false accusation: %s", show(f))
	}
	for _, r := range all[*record.Replay](truth) {
		t.Fatalf("the server suspects an honest client: %s", show(r))
	}
	for _, c := range all[*record.Connection](got) {
		if c.TamperScore != nil && *c.TamperScore > 0 && len(truth.findings(record.KindHistoryConflict)) == 0 {
			t.Fatalf("an honest client scores %v", *c.TamperScore)
		}
	}
}

func checkCaught(t *testing.T, got, truth records) {
	t.Helper()
	f, c := only(t, got.findings(record.KindTamper)), only(t, all[*record.Connection](got))
	if *f.Score <= record.TamperThreshold || *f.Score != *c.TamperScore || c.Errors != 1 {
		t.Errorf("%s\n%s", show(f), show(c))
	}
	for _, want := range only(t, truth.findings(record.KindTamper)).Checks {
		if !slices.ContainsFunc(f.Checks, func(c record.FailedCheck) bool { return c.Check == want.Check && c.Actual > c.Limit }) {
			t.Errorf("the server's %s check is not in %s", want.Check, show(f))
		}
	}
}

// showsEnough reports whether a capture must give a cheater away. It goes by the
// truth log, and by which packets the capture holds.
func showsEnough(config *game.Config, got, truth records) bool {
	var settled []*record.Snapshot
	for _, s := range all[*record.Snapshot](got) {
		if s.Baseline == nil || len(settled) > 0 {
			settled = append(settled, s)
		}
	}
	if len(settled) == 0 {
		return false
	}
	if config.Scenario == "speedhack" && (config.Authority == game.AuthorityServer || config.Seed%3 == 1) {
		return secondsInBothDirections(got, settled) >= 15
	}
	claimed := map[int64]bool{}
	for _, p := range all[*record.Packet](got) {
		if p.Tick != nil && p.Frame > settled[0].Frame {
			claimed[*p.Tick] = true
		}
	}
	// The server's own failures count, where the capture has the claim and the
	// one before, and every event so far that might excuse it.
	events := eventsByID(got)
	var score tamperscore.Score
	for _, r := range all[*record.Replay](truth) {
		if claimed[r.Tick] && claimed[r.Tick-1] && !absentNear(events, truth, r.Time) {
			score.Add(r.Tick, game.DefaultTickRate, r.Tamper.Failed)
		}
		if score.Points() > 1.25*record.TamperThreshold {
			return true
		}
	}
	return false
}

// absentNear reports whether the capture lacks an event that the client may have run just before a time.
func absentNear(captured map[numbered]*record.Event, truth records, at float64) bool {
	return slices.ContainsFunc(all[*record.Event](truth), func(e *record.Event) bool {
		return e.Dir == s2c && e.Time < at && e.Time > at-4 && captured[numbered{s2c, e.ID}] == nil
	})
}

// secondsInBothDirections counts the seconds with an input and with a snapshot that names a new one.
func secondsInBothDirections(got records, snapshots []*record.Snapshot) (count int) {
	answered := map[int]bool{}
	for i, s := range snapshots[1:] {
		answered[int(s.Time)] = answered[int(s.Time)] || *s.LastInput > *snapshots[i].LastInput
	}
	for _, in := range all[*record.Input](got) {
		if answered[int(in.Time)] {
			count++
			delete(answered, int(in.Time))
		}
	}
	return count
}

func TestEveryCheaterIsFlaggedAndNobodyElse(t *testing.T) {
	var cheaters, shown, flagged, honest atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d captures of cheaters, %d show enough, %d flagged; %d of honest clients", cheaters.Load(), shown.Load(), flagged.Load(), honest.Load())
		if shown.Load() < cheaters.Load()/3 {
			t.Error("too few captures show enough for the test to mean much")
		}
	})
	for seed := range seeds(45) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			config := badNetwork(random)
			config.Scenario, config.Duration = pick(random, "speedhack", "speedhack", "teleport"), 30*time.Second
			if config.Scenario == "teleport" || random.IntN(2) == 0 {
				config.Authority = game.AuthorityClient
			}
			t.Logf("%+v", config)
			datagrams, truth := generate(t, config)
			for _, capture := range [][]decode.Datagram{datagrams, badCapture(random, datagrams)} {
				everyone := analyseReference(t, capture)
				for _, c := range all[*record.Connection](everyone) {
					got, truth := everyone.ofClient(c.Client), truth.ofClient(c.Client)
					if checkAgainstTruth(t, &config, got, truth); !cheats(&config, c.Client) {
						honest.Add(1)
						continue
					}
					cheaters.Add(1)
					caught, enough := len(got.findings(record.KindTamper)) > 0, showsEnough(&config, got, truth)
					if caught {
						flagged.Add(1)
					}
					if enough {
						shown.Add(1)
					}
					if enough && !caught {
						t.Errorf("the cheater got away in a capture of %d frames: %s", len(capture), show(c))
					}
				}
			}
		})
	}
}

func TestABunchOfInputsAfterAnOutageIsNoSpeedHack(t *testing.T) {
	for _, authority := range []game.Authority{game.AuthorityServer, game.AuthorityClient} {
		for _, tap := range []game.Tap{game.TapServer, game.TapClient} {
			config := game.Config{Authority: authority, Tap: tap, Clients: 1, Depth: 64, Duration: 40 * time.Second}
			for n := range 8 {
				outage := game.Outage{Start: time.Duration(1+5*n) * time.Second, Length: time.Duration(2+n%2) * time.Second, Way: game.Way(n % 3)}
				config.Network.Outages = append(config.Network.Outages, outage)
			}
			datagrams, truth := generate(t, config)
			checkHonest(t, analyseReference(t, datagrams), truth)

			// A stalled link, or capture, hands over two seconds of packets at once.
			for i := range datagrams {
				datagrams[i].Elapsed = datagrams[i].Elapsed.Truncate(2 * time.Second)
			}
			checkHonest(t, analyseReference(t, datagrams), truth)
		}
	}
}

func TestTheScoreOfEveryTickIsTheServersWithReplayOnTop(t *testing.T) {
	datagrams, truth := generate(t, game.Config{Scenario: "teleport", Clients: 1, Duration: 20 * time.Second})
	got := analyse(t, dissect.Options{Games: referenceGame, Types: record.Types()}, datagrams)
	byTick, failures := map[int64]*record.Replay{}, 0
	for _, r := range all[*record.Replay](got) {
		if byTick[r.Tick] = r; r.Tamper != nil && len(r.Tamper.Failed) > 0 {
			failures++
		}
	}
	suspected := all[*record.Replay](truth)
	for _, want := range suspected {
		r := byTick[want.Tick]
		own := slices.DeleteFunc(slices.Clone(r.Tamper.Failed), func(f record.FailedCheck) bool { return f.Check == record.CheckReplay })
		if !slices.Equal(own, want.Tamper.Failed) || r.Tamper.Score < want.Tamper.Score || r.Status != record.ReplayUnverified {
			t.Errorf("got   %s\ntruth %s", show(r), show(want))
		}
		if later := byTick[want.Tick+20]; later != nil && (later.Tamper.Score >= r.Tamper.Score || later.Status != record.ReplayVerified) {
			t.Errorf("the score does not decay from %s to %s", show(r), show(later))
		}
	}
	f := only(t, got.findings(record.KindTamper))
	named := fmt.Sprintf("the teleport check %d times in inputs %d-%d", len(suspected), suspected[0].Tick, suspected[len(suspected)-1].Tick)
	if failures != len(suspected) || !strings.Contains(f.Message, named) {
		t.Errorf("%d ticks fail, want %d: %s", failures, len(suspected), show(f))
	}
}

func TestUnderClientAuthorityADesyncIsADifferenceFromTheClaim(t *testing.T) {
	for seed := range seeds(3) {
		config := game.Config{Scenario: "desync", Authority: game.AuthorityClient, Seed: seed, Clients: 2, Duration: 20 * time.Second}
		datagrams, truth := generate(t, config)
		found, want := only(t, all[*record.Finding](analyseReference(t, datagrams))), only(t, truth.findings(record.KindDesync))
		if *found.Tick != *want.Tick || *found.Expected != *want.Expected || *found.Actual != *want.Actual || !strings.Contains(found.Message, "claim") {
			t.Errorf("got   %s\ntruth %s", show(found), show(want))
		}
	}
}

func TestAFastClockShowsEvenWhereReplayIsOff(t *testing.T) {
	custom := sim.StockTemplates()
	custom[0].Speed++
	config := game.Config{Scenario: "speedhack", Seed: 1, Clients: 2, Duration: 20 * time.Second, Templates: custom}
	datagrams, _ := generate(t, config)
	got := analyseReference(t, datagrams[200:])
	f, c := only(t, got.findings(record.KindTamper)), only(t, all[*record.Connection](got.ofClient(game.ClientAddress(1))))
	if f.Conn != c.Conn || f.Checks[0].Check != record.CheckInputRate || c.ReplayOff == "" {
		t.Errorf("%s\n%s", show(f), show(c))
	}
}
