package dissect_test

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/game"
)

func otherPort(client netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(client.Addr(), client.Port()-20000)
}

func TestOneOfManyClientsMoves(t *testing.T) {
	for seed := range seeds(4) {
		datagrams, _ := generate(t, game.Config{Scenario: "wifi", Seed: seed, Clients: 8, Duration: 6 * time.Second})
		client := game.ClientAddress(int(2 + seed%6))
		for follows, severity := range map[bool]record.Severity{true: record.SeverityInfo, false: record.SeverityWarning} {
			got := analyseReference(t, capturetest.Move(datagrams, client, otherPort(client), 3*time.Second, follows))
			f := only(t, got.findings(record.KindAddressChange))
			if f.Client != client || f.NewClient != otherPort(client) || f.Severity != severity || f.Time < 3 || f.Time > 3.5 {
				t.Errorf("seed %d: %s", seed, show(f))
			}
			if connections := all[*record.Connection](got); len(connections) != 8 {
				t.Errorf("seed %d: %d connections", seed, len(connections))
			}
		}
	}
}

func TestAClientMovesDuringAnOutage(t *testing.T) {
	network := game.Network{Latency: 20 * time.Millisecond, Outages: []game.Outage{{Start: 3 * time.Second, Length: 2 * time.Second, Way: game.BothWays}}}
	datagrams, _ := generate(t, game.Config{Scenario: "clean", Clients: 1, Duration: 8 * time.Second, Network: network})
	got := analyseReference(t, capturetest.Move(datagrams, game.ClientAddress(1), netip.MustParseAddrPort("203.0.113.5:9"), 4*time.Second, true))
	only(t, all[*record.Connection](got))
	only(t, got.findings(record.KindAddressChange))
}

func TestANewcomerIsNotTakenForAClientThatVanished(t *testing.T) {
	datagrams, _ := generate(t, game.Config{Scenario: "clean", Clients: 2, Duration: 8 * time.Second})
	leaver, newcomer := game.ClientAddress(1), game.ClientAddress(2)
	// The capture has one client until the fourth second, and the other only from then on.
	swapped := slices.DeleteFunc(datagrams, func(d decode.Datagram) bool {
		if d.Elapsed < 4*time.Second {
			return d.Src == newcomer || d.Dst == newcomer
		}
		return d.Src == leaver || d.Dst == leaver
	})
	got := analyseReference(t, swapped)
	if len(all[*record.Connection](got)) != 2 || len(got.findings(record.KindAddressChange)) > 0 {
		t.Errorf("%d connections", len(all[*record.Connection](got)))
	}
}

func TestAMoveGivesTheSameRecordsHoweverItIsBatched(t *testing.T) {
	datagrams, _ := generate(t, game.Config{Scenario: "clean", Clients: 3, Duration: 4 * time.Second})
	client := game.ClientAddress(2)
	moved := capturetest.Move(datagrams, client, otherPort(client), 2*time.Second, true)
	var stepwise records
	d := dissect.New(dissect.Options{Games: referenceGame}, stepwise.add)
	for i := range moved {
		if err := cmp.Or(d.Add(&moved[i]), d.Flush()); err != nil {
			t.Fatal(err)
		}
	}
	if err := d.Close(); err != nil || !bytes.Equal(stepwise.jsonLines(), analyseReference(t, moved).jsonLines()) {
		t.Errorf("the records differ, or: %v", err)
	}
}
