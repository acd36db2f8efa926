package tui

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// records returns those of one type in a connection, as an export would.
func records[R record.Record](t testing.TB, capture *inspect.Capture, conn int, kind record.Type) (all []R) {
	t.Helper()
	err := capture.Analyse(t.Context(), conn, []record.Type{kind}, func(rec record.Record) error {
		all = append(all, rec.(R))
		return nil
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("%d records of type %s: %v", len(all), kind, err)
	}
	return all
}

func TestConnectionsOpenOnTheWorstAndFollowTheSelection(t *testing.T) {
	capture := scenario(t, "outage")
	lost := inspecttest.Finding(t, capture, record.KindInputLost)
	atBothSizes(t, capture, func(d *driver) {
		d.shows("3 connections", "1 of 3, worst first", fmt.Sprintf("▌c%d ", lost.Conn), lost.Message)
		d.keys("down")
		d.shows("2 of 3", "✔ none")
		d.lacks(lost.Message)
		d.keys("s s s s G")
		d.shows("3 of 3, by number", "▌c3 ")
		d.enter("/", `kind == "input_lost"`)
		d.shows("1 of 1", lost.Message)
	})
}

func TestTimelineDrawsEachLostInput(t *testing.T) {
	capture := scenario(t, "outage")
	lost := inspecttest.Finding(t, capture, record.KindInputLost)
	atBothSizes(t, capture, func(d *driver) {
		d.keys("enter")
		d.shows(fmt.Sprintf("tick %d ", *lost.Tick), "lost: ")
		if lane, want := d.lane("delivery"), "•"+strings.Repeat("x", int(*lost.EndTick-*lost.Tick+1))+"r"; !strings.Contains(lane, want) {
			d.Errorf("delivery is %s, want %s in it", lane, want)
		}
		d.keys("left")
		d.shows(fmt.Sprintf("tick %d ", *lost.Tick-1), "delivered: ")
		d.keys("z")
		if lane := d.lane("delivery"); !strings.Contains(lane, "x") || strings.ContainsRune(d.lane("overview"), '─') {
			d.Errorf("zoomed out, the loss or some of the connection is hidden:\n%s", d.text())
		}
		d.keys("z m L L '")
		d.shows(fmt.Sprintf("tick %d ", *lost.Tick-1))
		d.keys("g n")
		if d.FindingHere() == nil {
			d.Error("n leads to no finding")
		}
	})
}

func TestAllViewsShareTheCursor(t *testing.T) {
	capture := scenario(t, "clean")
	input := records[*record.Input](t, capture, 1, record.TypeInput)[100]
	events := records[*record.Event](t, capture, 1, record.TypeEvent)
	atBothSizes(t, capture, func(d *driver) {
		d.enter(":", "c1")
		d.enter("2 :", "t%d", input.Tick)
		d.keys("3")
		d.shows(fmt.Sprintf("frame %d ", input.Frame))
		d.keys("5")
		d.shows(fmt.Sprintf("tick %d ", input.Tick))
		d.keys("right 6 1 2")
		d.shows(fmt.Sprintf("tick %d ", input.Tick+1))

		d.keys("4 G enter")
		last := d.Conn.Index.Events[len(events)-1]
		d.shows("[3 Packets]", fmt.Sprintf("frame %d ", last.Frame))
		d.keys("]")
		if d.Conn.Conn == 1 || d.Cursor.Time != last.Time {
			d.Errorf("the next connection is %d at %v, want another at %v", d.Conn.Conn, d.Cursor.Time, last.Time)
		}
		d.enter(":", "f%d", input.Frame)
		d.shows("c1 ", fmt.Sprintf("frame %d ", input.Frame))
		d.enter(":", "t999999")
		d.shows("has no tick 999999")
	})
}

func TestPacketsShowHistoriesSnapshotsAndBytes(t *testing.T) {
	capture := scenario(t, "clean")
	input := records[*record.Input](t, capture, 1, record.TypeInput)[100]
	snapshot := records[*record.Snapshot](t, capture, 1, record.TypeSnapshot)[100]
	atBothSizes(t, capture, func(d *driver) {
		d.enter("3 :", "f%d", input.Frame)
		d.shows("keys history", "1 = sent", "saves", "0000 ")
		d.keys("tab G")
		d.shows("UDP " + input.Client.String())
		d.keys("tab g")
		d.shows("magic: bytes 0-")
		d.enter("tab :", "f%d", snapshot.Frame)
		d.keys("tab g")
		d.shows(fmt.Sprintf("changes against its baseline, snapshot %d", *snapshot.BaselineTick), "full state")
	})
}

func TestEventsTellTheWayToTheAck(t *testing.T) {
	capture := scenario(t, "clean")
	atBothSizes(t, capture, func(d *driver) {
		d.keys("4 g")
		for _, event := range d.Conn.Index.Events[:min(10, len(d.Conn.Index.Events))] {
			d.shows(fmt.Sprintf("in frame %d, %.1f ms after it was first sent", event.AckFrame, *event.AckDelay), fmt.Sprintf("sent in %d", event.Frame))
			d.keys("down")
		}
	})
}

func TestWorldPlaysPausesAndShowsAnEntity(t *testing.T) {
	atBothSizes(t, scenario(t, "desync"), func(d *driver) {
		d.keys("5")
		d.shows("▓▓▓", "client", "replay", "server", " m ")
		if plot := d.text(); strings.Count(plot, "S") < 2 || strings.Count(plot, "R") < 2 {
			d.Errorf("at the desync the server and the replay are not drawn apart:\n%s", plot)
		}
		d.keys("down")
		entity, _, _ := strings.Cut(d.current().Selected(d.Session), "\n")
		d.shows("╭ entity ", "╭ "+entity+" ", "▌"+entity+" ")

		start := d.Cursor.Time
		d.keys("space")
		for range 30 {
			d.fireTimers()
		}
		d.keys("space")
		d.fireTimers()
		if played := d.Cursor.Time - start; played < 0.99 || played > 1.01 || len(d.timers) > 0 {
			d.Errorf("30 frames played %v s, and %d timers go on", played, len(d.timers))
		}
	})
}

func TestBandwidthCoversTheConnectionOrTheRange(t *testing.T) {
	atBothSizes(t, scenario(t, "outage"), func(d *driver) {
		whole := words.Bytes(d.Conn.C2S.WireBytes+d.Conn.S2C.WireBytes) + " on the wire"
		d.keys("6")
		d.shows(whole, "[by field]", "(UDP header)")
		d.keys("right right")
		d.shows("[by entity]")
		d.keys("right right")
		d.shows("depth histories recovered lost")
		d.keys("2 v L L v 6")
		d.shows("the selected range")
		d.lacks(whole)
		d.keys("esc")
		d.shows(whole)
	})
}

func TestFindingsExplainTheSelectedOne(t *testing.T) {
	capture := scenario(t, "outage")
	findings := capture.Overview().Findings
	atBothSizes(t, capture, func(d *driver) {
		d.keys("7")
		for i, f := range findings {
			d.shows(fmt.Sprintf("%d of %d", i+1, len(findings)), "observed")
			if d.FindingHere().ID != f.ID {
				d.Errorf("row %d has the cursor on finding %d, want %d", i, d.FindingHere().ID, f.ID)
			}
			d.keys("down")
		}
		d.keys("g enter x")
		d.shows("[2 Timeline]", "observed")
	})
	d := drive(t, inspecttest.Play(t, quietMatch()), small)
	d.keys("7")
	d.shows("No findings in 1 game connection", "Replay verified")
}

func TestFilterCompletesPointsAtFaultsAndNarrows(t *testing.T) {
	capture := scenario(t, "outage")
	atBothSizes(t, capture, func(d *driver) {
		d.enter("2 /", `type == "input" && faet == "lost"`)
		if caret, fault := d.find("^"), d.find(`faet ==`); caret.X != fault.X || caret.Y != fault.Y+1 || d.Filter != nil {
			d.Errorf("the caret is not under the fault, or the filter was taken:\n%s", d.text())
		}
		d.keys("ctrl+u f a t tab")
		typed := strings.Split(d.text(), "\n")[d.find("┏ Filter").Y+1]
		if got := strings.Trim(typed, "┃ "); got != "fate" {
			d.Errorf("fat completes to %q", got)
		}
		d.enter("esc /", `type == "input" && fate == "recovered"`)
		d.shows(fmt.Sprintf("Matches in this connection: %d.", d.Conn.Inputs.Recovered))
		d.keys("g f")
		d.shows("recovered: ")
		d.keys("3")
		d.shows("match 1 of ")
		d.keys("esc")
		d.lacks("match 1 of ")
	})
}

func TestQuakeHasLanesNameAndMapButNoReplay(t *testing.T) {
	capture := sample(t, "quake3.pcap")
	c := capture.Overview().Connections[0]
	atBothSizes(t, capture, func(d *driver) {
		d.shows(c.Player, c.Map)
		d.enter("2 :", "10s")
		d.shows(c.Player, "no replay")
		d.lane("Attack")
		d.keys(strings.Repeat("down ", 10))
		for _, name := range []string{"yaw", "pitch", "forward", "right", "weapon"} {
			d.lane(name)
		}
	})
	drive(t, capture, large).shows("is unavailable: " + c.ReplayOff)
}

func TestUnknownGameGetsRatesGapsAndBytes(t *testing.T) {
	const describeAdvice = "No decoder recognises this flow. Describe its format (see docs/guides/describe-a-protocol.md) and add --protocol game.yaml."
	atBothSizes(t, unknownGame(t), func(d *driver) {
		d.shows("likely 20 ticks/s", describeAdvice)
		d.keys("enter")
		d.shows("1 gap of up to 2", "11-17 B", "packets c2s", "bytes s2c", describeAdvice)
		rows := strings.Split(d.text(), "\n")
		if bars := strings.Fields(rows[d.find("bytes c2s").Y-1]); len(bars) < 2 || len(bars[len(bars)-1]) < 20 {
			d.Errorf("the pause is not drawn as a gap:\n%s", d.text())
		}
		d.keys("enter")
		d.shows("ca fe 48 45 4c 4c 4f", "··HELLO·[2J")
		for _, view := range []string{"4", "5", "7"} {
			d.keys(view)
			d.shows(describeAdvice)
		}
	})
}

func TestEmptyCaptureSaysSoInEveryView(t *testing.T) {
	atBothSizes(t, emptyCapture(t), func(d *driver) {
		for view := 1; view <= len(d.views.All); view++ {
			d.keys(fmt.Sprint(view, " down right enter e w x n / : t i"))
			d.shows("The capture holds no UDP traffic.")
		}
		d.keys("? esc q")
		if !d.quit {
			d.Error("q does not quit")
		}
	})
}

func TestReportWithoutBytesStillHasTimelineAndWorld(t *testing.T) {
	atBothSizes(t, anonymizedReport(t), func(d *driver) {
		d.keys("2")
		if !strings.Contains(d.lane("replay"), "≠") {
			d.Errorf("no desync in the replay lane:\n%s", d.text())
		}
		d.keys("3")
		d.shows(widget.NoBytes)
		d.keys("5")
		d.shows("╭ player ", "health")
	})
}

func TestTextFromACaptureStaysText(t *testing.T) {
	atBothSizes(t, nastyGame(t), func(d *driver) {
		// The driver checks each frame for overflow and for control characters.
		for _, keys := range []string{"1 y", "2 y", "3 down y tab down down y", "4 g y", "5 y", "6", "7 y", "!", "esc e"} {
			d.keys(keys)
		}
		d.keys("esc 4")
		d.shows(`你好世界\x1b[31m\x1b]0;title`, "🇯🇵")
		for _, copied := range d.others {
			if strings.ContainsAny(copied, "\x1b\a\r\u009b") {
				d.Errorf("the clipboard gets %q", copied)
			}
		}
		d.enter("/", "%s", nastyText)
		for width := minWidth; width < minWidth+20; width++ {
			d.resize(size{width, 24})
		}
	})
}

func TestResizingKeepsTheViewAndTheCursor(t *testing.T) {
	d := drive(t, scenario(t, "outage"), small)
	for _, keys := range []string{"1", "2", "3", "4", "5 i", "6", "7", "?", "esc /", "esc :", "esc e"} {
		d.keys(keys)
		view, at := d.Tab, d.Cursor.Time
		for _, s := range []size{large, {0, 0}, {1, 1}, {29, 7}, {minWidth, minHeight}, {31, 60}, {300, 9}, {79, 23}, {120, 36}, small} {
			d.resize(s)
		}
		if d.Tab != view || d.Cursor.Time != at {
			t.Errorf("after %s, resizing moved from view %v at %v to view %v at %v", keys, view, at, d.Tab, d.Cursor.Time)
		}
	}
	d.resize(size{29, 7})
	d.shows("Enlarge the window")
}

func TestAnEmptyViewSaysWhyItsConnectionCouldNotBeRead(t *testing.T) {
	d := drive(t, scenario(t, "clean"), size{80, 24})
	d.enter("/", "size > 100000")
	d.Conn.Err = errors.New("the file has changed")
	d.keys("3")
	d.shows("The reason: the file has changed.")
}
