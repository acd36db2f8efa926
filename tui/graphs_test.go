package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
	"github.com/tickscope/tickscope/internal/text/words"
)

func isDots(r rune) bool { return r > '\u2800' && r <= '\u28ff' }

// chart returns the rows of the graph under a title.
func (d *driver) chart(title string) (rows []string) {
	d.Helper()
	for _, line := range strings.Split(d.text(), "\n")[d.find(title).Y+1:] {
		if strings.ContainsAny(line, "┤│") {
			rows = append(rows, line)
		} else if rows != nil {
			break
		}
	}
	return rows
}

func TestJitterFillsItsGraph(t *testing.T) {
	network := game.Network{Latency: 30 * time.Millisecond, Jitter: 15 * time.Millisecond}
	capture := inspecttest.Play(t, game.Config{Seed: 1, Clients: 1, Duration: 20 * time.Second, Network: network})
	atBothSizes(t, capture, func(d *driver) {
		d.keys("8")
		d.shows("overall " + figures.RoundTripRange(d.Conn.RTT, d.Conn.RTT.Min, d.Conn.RTT.Max))
		rows := d.chart("round trip")
		drawn := 0
		for _, row := range rows {
			if strings.ContainsFunc(row, isDots) {
				drawn++
			}
		}
		if drawn < 4 || 2*drawn <= len(rows) {
			d.Errorf("%+v takes %d of %d rows:\n%s", d.Conn.RTT, drawn, len(rows), d.text())
		}
	})
}

func TestGraphsReadTheSeriesAtTheSharedCursor(t *testing.T) {
	capture := sample(t, "demo.pcapng")
	second := records[*record.Series](t, capture, 1, record.TypeSeries)[6]
	d := drive(t, capture, large)
	d.enter("8 :", "6.5s")
	d.shows("^0:06.50", fmt.Sprintf("this second %.0f ms", second.RTT.Mean), "c2s "+words.Percent(*second.C2S.Lost, second.C2S.Sent),
		fmt.Sprintf("total %.1f", second.S2C.KbitPerSecond))

	at := d.find("0:12")
	at.Y = d.find("round trip").Y + 2
	d.send(tea.MouseClickMsg(at))
	at.X = d.find("0:16").X
	d.send(tea.MouseMotionMsg(at))
	if times := d.Selection.Times(); times.From < 11.8 || times.From > 12.2 || times.To < 15.8 || times.To > 16.2 {
		t.Errorf("dragging from 12 s to 16 s selects %v", times)
	}
	d.keys("z")
	d.shows("0:14.50")
	d.keys("2")
	d.shows(fmt.Sprintf("tick %d ", d.Tick().Tick))
}

func TestGraphsAndBandwidthCoverAllConnections(t *testing.T) {
	capture := sample(t, "demo.pcapng")
	var kbit float64
	var wireBytes int64
	for _, c := range capture.Overview().Connections {
		kbit += records[*record.Series](t, capture, c.Conn, record.TypeSeries)[10].S2C.KbitPerSecond
		wireBytes += c.C2S.WireBytes + c.S2C.WireBytes
	}
	d := drive(t, capture, large)
	d.enter("8 a :", "10.5s")
	d.shows("all connections", fmt.Sprintf("total %.1f", kbit))
	d.keys("6")
	d.shows("all connections", words.Bytes(wireBytes)+" on the wire")
	d.keys("]")
	d.lacks("all connections")
	d.shows(words.Bytes(d.Conn.C2S.WireBytes+d.Conn.S2C.WireBytes) + " on the wire")
}

func TestWhatIsUnknownIsAGapInItsGraph(t *testing.T) {
	d := drive(t, sample(t, "demo.pcapng"), large)
	d.enter("8 :", "7.5s")
	d.keys("+ + + + + +")
	if rows := strings.Join(d.chart("round trip"), ""); strings.ContainsFunc(rows, isDots) {
		t.Errorf("a round trip is drawn while no ack came:\n%s", d.text())
	}

	d = drive(t, unknownGame(t), small)
	d.keys("8")
	d.shows("loss the capture cannot tell", "(payload)")
}

func TestAnyNumberCanBePlotted(t *testing.T) {
	capture := sample(t, "demo.pcapng")
	snapshot := records[*record.Snapshot](t, capture, 1, record.TypeSnapshot)[50]
	d := drive(t, capture, large)
	d.enter("p", "fate")
	d.shows("this is text, not a number")
	d.enter("esc p", "player.pos[0]")
	d.enter(":", "f%d", snapshot.Frame)
	d.keys("8")
	d.shows("player.pos[0] now " + words.Quantity(snapshot.Player.Pos[0], ""))
	d.enter("p", "")
	d.lacks("player.pos")

	d = drive(t, anonymizedReport(t), small)
	d.keys("8")
	d.shows("p plots any number")
	d.enter("p", "rtt_ms")
	if !strings.ContainsFunc(d.text(), isDots) {
		t.Errorf("the stored round trips are not drawn:\n%s", d.text())
	}
}

func TestLiveGraphsGrowWithTheTraffic(t *testing.T) {
	all := inspecttest.Generate(t, game.Config{Clients: 1, Duration: 8 * time.Second})
	source := &pipe{}
	d := drive(t, source.load(t), small)
	defer close(source.datagrams)
	source.send(all[:len(all)/3])
	d.until(func() bool { return d.caughtUp(all[:len(all)/3]) })
	d.keys("8")
	source.send(all[len(all)/3:])
	d.until(func() bool { return d.caughtUp(all) })
	d.enter(":", "6.5s")
	d.lacks("unknown")
}
