package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestRecipes runs docs/guides/recipes.md. Each section runs in a folder of its own, which
// has copies of captures and examples. A block of code is one of these:
//
//   - "console": a line that starts with "$ " goes to sh, and may continue after a
//     backslash. It must exit with 0, unless "$ echo $?" and another status follow.
//     The lines beneath it must appear in its output in that order, whatever the
//     spacing, and "..." stands for any text.
//   - any language with title="NAME": it is written to that file.
//
// A section is skipped from the first command that needs a program which is not installed.
func TestRecipes(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the recipes need sh")
	}
	env := append(os.Environ(), asProgram+"=1", "TZ=UTC", "PATH="+programFolder(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
	page := strings.ReplaceAll(string(contentOf(t, "../../docs/guides/recipes.md")), "\r\n", "\n")
	sections := strings.Split(page, "\n## ")[1:]
	if len(sections) == 0 {
		t.Fatal("the page has no recipes")
	}
	for _, section := range sections {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			followRecipe(t, section, env)
		})
	}
}

// programFolder returns a folder in which the test binary is called tickscope.
func programFolder(t *testing.T) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := os.Symlink(self, filepath.Join(folder, "tickscope")); err != nil {
		t.Skip(err)
	}
	return folder
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	fileTitle = regexp.MustCompile(`title="(.+)"`)
)

func followRecipe(t *testing.T, section string, env []string) {
	folder := t.TempDir()
	for _, samples := range []string{"captures", "examples"} {
		if err := os.CopyFS(filepath.Join(folder, samples), os.DirFS("../../"+samples)); err != nil {
			t.Fatal(err)
		}
	}
	for _, block := range codeBlock.FindAllStringSubmatch(section, -1) {
		language, text := block[1], block[2]
		if title := fileTitle.FindStringSubmatch(language); title != nil {
			if err := os.WriteFile(filepath.Join(folder, title[1]), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
			continue
		}
		if language != "console" {
			t.Fatalf("a block of %q would not be tested; make it console, or give it a title", language)
		}
		for _, step := range recipeSteps(t, text) {
			step.run(t, folder, env)
		}
	}
}

// recipeStep is a command, and what the page says that it gives.
type recipeStep struct {
	command string
	shown   []string
	status  int
}

func recipeSteps(t *testing.T, block string) []recipeStep {
	joined := strings.ReplaceAll("\n"+block, "\\\n", " ")
	parts := strings.Split(joined, "\n$ ")
	if parts[0] != "" {
		t.Fatalf("a block must start with a command:\n%s", block)
	}
	var steps []recipeStep
	for _, part := range parts[1:] {
		lines := strings.Split(strings.TrimSpace(part), "\n")
		if lines[0] != "echo $?" {
			steps = append(steps, recipeStep{command: lines[0], shown: lines[1:]})
			continue
		}
		status, err := strconv.Atoi(strings.Join(lines[1:], ""))
		if err != nil || len(steps) == 0 {
			t.Fatalf("`echo $?` needs a command before it and a status after it:\n%s", block)
		}
		steps[len(steps)-1].status = status
	}
	return steps
}

func (s recipeStep) run(t *testing.T, folder string, env []string) {
	const notInstalled = 127
	shell := exec.CommandContext(t.Context(), "sh", "-c", s.command)
	shell.Dir = folder
	shell.Env = env
	output, err := shell.CombinedOutput()
	status := shell.ProcessState.ExitCode()
	if status == notInstalled {
		t.Skipf("%s", output)
	}
	if status != s.status {
		t.Fatalf("$ %s\n%sstatus %d (%v), but the page says %d", s.command, output, status, err, s.status)
	}
	rest := oneSpaced(string(output))
	for _, line := range s.shown {
		for piece := range strings.SplitSeq(line, "...") {
			_, after, found := strings.Cut(rest, oneSpaced(piece))
			if !found {
				t.Fatalf("$ %s\n%sthe page shows a line that is not there, or not in that place:\n%s", s.command, output, line)
			}
			rest = after
		}
	}
}

func oneSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }
