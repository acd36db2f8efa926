package timeline

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

// roughGame has loss, reordering and duplicates, seen from the given side.
func roughGame(t *testing.T, tap game.Tap) *inspect.Capture {
	network := game.Network{
		Loss: 0.1, Burst: 3, Jitter: 40 * time.Millisecond, Duplicate: 0.02, Reorder: 0.05,
		Outages: []game.Outage{{Start: 5 * time.Second, Length: 2 * time.Second}},
	}
	return inspecttest.Play(t, game.Config{Seed: 3, Clients: 3, Duration: 40 * time.Second, Tap: tap, Network: network, ServerSeq: new(uint16(65_300))})
}

func forEachGame(t *testing.T, test func(t *testing.T, capture *inspect.Capture, conn *record.Connection)) {
	for name, capture := range map[string]*inspect.Capture{
		"server": roughGame(t, game.TapServer), "client": roughGame(t, game.TapClient),
		"quake3": inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, "quake3.pcap"))),
	} {
		t.Run(name, func(t *testing.T) { test(t, capture, capture.Overview().Connections[0]) })
	}
}

func straightPass[R record.Record](t *testing.T, capture *inspect.Capture, conn *record.Connection, kind record.Type) (all []R) {
	t.Helper()
	err := capture.Analyse(t.Context(), conn.Conn, []record.Type{kind}, func(rec record.Record) error {
		all = append(all, rec.(R))
		return nil
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("%d records of type %s: %v", len(all), kind, err)
	}
	return all
}

func load(t *testing.T, capture *inspect.Capture, conn *record.Connection, match func(record.Record) bool) *Index {
	t.Helper()
	index := New(conn, capture.Game(conn.Conn).Protocol.Traits().SparseTicks, true)
	for loader, done := NewLoader(capture, conn, match), false; !done; {
		batch, err := loader.Next(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		index.Add(batch)
		done = batch.Done
	}
	return index
}

func TestEveryInputHasAColumnOfItsOwn(t *testing.T) {
	forEachGame(t, func(t *testing.T, capture *inspect.Capture, conn *record.Connection) {
		index := load(t, capture, conn, nil)
		captured := map[decode.InputID]*Tick{}
		for i := range index.Ticks {
			tick := &index.Ticks[i]
			if i > 0 && (tick.Column <= index.Ticks[i-1].Column || tick.Time <= index.Ticks[i-1].Time) {
				t.Fatalf("tick %d does not come after the one before it", tick.Tick)
			}
			if index.ColumnAt(tick.Time) != tick.Column || index.TickAt(tick.Column) != tick {
				t.Fatalf("tick %d is not found at its own time and column", tick.Tick)
			}
			if tick.Captured() {
				captured[tick.id()] = tick
			}
		}
		inputs := straightPass[*record.Input](t, capture, conn, record.TypeInput)
		for _, in := range inputs {
			tick := captured[decode.InputID{Epoch: in.Epoch, Tick: in.Tick, Ordinal: in.Ordinal}]
			if tick == nil || tick.Fate() != in.Fate || tick.Frame != in.Frame || asJSON(t, index.Values(tick)) != asJSON(t, in.Fields) {
				t.Fatalf("input %d is indexed as %+v", in.Tick, tick)
			}
		}
		if len(captured) != len(inputs) {
			t.Errorf("%d ticks for %d inputs", len(captured), len(inputs))
		}
	})
}

func TestCellsAddUpAtEveryZoom(t *testing.T) {
	forEachGame(t, func(t *testing.T, capture *inspect.Capture, conn *record.Connection) {
		index := load(t, capture, conn, nil)
		type sums struct{ inputs, bytes, snapshots, events int }
		want := sums{
			inputs:    len(straightPass[*record.Input](t, capture, conn, record.TypeInput)),
			snapshots: len(straightPass[*record.Snapshot](t, capture, conn, record.TypeSnapshot)),
			events:    len(straightPass[*record.Event](t, capture, conn, record.TypeEvent)),
		}
		for _, p := range straightPass[*record.Packet](t, capture, conn, record.TypePacket) {
			want.bytes += p.Size
		}
		first, last := index.Columns()
		for _, zoom := range []int{1, 2, 7, 100, last - first + 1} {
			var got sums
			for _, c := range index.Cells(first, zoom, (last-first)/zoom+1) {
				got = sums{got.inputs + c.Inputs, got.bytes + c.Traffic[0].Bytes + c.Traffic[1].Bytes, got.snapshots + c.Snapshots, got.events + c.EventsSent}
			}
			if got != want {
				t.Errorf("at zoom %d the cells hold %+v, want %+v", zoom, got, want)
			}
		}
	})
}

func TestBlocksGiveWhatTheirItemsDo(t *testing.T) {
	forEachGame(t, func(t *testing.T, capture *inspect.Capture, conn *record.Connection) {
		index := load(t, capture, conn, func(rec record.Record) bool { return rec.(record.Located).Head().Frame%500 == 0 })
		for _, drop := range []float64{0, 7} {
			if drop > 0 {
				index.DropBefore(drop)
			}
			first, last := index.Columns()
			for _, got := range index.Cells(first, 150, (last-first)/150) {
				want := Cell{RTT: math.NaN()}
				index.sumTicks(&want, index.Ticks[index.TickFrom(first):index.TickFrom(first+150)])
				want.sumPackets(index.Packets[index.PacketFrom(got.From):index.PacketFrom(got.To)])
				want.sumSnapshots(index.Snapshots[index.SnapshotFrom(got.From):index.SnapshotFrom(got.To)])
				got.From, got.To = 0, 0
				got.Held, got.Values = 0, nil
				got.EventsSent, got.EventsAcked = 0, 0
				got.EventWaits = false
				if fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("from column %d the cell is\n%+v, want\n%+v", first, got, want)
				}
				first += 150
			}
		}
	})
}

func TestAWideCellShowsItsWorst(t *testing.T) {
	capture := inspecttest.Play(t, game.Config{Scenario: "outage", Duration: 12 * time.Second, Tap: game.TapClient})
	index := load(t, capture, capture.Overview().Connections[0], nil)
	first, last := index.Columns()
	if cell := index.Cells(first, last-first+1, 1)[0]; cell.InputFate() != record.InputLost || !cell.Traffic[decode.ClientToServer].Fate().Lost() {
		t.Errorf("the whole connection shows as %s and %s", cell.InputFate(), cell.Traffic[decode.ClientToServer].Fate())
	}
	lost := inspecttest.Finding(t, capture, record.KindInputLost)
	if from, to := index.Span(lost); index.TickAt(from).Tick != *lost.Tick || index.TickAt(to).Tick != *lost.EndTick {
		t.Errorf("ticks %d-%d span columns %d-%d", *lost.Tick, *lost.EndTick, from, to)
	}
}

func TestMatchesAreVisitedBothWays(t *testing.T) {
	capture := roughGame(t, game.TapServer)
	index := load(t, capture, capture.Overview().Connections[0], func(rec record.Record) bool {
		input, ok := rec.(*record.Input)
		return ok && input.Fate == record.InputRecovered
	})
	first, last := index.Columns()
	for forward, column := range map[bool]int{true: first - 1, false: last + 1} {
		visited := 0
		for time, ok := index.NextMatch(column, forward); ok; time, ok = index.NextMatch(column, forward) {
			column = index.ColumnAt(time)
			if index.TickAt(column).Fate() != record.InputRecovered {
				t.Fatalf("column %d does not match", column)
			}
			visited++
		}
		if visited == 0 || visited != index.Matches {
			t.Errorf("forward %v visits %d of %d matches", forward, visited, index.Matches)
		}
	}
}

func TestDroppingThePastKeepsTheRest(t *testing.T) {
	forEachGame(t, func(t *testing.T, capture *inspect.Capture, conn *record.Connection) {
		whole, rest := load(t, capture, conn, nil), load(t, capture, conn, nil)
		rest.DropBefore(15)
		if start := rest.Extent().Min; start < 15 || start > 15.5 {
			t.Errorf("the rest starts at %v", start)
		}
		for i := range rest.Ticks {
			kept := &rest.Ticks[i]
			if was := whole.TickAt(kept.Column); was.id() != kept.id() || asJSON(t, whole.Values(was)) != asJSON(t, rest.Values(kept)) {
				t.Fatalf("tick %d has changed", kept.Tick)
			}
		}
	})
}

func indexOfInputs(ticksAndTimes ...[2]float64) *Index {
	conn := &record.Connection{TickRate: 10}
	index, batch := New(conn, false, true), &Batch{}
	for i, in := range ticksAndTimes {
		batch.add(&record.Input{Header: record.Header{Frame: int64(i + 1), Time: in[1]}, Tick: int64(in[0]), Fate: record.InputDelivered}, false, conn.Server)
	}
	index.Add(batch)
	return index
}

func TestAxis(t *testing.T) {
	for name, c := range map[string]struct {
		inputs [][2]float64
		last   int
	}{
		"jitter is no gap":          {[][2]float64{{1, 0}, {2, 0.3}, {3, 0.31}}, 2},
		"missing ticks are a gap":   {[][2]float64{{1, 0}, {8, 0.7}}, 7},
		"a pause is a gap":          {[][2]float64{{1, 0}, {2, 2.15}}, 21},
		"ticks that start again":    {[][2]float64{{1, 0}, {2, 0.1}, {1, 0.2}, {2, 0.3}}, 3},
		"a late input goes between": {[][2]float64{{1, 0}, {3, 0.2}, {2, 0.21}}, 2},
		"an absurd tick is a step":  {[][2]float64{{1, 0}, {1e15, 0.1}}, 1},
	} {
		index := indexOfInputs(c.inputs...)
		if last := index.Ticks[len(index.Ticks)-1]; last.Column != c.last || len(index.Ticks) != len(c.inputs) || math.IsNaN(last.Time) {
			t.Errorf("%s: the last of %d ticks is in column %d, want %d", name, len(index.Ticks), last.Column, c.last)
		}
	}
}

func TestShotsAndScoresLandOnTheirTicksInAnyOrder(t *testing.T) {
	index, batch := indexOfInputs([2]float64{1, 0}, [2]float64{2, 0.1}), &Batch{}
	for _, rec := range []record.Record{
		&record.Shot{Header: record.Header{Time: 0.1}, Tick: 2, Outcome: record.ShotDenied},
		&record.Shot{Header: record.Header{Time: 0.2}, Tick: 3, Outcome: record.ShotHit},
		&record.Replay{Header: record.Header{Time: 0.3}, Tick: 3, Tamper: &record.Tamper{Score: 40}},
		&record.Input{Header: record.Header{Frame: 3, Time: 0.2}, Tick: 3, Fate: record.InputDelivered},
	} {
		batch.add(rec, false, record.Connection{}.Server)
	}
	index.Add(batch)
	if len(index.Ticks) != 3 || index.NextShot(1, true).Tick != 3 || index.NextShot(2, false).Tick != 2 || index.NextShot(1, false) != nil {
		t.Errorf("the ticks are %+v", index.Ticks)
	}
	if cell := index.Cells(0, 3, 1)[0]; cell.ShotOutcome() != record.ShotDenied || cell.Tamper != 40 {
		t.Errorf("the cell is %+v", cell)
	}
}
