package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/export/bugreport"
)

const (
	kartCapture     = "../../examples/kart/kart.pcap"
	kartDescription = "../../examples/kart/kart.yaml"
)

// savedReport runs `report`, and returns the file.
func savedReport(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bug.json")
	got := invoke(t, slices.Concat([]string{"report", "-o", path}, args)...)
	if warned := strings.Contains(got.stderr, bugreport.RawWarning); got.status != statusDone || warned == slices.Contains(args, "--anonymize") {
		t.Fatalf("%q: %+v", args, got)
	}
	return path
}

// exportedFindings returns the findings by id, and the warnings.
func exportedFindings(t *testing.T, args ...string) (map[string]jsonRecord, string) {
	t.Helper()
	got := invoke(t, slices.Concat([]string{"export", "--type", "finding"}, args)...)
	if got.status != statusDone {
		t.Fatalf("%q: %+v", args, got)
	}
	findings := map[string]jsonRecord{}
	for _, rec := range parseLines(t, got.stdout) {
		if rec["type"] == "finding" {
			findings[fmt.Sprint(rec["id"])] = rec
		}
	}
	return findings, got.stderr
}

func TestAReportReopensWithTheOriginalFindings(t *testing.T) {
	for _, source := range [][]string{{outageSample}, {quakeSample}, {kartCapture, "--protocol", kartDescription}} {
		originals, _ := exportedFindings(t, source...)
		if len(originals) == 0 {
			t.Errorf("%s has no finding", source[0])
		}
		for id := range originals {
			path := savedReport(t, append([]string{"--finding", id}, source...)...)
			again, warnings := exportedFindings(t, path)
			if again[id] == nil || strings.Contains(warnings, "stored records") {
				t.Errorf("%s: finding %s is not recomputed: %s", source[0], id, warnings)
			}
			for other, rec := range again {
				if !reflect.DeepEqual(rec, originals[other]) {
					t.Errorf("%s: the report of finding %s has\n%v\nand the capture\n%v", source[0], id, rec, originals[other])
				}
			}
		}
	}
}

func TestAReportNeverStartsItsSimulation(t *testing.T) {
	program := filepath.Join(t.TempDir(), "kartsim.exe")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../examples/kart/simulate").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	sim := "--sim='" + program + "'"
	path := savedReport(t, kartCapture, "--protocol", kartDescription, sim)
	if bytes.Contains(contentOf(t, path), []byte("kartsim")) {
		t.Error("the report names the program")
	}
	stored, warnings := exportedFindings(t, path)
	if !strings.Contains(warnings, "stored records") || !strings.Contains(warnings, "--sim") {
		t.Errorf("without --sim: %s", warnings)
	}
	again, warnings := exportedFindings(t, path, sim)
	if strings.Contains(warnings, "stored records") || !reflect.DeepEqual(again, stored) || !strings.Contains(fmt.Sprint(again), "kind:desync") {
		t.Errorf("with --sim: %s%v\nwithout: %v", warnings, again, stored)
	}
}

func TestAReportOpensFromAPipe(t *testing.T) {
	summary := exec.CommandContext(t.Context(), os.Args[0], "summary", "-")
	summary.Env, summary.Stdin = append(os.Environ(), asProgram+"=1"), bytes.NewReader(contentOf(t, savedReport(t, outageSample)))
	if output, err := summary.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("input_lost")) {
		t.Errorf("%v: %s", err, output)
	}
}

func TestEveryCommandOpensAReport(t *testing.T) {
	story := succeed(t, "explain", outageSample)
	for _, path := range []string{savedReport(t, outageSample), savedReport(t, outageSample, "--anonymize")} {
		for _, args := range [][]string{{path}, {"summary", path, "--json"}, {"export", path}} {
			if got := invoke(t, args...); got.status != statusDone || !strings.Contains(got.stdout, "input_lost") {
				t.Errorf("%q: %+v", args, got)
			}
		}
		if got := invoke(t, "check", path); got.status != statusFound {
			t.Errorf("check: %+v", got)
		}
		if got := invoke(t, "explain", path); got.stdout != story {
			t.Errorf("got\n%swant\n%s", got.stdout, story)
		}
	}
}

