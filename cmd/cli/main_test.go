package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// asProgram makes the test binary run as tickscope, for the tests that need a
// process of their own.
const asProgram = "TICKSCOPE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		Main(Config{})
	}
	os.Exit(m.Run())
}

const (
	demoSample   = "../../captures/demo.pcapng"
	outageSample = "../../captures/outage.pcapng"
	quakeSample  = "../../captures/quake3.pcap"
)

// outcome is what a command line gave.
type outcome struct {
	stdout, stderr string
	status         int
}

func invoke(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := run(t.Context(), Config{}, args, &stdout, &stderr)
	return outcome{stdout.String(), stderr.String(), status}
}

// succeed returns the output of a command that must work without a warning.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	got := invoke(t, args...)
	if got.status != statusDone || got.stderr != "" {
		t.Fatalf("tickscope %s: status %d\n%s", strings.Join(args, " "), got.status, got.stderr)
	}
	return got.stdout
}

// jsonRecord is a record as a script sees it.
type jsonRecord map[string]any

func parseLines(t *testing.T, text string) (records []jsonRecord) {
	t.Helper()
	for line := range strings.Lines(text) {
		var rec jsonRecord
		if err := json.Unmarshal([]byte(line), &rec); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		records = append(records, rec)
	}
	return records
}

func scratchFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestBadInputAndUsageNameTheCause(t *testing.T) {
	empty, text := scratchFile(t, "empty.pcap", nil), scratchFile(t, "notes.txt", []byte("these are not packets"))
	own := scratchFile(t, "own.pcapng", contentOf(t, outageSample))
	out := filepath.Join(t.TempDir(), "out")
	for _, test := range []struct {
		args []string
		want string
	}{
		{[]string{"absent.pcap"}, "absent.pcap: file does not exist"},
		{[]string{"summary", empty}, "empty.pcap is empty"},
		{[]string{"export", text}, "notes.txt: not a"},
		{[]string{"check", t.TempDir()}, "is a directory"},
		{[]string{}, "tickscope demo"},
		{[]string{"sumary", own}, "did you mean `tickscope summary`"},
		{[]string{"summary"}, "needs a capture"},
		{[]string{"summary", own, "--jsn"}, "unknown flag: --jsn; see `tickscope summary --help`"},
		{[]string{"summary", own, "--conn", "9"}, "no connection 9"},
		{[]string{"summary", own, "--from", "soon"}, "such as 12s"},
		{[]string{"summary", own, "--from", "9s", "--to", "2s"}, "later than"},
		{[]string{"summary", own, "--protocol", "quake"}, "neither a file nor one of"},
		{[]string{"summary", own, "-Y", `fate == "lost"`}, "use `tickscope export`"},
		{[]string{"export", own, "--type", "inputs"}, "not one of"},
		{[]string{"export", own, "--format", "xml"}, "not one of"},
		{[]string{"export", own, "-Y", `fatte == "lost"`}, "fate"},
		{[]string{"export", own, "-Y", `fields.yew > 0`, "-o", out}, "yew"},
		{[]string{"export", own, "--type", "event", "-Y", `fate == "lost_after"`}, "only event records"},
		{[]string{"export", own, "-o", own}, "would be overwritten"},
		{[]string{"export", own, "-o", filepath.Join(out, "x")}, "create its folder"},
		{[]string{"check", own, "--fail-on", "desyncs"}, "neither a severity nor a kind"},
		{[]string{"generate"}, "-o"},
		{[]string{"generate", "-o", out, "--scenario", "storm"}, "choose one of"},
		{[]string{"generate", "-o", out, "--loss", "5"}, "5%"},
		{[]string{"generate", "-o", out, "--clients", "0"}, "above 0"},
		{[]string{"generate", "-o", out, "--truth", out}, "would be overwritten"},
		{[]string{"live"}, "-D"},
		{[]string{"live", "-i", "no-such-interface", "-w", own}, ""},
		{[]string{"proxy", "--listen", "127.0.0.1:0"}, "--server"},
		{[]string{"bots", "--server", "27500"}, "host:port"},
	} {
		if got := invoke(t, test.args...); got.status != statusFailure || !strings.Contains(got.stderr, test.want) {
			t.Errorf("%q: status %d, want 2 and %q in\n%s", test.args, got.status, test.want, got.stderr)
		}
	}
	if _, err := os.Stat(out); !errors.Is(err, os.ErrNotExist) || !bytes.Equal(contentOf(t, own), contentOf(t, outageSample)) {
		t.Errorf("a failed command left an output or changed its input (%v)", err)
	}
}

