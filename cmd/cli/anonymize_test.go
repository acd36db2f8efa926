package cli

import (
	"os/exec"
	"strings"
	"testing"
)

// The capture's game spells its events' names on the wire. Every text in it has
// SECRET in it, but for the player, whose name is "server".
func TestAnonymizeReplacesTheWiresWordsAndNoOthers(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	got := invoke(t, "report", "testdata/wire-names.pcap.gz", "--anonymize",
		"--protocol", "testdata/wire-names.yaml", "--sim", "python3 testdata/wire-names.py")
	if got.status != statusDone || strings.Contains(got.stdout, "SECRET") {
		t.Fatalf("%+v", got)
	}
	for _, want := range []string{"At server tick 150", `"player": "player-1"`, `"name":"text-`, `"kind":"input"`} {
		if !strings.Contains(got.stdout, want) {
			t.Errorf("the report lacks %s", want)
		}
	}
}

// Plain ENet shares its name with the games on top of it, whose names come from the wire.
func TestAnonymizeGoesByTheConnectionsOwnGame(t *testing.T) {
	got := invoke(t, "report", "testdata/enet-outage.pcap.gz", "--anonymize")
	for _, want := range []string{`"name":"message"`, "ENet's messages are the game's own"} {
		if !strings.Contains(got.stdout, want) {
			t.Errorf("the report lacks %s; status %d, %s", want, got.status, got.stderr)
		}
	}
}
