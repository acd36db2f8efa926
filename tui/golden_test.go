package tui

import (
	"testing"

	"github.com/charmbracelet/x/exp/golden"

	"github.com/tickscope/tickscope/internal/inspect"
)

// After an intended change, run this test with -update and read the difference.
func TestScreens(t *testing.T) {
	demo := sample(t, "demo.pcapng")
	quake := sample(t, "quake3.pcap")
	for _, screen := range []struct {
		name    string
		capture *inspect.Capture
		keys    string
	}{
		{"connections", demo, "1"},
		{"timeline", demo, "2"},
		{"packets", demo, "3"},
		{"events", demo, "4"},
		{"world", demo, "5"},
		{"bandwidth", demo, "6"},
		{"findings", demo, "7"},
		{"graphs", demo, "8"},
		{"graphs-all", demo, "8 a"},
		{"graphs-field", demo, "p s i z e enter enter + +"},
		{"bandwidth-all", demo, "6 a"},
		{"help", demo, "?"},
		{"save", demo, "e"},
		{"quake3-timeline", quake, "2"},
		{"quake3-packets", quake, "3"},
		{"unknown-flow", unknownGame(t), "2"},
		{"stored-report", anonymizedReport(t), "3"},
	} {
		t.Run(screen.name, func(t *testing.T) {
			atBothSizes(t, screen.capture, func(d *driver) {
				d.keys(screen.keys)
				golden.RequireEqual(d.TB, d.text()+"\n")
			})
		})
	}
}
