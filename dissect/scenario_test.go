package dissect_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

// Only the last second of a capture may leave a fate open.
const openAtEnd = 30

var scenarioChecks = map[string]func(t *testing.T, got, truth records){
	"blackhole":  checkBlackHole,
	"clean":      checkNoTrouble,
	"late":       checkLateInputs,
	"stall":      checkStall,
	"speedhack":  checkCaught,
	"teleport":   checkCaught,
	"firefight":  checkHitsBehindCover,
	"pointblank": checkHitsDenied,
	"wifi": func(t *testing.T, got, _ records) {
		if len(got.findings(record.KindPacketLoss)) == 0 {
			t.Error("no packet_loss")
		}
		for _, f := range got.findings(append(timingKinds, record.KindInputLost, record.KindMisprediction, record.KindCaptureGap)...) {
			t.Errorf("unexpected %s", show(f))
		}
		for _, f := range got.findings(deliveryKinds...) {
			t.Errorf("unexpected %s", show(f))
		}
	},
	"outage": func(t *testing.T, got, truth records) {
		lost, want := only(t, got.findings(record.KindInputLost)), only(t, truth.findings(record.KindInputLost))
		burst, corrected := only(t, got.findings(record.KindPacketLoss)), only(t, got.findings(record.KindMisprediction))
		if *lost.Tick != *want.Tick || *lost.EndTick != *want.EndTick || lost.Inferred {
			t.Errorf("got   %s\ntruth %s", show(lost), show(want))
		}
		if lost.Cause != burst.ID || corrected.Cause != lost.ID || burst.Count != lost.Count+game.DefaultDepth-1 {
			t.Errorf("the chain of causes is broken:\n%s\n%s\n%s", show(burst), show(lost), show(corrected))
		}
	},
	"desync": func(t *testing.T, got, truth records) {
		found, want := only(t, got.findings(record.KindDesync)), only(t, truth.findings(record.KindDesync))
		if *found.Tick != *want.Tick || found.Field != want.Field || *found.Expected != *want.Expected || *found.Actual != *want.Actual {
			t.Errorf("got   %s\ntruth %s", show(found), show(want))
		}
		if corrected := only(t, got.findings(record.KindMisprediction)); corrected.Cause != found.ID {
			t.Errorf("the desync is not the cause of %s", show(corrected))
		}
	},
	"rewrite": func(t *testing.T, got, truth records) {
		found, want := ticksOf(got, record.KindHistoryConflict), ticksOf(truth, record.KindHistoryConflict)
		if len(want) == 0 || !maps.Equal(found, want) {
			t.Errorf("conflicts at %v, want %v", found, want)
		}
	},
}

func checkNoTrouble(t *testing.T, got, _ records) {
	for _, f := range all[*record.Finding](got) {
		t.Errorf("unexpected %s", show(f))
	}
}

func TestScenariosMatchTheTruthLog(t *testing.T) {
	for scenario, check := range scenarioChecks {
		for _, tap := range []game.Tap{game.TapServer, game.TapClient} {
			for seed := range seeds(4) {
				t.Run(fmt.Sprintf("%s/%s/%d", scenario, tap, seed), func(t *testing.T) {
					t.Parallel()
					config := game.Config{Scenario: scenario, Tap: tap, Seed: seed, Clients: 2 + int(seed%3), Duration: time.Duration(20+seed%4*(seed%5)) * time.Second}
					datagrams, truth := generate(t, config)
					got := analyseReference(t, datagrams)
					connections := all[*record.Connection](got)
					if want := map[game.Tap]int{game.TapServer: config.Clients, game.TapClient: 1}[tap]; len(connections) != want {
						t.Fatalf("%d connections, want %d", len(connections), want)
					}
					for _, c := range connections {
						got, truth := got.ofClient(c.Client), truth.ofClient(c.Client)
						checkAgainstTruth(t, &config, got, truth)
						if !cheats(&config, c.Client) {
							checkNothingLeftOut(t, got, truth)
						}
						// A hit behind cover takes the shooter's connection too.
						shown := scenario != "firefight" || tap == game.TapServer
						if c.Client == game.ClientAddress(1) && shown || scenario == "wifi" || scenario == "stall" {
							check(t, got, truth)
						} else {
							checkNoTrouble(t, got, truth)
						}
					}
				})
			}
		}
	}
}