func TestAnAnonymizedReportSaysSoAndNamesNobody(t *testing.T) {
	for _, source := range [][]string{{outageSample}, {quakeSample}, {kartCapture, "--protocol", kartDescription}} {
		path := savedReport(t, append([]string{"--anonymize"}, source...)...)
		secrets := []string{filepath.Base(source[0]), "../", `"payload"`, `"description"`}
		for _, rec := range parseLines(t, succeed(t, append([]string{"export", "--type", "connection,event"}, source...)...)) {
			for _, member := range []string{"client", "server", "player", "map", "text"} {
				// A bare command is also a protocol's own word.
				if text, _ := rec[member].(string); text != "" && text != rec["name"] {
					quoted, _ := json.Marshal(text)
					secrets = append(secrets, string(quoted))
				}
			}
		}
		content := contentOf(t, path)
		for _, secret := range secrets {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s: %s is left", source[0], secret)
			}
		}
		if _, warnings := exportedFindings(t, path); !strings.Contains(warnings, "stored records") || !strings.Contains(warnings, "anonymized") {
			t.Errorf("%s: %s", source[0], warnings)
		}
	}
}

func TestBadReportsAndUsageNameTheCause(t *testing.T) {
	path := savedReport(t, outageSample)
	whole := contentOf(t, path)
	edited := func(old, replacement string) string {
		return scratchFile(t, "edited.json", bytes.Replace(whole, []byte(old), []byte(replacement), 1))
	}
	description := scratchFile(t, "kart.yaml", contentOf(t, kartDescription))
	clean, out := filepath.Join(t.TempDir(), "clean.pcap"), filepath.Join(t.TempDir(), "out.json")
	succeed(t, "generate", "-o", clean, "--duration", "2s")
	for want, args := range map[string][]string{
		"cut short":                    {"summary", scratchFile(t, "cut.json", whole[:len(whole)/2])},
		"install a newer one":          {"export", edited(`"version": 1`, `"version": 2`)},
		"damaged bug report":           {edited(`"payload":"`, `"payload":"!`)},
		"neither a capture nor a bug":  {"explain", scratchFile(t, "other.json", []byte(`{"name": "x"}`))},
		"open it on its own":           {"summary", outageSample, path},
		"bug.json is also used":        {"report", path, "-o", path},
		"kart.yaml is also used":       {"report", kartCapture, "--protocol", description, "-o", description},
		"one of: .json, .html, .md":    {"report", outageSample, "-o", "bug.pdf"},
		"is named as json":             {"report", outageSample, "--format", "html", "-o", out},
		"not one of json, html, md":    {"report", outageSample, "--format", "pdf"},
		"has no finding 99":            {"report", outageSample, "--finding", "99", "-o", out},
		"there is no finding to repor": {"report", clean, "-o", out},
		"neither a file nor one of":    {"summary", path, "--protocol", "quake"},
		"measured on raw bytes":        {"summary", savedReport(t, outageSample, "--anonymize"), "--bandwidth"},
	} {
		if got := invoke(t, args...); got.status != statusFailure || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: status %d, want 2 and %q in\n%s", args, got.status, want, got.stderr)
		}
	}
	if _, err := os.Stat(out); err == nil || !bytes.Equal(contentOf(t, path), whole) {
		t.Error("a failed command left an output or changed its input")
	}
}

func TestAReportByTimeTakesTheWorstFindingThen(t *testing.T) {
	const demo = "../../captures/demo.pcapng"
	for want, flags := range map[string][]string{
		"(input_lost, conn 1 ":  {"--at", "8s", "--conn", "1"},
		"(tamper, conn 7 ":      {"--at", "14s"},
		"(packet_loss, conn 4 ": {"--at", "14s", "--conn", "4"},
		"no finding around 0:14.00; the nearest is the misprediction at 0:07.94": {"--at", "14s", "--conn", "1"},
		"there is no finding to report":                                          {"--at", "8s", "--conn", "5"},
		"not both":                                                               {"--at", "8s", "--finding", "1"},
		"decoded records only":                                                   {"--at", "8s", "--anonymize"},
	} {
		if got := invoke(t, append([]string{"report", demo, "-o", filepath.Join(t.TempDir(), "bug.json")}, flags...)...); !strings.Contains(got.stderr, want) {
			t.Errorf("%q: no %q in %s", flags, want, got.stderr)
		}
	}
}
