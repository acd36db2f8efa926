package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/enet"
)

const (
	kartLayout = "../../examples/kart/kart.yaml"
	kartRace   = "../../examples/kart/kart.pcap"

	orchardRoles   = "../../examples/godot/orchard.yaml"
	orchardGame    = "../../examples/godot/orchard.pcap"
	orchardProject = "../../examples/godot/orchard"
)

func TestTry(t *testing.T) {
	misspelt := scratchFile(t, "game.yaml", []byte("version: 1\nlayout:\n  - a: {type: u8, role: seqence}\n"))
	for _, test := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{kartLayout}, statusDone, "on   lost inputs"},
		{[]string{kartLayout, kartRace}, statusDone, "1422 of 1422 datagrams decoded"},
		{[]string{kartLayout, kartRace, "--frame", "1"}, statusDone, "protocol_id"},
		{[]string{kartLayout, outageSample}, statusFound, "No flow is recognised"},
		{[]string{orchardRoles, orchardGame, "--project", orchardProject}, statusDone, "on   inputs"},
		{[]string{orchardRoles, orchardGame}, statusFound, "Godot 4 needs --project"},
		{[]string{misspelt, kartRace}, statusFailure, `game.yaml:3:25: unknown role "seqence"; did you mean "sequence"?`},
		{[]string{kartRace, kartLayout}, statusFailure, "check that this is the YAML description"},
		{[]string{kartLayout, kartRace, "--frame", "9999"}, statusFailure, "frame 9999"},
		{[]string{kartLayout, "--frame", "1"}, statusFailure, "needs a description and a capture"},
		{[]string{kartLayout, "absent.pcap"}, statusFailure, "absent.pcap"},
	} {
		if got := invoke(t, append([]string{"try"}, test.args...)...); got.status != test.status || !strings.Contains(got.stdout+got.stderr, test.want) {
			t.Errorf("%q: got %+v, want status %d and %q", test.args, got, test.status, test.want)
		}
	}
}

// stuck is a transport whose detection takes as long as the test, and signals once it has begun.
type stuck struct {
	decode.Protocol
	signal func()
	done   <-chan struct{}
}

func (stuck) Name() string                            { return "stuck" }
func (s stuck) Carry(decode.Payloads) decode.Protocol { return s }

func (s stuck) Detect([]decode.Datagram) (netip.AddrPort, bool) {
	s.signal()
	<-s.done
	return netip.AddrPort{}, false
}

func TestASignalEndsASlowTrial(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := Config{Transports: []decode.Transport{stuck{enet.New(), cancel, t.Context().Done()}}}
	slow := scratchFile(t, "slow.yaml", []byte("version: 1\ntransport: stuck\nlayout: []"))
	if status := run(ctx, config, []string{"try", slow, kartRace}, io.Discard, io.Discard); status != statusFailure {
		t.Errorf("the status is %d", status)
	}
}

// The client calls _steer(t, (t / 10 * role) % 32, t * 0.125), and aim instead at every third tick.
func TestRolesOnTheCallsOfARealGodotGame(t *testing.T) {
	steers := 0
	for _, r := range parseLines(t, succeed(t, "export", orchardGame, "--type", "input", "--project", orchardProject, "--protocol", orchardRoles)) {
		tick, _ := strconv.Atoi(fmt.Sprint(r["tick"]))
		fields, _ := r["fields"].(map[string]any)
		if tick%3 != 0 {
			steers++
			if fmt.Sprint(fields["yaw"]) != fmt.Sprint(float64(tick)/8) {
				t.Errorf("input %d has %v", tick, fields)
			}
		}
	}
	if steers < 140 {
		t.Errorf("there are %d calls of _steer", steers)
	}
	kept := []string{"export", orchardGame, "--type", "message,event,snapshot", "--project", orchardProject}
	if succeed(t, kept...) != succeed(t, append(kept, "--protocol", orchardRoles)...) {
		t.Error("the description changes what Godot's decoder gives")
	}
	steerRows := func(flags ...string) []string {
		summary := succeed(t, append([]string{"summary", orchardGame, "--bandwidth", "--project", orchardProject}, flags...)...)
		return regexp.MustCompile(`(?m)^.*  _steer$`).FindAllString(summary, -1)
	}
	if without, with := steerRows(), steerRows("--protocol", orchardRoles); len(with) == 0 || !slices.Equal(without, with) {
		t.Errorf("bandwidth has %q instead of %q", with, without)
	}
}

