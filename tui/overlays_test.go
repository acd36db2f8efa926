package tui

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/smoothing"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/view"
)

// plotHas fails unless each mark is in the World view's plot, above its legend.
func (d *driver) plotHas(marks string) {
	d.Helper()
	var plot strings.Builder
	for _, line := range strings.Split(d.text(), "\n")[4:d.find("├─").Y] {
		plot.WriteString(strings.Split(line, "│")[1])
	}
	for _, mark := range marks {
		if !strings.ContainsRune(plot.String(), mark) {
			d.Fatalf("no %c in the plot:\n%s", mark, d.text())
		}
	}
}

func TestTamperLaneRisesPastTheThreshold(t *testing.T) {
	capture := scenario(t, "teleport")
	cheat := inspecttest.Finding(t, capture, record.KindTamper)
	replays := records[*record.Replay](t, capture, cheat.Conn, record.TypeReplay)
	failed := replays[slices.IndexFunc(replays, func(r *record.Replay) bool { return r.Tamper != nil && len(r.Tamper.Failed) > 0 })]
	atBothSizes(t, capture, func(d *driver) {
		d.enter("2 :", "t%d", failed.Tick)
		d.shows(fmt.Sprintf("tamper score %.1f", failed.Tamper.Score), string(failed.Tamper.Failed[0].Check)+": ")
		if d.keys("z"); !strings.HasSuffix(d.lane("tamper"), "!") {
			d.Errorf("the cheater's lane does not end over the threshold:\n%s", d.text())
		}
		if d.keys("]"); strings.Trim(d.lane("tamper"), " •") != "" {
			d.Errorf("an honest client has a score:\n%s", d.text())
		}
	})
}

func TestEachShotShowsItsRewindAndItsTarget(t *testing.T) {
	capture := scenario(t, "pointblank")
	denied := inspecttest.Finding(t, capture, record.KindHitDenied)
	shots := records[*record.Shot](t, capture, denied.Conn, record.TypeShot)
	atBothSizes(t, capture, func(d *driver) {
		if d.enter("2 :", "#%d", denied.ID); !strings.Contains(d.lane("shots"), "D") {
			d.Errorf("no denied shot in the lane:\n%s", d.text())
		}
		d.keys("g 5")
		for _, shot := range shots {
			d.keys("t")
			d.shows(fmt.Sprintf("shot %d: ", shot.Tick))
			if shot.Outcome == record.ShotDenied {
				d.shows(fmt.Sprintf("on screen only; rewound %.0f ms", *shot.Rewind), "seen at "+view.PositionText(shot.SeenPos),
					"was "+view.DistanceText(shot.TargetPos.Distance(*shot.SeenPos), "m")+" away")
				d.plotHas("VTX")
			}
		}
		d.keys("t")
		d.shows("No more shots")
	})
}

func TestAHitBehindCoverLeadsToTheShot(t *testing.T) {
	capture := scenario(t, "firefight")
	hit := inspecttest.Finding(t, capture, record.KindHitBehindCover)
	atBothSizes(t, capture, func(d *driver) {
		d.enter("5 :", "#%d", hit.ID)
		d.keys("t")
		if shot := d.Tick().Shot; d.Conn.Conn != hit.Others[0] || shot == nil || !slices.Contains(hit.Frames, shot.Frame) {
			d.Fatalf("this is not the shot:\n%s", d.text())
		}
		d.plotHas("VTX")
	})
}

func TestSmoothingDrawsBothMethodsWithAnAdjustableDelay(t *testing.T) {
	for name, capture := range map[string]*inspect.Capture{"reference": scenario(t, "wifi"), "quake3": sample(t, "quake3.pcap")} {
		t.Run(name, func(t *testing.T) {
			atBothSizes(t, capture, func(d *driver) {
				d.enter("5 :", "8s")
				d.keys("i")
				d.shows("(delay 100 ms): entity", "ms ahead: entity")
				d.plotHas("IE●")
				before := drawnAsInFull(d)
				d.keys("> > > > >")
				d.shows("(delay 150 ms)")
				if after := drawnAsInFull(d); after.Interpolated.Distance(*before.Interpolated) == 0 || after.Extrapolated.Distance(*before.Extrapolated) > 0.01 {
					d.Errorf("the delay must move interpolation alone:\n%s", d.text())
				}
				d.keys(strings.Repeat("< ", 20))
				d.shows("(delay 0 ms)")
				d.keys("i")
				d.lacks("interpolated")
			})
		})
	}
}

// drawnAsInFull returns the chosen entity, which must be drawn about as it is
// given the records of a straight pass.
func drawnAsInFull(d *driver) smoothing.Drawn {
	d.Helper()
	world := d.views[session.WorldID].(*view.WorldView)
	key, got := world.Overlay.Scene.Key, *world.ChosenDrawn(&d.Session)
	lost := map[int64]bool{}
	for _, p := range records[*record.Packet](d, d.Capture, d.Conn.Conn, record.TypePacket) {
		lost[p.Frame] = lost[p.Frame] || p.Captured && p.Fate.Lost()
	}
	var around []smoothing.Sighting
	for _, s := range records[*record.Snapshot](d, d.Capture, d.Conn.Conn, record.TypeSnapshot) {
		if math.Abs(s.Time-key.Now) < 3 {
			around = append(around, smoothing.Sighting{Snapshot: s, Lost: lost[s.Frame]})
		}
	}
	want := (&view.DrawnScene{Entities: smoothing.Draw(key.Timing, key.Delay, key.Now, around)}).Find(got.ID)
	// More snapshots set the server's clock a little differently.
	slack := want.Server.Distance(*want.Interpolated) / 10
	if got.Interpolated.Distance(*want.Interpolated) > slack || got.Extrapolated.Distance(*want.Extrapolated) > slack {
		d.Errorf("drawn at %v and %v, want %v and %v", got.Interpolated, got.Extrapolated, want.Interpolated, want.Extrapolated)
	}
	return got
}
