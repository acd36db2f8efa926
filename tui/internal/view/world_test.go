package view

import (
	"math"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

// settle runs a view's jobs, and those that follow from them, as the model would.
func settle(s *session.Session, v View) {
	var run func(cmd tea.Cmd)
	run = func(cmd tea.Cmd) {
		switch msg := cmd().(type) {
		case tea.BatchMsg:
			for _, cmd := range msg {
				run(cmd)
			}
		case session.Finished:
			msg()
		}
	}
	for {
		s.Poll()
		s.SettleCursor()
		if s.Conn != nil {
			v.Prepare(s)
			s.LoadConnection()
			v.Draw(s, screen.New(80, 24).Area())
		}
		cmd := s.TakeCommands()
		if cmd == nil {
			return
		}
		run(cmd)
	}
}

func TestTheDelayMovesInterpolationAlone(t *testing.T) {
	for name, capture := range map[string]*inspect.Capture{
		"reference": inspecttest.Play(t, game.Config{Scenario: "wifi", Seed: 1, Clients: 3, Duration: 12 * time.Second}),
		"quake3":    inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, "quake3.pcap"))),
	} {
		t.Run(name, func(t *testing.T) {
			s, v := session.New(t.Context(), capture), newWorldView()
			settle(s, v)
			s.MoveTo(8, 0)
			v.Act(s, keymap.ToggleSmoothing)
			settle(s, v)
			before := drawnAsInFull(t, s, v)
			for range 5 {
				v.Act(s, keymap.LongerDelay)
			}
			settle(s, v)
			after := drawnAsInFull(t, s, v)
			if after.Interpolated.Distance(*before.Interpolated) == 0 || after.Extrapolated.Distance(*before.Extrapolated) > 0.01 {
				t.Errorf("drawn at %v and %v, and then at %v and %v", before.Interpolated, before.Extrapolated, after.Interpolated, after.Extrapolated)
			}
		})
	}
}

// drawnAsInFull returns the chosen entity, which must be drawn about as it is
// given the records of a straight pass.
func drawnAsInFull(t *testing.T, s *session.Session, v *worldView) smoothing.Drawn {
	t.Helper()
	request, got := v.overlay.smoothed.Key.request, *v.chosenDrawn(s)
	lost := map[int64]bool{}
	var around []smoothing.Sighting
	err := s.Capture.Analyse(t.Context(), s.Conn.Conn, []record.Type{record.TypePacket, record.TypeSnapshot}, func(rec record.Record) error {
		switch rec := rec.(type) {
		case *record.Packet:
			if rec.Captured && rec.Fate.Lost() {
				lost[rec.Frame] = true
			}
		case *record.Snapshot:
			if math.Abs(rec.Time-request.Now) < 3 {
				around = append(around, smoothing.Sighting{Snapshot: rec})
			}
		}
		return nil
	})
	if err != nil || len(around) == 0 {
		t.Fatalf("%d snapshots: %v", len(around), err)
	}
	for i := range around {
		around[i].Lost = lost[around[i].Snapshot.Frame]
	}
	want := (&timeline.Smoothed{Entities: smoothing.Draw(request.Timing, request.Delay, request.Now, around)}).Find(got.ID)
	// More snapshots set the server's clock a little differently.
	slack := want.Server.Distance(*want.Interpolated) / 10
	if got.Interpolated.Distance(*want.Interpolated) > slack || got.Extrapolated.Distance(*want.Extrapolated) > slack {
		t.Errorf("drawn at %v and %v, want %v and %v", got.Interpolated, got.Extrapolated, want.Interpolated, want.Extrapolated)
	}
	return got
}

func TestTheScaleBarCountsItsUnits(t *testing.T) {
	for scale, want := range map[float64]string{0.3: " 1 unit", 0.6: " 2 units"} {
		if got := (plot{camera: camera{scale: scale}}).scaleBar(""); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCoordinatesRoundAsFieldsDo(t *testing.T) {
	if got, want := strings.TrimSpace(coordinate(21.3125)), words.Quantity(21.3125, ""); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
