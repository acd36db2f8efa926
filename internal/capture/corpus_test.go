package capture

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/corpustest"
)

// The corpus is other projects' captures, each beside tshark's list of its datagrams.
func TestCorpusMatchesTshark(t *testing.T) {
	for _, table := range corpustest.Glob(t, "capture-files/*.udp.tsv") {
		path := strings.TrimSuffix(table, ".udp.tsv")
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(table)
			must(t, err)
			reader, err := Open(path)
			must(t, err)
			var got strings.Builder
			got.WriteString("frame\tsrc\tdst\tlength\n")
			for _, d := range readAll(t, reader) {
				fmt.Fprintf(&got, "%d\t%v\t%v\t%d\n", d.Frame, d.Src, d.Dst, d.Length)
			}
			if got.String() != string(want) {
				t.Errorf("got\n%swant\n%s", got.String(), want)
			}
			t.Log(reader.Warnings())
		})
	}
}
