package cli

import (
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/capture/container"
)

var compressionMagic = map[string]string{".gz": "\x1f\x8b", ".zst": "\x28\xb5\x2f\xfd", ".lz4": "\x04\x22\x4d\x18"}

// expanded returns the content of a file that must be compressed as it is named.
func expanded(t *testing.T, path string) []byte {
	t.Helper()
	packed := contentOf(t, path)
	if !bytes.HasPrefix(packed, []byte(compressionMagic[filepath.Ext(path)])) {
		t.Fatalf("%s starts with %q", path, packed[:4])
	}
	reader, err := container.Decompress(bytes.NewReader(packed))
	capturetest.Must(t, err)
	content, err := io.ReadAll(reader)
	capturetest.Must(t, err)
	return content
}

func TestAnOutputHoldsWhatItsNameSays(t *testing.T) {
	for name, format := range map[string]string{
		"a.pcap.gz": "pcap", "a.pcapng.zst": "pcapng", "a.CSV.lz4": "csv", "a.cap": "pcap", "a.tsv": "tsv",
		"a.ndjson": "jsonl", "a.gz": "jsonl", "a.txt": "jsonl", "tmp.Xk3f9": "jsonl",
	} {
		path := filepath.Join(t.TempDir(), name)
		succeed(t, "export", outageSample, "--to", "1s", "-o", path)
		if string(expanded(t, path)) != succeed(t, "export", outageSample, "--to", "1s", "--format", format) {
			t.Errorf("%s does not hold %s", name, format)
		}
	}
	path := filepath.Join(t.TempDir(), "a.pcap.gz")
	succeed(t, "generate", "--duration", "1s", "-o", path)
	if !bytes.HasPrefix(expanded(t, path), []byte("\x4d\x3c\xb2\xa1")) {
		t.Error("generate did not write pcap")
	}
}

func TestTSVHasTheCellsOfCSV(t *testing.T) {
	cells := func(format string, separator rune) [][]string {
		reader := csv.NewReader(strings.NewReader(succeed(t, "export", outageSample, "--type", "finding", "--format", format)))
		reader.Comma = separator
		rows, err := reader.ReadAll()
		capturetest.Must(t, err)
		return rows
	}
	if got := cells("tsv", '\t'); len(got) < 2 || !slices.EqualFunc(got, cells("csv", ','), slices.Equal) {
		t.Errorf("got %q", got)
	}
}

func TestANameThatPromisesAnotherFormatIsRefused(t *testing.T) {
	for name, args := range map[string][]string{
		"a.xlsx":       {"export", outageSample, "-o"},
		"a.parquet.gz": {"export", outageSample, "-o"},
		"a.pcap.xz":    {"export", outageSample, "--format", "pcap", "-o"},
		"a.tar.gz":     {"export", outageSample, "-o"},
		"bug.zip":      {"report", outageSample, "-o"},
		"bug.pcap":     {"report", outageSample, "-o"},
		"a.json":       {"generate", "-o"},
		"truth.csv":    {"generate", "-o", "-", "--truth"},
		"a.pcap.gz":    {"serve", "--listen", "127.0.0.1:0", "--duration", "1ms", "-w"},
		"a.csv":        {"serve", "--listen", "127.0.0.1:0", "--duration", "1ms", "-w"},
	} {
		folder := t.TempDir()
		got := invoke(t, append(args, filepath.Join(folder, name))...)
		if left, _ := os.ReadDir(folder); got.status != statusFailure || !strings.Contains(got.stderr, name) || len(left) > 0 {
			t.Errorf("%s: status %d, %q, and the files %v", name, got.status, got.stderr, left)
		}
	}
}

func TestACompressedReportOpens(t *testing.T) {
	for extension := range compressionMagic {
		path := filepath.Join(t.TempDir(), "bug.json"+extension)
		invoke(t, "report", outageSample, "-o", path)
		want := invoke(t, "explain", scratchFile(t, "bug.json", expanded(t, path))).stdout
		if got := invoke(t, "explain", path); want == "" || got.stdout != want {
			t.Errorf("%s: got %+v, want %s", extension, got, want)
		}

		packed := contentOf(t, path)
		piped := exec.CommandContext(t.Context(), os.Args[0], "explain", "-")
		piped.Env = append(os.Environ(), asProgram+"=1")
		piped.Stdin = bytes.NewReader(packed)
		if got, err := piped.Output(); err != nil || string(got) != want {
			t.Errorf("%s from a pipe: got %s, %v", extension, got, err)
		}

		if got := invoke(t, "explain", scratchFile(t, "cut", packed[:len(packed)/2])); got.status != statusFailure || !strings.Contains(got.stderr, "cut short") {
			t.Errorf("%s, cut: got %+v", extension, got)
		}
	}
}

func TestPatternsAreExpandedWithoutAShell(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "match [1]")
	capturetest.Must(t, os.Mkdir(folder, 0o777))
	first, second := filepath.Join(folder, "game-1.pcap"), filepath.Join(folder, "game-2.pcap")
	succeed(t, "export", outageSample, "--to", "2s", "-o", first)
	succeed(t, "export", outageSample, "--from", "2.0001s", "-o", second)
	pattern := filepath.Join(folder, "game-*.pcap")
	if got, want := succeed(t, "summary", pattern), succeed(t, "summary", first, second); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := invoke(t, "export", pattern, "-o", second); got.status != statusFailure {
		t.Error("a file that the pattern matches was overwritten")
	}
	if got := invoke(t, "summary", filepath.Join(folder, "*.cap")); !strings.Contains(got.stderr, "*.cap") {
		t.Errorf("got %+v", got)
	}
}

func TestExplorersNoticeIsOnlyForADoubleClick(t *testing.T) {
	notice := cobra.MousetrapHelpText
	t.Cleanup(func() { cobra.MousetrapHelpText = notice })
	allowDroppedFiles(nil)
	if cobra.MousetrapHelpText == "" {
		t.Error("a double click gets no notice")
	}
	allowDroppedFiles([]string{"game.pcap"})
	if cobra.MousetrapHelpText != "" {
		t.Error("a dropped file gets the notice")
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestAClosedPipeDoesNotExcuseAMissingFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	for _, outputs := range [][]string{{"-o", path, "--truth", "-"}, {"-o", "-", "--truth", path}} {
		status := run(t.Context(), Config{}, append([]string{"generate", "--duration", "20s"}, outputs...), closedPipe{}, io.Discard)
		if _, err := os.Stat(path); err == nil || status != statusFailure {
			t.Errorf("%q: status %d, and the file gives %v", outputs, status, err)
		}
	}
}
