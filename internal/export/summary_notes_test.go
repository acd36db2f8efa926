package export_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func TestTheSummarySaysWhatItsTablesCannotShow(t *testing.T) {
	for want, c := range map[string]record.Connection{
		"conn 2: This is the same traffic as conn 1":                 {Protocol: "game", SameAs: 1},
		"conn 2: The figures leave out 3 datagrams of other traffic": {Protocol: "game", C2S: record.Traffic{Other: 1}, S2C: record.Traffic{Other: 2}},
		"is the server is a guess":                                   {Protocol: record.UnknownProtocol, RolesGuessed: true},
	} {
		c.Conn = 2
		summary := export.Summary{Capture: &record.Capture{}, Connections: []*record.Connection{&c}}
		var text strings.Builder
		if err := summary.WriteText(&text); err != nil || !strings.Contains(text.String(), want) {
			t.Errorf("want %q, and got error %v and\n%s", want, err, &text)
		}
	}
}

func TestTheSummaryFitsAnyWidthAndLosesNothing(t *testing.T) {
	overview := inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, "demo.pcapng"))).Overview()
	overview.Connections[0].Player = strings.Repeat("忍", 12)
	summary := export.Summary{Capture: overview.Capture, Connections: overview.Connections, Findings: overview.Findings}
	textAt := func(width int) string {
		var text strings.Builder
		summary.Width = width
		if err := summary.WriteText(&text); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	piped := textAt(0)
	if textAt(300) != piped {
		t.Error("a wide terminal gets other text than a pipe")
	}
	for _, width := range []int{20, 40, 60, 80, 100, 120, 150} {
		text := textAt(width)
		for line := range strings.Lines(text) {
			if ansi.StringWidth(line) > width {
				t.Errorf("a line is wider than %d:\n%s", width, line)
			}
		}
		unspaced := strings.Join(strings.Fields(text), "")
		for _, word := range strings.Fields(piped) {
			if !strings.Contains(unspaced, word) {
				t.Errorf("%q is missing at width %d:\n%s", word, width, text)
			}
		}
	}
}
