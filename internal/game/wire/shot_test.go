package wire

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/game/sim"
)

func TestShotsVerdictsAndCorrectionsSurviveTheWire(t *testing.T) {
	test := Test{ServerTick: 90, View: 80*ViewTick + 7, Pos: sim.Vec{1, -2, 3}, Now: sim.Vec{-4, 5, 6}}
	shot := Shot{Shooter: 1, Tick: 2, View: 300, Mode: ViewExtrapolated, Target: 3, Seen: sim.Body{Pos: test.Now, Template: 1}, Eye: test.Pos, Yaw: 1 << 31, Pitch: -9}
	hit := Hit{Victim: 3, Shooter: 1, Shot: 2, Test: test, Damage: 25, Push: sim.Vec{7, -8, 9}}
	miss := Miss{Shooter: 1, Shot: 2, Target: 3, Reason: MissGone, Test: test}
	player, sent := samplePlayer.Player(), sampleSnapshot()
	sent.Events = []Event{shot.Event(), hit.Event(), miss.Event(), Correction(1, &player)}
	sent.Events[0].ID = 1

	var packet Packet
	if err := packet.Parse(s2c, datagram(s2c, KindSnapshot, sent.Append(nil)), nil); err != nil {
		t.Fatal(err)
	}
	got := packet.Snapshot.Events
	var corrected sim.Player
	if got[3].ApplyTo(&corrected, nil); got[0].Shot() != shot || got[1].Hit() != hit || got[2].Miss() != miss || corrected != player {
		t.Errorf("got %+v", got)
	}
}

func TestEveryEventIsDocumentedWithItsValuesInOrder(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/protocols/reference-wire-format.md")
	if err != nil {
		t.Fatal(err)
	}
	for kind := EventChat; kind < EventCorrect; kind++ {
		var names []string
		for _, field := range eventKinds[kind].layout.Fields {
			if field.Kind == decode.KindInt {
				field.Name = "*" + field.Name + "*"
			}
			names = append(names, field.Name)
		}
		sender := map[bool]string{true: "either", false: "server"}[eventKinds[kind].fromClient]
		if row := fmt.Sprintf("| %d | %s | %s | %s", kind, kind, sender, strings.Join(names, ", ")); !strings.Contains(string(doc), row) {
			t.Errorf("the table lacks %s", row)
		}
	}
}

func TestInterpolateGlidesButNotAcrossARespawn(t *testing.T) {
	at := func(id int64, x int32) Entity { return Entity{ID: id, Values: [EntityWidth]int32{x}} }
	older := Frame{Tick: 10, Entities: []Entity{at(1, 100), at(2, 100), at(3, 100)}}
	newer := Frame{Tick: 12, Entities: []Entity{at(1, 500), at(3, 100+maxGlide+1), at(4, 0)}}
	got := Interpolate(nil, older, newer, older.Time()+ViewTick/2)
	if len(got) != 3 || got[0] != at(1, 200) || got[1] != at(2, 100) || got[2] != at(3, 100) {
		t.Errorf("got %v", got)
	}
}
