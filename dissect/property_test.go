package dissect_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/game"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(1 + random.Int64N(int64(limit)))
}

// badNetwork draws a game on a network with any mix of troubles.
func badNetwork(random *rand.Rand) game.Config {
	config := game.Config{
		Scenario:  pick(random, "clean", "clean", "wifi", "outage", "desync", "rewrite", "firefight", "pointblank"),
		Authority: pick(random, game.AuthorityServer, game.AuthorityClient), View: pick(random, game.ViewInterpolate, game.ViewExtrapolate),
		Seed: random.Uint64(), Clients: 2 + random.IntN(2), Duration: 20 * time.Second,
		Tap:   pick(random, game.TapServer, game.TapClient),
		Depth: pick(random, 24, 24, 24, 2, 3, 8, 40, 64), SnapshotRate: pick(random, 30, 30, 20, 10),
		Network: game.Network{
			Loss: pick(random, 0, 0.3, 0.3*random.Float64()), Burst: 1 + random.IntN(6),
			Latency: upTo(random, 300*time.Millisecond), Jitter: upTo(random, pick(random, time.Millisecond, 80*time.Millisecond)),
			Duplicate: pick(random, 0, 0.1), Reorder: pick(random, 0, 0.02, 0.2),
		},
	}
	if config.Scenario != "rewrite" && random.IntN(10) == 0 {
		config.Depth = 1
	}
	for range random.IntN(4) {
		config.Network.Outages = append(config.Network.Outages, game.Outage{
			Start: upTo(random, config.Duration), Length: upTo(random, 3*time.Second),
			Way: pick(random, game.BothWays, game.Uplink, game.Downlink),
		})
	}
	if random.IntN(2) == 0 {
		config.ClientSeq, config.ServerSeq = new(uint16(65535-random.IntN(500))), new(uint16(65535-random.IntN(500)))
	}
	return config
}

// badCapture removes datagrams as a poor capture would, shows some twice, and adds its other faults.
func badCapture(random *rand.Rand, datagrams []decode.Datagram) []decode.Datagram {
	start := pick(random, 0, upTo(random, 12*time.Second))
	end := pick(random, time.Hour, start+upTo(random, 15*time.Second))
	dropRate, mirrored := pick(random, 0, 0, 0.02, 0.3), random.IntN(8) == 0
	holes := make([]game.Outage, random.IntN(3))
	for i := range holes {
		holes[i] = game.Outage{Start: upTo(random, 20*time.Second), Length: upTo(random, 3*time.Second), Way: game.Way(random.IntN(3))}
	}
	var kept []decode.Datagram
	for _, d := range datagrams {
		inHole := slices.ContainsFunc(holes, func(hole game.Outage) bool {
			spared := hole.Way != game.BothWays && (hole.Way == game.Uplink) != (d.Dst == game.ServerAddress)
			return !spared && d.Elapsed >= hole.Start && d.Elapsed < hole.Start+hole.Length
		})
		if d.Elapsed < start || d.Elapsed > end || inHole || random.Float64() < dropRate {
			continue
		}
		d.Frame = int64(len(kept) + 1)
		if kept = append(kept, d); mirrored {
			d.Frame++
			kept = append(kept, d)
		}
	}
	if len(kept) < 10 {
		return kept
	}
	for _, fault := range []capturetest.Fault{capturetest.Coalesce, capturetest.AddStrays, capturetest.Snap, capturetest.CoarsenClock, capturetest.StepClockBack} {
		if random.IntN(5) == 0 {
			kept = fault(random, kept)
		}
	}
	return kept
}

func TestNothingFalseOnABadNetworkWithABadCapture(t *testing.T) {
	for seed := range seeds(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			config := badNetwork(random)
			t.Logf("%+v", config)
			datagrams, truth := generate(t, config)
			for _, capture := range [][]decode.Datagram{datagrams, badCapture(random, datagrams)} {
				got := analyseReference(t, capture)
				for _, c := range all[*record.Connection](got) {
					checkAgainstTruth(t, &config, got.ofClient(c.Client), truth.ofClient(c.Client))
				}
			}
		})
	}
}
