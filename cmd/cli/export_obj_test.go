package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func objectNames(obj string) string {
	return strings.Join(regexp.MustCompile(`(?m)^o .*`).FindAllString(obj, -1), "\n")
}

func TestSceneOfADesync(t *testing.T) {
	capture, output := generatedWith(t, "--scenario", "desync", "--clients", "2"), filepath.Join(t.TempDir(), "scene.obj")
	if _, warnings, err := runInProcess(t, "export", capture, "--conn", "1", "-o", output); err != nil || warnings != "" {
		t.Fatalf("got %v and %q", err, warnings)
	}
	obj, _ := os.ReadFile(output)
	want := `(?s)^o arena\no conn1_server_\w+\no conn1_client_\w+\no conn1_replay_\w+\no entity\d+\n.*o finding\d+_desync_conn1`
	if names := objectNames(string(obj)); !regexp.MustCompile(want).MatchString(names) {
		t.Errorf("got the objects:\n%s", names)
	}

	early, _, err := runInProcess(t, "export", capture, "--to", "1s", "--format", "obj")
	if names := objectNames(early); err != nil || len(early) >= len(obj) || !strings.Contains(names, "conn2_server") ||
		strings.Contains(names, "finding") || strings.Contains(names, "entity") {
		t.Errorf("for the first second, got %v and the objects:\n%s", err, names)
	}
}

func TestSceneWithoutAnArenaSaysSo(t *testing.T) {
	obj, warnings, err := runInProcess(t, "export", quake3Sample, "--format", "obj")
	if names := objectNames(obj); err != nil || !strings.Contains(warnings, "no arena") || !strings.HasPrefix(names, "o conn1_server_") {
		t.Errorf("got %v, %q and the objects:\n%s", err, warnings, names)
	}
	if _, _, err := runInProcess(t, "export", quake3Sample, "--format", "obj", "--type", "input"); err == nil {
		t.Error("--type is accepted")
	}
}

func TestSceneOfStoredRecordsHasTheSameUpAxis(t *testing.T) {
	vertices := func(file string) string {
		obj, _, err := runInProcess(t, "export", file, "--format", "obj", "--from", "3s", "--to", "4s")
		if err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile(`(?m)^v .*`).FindString(obj)
	}
	if got, want := vertices(savedReport(t, quake3Sample, "--anonymize")), vertices(quake3Sample); got != want || want == "" {
		t.Errorf("the first vertex is %q, want %q", got, want)
	}
}