func TestAReportKeepsADescriptionThatStatesNoName(t *testing.T) {
	nameless := scratchFile(t, "racer.yaml", bytes.Replace(contentOf(t, kartLayout), []byte("name: kart"), nil, 1))
	report := filepath.Join(t.TempDir(), "bug.json")
	invoke(t, "report", kartRace, "--protocol", nameless, "--finding", "1", "-o", report)
	if got := invoke(t, "summary", report); got.status != statusDone || strings.Contains(got.stderr, "stored records") {
		t.Errorf("got %+v", got)
	}
}

// The sample's server has one bug: after input 450 of one client, x gains 96.
func TestTheKartSampleShowsItsOneDesync(t *testing.T) {
	for program, arguments := range map[string]string{"go": "run ../../examples/kart/simulate", "python3": "../../examples/kart/kart_sim.py"} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			var desyncs []string
			for _, r := range parseLines(t, succeed(t, "export", kartRace, "--type", "finding", "--protocol", kartLayout, "--sim", program+" "+arguments)) {
				if r["kind"] == "desync" {
					desyncs = append(desyncs, fmt.Sprint(r["client"], " ", r["tick"], " ", r["field"]))
				}
			}
			if got := strings.Join(desyncs, ", "); got != "127.0.0.3:51003 9467 x" {
				t.Errorf("got %s", got)
			}
		})
	}
}

// tutorialBlock matches a fenced block, and the comment that may name its use.
var tutorialBlock = regexp.MustCompile("(?s)(?:<!-- (.*?) -->\n)?```(yaml|console)\n(.*?)```")

// TestTheTutorial makes the edits of its YAML blocks, and runs its commands. An
// output may leave lines out, and shows "..." where it does.
func TestTheTutorial(t *testing.T) {
	page := strings.ReplaceAll(string(contentOf(t, "../../docs/guides/describe-a-protocol.md")), "\r\n", "\n")
	description := ""
	for _, block := range tutorialBlock.FindAllStringSubmatch(page, -1) {
		use, language, text := block[1], block[2], block[3]
		if language == "yaml" {
			description = editedAsTold(t, description, use, text)
			continue
		}
		command, shown, _ := strings.Cut(text, "\n")
		args := strings.Fields(strings.TrimPrefix(command, "$ tickscope "))
		for i, arg := range args {
			if arg == "kart.yaml" {
				args[i] = scratchFile(t, arg, []byte(description))
			} else if strings.HasPrefix(arg, "examples/") {
				args[i] = "../../" + arg
			}
		}
		got := invoke(t, args...)
		output := strings.Join(strings.Fields(got.stdout+got.stderr), " ")
		for part := range strings.SplitSeq(shown, "...") {
			if !strings.Contains(output, strings.Join(strings.Fields(part), " ")) {
				t.Errorf("%s\ndoes not show\n%s\nbut\n%s%s", command, part, got.stdout, got.stderr)
			}
		}
	}
	export := func(description string) string {
		return succeed(t, "export", kartRace, "--protocol", description, "--type", "input,event,snapshot,finding")
	}
	if export(scratchFile(t, "kart.yaml", []byte(description))) != export(kartLayout) {
		t.Errorf("the tutorial does not end at the example, but at\n%s", description)
	}
}

// editedAsTold appends text, or puts it at the line that use names.
func editedAsTold(t *testing.T, description, use, text string) string {
	t.Helper()
	if use == "" {
		return description + text
	}
	verb, start, _ := strings.Cut(use, " ")
	line := regexp.MustCompile(`(?m)^ *(- )?` + regexp.QuoteMeta(start) + `.*\n`).FindStringIndex(description)
	if line == nil {
		t.Fatalf("no line starts with %q in\n%s", start, description)
	}
	if verb == "before" {
		line[1] = line[0]
	}
	return description[:line[0]] + text + description[line[1]:]
}
