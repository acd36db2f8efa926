package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

// inProject goes to a folder beneath a tickscope.yaml, which has a copy of the kart game beside it.
func inProject(t *testing.T, defaults string) {
	t.Helper()
	project := t.TempDir()
	capturetest.Must(t, os.CopyFS(filepath.Join(project, "kart"), os.DirFS("../../examples/kart")))
	capturetest.Must(t, os.WriteFile(filepath.Join(project, "tickscope.yaml"), []byte(defaults), 0o666))
	t.Chdir(filepath.Join(project, "kart"))
}

func TestStoredDefaultsStillApply(t *testing.T) {
	got := exits(t, statusFound, "check", storedFolder+"kart.pcap", "--config", "testdata/defaults-version1/tickscope.yaml")
	capturetest.Mentions(t, got, "c2s.kbit_per_s < 1", "tickscope.yaml set --fail-on, --budget, --protocol, --sim-tolerance")
}

func TestFlagsWinOverSectionsAndSectionsOverTheRest(t *testing.T) {
	inProject(t, "\ufeffprotocol: kart/kart.yaml\r\ntype: [capture, packet]\r\nto: 2s\r\nexport:\r\n  type: connection\r\n  to:\r\ncheck:\r\n")
	file := filepath.Join("..", "tickscope.yaml")
	capturetest.Mentions(t, succeed(t, "kart.pcap"), "\n"+file+" set --protocol, --to\n", "to 0:02.00", " kart ")
	capturetest.Mentions(t, succeed(t, "summary", "--json", "kart.pcap"), `tickscope.yaml","flags":["protocol","to"]}`)

	for flags, want := range map[string]string{"": "--type connection --protocol kart.yaml", "--type input": "--type input --protocol kart.yaml"} {
		got := invoke(t, strings.Fields("export kart.pcap "+flags)...)
		if got.stdout != succeed(t, strings.Fields("export kart.pcap --config none "+want)...) || !strings.Contains(got.stderr, file+" set --") {
			t.Errorf("%q is not like %q: %.500v", flags, want, got)
		}
	}
	capturetest.Mentions(t, exits(t, statusFailure, "export", "kart.pcap", "-o", file), "tickscope.yaml")
	if !strings.HasPrefix(string(contentOf(t, file)), "\ufeffprotocol") {
		t.Error("the file was replaced")
	}
}

func TestABugReportIgnoresTheDefaultsForCaptures(t *testing.T) {
	report, err := filepath.Abs(storedFolder + "described-report.json")
	capturetest.Must(t, err)
	want := invoke(t, "export", report).stdout
	inProject(t, "protocol: quake3\nport: 1\nhost: [192.0.2.99]\n")
	if got := invoke(t, "export", report); got.stdout != want || want == "" {
		t.Errorf("%.500v", got)
	}
}

func TestMistakesInTheDefaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\nprotocl: enet":             `line 2: unknown key "protocl"; did you mean "protocol"?`,
		"fail_on: error":              `did you mean "fail-on"?`,
		"--port: 1":                   `did you mean "port"?`,
		"config: other.yaml":          `unknown key "config"`,
		"chek:\n  format: json":       `did you mean "check"?`,
		"check:\n  bugdet: x":         `line 2: check has no flag "bugdet"; did you mean "budget"?`,
		"check: json":                 "is a command",
		"port:\n  a: 1":               `"port" takes what its flag takes`,
		"filter: !lost":               "line 1",
		"version: 2\nlater: true":     `this build reads version 1 of tickscope.yaml, not "2"`,
		"port: [1, http]":             `line 1: port: "http": a port is a number`,
		"protocol: [enet, kcp]":       "takes one value",
		"all: maybe":                  "takes true or false",
		"port: 1\nport: 2":            "line 2: not valid YAML",
		"- port":                      "one flag on each line",
		"protocol: absent.yaml":       "absent.yaml is neither a file nor",
		"keys: [a.keys, absent.keys]": "a.keys",
	} {
		got := exits(t, statusFailure, "summary", outageSample, "--config", scratchFile(t, "own.yaml", []byte(text)))
		capturetest.Mentions(t, got, "own.yaml", want)
	}
	capturetest.Mentions(t, exits(t, statusFailure, "summary", outageSample, "--config", "absent.yaml"), "absent.yaml")
	succeed(t, "summary", outageSample, "--config", scratchFile(t, "own.yaml", []byte("# nothing yet\n")))
}

func TestAFileThatWasOnlyFoundStartsAndWritesNothing(t *testing.T) {
	// The test binary serves as a program that leaves a file behind.
	self, err := os.Executable()
	capturetest.Must(t, err)
	t.Setenv(asProgram, "1")
	inProject(t, "protocol: kart/kart.yaml\nsim: '\""+self+"\" generate --duration 1s -o started.pcap'\noutput: written.jsonl\n")
	isThere := func(name string) bool {
		_, err := os.Stat(filepath.Join("..", name))
		return err == nil
	}

	got := invoke(t, "export", "kart.pcap", "--type", "connection")
	capturetest.Mentions(t, got.stderr, "sets sim, but a file that was only found may not start a program", "sets output")
	capturetest.Mentions(t, exits(t, statusFailure, "check", "kart.pcap"), "to allow it, pass --config")
	if got.status != statusDone || got.stdout == "" || isThere("started.pcap") || isThere("written.jsonl") {
		t.Fatalf("%.500v", got)
	}

	invoke(t, "export", "kart.pcap", "--type", "connection", "--config", "../tickscope.yaml")
	if !isThere("started.pcap") || !isThere("written.jsonl") {
		t.Error("a file that --config names did not act in its own folder")
	}
}

func TestADefaultYieldsToAFlagThatRulesItOut(t *testing.T) {
	inProject(t, "protocol: kart/kart.yaml\nbandwidth: true\nat: 1s\nformat: csv\nsummary:\n  other-end: absent.pcap\ncompare:\n  other-end: absent.pcap\n")
	exits(t, statusDone, "summary", "--each", "kart.pcap")
	exits(t, statusDone, "compare", "kart.pcap", "kart.pcap")
	exits(t, statusDone, "explain", "kart.pcap", "--finding", "1")
	for name, start := range map[string]string{"out.jsonl": "{", "out.txt": "type,"} {
		exits(t, statusDone, "export", "kart.pcap", "--type", "connection", "-o", name)
		if got := string(contentOf(t, name)); !strings.HasPrefix(got, start) {
			t.Errorf("%s starts with %.20q, want %q", name, got, start)
		}
	}
}
