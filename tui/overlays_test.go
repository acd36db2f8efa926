package tui

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
	"github.com/tickscope/tickscope/internal/text/words"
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
		d.keys("z")
		if !strings.HasSuffix(d.lane("tamper"), "!") {
			d.Errorf("the cheater's lane does not end over the threshold:\n%s", d.text())
		}
		d.keys("]")
		if strings.Trim(d.lane("tamper"), " •") != "" {
			d.Errorf("an honest client has a score:\n%s", d.text())
		}
	})
}

func TestEachShotShowsItsRewindAndItsTarget(t *testing.T) {
	capture := scenario(t, "pointblank")
	denied := inspecttest.Finding(t, capture, record.KindHitDenied)
	shots := records[*record.Shot](t, capture, denied.Conn, record.TypeShot)
	atBothSizes(t, capture, func(d *driver) {
		d.enter("2 :", "#%d", denied.ID)
		if !strings.Contains(d.lane("shots"), "D") {
			d.Errorf("no denied shot in the lane:\n%s", d.text())
		}
		d.keys("g 5")
		for _, shot := range shots {
			d.keys("t")
			d.shows(fmt.Sprintf("shot %d: ", shot.Tick))
			if shot.Outcome == record.ShotDenied {
				seen := shot.SeenPos
				moved := math.Round(shot.TargetPos.Distance(*seen)*100) / 100
				d.shows(fmt.Sprintf("on screen only; rewound %.0f ms", *shot.Rewind),
					fmt.Sprintf("seen at %.2f, %.2f, %.2f", seen[0], seen[1], seen[2]), "was "+words.Quantity(moved, "m")+" away")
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
				d.keys("> > > > >")
				d.shows("(delay 150 ms)")
				d.keys(strings.Repeat("< ", 20))
				d.shows("(delay 0 ms)")
				d.keys("i")
				d.lacks("interpolated")
			})
		})
	}
}
