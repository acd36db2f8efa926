package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

const (
	godotSample  = "../../examples/godot/orchard.pcap"
	godotProject = "../../examples/godot/orchard"
)

func TestGodotFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"":                          `"name":"Lobby.rpc2"`,
		"--project " + godotProject: `"name":"register"`,
		"--protocol godot4 --project " + godotProject: `"name":"register"`,
		"--protocol enet": `"name":"message"`,
	} {
		if got := succeed(t, append([]string{"export", godotSample, "--type", "event"}, strings.Fields(flags)...)...); !strings.Contains(got, want) {
			t.Errorf("with %q there is no %s", flags, want)
		}
	}
	got := invoke(t, "summary", godotSample, "--project", filepath.Dir(godotProject))
	if got.status == statusDone || !strings.Contains(got.stderr, "has no project.godot") {
		t.Errorf("a wrong folder gives %+v", got)
	}
}

func TestAGodotReportReopensWithoutTheProject(t *testing.T) {
	report := filepath.Join(t.TempDir(), "bug.json")
	if got := invoke(t, "report", godotSample, "--project", godotProject, "--at", "2s", "--conn", "1", "-o", report); got.status != statusDone {
		t.Fatalf("%+v", got)
	}
	if got := succeed(t, "summary", report); !strings.Contains(got, "give --project DIR") {
		t.Error(got)
	}
	if got := succeed(t, "export", report, "--type", "event", "--project", godotProject); !strings.Contains(got, `"name":"hurt"`) {
		t.Error(got)
	}
}
