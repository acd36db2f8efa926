package tickscope_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tickscope/tickscope/"

// layers lists the module's folders from the bottom up. A package may import
// its own layer and those before it. docs/architecture.md explains them.
var layers = [][]string{
	{"internal/text/jsontext", "internal/deque", "internal/atomicfile", "captures"},
	{"decode"},
	{"dissect/record", "internal/text/words", "internal/tamperscore", "internal/capture", "internal/inspect/spool"},
	{"internal/stream", "dissect"},
	{"internal"},
	{"tui"},
	{"cmd"},
}

// games know one protocol or one game. Only they and cmd may import them.
var games = []string{
	"decode/reference", "decode/quake3", "decode/enet", "decode/schema",
	"internal/game",
}

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

// layerOf goes by the longest folder that holds the package.
func layerOf(path string) (layer int) {
	longest := 0
	for i, folders := range layers {
		for _, folder := range folders {
			if within(path, folder) && len(folder) > longest {
				layer, longest = i, len(folder)
			}
		}
	}
	return layer
}

func violation(from, imported string) string {
	to, own := strings.CutPrefix(imported, module)
	switch {
	case strings.Contains(imported, "/gopacket/") && !within(from, "internal/capture"):
		return "only internal/capture uses gopacket"
	case strings.HasPrefix(imported, "charm.land/") && !within(from, "tui"):
		return "only tui draws"
	case within(from, "examples") && strings.Contains(strings.Split(imported, "/")[0], "."):
		return "the examples use the standard library alone"
	case strings.HasSuffix(to, "test") && own && !strings.HasSuffix(from, "test"):
		return "only tests use test helpers"
	case !own || within(from, "cmd", "tools") || strings.HasSuffix(from, "test"):
	case within(from, games...):
		if within(to, "tui", "cmd") {
			return "a game knows nothing of how it is shown"
		}
	case within(to, games...):
		return "the analysis and its views know no protocol"
	case layerOf(to) > layerOf(from):
		return "imports point down the layers"
	}
	return ""
}

func TestImportsPointOneWay(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			checked++
			if rule := violation(filepath.ToSlash(filepath.Dir(path)), strings.Trim(spec.Path.Value, `"`)); rule != "" {
				t.Errorf("%s imports %s, but %s", path, spec.Path.Value, rule)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports, error %v", checked, err)
	}
}
