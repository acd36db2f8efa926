package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
	"github.com/tickscope/tickscope/internal/text/words"
)

func TestBoundsAreShownAsBounds(t *testing.T) {
	capture := sample(t, "quake3.pcap")
	c := capture.Overview().Connections[0]
	atBothSizes(t, capture, func(d *driver) {
		d.shows(fmt.Sprintf("≤%.0f ±", c.RTT.Mean), figures.LossUpAndDown(c))
		d.lacks("≥0%")
		d.keys("2")
		d.shows("rtt ≤", "inputs lost: cannot tell")
	})
	drive(t, capture, large).shows(fmt.Sprintf("≤%.0f ±%.0f ms, p95", c.RTT.Mean, c.RTT.Jitter), fmt.Sprintf("p95 ≤%.0f ms", c.RTT.P95))
	d := drive(t, scenario(t, "clean"), small)
	d.lacks("≥")
	d.lacks("≤5")
}

func TestANarrowWindowKeepsWhatMatters(t *testing.T) {
	d := drive(t, sample(t, "quake3.pcap"), small)
	d.enter("5 :", "12s")
	if name, value := d.find("origin[0]"), d.find("-62.155"); name.Y != value.Y {
		t.Errorf("a field takes two rows:\n%s", d.text())
	}

	demo := sample(t, "demo.pcapng")
	input := records[*record.Input](t, demo, 1, record.TypeInput)[400]
	d = drive(t, demo, small)
	d.enter("2 :", "t%d", input.Tick)
	d.shows(fmt.Sprintf("delivered: frame %d,", input.Frame))

	stall := game.Network{Outages: []game.Outage{{Start: 3 * time.Second, Length: 1500 * time.Millisecond}}}
	d = drive(t, inspecttest.Play(t, game.Config{Clients: 10, Duration: 8 * time.Second, Network: stall}), small)
	d.shows(d.Survey.Incidents[0].Message)
}

func TestTheReportDialogSaysWhenItsFindingIsElsewhere(t *testing.T) {
	d := drive(t, sample(t, "demo.pcapng"), small)
	d.keys("e")
	d.shows("input_lost at 0:06.92 in c1 ash")
	d.enter("esc :", "12s")
	d.keys("e")
	d.shows("No finding at 0:12.00; the nearest is the misprediction at 0:07.94.")
}

func TestAnAnonymizedReportHasKeyLanesAndUnits(t *testing.T) {
	d := drive(t, anonymizedReport(t), large)
	d.keys("2")
	if !strings.Contains(d.lane("Forward"), "▆") {
		t.Errorf("no key is held:\n%s", d.text())
	}
	d.keys("5")
	d.shows(" m/s", "°")
}

func TestNoViewClearsWhatWasNotChecked(t *testing.T) {
	datagrams := inspecttest.Generate(t, game.Config{Clients: 1, Duration: 4 * time.Second})
	client := datagrams[0].Src
	oneWay := slices.DeleteFunc(datagrams, func(d decode.Datagram) bool { return d.Src != client })
	d := drive(t, inspecttest.Load(t, inspecttest.Input(oneWay)), large)
	d.shows("partly checked", "cannot tell", "the capture has only one direction")
	d.lacks("✔")
	d.keys("7")
	d.shows("not everything was checked", "packet_loss")
	d.lacks("✔")

	drive(t, scenario(t, "clean"), small).shows("✔ none")
}

func TestAConnectionHasTheFiguresOfItsRecord(t *testing.T) {
	capture := sample(t, "demo.pcapng")
	c := capture.Overview().Connections[0]
	drive(t, capture, large).shows(fmt.Sprintf("%.1f%% / 0%%", *c.C2S.LossPercent), words.Bytes(c.C2S.WireBytes+c.S2C.WireBytes))
}
