package dissect_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

// The checks in this file hold for any capture, however damaged: whatever the
// analysis of one connection states must be what the truth log says.

type numbered struct {
	dir decode.Direction
	id  int64
}

func checkAgainstTruth(t *testing.T, config *game.Config, got, truth records) {
	t.Helper()
	checkPackets(t, got, truth)
	checkInputs(t, got, truth)
	checkEvents(t, got, truth)
	checkSnapshots(t, got, truth)
	checkFindings(t, got, truth)
	checkShots(t, got, truth)
	if !cheats(config, got[0].(record.Located).Head().Client) {
		checkHonest(t, got, truth)
		for _, f := range got.findings(record.KindClockDrift) {
			t.Fatalf("false %s", show(f))
		}
	}
}

func packetsBySeq(r records) map[numbered]*record.Packet {
	packets := map[numbered]*record.Packet{}
	for _, p := range all[*record.Packet](r) {
		if p.Seq != nil {
			packets[numbered{p.Dir, int64(*p.Seq)}] = p
		}
	}
	return packets
}

func checkPackets(t *testing.T, got, truth records) {
	t.Helper()
	sent := packetsBySeq(truth)
	for key, p := range packetsBySeq(got) {
		want := sent[key]
		if want == nil || p.Fate.Arrived() && !want.Fate.Arrived() || p.Fate.Lost() && want.Fate.Arrived() {
			t.Fatalf("packet %s\ntruth  %+v", show(p), want)
		}
	}
}

func inputsByTick(r records) map[int64]*record.Input {
	inputs := map[int64]*record.Input{}
	for _, in := range all[*record.Input](r) {
		inputs[in.Tick] = in
	}
	return inputs
}

func checkInputs(t *testing.T, got, truth records) {
	t.Helper()
	made := inputsByTick(truth)
	if len(inputsByTick(got)) != len(all[*record.Input](got)) {
		t.Fatal("an input has two records")
	}
	for _, in := range all[*record.Input](got) {
		want := made[in.Tick]
		reached := want.Fate != record.InputLost && want.Fate != record.InputUnknown
		sameFate := in.Fate == want.Fate || in.Fate == record.InputUnknown || in.Fate == record.InputArrived && reached
		sameValues := *in.Buttons == *want.Buttons && slices.Equal(in.Keys, want.Keys) && slices.Equal(in.Fields.Raw, want.Fields.Raw)
		if !sameFate || !sameValues && !want.Conflict || in.Late && !want.Late || in.Conflict && !want.Conflict {
			t.Fatalf("input %s\ntruth %s", show(in), show(want))
		}
	}
}

func eventsByID(r records) map[numbered]*record.Event {
	events := map[numbered]*record.Event{}
	for _, e := range all[*record.Event](r) {
		events[numbered{e.Dir, e.ID}] = e
	}
	return events
}

func checkEvents(t *testing.T, got, truth records) {
	t.Helper()
	raised := eventsByID(truth)
	if len(eventsByID(got)) != len(all[*record.Event](got)) {
		t.Fatal("an event has two records")
	}
	for key, e := range eventsByID(got) {
		want := raised[key]
		if e.Name != want.Name || !reflect.DeepEqual(e.Text, want.Text) || !sameKnownValues(e.Fields, want.Fields) {
			t.Fatalf("event %s\ntruth %s", show(e), show(want))
		}
	}
}

func sameKnownValues(got, want decode.Fields) bool {
	for i, raw := range got.Raw {
		if got.Known(i) && (raw != want.Raw[i] || got.TextAt(i) != want.TextAt(i)) {
			return false
		}
	}
	return len(got.Raw) == len(want.Raw)
}

func checkSnapshots(t *testing.T, got, truth records) {
	t.Helper()
	sent := map[int64]*record.Snapshot{}
	for _, s := range all[*record.Snapshot](truth) {
		sent[s.Tick] = s
	}
	for _, s := range all[*record.Snapshot](got) {
		want := sent[s.Tick]
		same := *s.LastInput == *want.LastInput && reflect.DeepEqual(s.Baseline, want.Baseline) &&
			sameKnownValues(s.Player.Fields, want.Player.Fields)
		for _, e := range s.Entities {
			i := slices.IndexFunc(want.Entities, func(other record.Entity) bool { return other.ID == e.ID })
			same = same && i >= 0 && sameKnownValues(e.Fields, want.Entities[i].Fields) &&
				(e.Pos == nil && !s.Complete || *e.Pos == *want.Entities[i].Pos)
		}
		if !same || s.Complete && (len(s.Entities) != len(want.Entities) || *s.Player.Pos != *want.Player.Pos) {
			t.Fatalf("snapshot %s\ntruth    %s", show(s), show(want))
		}
	}
}

// ticksOf returns every tick that the findings of a kind cover.
func ticksOf(r records, kind record.Kind) map[int64]bool {
	ticks := map[int64]bool{}
	for _, f := range r.findings(kind) {
		for tick := *f.Tick; tick <= *f.EndTick; tick++ {
			ticks[tick] = true
		}
	}
	return ticks
}

func checkFindings(t *testing.T, got, truth records) {
	t.Helper()
	for _, f := range got.findings(record.KindAckInvalid, record.KindBaselineInvalid, record.KindMalformed) {
		t.Fatalf("false accusation: %s", show(f))
	}
	for _, kind := range []record.Kind{record.KindInputLost, record.KindHistoryConflict} {
		happened := ticksOf(truth, kind)
		for _, tick := range slices.Sorted(maps.Keys(ticksOf(got, kind))) {
			if !happened[tick] {
				t.Fatalf("false %s at tick %d: %s", kind, tick, show(got.findings(kind)[0]))
			}
		}
	}
	for _, f := range got.findings(record.KindServerStall, record.KindServerSlow, record.KindInputLate, record.KindInputBacklog) {
		if len(truth.findings(f.Kind)) == 0 {
			t.Fatalf("false %s", show(f))
		}
	}
	planted := truth.findings(record.KindDesync)
	for i, f := range got.findings(record.KindDesync) {
		if i >= len(planted) || *f.Tick < *planted[i].Tick || f.Count != 1 {
			t.Fatalf("false desync: %s", show(f))
		}
	}
	for _, f := range all[*record.Finding](got) {
		if f.Cause != 0 && !slices.ContainsFunc(all[*record.Finding](got), func(cause *record.Finding) bool { return cause.ID == f.Cause }) {
			t.Fatalf("the cause is not among the findings: %s", show(f))
		}
	}
}