func TestCleanAndWifiHoldUnderEitherAuthorityAndViewInACrowd(t *testing.T) {
	for seed := range seeds(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			config := game.Config{
				Scenario:  []string{"clean", "wifi"}[seed%2],
				Authority: []game.Authority{game.AuthorityClient, game.AuthorityServer}[seed/2%2],
				View:      []game.View{game.ViewInterpolate, game.ViewExtrapolate}[seed/4%2],
				Seed:      seed, Clients: 12 + int(seed%13), Duration: 20 * time.Second,
			}
			var got records
			types := []record.Type{record.TypeEvent, record.TypeFinding, record.TypeConnection}
			d := dissect.New(dissect.Options{Games: referenceGame, Types: types}, got.add)
			if err := errors.Join(game.Generate(config, d.Add, nil), d.Close()); err != nil {
				t.Fatal(err)
			}
			if config.Scenario == "clean" {
				checkNoTrouble(t, got, nil)
			}
			checkHonest(t, got, nil)
			noWorldFindings(t, got)
			for _, f := range got.findings(append(timingKinds, record.KindInputLost, record.KindDesync)...) {
				t.Errorf("unexpected %s", show(f))
			}
			for _, c := range all[*record.Connection](got) {
				if scored := c.TamperScore != nil; c.VerifiedTicks < 9*c.UnverifiedTicks || scored != (config.Authority == game.AuthorityClient) {
					t.Errorf("%s", show(c))
				}
			}
			if !slices.ContainsFunc(all[*record.Event](got), func(e *record.Event) bool { return e.Name == "respawn" }) {
				t.Error("nobody respawned")
			}
		})
	}
}

// checkNothingLeftOut keeps an analysis from passing by saying "unknown".
func checkNothingLeftOut(t *testing.T, got, truth records) {
	t.Helper()
	packets, inputs, made := packetsBySeq(got), inputsByTick(got), inputsByTick(truth)
	snapshotSeqs := map[numbered]bool{}
	for _, s := range all[*record.Snapshot](got) {
		snapshotSeqs[numbered{1, int64(*s.Seq)}] = s.Complete
	}
	end := only(t, all[*record.Connection](got)).EndTime
	// Nothing shows which packets came before the first captured one.
	firstShown := int64(len(made))
	for _, p := range packets {
		if p.Tick != nil {
			firstShown = min(firstShown, *p.Tick)
		}
	}
	for key, want := range packetsBySeq(truth) {
		p := packets[key]
		if want.Captured && p == nil || p != nil && want.Time < end-1 && p.Fate != want.Fate {
			t.Fatalf("packet %+v\ntruth  %s", p, show(want))
		}
		for tick := int64(0); want.Captured && want.Tick != nil && *want.FirstTick+tick <= *want.Tick; tick++ {
			in, truly := inputs[*want.FirstTick+tick], made[*want.FirstTick+tick]
			if in == nil || in.Fate != truly.Fate && in.Tick >= firstShown && in.Tick < int64(len(made))-openAtEnd {
				t.Fatalf("input %+v\ntruth %s", in, show(truly))
			}
		}
	}
	for _, want := range all[*record.Snapshot](truth) {
		if key := (numbered{1, int64(*want.Seq)}); packetsCaptured(packets, key) && !snapshotSeqs[key] {
			t.Fatalf("no complete record of %s", show(want))
		}
	}
	events := eventsByID(got)
	for key, want := range eventsByID(truth) {
		if e := events[key]; want.Time < end-1 && (e == nil || e.AckFrame <= e.Frame || e.Sends != len(e.Frames) && e.Sends <= 64) {
			t.Fatalf("event %+v\ntruth %s", e, show(want))
		}
	}
	shots := shotsByTick(got)
	for tick, want := range shotsByTick(truth) {
		if s := shots[tick]; want.Time < end-1 && (s == nil || s.Outcome != want.Outcome) {
			t.Fatalf("shot  %+v\ntruth %s", s, show(want))
		}
	}
	if c := only(t, all[*record.Connection](got)); c.VerifiedTicks < int64(len(made))*95/100 {
		t.Errorf("only %d of %d ticks are verified", c.VerifiedTicks, len(made))
	}
	if corrected := len(truth.findings(record.KindMisprediction)) > 0; corrected != (len(got.findings(record.KindMisprediction)) > 0) {
		t.Errorf("the truth has a misprediction: %v; the analysis differs", corrected)
	}
}

