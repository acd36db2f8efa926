package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

func TestEachRanksAFolderDespiteDamagedFiles(t *testing.T) {
	outage := contentOf(t, outageSample)
	folder := t.TempDir()
	for name, content := range map[string][]byte{
		"a-damaged.pcap":   []byte("these are not packets"),
		"b-unknown.pcap":   contentOf(t, "../../examples/kart/kart.pcap"),
		"c-cut.pcapng":     outage[:len(outage)/5+1],
		"d-no-extension":   contentOf(t, quakeSample),
		"late/e.PCAPNG":    outage,
		"notes.txt":        []byte("these are not packets"),
		"._a-damaged.pcap": []byte("a resource fork"),
	} {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got := invoke(t, "summary", "--each", "--json", folder, filepath.Join(folder, "d-no-extension"))
	var parsed struct{ Captures []jsonRecord }
	if err := json.Unmarshal([]byte(got.stdout), &parsed); err != nil || got.status != statusFailure {
		t.Fatalf("status %d, %v\n%s", got.status, err, got.stderr)
	}
	var order []string
	for _, row := range parsed.Captures {
		source, _ := row["source"].(string)
		order = append(order, filepath.Base(source))
	}
	if want := []string{"e.PCAPNG", "d-no-extension", "c-cut.pcapng", "b-unknown.pcap", "a-damaged.pcap"}; !slices.Equal(order, want) {
		t.Fatalf("the order is %q, want %q", order, want)
	}
	worst, cut, unknown, damaged := parsed.Captures[0], parsed.Captures[2], parsed.Captures[3], parsed.Captures[4]
	if worst["errors"] != 1.0 || cut["notes"] == nil || unknown["errors"] != nil || damaged["connections"] != nil {
		t.Errorf("a row claims too much or too little:\n%s", got.stdout)
	}
	capturetest.Mentions(t, got.stderr, "a-damaged.pcap: not a", "c-cut.pcapng", "1 of 5 captures could not be read")
}

func TestEachNamesAMistakeOnce(t *testing.T) {
	capturetest.Mentions(t, exits(t, statusFailure, "summary", "--each", t.TempDir()), "has no captures in it")
	for _, flags := range [][]string{{"--bandwidth"}, {"--other-end", demoSample}, {"--protocol", "quake"}, {"-Y", "nonsense > 1"}} {
		got := invoke(t, append([]string{"summary", "--each", outageSample, quakeSample}, flags...)...)
		if got.status != statusFailure || got.stdout != "" {
			t.Errorf("%q: status %d\n%s", flags, got.status, got.stdout)
		}
	}
}

func TestEachHonoursTheSelection(t *testing.T) {
	capturetest.Mentions(t, succeed(t, "summary", "--each", outageSample, "--json", "--to", "5s"), `"errors":0`, `"loss_percent":{"value":0,`)
}

func TestEachSkipsTheCapturesThatLackAPlayerOrATime(t *testing.T) {
	for _, flags := range [][]string{{"--conn", "ash"}, {"--conn", "5"}, {"--host", "192.0.2.12"}, {"--from", "2025-01-01T12:00:03Z"}} {
		got := succeed(t, append([]string{"summary", "--each", demoSample, quakeSample}, flags...)...)
		capturetest.Mentions(t, got, "skipped: no such connection or time")
	}
	got := exits(t, statusFailure, "summary", "--each", demoSample, quakeSample, "--conn", "asj")
	capturetest.Mentions(t, got, "every capture was skipped", `did you mean "ash"?`)
}
