package dissect_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

func TestASecondSessionIsNotJudgedByTheFirstsSettings(t *testing.T) {
	for seed := range seeds(6) {
		config := game.Config{Seed: seed, Clients: 2, Duration: 10 * time.Second, Authority: []game.Authority{game.AuthorityServer, game.AuthorityClient}[seed%2]}
		first, _ := generate(t, config)
		config.Seed += 50
		second, _ := generate(t, config)
		// The first session's goodbye and the second's welcome are not captured.
		both := slices.Concat(first[:1100], second[60:])
		for i := 1100; i < len(both); i++ {
			both[i].Frame, both[i].Elapsed = int64(i+1), both[i].Elapsed+30*time.Second
		}
		got := analyseReference(t, both)
		for _, f := range got.findings(record.KindDesync, record.KindTamper, record.KindHitBehindCover, record.KindMisprediction) {
			t.Errorf("seed %d: %s", seed, f.Message)
		}
		if c := all[*record.Connection](got)[0]; c.VerifiedTicks < 450 || c.Player == "" {
			t.Errorf("seed %d: %s", seed, show(c))
		}
	}
}

func TestAClientThatTimesOutIsReported(t *testing.T) {
	outage := game.Outage{Start: 3 * time.Second, Length: time.Minute, Way: game.Uplink, Client: 1}
	datagrams, _ := generate(t, game.Config{Clients: 2, Duration: 20 * time.Second, Network: game.Network{Outages: []game.Outage{outage}}})
	got := analyseReference(t, datagrams)
	f := only(t, got.findings(record.KindSilence))
	notes := only(t, all[*record.Connection](got.ofClient(f.Client))).Notes
	if *f.Dir != c2s || !strings.HasSuffix(f.Message, "and then ended the session.") || !slices.Contains(notes, "The server ended the session: timeout.") {
		t.Errorf("%s\nnotes %q", show(f), notes)
	}
}

func TestNoDepthIsPromisedForALossOfUnknownLength(t *testing.T) {
	outage := game.Outage{Start: 5 * time.Second, Length: 3 * time.Second}
	datagrams, _ := generate(t, game.Config{Clients: 2, Duration: 12 * time.Second, Tap: game.TapClient, Network: game.Network{Outages: []game.Outage{outage}}})
	if f := only(t, analyseReference(t, datagrams).findings(record.KindInputLost)); !strings.Contains(f.Message, "at least 32 packets") || strings.Contains(f.Message, "depth") {
		t.Error(f.Message)
	}
}

func TestOneStallDoesNotPassForASlowNetwork(t *testing.T) {
	s := exchange(200)
	for round := 100; round < 160; round++ {
		s.at(c2s, round).at, s.at(s2c, round).packet.Ack = 160*tick-time.Millisecond, allAcked(99)
	}
	if rtt := only(t, all[*record.Connection](s.run(t))).RTT; rtt.Mean < 59 || rtt.Mean > 65 || rtt.Jitter > 5 || rtt.Max < 1800 {
		t.Errorf("%+v", *rtt)
	}
}

func TestADenialProvesLittleOnAPathThatReordersDeeply(t *testing.T) {
	for depth, want := range map[int]record.PacketFate{2: record.PacketLostBefore, 20: record.PacketMissing} {
		s := exchange(100)
		for round := 21; round <= 20+depth; round++ {
			s.at(s2c, round).packet.Ack.Bits &^= 1 << (round - 21)
		}
		s.at(s2c, 20).packet.Ack = allAcked(19)
		s.deny(c2s, 85)
		s.remove(c2s, 85, 85)
		if got := packetsBySeq(s.run(t))[numbered{c2s, 85}].Fate; got != want {
			t.Errorf("after reordering by %d: %s, want %s", depth, got, want)
		}
	}
}
