package tickscope_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The example is built as a user's copy would be, where nothing internal can be imported.
func TestTheEmbeddingExampleWorksInAModuleOfItsOwn(t *testing.T) {
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("examples/embed")); err != nil {
		t.Fatal(err)
	}
	// This module's own requirements and sums keep the build off the network.
	path := strings.TrimSuffix(module, "/")
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		text := string(content)
		if name == "go.mod" {
			text = strings.Replace(text, "module "+path, "module example.com/slider", 1)
			text += fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", path, here)
		}
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run := func(name string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir = folder
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %s: %v\n%s", name, args, err, output)
		}
		return string(output)
	}
	program := filepath.Join(folder, "slider.exe")
	run("go", "build", "-o", program, ".")

	for line, want := range map[string]string{
		"demo":                                  "desync, conn 2",
		"summary slider.pcap":                   "At server tick 50 the player's x is",
		"summary slider.pcap --protocol slider": "1 error, 0 warnings",
		"summary --help":                        "slider, reference, quake3, ",
	} {
		if got := run(program, strings.Fields(line)...); !strings.Contains(got, want) {
			t.Errorf("%s: no %q in\n%s", line, want, got)
		}
	}
}
