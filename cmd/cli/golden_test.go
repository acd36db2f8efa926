package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/exp/golden"
)

// After an intended change, run this test with -update and read the difference.
func TestText(t *testing.T) {
	const kart, dungeon = "../../examples/kart/kart", "../../examples/dungeon/dungeon"
	scratch := t.TempDir() + string(filepath.Separator)
	for name, line := range map[string]string{
		"help":              "--help",
		"demo":              "demo",
		"summary-outage":    "summary " + outageSample,
		"summary-quake3":    "summary " + quakeSample,
		"summary-enet":      "summary " + dungeon + ".pcap",
		"summary-unknown":   "summary " + kart + ".pcap",
		"summary-described": "summary " + kart + ".pcap --protocol " + kart + ".yaml",
		"summary-bandwidth": "summary --bandwidth " + demoSample,
		"summary-json":      "summary --json " + outageSample,
		"summary-report":    "summary " + storedFolder + "anonymized-report.json",
		"summary-each":      "summary --each " + quakeSample + " " + kart + ".pcap absent.pcap " + outageSample + " " + demoSample,
		"summary-each-json": "summary --each --json " + quakeSample + " absent.pcap",
		"bandwidth-enet":    "summary --bandwidth " + dungeon + ".pcap --protocol " + dungeon + ".yaml",
		"bandwidth-quake3":  "summary --bandwidth " + quakeSample,
		"export":            "export --conn 1 --from 1s --to 1.04s " + outageSample,
		"export-csv":        "export --type finding --format csv " + demoSample,
		"compare":           "compare " + outageSample + " " + demoSample,
		"check-fails":       "check " + outageSample,
		"check-passes":      "check " + quakeSample,
		"explain":           "explain " + demoSample,
		"explain-outage":    "explain " + outageSample,
		"explain-at":        "explain --at 2s " + quakeSample,
		"report":            "report " + demoSample + " -o " + scratch + "bug.json",
		"smoothing":         "smoothing --conn 5 " + demoSample,
		"try":               "try " + kart + ".yaml " + kart + ".pcap",
		"try-frame":         "try " + dungeon + ".yaml " + dungeon + ".pcap --frame 120",
		"try-wrong-game":    "try " + kart + ".yaml " + dungeon + ".pcap",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := invoke(t, strings.Fields(line)...)
			text := fmt.Sprintf("$ tickscope %s\n%s%sstatus %d\n", line, got.stdout, got.stderr, got.status)
			golden.RequireEqual(t, strings.ReplaceAll(text, scratch, ""))
		})
	}
}

func TestHelp(t *testing.T) {
	for _, command := range newRootCommand(&Config{}).Commands() {
		t.Run(command.Name(), func(t *testing.T) {
			golden.RequireEqual(t, succeed(t, command.Name(), "--help"))
		})
	}
}
