package tui

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func (d *driver) click(text string) {
	d.Helper()
	d.send(tea.MouseClickMsg(d.find(text)))
}

func TestAClickOnATitleSortsThenReversesThenRestores(t *testing.T) {
	d := drive(t, sample(t, "demo.pcapng"), large)
	byRoundTrip := func(a, b *record.Connection) int { return cmp.Compare(a.RTT.Mean, b.RTT.Mean) }
	d.click("rtt")
	d.shows("rtt▾", "1 of 7, by round trip")
	if slowest := slices.MaxFunc(d.Survey.Connections, byRoundTrip); d.Conn.RTT.Mean != slowest.RTT.Mean {
		t.Errorf("the first is c%d, want c%d", d.Conn.Conn, slowest.Conn)
	}
	d.click("rtt")
	d.shows("rtt▴")
	if fastest := slices.MinFunc(d.Survey.Connections, byRoundTrip); d.Conn.RTT.Mean != fastest.RTT.Mean {
		t.Errorf("the first is c%d, want c%d", d.Conn.Conn, fastest.Conn)
	}
	d.click("rtt")
	d.shows("worst first")

	d.keys("7")
	d.click("time")
	earliest := slices.MinFunc(d.Survey.Findings, func(a, b *record.Finding) int { return cmp.Compare(a.Time, b.Time) })
	if d.Cursor.Finding.Time != earliest.Time {
		t.Errorf("the first finding is %+v, want %+v", d.Cursor.Finding, earliest)
	}
}

func TestSortedPacketsAndEventsStayOnTheCursor(t *testing.T) {
	d := drive(t, sample(t, "demo.pcapng"), large)
	d.keys("3")
	d.click("bytes")
	packets := slices.Clone(d.Conn.Index.Packets)
	slices.SortStableFunc(packets, func(a, b timeline.Packet) int { return cmp.Compare(b.Size, a.Size) })
	for _, want := range packets[:3] {
		if d.Cursor.Frame != want.Frame {
			t.Fatalf("the cursor is on frame %d, want %d:\n%s", d.Cursor.Frame, want.Frame, d.text())
		}
		d.keys("down")
	}
	smallest := slices.IndexFunc(packets, func(p timeline.Packet) bool { return !p.Captured }) - 1
	d.enter(":", "f%d", packets[smallest].Frame)
	d.keys("up")
	if want := packets[smallest-1].Frame; d.Cursor.Frame != want {
		t.Errorf("the cursor is on frame %d, want %d", d.Cursor.Frame, want)
	}

	d.keys("4")
	d.click("to ack")
	wait := func(e timeline.Event) float64 { return e.AckTime() - e.Time }
	slowest := slices.MaxFunc(d.Conn.Index.Events, func(a, b timeline.Event) int { return cmp.Compare(wait(a), wait(b)) })
	if d.Cursor.Time != slowest.Time {
		t.Errorf("the cursor is at %v, want %v", d.Cursor.Time, slowest.Time)
	}
}

func TestAPacketWithNothingToShowLeavesTheRoomToTheList(t *testing.T) {
	atBothSizes(t, sample(t, "demo.pcapng"), func(d *driver) {
		d.keys("3")
		if row := d.find("revealed its absence").Y; row != d.height-3 {
			d.Errorf("the note ends in row %d:\n%s", row, d.text())
		}
	})
}

func TestTheFilterPromptRecallsEarlierFilters(t *testing.T) {
	d := drive(t, sample(t, "demo.pcapng"), small)
	for _, expression := range []string{"size > 1", "size > 2", "size > 3"} {
		d.enter("/", "%s", expression)
	}
	d.keys("/ up up up enter")
	if d.Filter.String() != "size > 1" {
		t.Errorf("got %s, want the oldest", d.Filter)
	}
	d.keys("esc / t i c k up")
	d.shows("size > 1")
	d.keys("down > 9 enter")
	if d.Filter.String() != "tick>9" {
		t.Errorf("got %s, want what was being typed", d.Filter)
	}
}

func TestFittingFillsTheWidthUnderTheOverview(t *testing.T) {
	short := drive(t, inspecttest.Play(t, quietMatch()), large)
	short.keys("2 z")
	if filled := len([]rune(short.lane("packets s2c"))); filled < large.width-20 {
		t.Errorf("a short connection takes %d cells:\n%s", filled, short.text())
	}
	before := short.Column()
	short.keys("right right left")
	if short.Column() != before+1 {
		t.Errorf("the cursor went from column %d to %d", before, short.Column())
	}

	atBothSizes(t, sample(t, "demo.pcapng"), func(d *driver) {
		d.keys("2 z")
		const margins = 14
		overview, findings := []rune(d.lane("overview")), []rune(d.lane("findings"))
		if filled := len([]rune(d.lane("packets s2c"))); filled != d.width-margins {
			d.Errorf("the lanes take %d cells:\n%s", filled, d.text())
		}
		aligned := slices.Index(overview, '✖') == slices.Index(findings, '✖')
		if !aligned || strings.Count(string(overview), "━") < d.width-margins-len(d.Findings()) {
			d.Errorf("the overview does not match the lanes:\n%s", d.text())
		}
	})
}

func TestCtrlZSuspendsEvenInAPrompt(t *testing.T) {
	d := drive(t, sample(t, "demo.pcapng"), small)
	d.keys("/")
	_, cmd := d.Update(keyPress("ctrl+z"))
	if _, suspends := cmd().(tea.SuspendMsg); !suspends || d.dialog == nil {
		t.Error("it did not suspend, or lost the prompt")
	}
}

func TestLiveAdvisesUntilTrafficComesAndHintsAtSavingOnce(t *testing.T) {
	source := &pipe{}
	capture := source.load(t)
	defer close(source.datagrams)
	d := driveWith(t, capture, large, Options{Advice: "Point the game's clients at 127.0.0.1:27961."})
	d.shows("Waiting for UDP traffic… Point the game's clients at 127.0.0.1:27961.")
	source.send(inspecttest.Generate(t, quietMatch()))
	d.until(func() bool { return d.Conn != nil })
	d.keys("3")
	if count := strings.Count(d.prose(), "w save"); count != 1 {
		t.Errorf("%d hints:\n%s", count, d.text())
	}
}
