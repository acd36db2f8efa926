package tui

import (
	"fmt"
	"image/color"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/exp/teatest/v2"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
	"github.com/tickscope/tickscope/tui/internal/keymap"
	"github.com/tickscope/tickscope/tui/internal/view"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

func TestDemoToASavedReportInThreeKeys(t *testing.T) {
	demo := sample(t, "demo.pcapng")
	worst := demo.Overview().Findings[0]
	atBothSizes(t, demo, func(d *driver) {
		d.Chdir(d.TempDir())
		d.keys("7")
		d.shows("["+widget.FindingTitle(worst).Text+"]", "observed")
		d.keys("e")
		d.shows("Raw bytes can hold passwords")
		d.keys("enter")
		name := "bug-" + string(worst.Kind) + ".json"
		d.shows("Saved " + name)

		data, err := os.ReadFile(name)
		if err != nil {
			d.Fatal(err)
		}
		opened := openReport(d, data)
		again := driveWith(d, opened, large, Options{Finding: opened.Input.Report.Finding})
		again.shows("[2 Timeline]", worst.Message)
	})
}

func TestAReportsFormAndItsNameFollowEachOther(t *testing.T) {
	d := drive(t, scenario(t, "outage"), small)
	t.Chdir(t.TempDir())
	holds := func(name, start string, address bool) {
		t.Helper()
		d.shows("Saved " + name)
		data, _ := os.ReadFile(name)
		if !strings.HasPrefix(string(data), start) || strings.Contains(string(data), d.Conn.Client.String()) != address {
			t.Errorf("%s is not the form that was chosen:\n%.300s", name, data)
		}
	}
	d.keys("e tab tab")
	d.shows("(•) web page", "bug-input_lost.html", "can quote chat")
	d.keys("enter")
	holds("bug-input_lost.html", "<!DOCTYPE html>", true)
	d.keys("e tab tab tab enter")
	holds("bug-input_lost-2.html", "<!DOCTYPE html>", false)
	d.enter("e tab", "typed.md")
	holds("typed.md", "## input_lost", false)
}

func TestSavingNeverReplacesAFile(t *testing.T) {
	d := drive(t, scenario(t, "outage"), small)
	t.Chdir(t.TempDir())
	d.keys("e enter e tab")
	d.lacks("Raw bytes")
	d.keys("enter")
	d.shows("Saved bug-input_lost-2.json")
	if data, _ := os.ReadFile("bug-input_lost-2.json"); len(data) == 0 || strings.Contains(string(data), d.Conn.Client.String()) {
		t.Error("the anonymized report is empty, or has the client's address")
	}
	d.enter("e", "bug-input_lost.json")
	d.shows("exists already")
	d.enter("esc e", "no/such/folder.json")
	d.shows("✖", "no/such")
	if files, _ := os.ReadDir("."); len(files) != 2 {
		t.Errorf("the folder holds %v", files)
	}
}

func countDatagrams(t testing.TB, path string) (count int) {
	t.Helper()
	reader, err := capture.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for reader.Next(new(decode.Datagram)) == nil {
		count++
	}
	return count
}

// caughtUp reports whether the interface has all that the datagrams settle.
func (d *driver) caughtUp(datagrams []decode.Datagram) bool {
	return d.Conn != nil && d.Conn.Recognised() && d.Conn.LastFrame == datagrams[len(datagrams)-1].Frame && !d.Conn.Stale()
}

func TestLiveFollowsPausesScrollsBackAndSaves(t *testing.T) {
	config := match("clean")
	config.Clients = 1
	all := inspecttest.Generate(t, config)
	first, second := len(all)/2, len(all)*3/4
	source := &pipe{drops: 7}
	d := drive(t, source.load(t), small)
	t.Chdir(t.TempDir())
	d.shows("Waiting for UDP traffic", "7 dropped")

	source.send(all[:first])
	d.until(func() bool { return d.caughtUp(all[:first]) })
	d.keys("2")
	d.shows("● live")
	if d.Tick() != d.Conn.Index.NewestInput() {
		t.Fatalf("the cursor is not on the newest tick:\n%s", d.text())
	}

	d.keys("space H")
	paused := d.Tick().Tick
	source.send(all[first:second])
	d.until(func() bool { return d.caughtUp(all[:second]) })
	d.shows("‖ paused", fmt.Sprintf("tick %d ", paused))
	d.keys("space")
	if d.Tick().Tick <= paused+10 {
		t.Errorf("following again, the cursor is at tick %d, and was at %d", d.Tick().Tick, paused)
	}

	d.keys("w enter")
	if saved := countDatagrams(t, "tickscope.pcapng"); saved != second {
		t.Errorf("saved %d of %d datagrams", saved, second)
	}
	close(source.datagrams)
	d.until(func() bool { return d.Survey.Done })
	d.shows("ended")
}

func TestUsableWhileAFileIsRead(t *testing.T) {
	all := inspecttest.Generate(t, match("outage"))
	source := &pipe{total: 1000}
	d := drive(t, source.load(t), small)
	d.shows("Reading…", "25%")

	source.send(all[:len(all)/4])
	d.until(func() bool { return d.Conn != nil && len(d.Conn.Index.Ticks) > 20 })
	d.enter("2 :", "t10")
	d.keys("3")
	d.shows("reading", "keys history")
	conn := d.Conn.Conn

	source.send(all[len(all)/4:])
	close(source.datagrams)
	d.until(func() bool { return d.Survey.Done })
	if d.Conn.Conn != conn || d.Tick().Tick != 10 || int64(len(d.Conn.Index.Ticks)) < d.Conn.Inputs.Reached() {
		t.Errorf("once read, the cursor has moved or ticks are missing:\n%s", d.text())
	}
}

func TestTroubleThatHitManyIsOneIncident(t *testing.T) {
	config := match("clean")
	config.Clients, config.Network.Outages = 8, []game.Outage{{Start: 5 * time.Second, Length: 1500 * time.Millisecond, Way: game.Uplink}}
	atBothSizes(t, inspecttest.Play(t, config), func(d *driver) {
		if count := strings.Count(d.text(), "◈ Server-side incident"); count != 1 {
			d.Errorf("%d incidents:\n%s", count, d.text())
		}
		d.keys("7")
		d.shows("◈ Server-side incident")
	})
}

func TestOptionsSayWhereToStart(t *testing.T) {
	capture := scenario(t, "clean")
	d := driveWith(t, capture, large, Options{Conn: 2, From: 2 * time.Second, To: 3 * time.Second, Filter: "tick > 5"})
	d.shows("[2 Timeline]", "c2 ", "range 0:02.00-0:03.00", "matches")
	driveWith(t, capture, small, Options{Conn: 9}).shows("no connection 9")
	if _, err := newModel(t.Context(), capture, Options{Filter: "faet"}); err == nil {
		t.Error("a faulty filter is taken")
	}
}

func TestMouse(t *testing.T) {
	capture := scenario(t, "outage")
	lost := inspecttest.Finding(t, capture, record.KindInputLost)
	atBothSizes(t, capture, func(d *driver) {
		d.send(tea.MouseClickMsg(d.find("Timeline")))
		at := d.find("xr")
		d.send(tea.MouseClickMsg(at))
		d.shows("[2 Timeline]", fmt.Sprintf("tick %d ", *lost.EndTick))
		at = d.find("xr")
		at.X += 5
		d.send(tea.MouseMotionMsg(at))
		if first, last, ok := d.SelectedColumns(); !ok || last-first != 5 {
			d.Errorf("dragging over 5 cells selects columns %d to %d", first, last)
		}
		at.Button = tea.MouseWheelDown
		d.send(tea.MouseWheelMsg(at))
		d.shows("tick ×2")
	})
}

func TestColourIsNeverTheOnlySignal(t *testing.T) {
	d := drive(t, scenario(t, "outage"), small)
	colour := regexp.MustCompile(`\x1b\[[0-9;]*\b([349][0-8]|10[0-7])\b`)
	for _, view := range strings.Fields("1 2 3 4 5 6 7 8") {
		d.colours.setDepth(fullColour)
		d.keys(view)
		d.send(tea.BackgroundColorMsg{Color: color.Black})
		dark, text := d.View().Content, d.text()
		d.send(tea.BackgroundColorMsg{Color: color.White})
		light := d.View().Content
		d.colours.setDepth(noColour)
		if plain := d.View().Content; !colour.MatchString(dark) || light == dark || colour.MatchString(plain) || d.text() != text {
			t.Errorf("view %s does not follow the background or NO_COLOR", view)
		}
	}
}

func TestEveryKeyHasOneMeaningAndIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/reference/tui.md")
	if err != nil {
		t.Fatal(err)
	}
	var seen []string
	for _, group := range keymap.Groups(len(view.NewSet().All)) {
		for _, b := range group.Bindings {
			for _, key := range b.Keys {
				if slices.Contains(seen, key) || keyPress(key).String() != key {
					t.Errorf("%s is bound twice, or cannot be pressed", key)
				}
				seen = append(seen, key)
			}
			if !strings.Contains(string(page), "`"+b.Action.Key()+"`") {
				t.Errorf("docs/reference/tui.md lacks the key %s", b.Action.Key())
			}
		}
	}
}

