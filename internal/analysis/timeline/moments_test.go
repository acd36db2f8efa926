package timeline

import (
	"reflect"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
)

// threeTicks has a tick a second, each applied by a snapshot half a second later.
// The input of tick 2 was lost, and the player is at x = tick.
func threeTicks() *Index {
	batch := &Batch{}
	for tick := int64(1); tick <= 3; tick++ {
		input := &record.Input{Header: record.Header{Time: float64(tick), Frame: 10 * tick}, Tick: tick, Fate: record.InputDelivered}
		if tick == 2 {
			input.Fate = record.InputLost
		}
		batch.ticks = append(batch.ticks, tickRecord{input: input})
		batch.snapshots = append(batch.snapshots, Snapshot{
			Time: float64(tick) + 0.5, Frame: 10*tick + 5, LastInput: tick, HasLastInput: true, Pos: &record.Position{float64(tick)},
		})
	}
	index := New(&record.Connection{TickRate: 1}, false, true)
	index.Add(batch)
	return index
}

func TestTheSnapshotThatGoesWithAMoment(t *testing.T) {
	index := threeTicks()
	for _, test := range []struct {
		name        string
		time        float64
		frame, want int64
	}{
		{"before all, the first", -5, 0, 15},
		{"a delivered input's is the one that applies it", 3, 0, 35},
		{"a lost input's is the newest by then", 2, 0, 15},
		{"a frame's is its own", 3, 25, 25},
		{"after all, the last", 9, 0, 35},
	} {
		if got := index.SnapshotFor(test.time, test.frame).Frame; got != test.want {
			t.Errorf("%s: got frame %d, want %d", test.name, got, test.want)
		}
	}
}

func TestWherePlayStartsAndEnds(t *testing.T) {
	index := threeTicks()
	if start, newest := index.StartOfPlay(), index.Newest(0); start != 1.5 || newest != 3 {
		t.Errorf("play starts at %v, and the newest input is at %v", start, newest)
	}
	index.Add(&Batch{packets: []Packet{{Time: 9}}})
	if newest := index.Newest(0); newest != 9 {
		t.Errorf("long after the last input, the newest time is %v", newest)
	}
}

func TestWithoutReplaySnapshotsGiveTheServersTrail(t *testing.T) {
	got := threeTicks().PlayerTrails(3, 0, 1)
	want := PlayerTrails{Server: Trail{Path: []record.Position{{2}, {3}}, Now: &record.Position{3}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
