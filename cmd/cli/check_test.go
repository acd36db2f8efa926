package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// exits runs a command, and returns all that it printed.
func exits(t *testing.T, status int, args ...string) string {
	t.Helper()
	got := invoke(t, args...)
	if got.status != status {
		t.Errorf("%q: status %d, want %d\n%s%s", args, got.status, status, got.stdout, got.stderr)
	}
	return got.stdout + got.stderr
}

func TestCheckNeedsTheAnalysisOfEachKindNamed(t *testing.T) {
	text := exits(t, statusFailure, "check", quakeSample, "--fail-on", "tamper,misprediction")
	capturetest.Mentions(t, text, "tamper cannot be ruled out", "misprediction cannot be ruled out: the client does not send its own state")
	capturetest.Mentions(t, exits(t, statusDone, "check", quakeSample), "Not checked for desync, tamper", "passed")
	exits(t, statusDone, "check", "../../examples/dungeon/dungeon.pcap")

	clean := generatedWith(t, "--duration", "4s")
	exits(t, statusDone, "check", clean, "--fail-on", "desync,tamper,misprediction,input_lost,packet_loss,hit_denied,hit_behind_cover")
	// Replay has no verdict before its second snapshot.
	exits(t, statusFailure, "check", clean, "--fail-on", "desync", "--to", "0.05s")
}

func TestCheckRefusesACaptureThatIsMostlyCut(t *testing.T) {
	const kept = 54
	datagrams := readDatagrams(t, generatedWith(t, "--scenario", "desync", "--clients", "2", "--duration", "6s"))
	for i := range datagrams {
		d := &datagrams[i]
		d.Payload = d.Payload[:min(len(d.Payload), kept)]
	}
	text := exits(t, statusFailure, "check", captureOf(t, datagrams))
	capturetest.Mentions(t, text, "too little of the game could be read", "cut short by the snap length")
}

func TestCheckReportsAFailedSimulationDespiteFindings(t *testing.T) {
	const kart = "../../examples/kart/kart"
	// go exits at once when it is given no command.
	text := exits(t, statusFailure, "check", kart+".pcap", "--protocol", kart+".yaml", "--sim", "go")
	capturetest.Mentions(t, text, "input_lost", "the check is incomplete")
}

func TestCheckRefusesAFilterThatReadsAsABudget(t *testing.T) {
	for _, filter := range []string{"c2s.bytes > 1000", "conn == 2 && rtt.mean_ms < 10", "!(errors > 0)"} {
		capturetest.Mentions(t, exits(t, statusFailure, "check", outageSample, "-Y", filter), "--budget")
	}
	exits(t, statusDone, "check", outageSample, "-Y", "conn == 2")
	exits(t, statusDone, "check", outageSample, "-Y", `kind != "input_lost"`)
}

func TestCoverIsNotCheckedWithoutTheShooter(t *testing.T) {
	path := generatedWith(t, "--scenario", "firefight")
	findings := parseLines(t, succeed(t, "export", path, "-Y", `kind == "hit_behind_cover"`))
	victim := findings[len(findings)-1]["client"]
	others := func(d decode.Datagram) bool { return d.Src.String() != victim && d.Dst.String() != victim }
	alone := captureOf(t, slices.DeleteFunc(readDatagrams(t, path), others))
	capturetest.Mentions(t, exits(t, statusFailure, "check", alone, "--fail-on", "hit_behind_cover"), "lacks the shooter's side")
}

func TestLossThatCannotBeToldIsNotCleared(t *testing.T) {
	test := func(t *testing.T, path string) {
		text := succeed(t, "summary", path)
		capturetest.Mentions(t, text, "too little to rule out", "packet_loss, capture_gap: ")
		if claim := regexp.MustCompile(`[ ≥]0(\.0)?%`).FindString(text); claim != "" {
			t.Errorf("the summary claims %q:\n%s", claim, text)
		}
		exits(t, statusFailure, "check", path, "--fail-on", "packet_loss")
	}
	test(t, "../../examples/dungeon/dungeon.pcap")
	t.Run("lossy", func(t *testing.T) { test(t, corpustest.Path(t, "quake3/lossy-ioq3.pcap")) })
}

func TestInputsWithoutAnswersAreNotSaidToHaveArrived(t *testing.T) {
	const kart = "../../examples/kart/kart"
	answers := regexp.MustCompile(`, role: (ack|ack_bits|last_input, none: 0)}`)
	deaf := answers.ReplaceAll(contentOf(t, kart+".yaml"), []byte("}"))
	deaf = regexp.MustCompile(`event_acks: by_packet`).ReplaceAll(deaf, nil)
	description := scratchFile(t, "deaf.yaml", deaf)
	text := exits(t, statusDone, "summary", kart+".pcap", "--protocol", description)
	capturetest.Mentions(t, text, "Not checked for input_lost")
	if claim := regexp.MustCompile(`\b0 lost|\b0/\d`).FindString(text); claim != "" {
		t.Errorf("the summary claims %q:\n%s", claim, text)
	}
	exits(t, statusFailure, "check", kart+".pcap", "--protocol", description, "--fail-on", "input_lost")
}

func TestTheSummaryTellsCheckedTicksFromThoseThatAgree(t *testing.T) {
	count := func(filter string) int {
		return len(parseLines(t, succeed(t, "export", demoSample, "--type", "replay", "-Y", filter)))
	}
	agree, differ := count(`status == "verified"`), count(`status == "desync"`)
	capturetest.Mentions(t, succeed(t, "summary", demoSample), fmt.Sprintf("checked %d of", agree+differ), fmt.Sprintf("%d agree, %d differ", agree, differ))
}

func TestTheSummaryOfARangeHasItsFigures(t *testing.T) {
	// The demo's first player loses packets and inputs near 7 s, and at no other time.
	summary := func(flags ...string) string {
		return succeed(t, append([]string{"summary", demoSample, "--conn", "1"}, flags...)...)
	}
	packets := len(parseLines(t, succeed(t, "export", demoSample, "--conn", "1", "--to", "5s", "--type", "datagram")))
	early := summary("--from", "0s", "--to", "5s")
	capturetest.Mentions(t, early, fmt.Sprintf("%d packets from 0:00.00 to 0:05.00", packets), "0% / 0%", " 0/14")
	capturetest.Mentions(t, summary("--from", "6s", "--to", "9s"), " 7/90 ", "33.3% / 0%")
	if !strings.HasPrefix(summary("--from", "0s", "--to", "5s", "--bandwidth"), early) {
		t.Error("--bandwidth changes the range's figures")
	}
	whole, _, _ := strings.Cut(summary("--json"), `"findings"`)
	if !strings.HasPrefix(summary("--json", "--to", "5s"), whole) {
		t.Error("the range changes the connection's record")
	}
}
