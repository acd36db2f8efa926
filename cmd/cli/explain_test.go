package cli

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
)

func TestExplainTellsTheChainInOrder(t *testing.T) {
	var worst explain.Explanation
	if err := json.Unmarshal([]byte(succeed(t, "explain", outageSample, "--json")), &worst); err != nil {
		t.Fatal(err)
	}
	stated := slices.DeleteFunc(worst.Steps, func(s explain.Step) bool { return s.Kind == "" })
	want := []record.Kind{record.KindPacketLoss, record.KindInputLost, record.KindMisprediction}
	if !slices.EqualFunc(stated, want, func(s explain.Step, kind record.Kind) bool { return s.Kind == kind && len(s.Frames) > 0 }) {
		t.Fatalf("got %+v", stated)
	}
	at, _ := json.Marshal(stated[2].Time)
	rest := succeed(t, "explain", outageSample, "--at", string(at)+"s")
	for _, step := range stated {
		var found bool
		if _, rest, found = strings.Cut(rest, step.Sentence()); !found {
			t.Errorf("--at lacks %q in its place", step.Text)
		}
	}
}

func TestExplainWithoutAFindingSaysWhatWasVerified(t *testing.T) {
	clean := filepath.Join(t.TempDir(), "clean.pcap")
	succeed(t, "generate", "-o", clean, "--duration", "2s")
	if got := succeed(t, "explain", clean); !strings.Contains(got, "no finding to explain") || !strings.Contains(got, "verified") {
		t.Error(got)
	}
}

func TestExplainNamesWhatIsWrongWithAQuestion(t *testing.T) {
	for want, flags := range map[string][]string{
		"not both":              {"--at", "1s", "--finding", "1"},
		"count from 1":          {"--finding", "0"},
		"has no finding 99":     {"--finding", "99"},
		"has no connection 9":   {"--conn", "9"},
		"leave out --conn":      {"--conn", "2", "--finding", "1"},
		"no connection is open": {"--at", "59:00"},
		"no game traffic":       {"--protocol", "quake3"},
	} {
		if got := invoke(t, append([]string{"explain", outageSample}, flags...)...); got.status != statusFailure || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: status %d, want 2 and %q in\n%s", flags, got.status, want, got.stderr)
		}
	}
}

func TestExplainNamesTheOnlyConnection(t *testing.T) {
	if got := succeed(t, "explain", quake3Sample, "--at", "12s"); !strings.HasPrefix(got, "Around 0:12.00 on connection 1: 2 findings") {
		t.Error(got)
	}
}