func TestAFileCutShortGivesWhatCameBefore(t *testing.T) {
	whole := contentOf(t, outageSample)
	got := invoke(t, "summary", scratchFile(t, "cut.pcapng", whole[:len(whole)*3/4|1]))
	if got.status != statusDone || !strings.Contains(got.stderr, "warning") || !strings.Contains(got.stdout, "input_lost") {
		t.Errorf("%+v", got)
	}
}

func TestWithoutATerminalTheSummaryIsPrinted(t *testing.T) {
	summary := succeed(t, "summary", demoSample)
	if succeed(t, demoSample) != summary || succeed(t, "-r", demoSample) != summary || succeed(t, "demo") != strings.Replace(summary, demoSample, "demo", 1) {
		t.Error("the three ways differ from `summary`")
	}
	for _, want := range []string{"desync, conn 2", "history_conflict, conn 3", "input_lost, conn 1", "packet_loss, conn 4", "caused by #"} {
		if !strings.Contains(summary, want) {
			t.Errorf("no %q in\n%s", want, summary)
		}
	}
}

func TestCheck(t *testing.T) {
	clean := filepath.Join(t.TempDir(), "clean.pcap")
	succeed(t, "generate", "-o", clean, "--duration", "3s")
	for _, test := range []struct {
		args []string
		want int
	}{
		{[]string{clean, "--fail-on", "info"}, statusDone},
		{[]string{outageSample}, statusFound},
		{[]string{outageSample, "--conn", "2"}, statusDone},
		{[]string{outageSample, "--fail-on", "desync,tamper"}, statusDone},
		{[]string{outageSample, "--fail-on", "misprediction"}, statusFound},
		{[]string{quakeSample}, statusDone},
		{[]string{quakeSample, "--fail-on", "warning"}, statusFound},
		{[]string{quakeSample, "--fail-on", "desync"}, statusFailure},
		{[]string{quakeSample, "--protocol", "reference"}, statusFailure},
	} {
		if got := invoke(t, append([]string{"check"}, test.args...)...); got.status != test.want {
			t.Errorf("%q: %+v, want status %d", test.args, got, test.want)
		}
	}
}

func TestTheSamplesAreWhatTheirCommandsMake(t *testing.T) {
	const directive = "//go:generate go run ../cmd/tickscope "
	remade := 0
	for line := range strings.Lines(string(contentOf(t, "../../captures/captures.go"))) {
		command, ok := strings.CutPrefix(line, directive)
		if !ok {
			continue
		}
		args := strings.Fields(command)
		name := args[len(args)-1]
		args[len(args)-1] = filepath.Join(t.TempDir(), name)
		succeed(t, args...)
		if remade++; !bytes.Equal(contentOf(t, args[len(args)-1]), contentOf(t, "../../captures/"+name)) {
			t.Errorf("%s is out of date; run `go generate ./captures`", name)
		}
	}
	if remade == 0 {
		t.Error("found no command")
	}
}

func TestCompletionOffersFilesOnlyWhereOneFits(t *testing.T) {
	const files, noFiles = ":0\n", ":4\n"
	for line, want := range map[string]string{
		"mat": files, "summary mat": files, "export -o x": files, "summary --protocol q": "dtls\nquic\n" + files,
		"explain --finding 1": noFiles, "generate --seed 1": noFiles, "export --format c": "obj\n" + noFiles,
	} {
		if got := invoke(t, append([]string{"__complete"}, strings.Fields(line)...)...); !strings.HasSuffix(got.stdout, want) {
			t.Errorf("%s: %q", line, got.stdout)
		}
	}
}