func packetsCaptured(packets map[numbered]*record.Packet, key numbered) bool {
	return packets[key] != nil && packets[key].Captured
}

func TestRoundTripIsTheNetworks(t *testing.T) {
	for _, tap := range []game.Tap{game.TapServer, game.TapClient} {
		network := game.Network{Latency: 40 * time.Millisecond, Jitter: 12 * time.Millisecond}
		datagrams, _ := generate(t, game.Config{Tap: tap, Clients: 1, Duration: 20 * time.Second, Network: network})
		rtt := only(t, all[*record.Connection](analyseReference(t, datagrams))).RTT
		// Each way takes 40 to 52 ms. Two such sums differ by 5.6 ms on average.
		if rtt.Min < 79 || rtt.Max > 105 || rtt.Mean < 90 || rtt.Mean > 94 || rtt.Jitter < 4 || rtt.Jitter > 7 || rtt.IncludesWait {
			t.Errorf("at the %s: %+v", tap, rtt)
		}
	}
}

func TestOutageLongerThanTheAckBitsIsInferred(t *testing.T) {
	for _, tap := range []game.Tap{game.TapServer, game.TapClient} {
		outage := game.Outage{Start: 5 * time.Second, Length: 3 * time.Second, Way: game.Uplink}
		datagrams, truth := generate(t, game.Config{Tap: tap, Clients: 1, Duration: 15 * time.Second, Network: game.Network{Outages: []game.Outage{outage}}})
		got := analyseReference(t, datagrams)
		lost, want := only(t, got.findings(record.KindInputLost)), only(t, truth.findings(record.KindInputLost))
		if *lost.Tick != *want.Tick || *lost.EndTick != *want.EndTick || !lost.Inferred {
			t.Errorf("at the %s: %s\ntruth %s", tap, show(lost), show(want))
		}
		if burst := only(t, got.findings(record.KindPacketLoss)); burst.Count != 90 || !burst.Inferred {
			t.Errorf("at the %s: %s", tap, show(burst))
		}
	}
}

func TestFramesDeletedFromBothDirectionsAreTheCapturesFault(t *testing.T) {
	datagrams, _ := generate(t, game.Config{Clients: 1, Duration: 15 * time.Second})
	got := analyseReference(t, slices.Delete(datagrams, 300, 500))
	if gaps := got.findings(record.KindCaptureGap); len(gaps) != 2 || gaps[0].Count+gaps[1].Count != 200 {
		t.Errorf("want a capture_gap each way, of 200 packets together:\n%s", records{gaps[0]}.jsonLines())
	}
	if c := only(t, all[*record.Connection](got)); c.Errors+c.Warnings > 0 {
		t.Errorf("%d errors and %d warnings", c.Errors, c.Warnings)
	}
}

func TestReplayResumesSoonAfterAMidGameStart(t *testing.T) {
	datagrams, truth := generate(t, game.Config{Scenario: "desync", Clients: 2, Duration: 20 * time.Second})
	got := analyseReference(t, datagrams[300:])
	if found, want := only(t, got.findings(record.KindDesync)), only(t, truth.findings(record.KindDesync)); *found.Tick != *want.Tick {
		t.Errorf("got   %s\ntruth %s", show(found), show(want))
	}
	for _, c := range all[*record.Connection](got) {
		if c.UnverifiedTicks > 2*game.DefaultTickRate || c.Player == "" {
			t.Errorf("%s", show(c))
		}
	}
}
