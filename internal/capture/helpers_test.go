package capture

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

var (
	must     = ct.Must
	readAll  = ct.ReadAll
	mentions = ct.Mentions
	le       = ct.Little
)

// read returns a capture's datagrams, and its warnings as one text.
func read(t testing.TB, file []byte) ([]decode.Datagram, string) {
	t.Helper()
	reader, err := NewReader("x.pcap", bytes.NewReader(file))
	must(t, err)
	return readAll(t, reader), strings.Join(reader.Warnings(), "\n")
}

func saved(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func readPath(t testing.TB, path string) []decode.Datagram {
	t.Helper()
	reader, err := Open(path)
	must(t, err)
	return readAll(t, reader)
}

func payloads(datagrams []decode.Datagram) string {
	var all []string
	for _, d := range datagrams {
		all = append(all, string(d.Payload))
	}
	return strings.Join(all, " ")
}
