package dissect_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

func shotsByTick(r records) map[int64]*record.Shot {
	shots := map[int64]*record.Shot{}
	for _, s := range all[*record.Shot](r) {
		shots[s.Tick] = s
	}
	return shots
}

func sameMilliseconds(a, b *float64) bool {
	return a == nil && b == nil || a != nil && b != nil && math.Abs(*a-*b) < 0.001
}

// checkShots holds for any capture: every verdict and shot finding is the truth's.
func checkShots(t *testing.T, got, truth records) {
	t.Helper()
	judged := shotsByTick(truth)
	for _, s := range all[*record.Shot](got) {
		want := judged[s.Tick]
		if s.Outcome == record.ShotUnknown {
			continue
		}
		if want == nil || !sameMilliseconds(s.Rewind, want.Rewind) || !sameMilliseconds(s.RewindError, want.RewindError) {
			t.Fatalf("shot  %s\ntruth %+v", show(s), want)
		}
		same := *s
		same.Header, same.VerdictFrame, same.Rewind, same.RewindError = want.Header, 0, want.Rewind, want.RewindError
		if !reflect.DeepEqual(&same, want) {
			t.Fatalf("shot  %s\ntruth %s", show(s), show(want))
		}
	}
	for _, f := range got.findings(record.KindHitDenied, record.KindHitBehindCover) {
		if !slices.Contains(firstTicks(truth, f.Kind), *f.Tick) {
			t.Fatalf("false %s", show(f))
		}
	}
}

func firstTicks(r records, kind record.Kind) (ticks []int64) {
	for _, f := range r.findings(kind) {
		ticks = append(ticks, *f.Tick)
	}
	return ticks
}

func checkHitsBehindCover(t *testing.T, got, truth records) {
	t.Helper()
	found, want := firstTicks(got, record.KindHitBehindCover), firstTicks(truth, record.KindHitBehindCover)
	// The last hit may be on its way when the capture ends.
	if len(found) == 0 || len(found) < len(want)-1 || !slices.Equal(found, want[:len(found)]) {
		t.Errorf("hits behind cover at inputs %v, want %v", found, want)
	}
	if c := only(t, all[*record.Connection](got)); c.Warnings != len(found) || c.Errors != 0 {
		t.Errorf("%d findings, but %s", len(found), show(c))
	}
}

func checkHitsDenied(t *testing.T, got, _ records) {
	t.Helper()
	var denied, counted int64
	for _, s := range all[*record.Shot](got) {
		if s.Outcome == record.ShotDenied {
			denied++
		}
	}
	for _, f := range got.findings(record.KindHitDenied) {
		if counted += f.Count; f.RewindError == nil || f.Distance == nil {
			t.Errorf("no numbers in %s", show(f))
		}
	}
	if denied == 0 || counted != denied {
		t.Errorf("%d shots were denied, and the findings count %d", denied, counted)
	}
}

func TestAHitBehindCoverNamesTheShooterAndNeedsItsConnection(t *testing.T) {
	datagrams, _ := generate(t, game.Config{Scenario: "firefight", Clients: 2, Duration: 20 * time.Second})
	got := analyseReference(t, datagrams)
	shooter := got.ofClient(game.ClientAddress(2))
	f := got.findings(record.KindHitBehindCover)[0]
	fired := slices.ContainsFunc(all[*record.Shot](shooter), func(s *record.Shot) bool { return s.Frame == f.Frames[0] && s.Outcome == record.ShotHit })
	if f.Client != game.ClientAddress(1) || !slices.Equal(f.Others, []int{only(t, all[*record.Connection](shooter)).Conn}) || !fired {
		t.Errorf("%s", show(f))
	}

	// The same entity and tick on another server are another shot.
	for i := range datagrams {
		if d := &datagrams[i]; d.Src == game.ClientAddress(2) {
			d.Dst = scriptServer
		} else if d.Dst == game.ClientAddress(2) {
			d.Src = scriptServer
		}
	}
	if found := analyseReference(t, datagrams).findings(record.KindHitBehindCover); len(found) > 0 {
		t.Errorf("unexpected %s", show(found[0]))
	}
}

func TestAPlantedDeniedHitGivesTheRewindError(t *testing.T) {
	s := exchange(100)
	s.at(s2c, 0).packet.Settings = &decode.Settings{TickRate: 50, PlayerEntity: 1, HasPlayerEntity: true}
	for id, round := range []int{20, 60, 90} {
		shot := &decode.Shot{Tick: int64(round), ViewTick: float64(990 + round), Target: 2, HasTarget: true, Seen: [3]float64{4, 0, 0}}
		s.at(c2s, round).packet.Events = []decode.Event{{ID: int64(id + 1), Name: "shoot", Shot: shot}}
	}
	missed := decode.Verdict{Shooter: 1, Tick: 20, Target: 2, ServerTick: 1020, TestedTick: 1012.5, Tested: [3]float64{4.5, 0, 0}, HasPositions: true}
	// The shot of round 60 gets only another shooter's verdict.
	for id, verdict := range []decode.Verdict{missed, {Shooter: 3, Tick: 60}, {Shooter: 1, Tick: 90, Result: decode.ShotTargetGone}} {
		s.at(s2c, int(verdict.Tick)).packet.Events = []decode.Event{{ID: int64(id + 1), Name: "miss", Verdict: &verdict}}
	}
	got := s.run(t)
	const want = "The shot of input 20 hit entity 2 on the shooter's screen and missed on the server, which rewound 150 ms, " +
		"50 ms short of the shooter's view; it had the target 0.5 units from where the shooter saw it."
	if f := only(t, all[*record.Finding](got)); f.Kind != record.KindHitDenied || *f.RewindError != 50 || f.Message != want {
		t.Errorf("%s", show(f))
	}
	shots := shotsByTick(got)
	if outcomes := fmt.Sprint(shots[20].Outcome, " ", shots[60].Outcome, " ", shots[90].Outcome); outcomes != "denied unknown target_gone" {
		t.Errorf("the outcomes are %s", outcomes)
	}
}

func TestShotsWithoutVerdictsAreBoundedAndAllWritten(t *testing.T) {
	const perPacket, rounds = 50, 20
	s := exchange(rounds)
	for id := range int64(perPacket * rounds) {
		events := &s.at(c2s, int(id/perPacket)).packet.Events
		*events = append(*events, decode.Event{ID: id + 1, Name: "shoot", Shot: &decode.Shot{Tick: id}})
	}
	got := s.run(t)
	if len(shotsByTick(got)) != perPacket*rounds || strings.Count(string(got.jsonLines()), `"outcome":"unknown"`) != perPacket*rounds {
		t.Errorf("%d shots", len(shotsByTick(got)))
	}
}
