package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkCommands is for profiling; tools/bench compares with tshark.
// TICKSCOPE_CAPTURE names a capture, and any flags for it, to use instead of a
// generated one.
func BenchmarkCommands(b *testing.B) {
	paceCollector()
	command := func(b *testing.B, args ...string) {
		b.Helper()
		if status := run(b.Context(), Config{}, args, io.Discard, os.Stderr); status != statusDone {
			b.Fatalf("%v ended with status %d", args, status)
		}
	}
	capture := strings.Fields(os.Getenv("TICKSCOPE_CAPTURE"))
	if len(capture) == 0 {
		capture = []string{filepath.Join(b.TempDir(), "crowd.pcapng")}
		command(b, "generate", "--clients", "1000", "--duration", "10s", "-o", capture[0])
	}
	for _, name := range []string{"summary", "export"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				command(b, append([]string{name}, capture...)...)
			}
		})
	}
}
