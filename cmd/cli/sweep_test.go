package cli

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// Protocols differ in what they leave out, so every command meets every kind.
func TestEveryCommandTakesTheSamples(t *testing.T) {
	const kart, dungeon = "../../examples/kart/kart", "../../examples/dungeon/dungeon"
	for _, input := range [][]string{
		{outageSample}, {quakeSample}, {kart + ".pcap"}, {dungeon + ".pcap"},
		{kart + ".pcap", "--protocol", kart + ".yaml"}, {dungeon + ".pcap", "--protocol", dungeon + ".yaml"},
	} {
		sweep(t, input...)
	}
}

func TestEveryCommandTakesTheCorpus(t *testing.T) {
	for _, table := range corpustest.Glob(t, "capture-files/*.udp.tsv") {
		sweep(t, strings.TrimSuffix(table, ".udp.tsv"))
	}
	for _, path := range corpustest.Captures(t, "quake3", "own-protocols/*") {
		sweep(t, path)
	}
}

// sweep runs every command on an input. A command must work, unless the summary
// shows that the capture lacks what it needs; then it must refuse, and say so.
func sweep(t *testing.T, input ...string) {
	t.Run(filepath.Base(input[len(input)-1]), func(t *testing.T) {
		t.Parallel()
		has := contentsOf(t, input)
		for _, test := range []struct {
			command string
			works   bool
			refusal string
		}{
			{"summary", true, ""},
			{"summary --bandwidth", true, ""},
			{"summary --bandwidth --json", true, ""},
			{"export --format csv", true, ""},
			{"export --format pcapng", true, ""},
			{"export --type capture,replay,datagram", true, ""},
			{"check", has.readable, has.whyNoCheck()},
			{"explain", has.game, "no game traffic was recognised"},
			{"explain --at 1s", has.game, "no game traffic was recognised"},
			{"report", has.finding, "there is no finding to report"},
			{"report --anonymize", has.finding, "there is no finding to report"},
			{"export --format obj", has.snapshots, has.whyNoPositions("neither an arena nor any position")},
			{"smoothing", has.snapshots, has.whyNoPositions("too few snapshots")},
		} {
			got := invoke(t, slices.Concat(strings.Fields(test.command), input)...)
			worked := got.status != statusFailure && got.stdout != ""
			refused := got.status == statusFailure && strings.Contains(got.stderr, test.refusal)
			if (test.works && !worked) || (!test.works && !refused) {
				t.Errorf("%s: status %d and %d bytes, for a capture with %+v\n%s", test.command, got.status, len(got.stdout), has, got.stderr)
			}
		}
	})
}

// contents says what a capture has.
type contents struct{ flow, game, readable, finding, snapshots bool }

func contentsOf(t *testing.T, input []string) contents {
	t.Helper()
	var summary struct {
		Connections []record.Connection
		Findings    []record.Finding
	}
	got := invoke(t, append([]string{"summary", "--json"}, input...)...)
	if err := json.Unmarshal([]byte(got.stdout), &summary); err != nil {
		t.Fatalf("%v\n%s", err, got.stderr)
	}
	has := contents{flow: len(summary.Connections) > 0, finding: len(summary.Findings) > 0}
	for _, c := range summary.Connections {
		has.game = has.game || c.Protocol != record.UnknownProtocol
		isDecoded := func(a record.Analysis) bool { return a.Name == "decoding" && a.Conclusive() }
		has.readable = has.readable || slices.ContainsFunc(c.Analyses, isDecoded)
		has.snapshots = has.snapshots || (c.Snapshots != nil && c.Snapshots.Complete+c.Snapshots.Incomplete > 0)
	}
	return has
}

func (has contents) whyNoCheck() string {
	if has.game {
		return "too little of the game could be read"
	}
	return "no game traffic was recognised"
}

func (has contents) whyNoPositions(inAGame string) string {
	switch {
	case !has.flow:
		return "has no connection"
	case !has.game:
		return "no known protocol"
	}
	return inAGame
}

func TestLossWithoutSequencesIsALowerBound(t *testing.T) {
	if got := succeed(t, "summary", "../../decode/transport/testdata/litenetlib.pcap.gz"); !strings.Contains(got, "litenetlib") || !strings.Contains(got, "≥") {
		t.Error(got)
	}
}
