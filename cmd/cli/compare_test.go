package cli

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

type comparedRow struct {
	Group, Name, Dir, Verdict string
	Before, After             *struct{ Value float64 }
}

type comparedRows []comparedRow

func compared(t *testing.T, args ...string) comparedRows {
	t.Helper()
	var parsed struct {
		Schema int
		Rows   comparedRows
	}
	text := succeed(t, append([]string{"compare", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(text), &parsed); err != nil || parsed.Schema != 1 {
		t.Fatalf("%v in %s", err, text)
	}
	return parsed.Rows
}

func (rows comparedRows) named(t *testing.T, name string) comparedRow {
	t.Helper()
	i := slices.IndexFunc(rows, func(row comparedRow) bool { return row.Name == name })
	if i < 0 {
		t.Fatalf("there is no row for %s", name)
	}
	return rows[i]
}

func TestCompareCallsNoOtherSeedAChange(t *testing.T) {
	for _, scenario := range []string{"clean", "wifi"} {
		rows := compared(t, generatedWith(t, "--scenario", scenario, "--seed", "1"), generatedWith(t, "--scenario", scenario, "--seed", "2"))
		// Changes come first.
		if rows[0].Verdict == "changed" {
			t.Errorf("%s: %s is called a change", scenario, rows[0].Name)
		}
	}
}

func TestCompareFindsWhatChangedInRunsOfDifferentLength(t *testing.T) {
	before := generatedWith(t, "--duration", "30s")
	after := generatedWith(t, "--duration", "20s", "--seed", "2", "--snapshot-rate", "15", "--latency", "30ms", "--loss", "3%")
	rows := compared(t, before, after)
	for _, name := range []string{"s2c.kbit_per_s", "snapshot", "player/health", "rtt.mean_ms", "c2s.loss_percent", "packet_loss"} {
		if verdict := rows.named(t, name).Verdict; verdict != "changed" {
			t.Errorf("%s is %s", name, verdict)
		}
	}
	if verdict := rows.named(t, "input").Verdict; verdict == "changed" {
		t.Error("the inputs are called a change")
	}
	messages := slices.DeleteFunc(slices.Clone(rows), func(row comparedRow) bool { return row.Group != "message" })
	if messages[0].Name != "snapshot" {
		t.Errorf("%s comes before the snapshots", messages[0].Name)
	}
}

func TestThePartsOfAComparisonAddUpToTheWhole(t *testing.T) {
	for _, flags := range [][]string{nil, {"--conn", "2", "--from", "2.5s", "--to", "11.5s"}} {
		rows := compared(t, append([]string{outageSample, demoSample}, flags...)...)
		sums := map[string]float64{}
		for _, row := range rows {
			if row.Dir == "s2c" {
				sums[row.Group] += row.Before.Value
			}
		}
		whole := rows.named(t, "s2c.kbit_per_s").Before.Value
		if math.Abs(sums["message"]-whole) > 0.01 || math.Abs(sums["field"]-whole) > 0.01 {
			t.Errorf("%q: the whole is %v, and the parts add up to %v", flags, whole, sums)
		}
	}
}

func TestCompareSaysWhatItCannotTell(t *testing.T) {
	short := compared(t, outageSample, demoSample, "--to", "2s")
	if i := slices.IndexFunc(short, func(row comparedRow) bool { return row.Verdict == "changed" || row.Verdict == "same" }); i >= 0 {
		t.Errorf("after 2 s, %s is %s", short[i].Name, short[i].Verdict)
	}
	// Quake III gives loss only as a lower bound, and is not replayed.
	rows := compared(t, demoSample, quakeSample)
	if desync := rows.named(t, "desync"); desync.Verdict != "unknown" || desync.After != nil {
		t.Errorf("desync is %+v", desync)
	}
	if verdict := compared(t, quakeSample, quakeSample).named(t, "c2s.loss_percent").Verdict; verdict != "unknown" {
		t.Errorf("between two lower bounds, loss is %s", verdict)
	}
	if verdict := compared(t, demoSample, outageSample).named(t, "desync").Verdict; verdict != "gone" {
		t.Errorf("a single desync is %s", verdict)
	}
	const unknownGame = "../../examples/kart/kart.pcap"
	capturetest.Mentions(t, succeed(t, "compare", unknownGame, unknownGame), "bandwidth down", "is not broken down", "Neither capture can tell input margin")
}

func TestCompareNamesTheCaptureAtFault(t *testing.T) {
	capturetest.Mentions(t, exits(t, statusFailure, "compare", outageSample), "needs two captures")
	capturetest.Mentions(t, exits(t, statusFailure, "compare", outageSample, "absent.pcap"), "absent.pcap")
	capturetest.Mentions(t, exits(t, statusFailure, "compare", outageSample, storedFolder+"anonymized-report.json"), "needs the packets")
	capturetest.Mentions(t, exits(t, statusFailure, "compare", outageSample, captureOf(t, nil)), "no connection to compare")
	capturetest.Mentions(t, exits(t, statusFailure, "compare", storedFolder+"anonymized-report.json", outageSample), "needs the packets")
	capturetest.Mentions(t, exits(t, statusFailure, "compare", demoSample, outageSample, "--conn", "5"), "outage.pcapng: there is no connection 5")
}
