package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Protocols differ in what they leave out, so every command meets every kind.
func TestEveryCommandTakesEveryKindOfCapture(t *testing.T) {
	const kart, dungeon = "../../examples/kart/kart", "../../examples/dungeon/dungeon"
	inputs := [][]string{
		{outageSample}, {quakeSample}, {kart + ".pcap"}, {dungeon + ".pcap"},
		{kart + ".pcap", "--protocol", kart + ".yaml"}, {dungeon + ".pcap", "--protocol", dungeon + ".yaml"},
	}
	for _, pattern := range []string{"capture-files/*.udp.tsv", "quake3/*.pcap*", "own-protocols/*/*.pcap"} {
		more, _ := filepath.Glob("../../../shared/" + pattern)
		for _, path := range more {
			inputs = append(inputs, []string{strings.TrimSuffix(path, ".udp.tsv")})
		}
	}
	// Those that may have nothing to say end with a message instead.
	commands := map[string]bool{
		"summary": true, "summary --json --bandwidth": true, "summary --bandwidth": true,
		"export --format csv": true, "export --format pcapng": true, "export --type capture,replay,datagram": true,
		"export --format obj": false, "check": false, "smoothing": false,
		"explain": false, "explain --at 1s": false, "report": false, "report --anonymize": false,
	}
	for _, input := range inputs {
		t.Run(filepath.Base(input[len(input)-1]), func(t *testing.T) {
			t.Parallel()
			for command, mustWork := range commands {
				got := invoke(t, slices.Concat(strings.Fields(command), input)...)
				if failed := got.status == statusFailure; failed && (mustWork || got.stderr == "") || !failed && got.stdout == "" {
					t.Errorf("%s: status %d, %d bytes\n%s", command, got.status, len(got.stdout), got.stderr)
				}
			}
		})
	}
}

func TestLossWithoutSequencesIsALowerBound(t *testing.T) {
	if got := succeed(t, "summary", "../../examples/dungeon/dungeon.pcap"); !strings.Contains(got, "enet") || !strings.Contains(got, "≥") {
		t.Error(got)
	}
}
