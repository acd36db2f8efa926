package cli

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

const skiffFolder = "../../examples/skiff/"

func worldFindings(t *testing.T, capture, description string) (found []record.Finding) {
	t.Helper()
	kinds := []record.Kind{record.KindBaselineStuck, record.KindEntityJitter, record.KindStateMismatch, record.KindChecksumMismatch}
	for line := range strings.Lines(succeed(t, "export", capture, "--protocol", description, "--type", "finding")) {
		var f record.Finding
		if err := json.Unmarshal([]byte(line), &f); err != nil {
			t.Fatal(err)
		}
		if slices.Contains(kinds, f.Kind) {
			found = append(found, f)
		}
	}
	return found
}

func TestPlantedFaultsOfTheWorld(t *testing.T) {
	text, err := os.ReadFile(corpustest.Path(t, "planted/cases.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		File, Protocol, Situation, Client string
		From                              float64 `json:"from_s"`
		To                                float64 `json:"to_s"`
	}
	if err := json.Unmarshal(text, &cases); err != nil {
		t.Fatal(err)
	}
	planted := map[string]struct {
		kind     record.Kind
		findings int
		says     []string
	}{
		"baseline_stuck":       {record.KindBaselineStuck, 1, []string{"60 ticks old", "90 snapshots", "33 full", "tick 1280, entity 31"}},
		"baseline_not_applied": {record.KindBaselineStuck, 1, []string{": 81 in"}},
		"delta_rounding_drift": {record.KindStateMismatch, 1, []string{"entities 20 and 21", "2.058 m off at tick 1459", "tick 1460"}},
		"ghost_entity":         {record.KindStateMismatch, 1, []string{"Entity 104", "tick 1300", "tick 1579"}},
		"entity_dither":        {record.KindEntityJitter, 2, []string{`"x" of entity 30`, "0.031 m"}},
		"peer_checksum_desync": {record.KindChecksumMismatch, 1, []string{"from tick 210", "269 of the 478"}},
	}
	for _, c := range cases {
		want := planted[c.Situation]
		found := worldFindings(t, corpustest.Path(t, "planted/"+c.File), skiffFolder+c.Protocol)
		if len(found) != want.findings {
			t.Errorf("%s: got %d findings, want %d: %+v", c.File, len(found), want.findings, found)
			continue
		}
		for _, f := range found {
			const slack = 0.25
			inTime := math.Abs(f.Time-c.From) < slack && math.Abs(f.EndTime-c.To) < slack
			if f.Kind != want.kind || !inTime || (c.Client != "" && f.Client.String() != c.Client) {
				t.Errorf("%s: got %+v", c.File, f)
			}
			for _, part := range want.says {
				if !strings.Contains(f.Message, part) {
					t.Errorf("%s: %q lacks %q", c.File, f.Message, part)
				}
			}
		}
	}
}

func TestSkiffSamplesAreExplainedAndReported(t *testing.T) {
	for _, sample := range []struct{ name, description, says, fix string }{
		{"ghost", "skiff.yaml", "Entity 104 was removed for connection 2 at tick 1300", "work out removals"},
		{"skiff-peers", "skiff-peers.yaml", "agree up to tick 209 and differ from tick 210", "not deterministic"},
	} {
		capture, description := skiffFolder+sample.name+".pcap.gz", skiffFolder+sample.description
		report := filepath.Join(t.TempDir(), "bug.json")
		exits(t, statusDone, "report", capture, "--protocol", description, "--finding", "1", "-o", report)
		for _, args := range [][]string{{capture, "--protocol", description}, {report}} {
			told := succeed(t, append([]string{"explain", "--finding", "1"}, args...)...)
			told = strings.Join(strings.Fields(told), " ")
			if !strings.Contains(told, sample.says) || !strings.Contains(told, sample.fix) {
				t.Errorf("%v:\n%s", args, told)
			}
		}
	}
}
