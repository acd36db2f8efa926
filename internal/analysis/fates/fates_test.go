package fates

import (
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
)

func TestCounts(t *testing.T) {
	inputs := []*record.Input{{Fate: record.InputLost}, {Fate: record.InputRecovered}, {Fate: record.InputLost}}
	packets := []*record.Packet{
		{Fate: record.PacketDelivered}, {Fate: record.PacketUncaptured}, {Fate: record.PacketLostBefore},
		{Fate: record.PacketMissing}, {Fate: record.PacketUnknown},
	}
	traffic := &record.Traffic{Duplicates: 4, Fates: &record.PacketCounts{LostBefore: 1, Missing: 1}}
	for _, test := range []struct{ got, want string }{
		{InputsByName(&record.InputCounts{Recovered: 1, Lost: 2}), "1 recovered, 2 lost"},
		{InputsInProse(inputs), "1 recovered from a later packet's history and 2 lost"},
		{PacketTrouble(&record.Traffic{}), ""},
		{PacketTrouble(traffic), "2 lost, 4 seen twice"},
		{PacketsInProse(packets), "2 acked, 1 lost, 1 missing from the capture and 1 not covered by an ack"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}

func TestTheRouteOfACapturedInput(t *testing.T) {
	tick := &timeline.Tick{Frame: 7, LastFrame: 9, Sends: 3}
	for fate, want := range map[record.InputFate]string{
		record.InputDelivered: "frame 7, its first packet",
		record.InputRecovered: "from the history in frames 7-9",
		record.InputArrived:   "by which packet is not known; in frames 7-9",
		record.InputLost:      "sent in frames 7-9, none arrived",
		record.InputUnknown:   "sent in frames 7-9, and no ack tells",
	} {
		if got := route(fate, tick); got != want {
			t.Errorf("%s: got %q, want %q", fate, got, want)
		}
	}
	got := OfCaptured(&timeline.Tick{Frame: 7, Sends: 1, Inferred: true, Late: true})
	if want := "sent in frame 7, and no ack tells (inferred); too late to be used"; got.How != want {
		t.Errorf("got %q, want %q", got.How, want)
	}
}

func TestOnlyAFindingSaysThatAnUncapturedInputWasLost(t *testing.T) {
	findings := []timeline.PlacedFinding{
		{Finding: &record.Finding{Kind: record.KindInputLost}, First: 3, Last: 5},
		{Finding: &record.Finding{Kind: record.KindDesync}, First: 6, Last: 6},
	}
	for _, test := range []struct {
		column  int
		pending bool
		want    Input
	}{
		{5, false, Input{record.InputLost, "no captured packet carries it"}},
		{6, false, Input{record.InputUnknown, "no captured packet carries it"}},
		{7, true, Input{record.InputUnknown, "not settled so far"}},
	} {
		if got := OfUncaptured(&timeline.Tick{Column: test.column}, findings, test.pending); got != test.want {
			t.Errorf("column %d: got %v, want %v", test.column, got, test.want)
		}
	}
}

func TestShots(t *testing.T) {
	aimedAt, victim := new(int64(3)), new(int64(4))
	for _, test := range []struct {
		shot            record.Shot
		verdict, rewind string
	}{
		{record.Shot{Outcome: record.ShotHit, Target: aimedAt, Victim: victim}, "hit entity 4", ""},
		{record.Shot{Outcome: record.ShotDenied, Target: aimedAt, RewindError: new(33.3)}, "hit entity 3 on screen only", "33 ms too little"},
		{record.Shot{Outcome: record.ShotMiss, RewindError: new(-20.0)}, "missed, also on screen", "20 ms too much"},
		{record.Shot{Outcome: record.ShotTargetGone, RewindError: new(0.9)}, "its target was gone by then", ""},
		{record.Shot{Outcome: record.ShotRefused}, "refused by the server", ""},
		{record.Shot{Outcome: record.ShotUnknown}, "no verdict in the capture", ""},
	} {
		if verdict, rewind := OfShot(&test.shot), RewindError(&test.shot); verdict != test.verdict || rewind != test.rewind {
			t.Errorf("got %q and %q, want %q and %q", verdict, rewind, test.verdict, test.rewind)
		}
	}
}
