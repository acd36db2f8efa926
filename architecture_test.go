package tickscope_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tickscope/tickscope/"

// pipeline is the way from a capture to the screen, as docs/architecture.md draws
// it. A package belongs to the stage whose folder holds it, and may import that
// stage and those before it. A new package therefore needs no entry here.
var pipeline = []string{
	"internal/capture",
	"internal/stream",
	"dissect",
	"internal/usersim",
	"internal/inspect",
	"internal/analysis",
	"internal/export",
	"tui",
	"cmd",
}

func within(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") })
}

// stageOf returns a package's place in the pipeline. The model, and packages that
// any stage may use, come before the first stage.
func stageOf(pkg string) int {
	if pkg == "dissect/record" {
		return -1
	}
	return slices.IndexFunc(pipeline, func(folder string) bool { return within(pkg, folder) })
}

// knowsAGame holds for the folders under decode, and for the reference game.
func knowsAGame(pkg string) bool {
	return strings.HasPrefix(pkg, "decode/") || within(pkg, "internal/game")
}

func isTestHelper(pkg string) bool { return strings.HasSuffix(pkg, "test") }

// violation returns the rule that an import breaks, if any.
func violation(from, imported string) string {
	to, own := strings.CutPrefix(imported, module)
	switch {
	case strings.Contains(imported, "/gopacket/") && !within(from, "internal/capture"):
		return "only internal/capture uses gopacket"
	case strings.HasPrefix(imported, "charm.land/") && !within(from, "tui"):
		return "only tui draws"
	case !own || isTestHelper(from):
		return ""
	case isTestHelper(to):
		return "only tests use test helpers"
	case within(from, "examples") && slices.Contains(strings.Split(to, "/"), "internal"):
		return "an example must build in a module of its own"
	case within(from, "cmd", "tools", "examples"):
		return ""
	case knowsAGame(from) && stageOf(to) > stageOf("dissect"):
		return "a game knows nothing of how it is shown"
	case knowsAGame(from):
		return ""
	case knowsAGame(to):
		return "the analysis and its views know no protocol"
	case stageOf(to) > stageOf(from):
		return "imports point back along the pipeline"
	}
	return ""
}

func TestImportsPointOneWay(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			checked++
			if rule := violation(path.Dir(filepath.ToSlash(name)), strings.Trim(spec.Path.Value, `"`)); rule != "" {
				t.Errorf("%s imports %s, but %s", name, spec.Path.Value, rule)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports, error %v", checked, err)
	}
}

func TestTheRulesCoverPackagesThatDoNotExistYet(t *testing.T) {
	for _, test := range []struct {
		from, to string
		allowed  bool
	}{
		{"internal/analysis/new", "internal/inspect", true},
		{"internal/analysis/new", "internal/export", false},
		{"internal/analysis/new", "decode/new", false},
		{"internal/new", "dissect/record", true},
		{"internal/new", "internal/stream", false},
		{"decode/new", "decode/history", true},
		{"decode/new", "internal/analysis/filter", false},
		{"examples/new", "cmd/cli", true},
		{"examples/new", "internal/capture", false},
	} {
		if rule := violation(test.from, module+test.to); (rule == "") != test.allowed {
			t.Errorf("%s importing %s: %q", test.from, test.to, rule)
		}
	}
}