// Here jobs really run beside the interface, which gives the race detector something to see.
func TestUnderBubbleTea(t *testing.T) {
	m, err := newModel(t.Context(), scenario(t, "outage"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	program := teatest.NewTestModel(t, m, teatest.WithInitialTermSize(120, 36))
	waitFor := func(text string) {
		teatest.WaitFor(t, program.Output(), func(out []byte) bool { return strings.Contains(string(out), text) }, teatest.WithDuration(5*time.Minute))
	}
	waitFor("delivery")
	for key := range strings.FieldsSeq("3 down down ] 5 i right > ] right 6 ] right 8 a + a 4 2 x esc 7 down up") {
		program.Send(keyPress(key))
	}
	waitFor("observed")
	program.Send(keyPress("ctrl+c"))
	program.WaitFinished(t)
}

func TestLiveStaysOnSettledInputsWhileShotsRunAhead(t *testing.T) {
	all := inspecttest.Generate(t, match("pointblank"))
	source := &pipe{}
	d := drive(t, source.load(t), small)
	defer close(source.datagrams)
	d.keys("2")
	const step = 100
	for end := step; end <= len(all); end += step {
		source.send(all[end-step : end])
		d.until(func() bool { return d.Conn != nil && d.Conn.LastFrame > all[end-1].Frame-step/2 && !d.Conn.Stale() })
		d.enter(":", "c%d", d.Survey.WorstFirst[0].Conn)
		d.keys("2 G")
		index := d.Conn.Index
		if n := len(index.Ticks); n == 0 || index.NewestInput() == nil || index.Ticks[n-1].Captured() {
			continue
		}
		if !d.Tick().Captured() {
			t.Errorf("the cursor follows a tick that has not settled:\n%s", d.text())
		}
		d.keys("right")
		d.shows("not settled so far")
		return
	}
	t.Fatal("no shot settled before its input")
}
