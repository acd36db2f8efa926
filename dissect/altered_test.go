package dissect_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// altered is the reference game with its clients' packets changed once decoded,
// for the cheats that no scenario has.
type altered struct {
	decode.Protocol
	decode.Decoder
	alter func(*decode.Packet)
}

func (a altered) NewDecoder() decode.Decoder {
	a.Decoder = a.Protocol.NewDecoder()
	return a
}

func (a altered) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	err := a.Decoder.Decode(dir, payload, packet, tree)
	if err == nil && dir == c2s {
		a.alter(packet)
	}
	return err
}

func analyseAltered(t *testing.T, config game.Config, alter func(*decode.Packet)) records {
	t.Helper()
	datagrams, _ := generate(t, config)
	games := []dissect.Game{{Protocol: altered{Protocol: reference.New(), alter: alter}, NewSimulation: simulation.New}}
	return analyse(t, dissect.Options{Games: games, Types: record.Types()}, datagrams)
}

func TestFiringTwiceInOneTickFailsTheFireRate(t *testing.T) {
	config := game.Config{Scenario: "pointblank", Authority: game.AuthorityClient, Clients: 2, Duration: 20 * time.Second}
	got := analyseAltered(t, config, func(packet *decode.Packet) {
		for i, event := range slices.Clone(packet.Events) {
			packet.Events[i].ID, event.ID = 2*event.ID-1, 2*event.ID
			packet.Events = append(packet.Events, event)
		}
	})
	f := only(t, got.findings(record.KindTamper))
	if c := f.Checks[0]; f.Client != game.ClientAddress(1) || len(f.Checks) != 1 || c.Check != record.CheckFireRate || c.Actual != 0 || c.Limit != 12 {
		t.Errorf("%s", show(f))
	}
}

func TestConflictingClaimsHideNoCheatAndMakeNoDesync(t *testing.T) {
	got := analyseAltered(t, game.Config{Scenario: "teleport", Clients: 2, Duration: 20 * time.Second}, func(packet *decode.Packet) {
		packet.Prediction.Input.Tick -= 1 - packet.Prediction.Input.Tick%2
	})
	if f := only(t, all[*record.Finding](got)); f.Kind != record.KindTamper || f.Client != game.ClientAddress(1) {
		t.Errorf("%s", show(f))
	}
	checkHonest(t, got.ofClient(game.ClientAddress(2)), nil)
}

func TestASmallCheatWithinEveryLimitFailsTheReplay(t *testing.T) {
	config := game.Config{Authority: game.AuthorityClient, Clients: 1, Duration: 10 * time.Second}
	got := analyseAltered(t, config, func(packet *decode.Packet) {
		// The client moves, but reports no key.
		for i := range packet.Inputs.IDs {
			packet.Inputs.Row(i).Raw[0] = 0
		}
	})
	if f := only(t, all[*record.Finding](got)); len(f.Checks) != 1 || f.Checks[0].Check != record.CheckReplay {
		t.Errorf("%s", show(f))
	}
}

func TestAClaimOfThePositionAloneIsUnverified(t *testing.T) {
	config := game.Config{Authority: game.AuthorityClient, Clients: 1, Duration: 5 * time.Second}
	position := &decode.Layout{Fields: wire.PlayerLayout.Fields[:3]}
	got := analyseAltered(t, config, func(packet *decode.Packet) {
		if state := &packet.Prediction.State; packet.HasPrediction {
			state.Layout, state.Raw = position, state.Raw[:3]
		}
	})
	c, replays := only(t, all[*record.Connection](got)), all[*record.Replay](got)
	if c.Errors+c.Warnings > 0 || c.VerifiedTicks > 0 || c.TamperScore != nil || !strings.Contains(replays[50].Reason, "only part") {
		t.Errorf("%s\n%s", show(c), show(replays[50]))
	}
}
