package tui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

// keyCase presses the keys of setup once, and those of cycle by turns.
type keyCase struct{ name, setup, cycle string }

// benchmarkKeys times a key press and the redraw at 200x50, which is what holds
// up the screen. The jobs that it starts run elsewhere, and are not timed, but
// they are slow: give a count, as in -benchtime 50x.
func benchmarkKeys(b *testing.B, capture *inspect.Capture, cases []keyCase) {
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			d := drive(b, capture, large)
			d.keys(c.setup)
			keys := strings.Fields(c.cycle)
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				start := time.Now()
				d.update(keyPress(keys[i%len(keys)]))
				d.View()
				times = append(times, time.Since(start))
				b.StopTimer()
				for len(d.jobs) > 0 {
					d.runJob(0)
				}
				b.StartTimer()
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

func BenchmarkKeyInAnHourLongConnection(b *testing.B) {
	config := game.Config{Scenario: "wifi", Clients: 4, Duration: time.Hour, Tap: game.TapClient}
	const middle = "2 : 3 0 : 0 0 enter "
	benchmarkKeys(b, inspecttest.Play(b, config), []keyCase{
		{"connections", middle + "1", "right left"},
		{"timeline", middle, "pgdown pgup"},
		{"timeline zoomed out", middle + "z", "right left"},
		{"timeline zooming", middle + "z", "+ -"},
		{"next finding", middle, "n N"},
		{"packets", middle + "3", "down up"},
		{"packets by tick", middle + "3", "right left"},
		{"events", middle + "4", "down up"},
		{"world", middle + "5", "right left"},
		{"world with smoothing", middle + "5 i", "right left"},
		{"bandwidth", middle + "6", "right"},
		{"graphs", middle + "8", "right left"},
		{"findings", "7", "down up"},
		{"help", "?", "down up"},
	})
}

func BenchmarkKeyAmongAThousandClients(b *testing.B) {
	config := game.Config{Scenario: "wifi", Clients: 1000, Duration: 8 * time.Second}
	benchmarkKeys(b, inspecttest.Play(b, config), []keyCase{
		{"connections", "1", "pgdown down pgup up"},
		{"sorting", "1", "s"},
		{"world", "5", "right left"},
		{"findings", "7", "pgdown pgup"},
	})
}
