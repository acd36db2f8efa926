package timeline

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
)

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// stateOf leaves out what only the dissector adds to a snapshot.
func stateOf(t *testing.T, snapshot *record.Snapshot) string {
	state := *snapshot
	state.Header, state.Seq = record.Header{}, nil
	return asJSON(t, state)
}

func TestSeekingGivesWhatAStraightPassDoes(t *testing.T) {
	forEachGame(t, func(t *testing.T, capture *inspect.Capture, conn *record.Connection) {
		snapshots := straightPass[*record.Snapshot](t, capture, conn, record.TypeSnapshot)
		seeker := NewSeeker(capture, conn.Conn)

		random := rand.New(rand.NewPCG(1, 2))
		for _, i := range random.Perm(len(snapshots))[:150] {
			want := snapshots[i]
			detail, err := seeker.Detail(t.Context(), want.Frame)
			if err != nil || len(detail.States) != 1 {
				t.Fatalf("frame %d: %+v, %v", want.Frame, detail, err)
			}
			if got := detail.States[0]; stateOf(t, got.Snapshot) != stateOf(t, want) {
				t.Fatalf("frame %d is\n%s\nwant\n%s", want.Frame, stateOf(t, got.Snapshot), stateOf(t, want))
			} else if want.BaselineTick != nil && got.Baseline.Tick != *want.BaselineTick {
				t.Fatalf("frame %d has the baseline %d, want %d", want.Frame, got.Baseline.Tick, *want.BaselineTick)
			}
		}
		if n := len(seeker.checkpoints); n < 2 || n > maxCheckpoints {
			t.Errorf("%d checkpoints", n)
		}
	})
}

func TestSnapshotsOfAStretch(t *testing.T) {
	forEachGame(t, func(t *testing.T, capture *inspect.Capture, conn *record.Connection) {
		all := straightPass[*record.Snapshot](t, capture, conn, record.TypeSnapshot)
		index, seeker := load(t, capture, conn, nil), NewSeeker(capture, conn.Conn)
		for _, from := range []float64{25, 3, 6.5, 24} {
			stretch := index.Stretch(from, from+1)
			got, err := seeker.Snapshots(t.Context(), stretch.First, stretch.Last)
			if err != nil {
				t.Fatal(err)
			}
			arrivedBefore := 0
			for _, s := range got {
				if s.Time < from && !stretch.Lost[s.Frame] {
					arrivedBefore++
				}
			}
			if arrivedBefore < 2 {
				t.Errorf("%d snapshots reached the client before %v s, want 2", arrivedBefore, from)
			}
			for _, want := range all {
				i := slices.IndexFunc(got, func(s *record.Snapshot) bool { return s.Frame == want.Frame && s.Time == want.Time })
				if want.Time >= from && want.Time <= from+1 && (i < 0 || stateOf(t, got[i]) != stateOf(t, want)) {
					t.Fatalf("the snapshot of frame %d is missing or differs", want.Frame)
				}
			}
		}
	})
}

func TestSeekingAFrameThatIsNotThere(t *testing.T) {
	capture := roughGame(t, game.TapServer)
	connections := capture.Overview().Connections
	seeker := NewSeeker(capture, connections[0].Conn)
	for _, frame := range []int64{connections[1].Frame, connections[0].LastFrame + 1} {
		if _, err := seeker.Detail(t.Context(), frame); !errors.Is(err, ErrNoBytes) {
			t.Errorf("frame %d gives %v", frame, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := seeker.Detail(ctx, connections[0].LastFrame); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled seek gives %v", err)
	}
}
