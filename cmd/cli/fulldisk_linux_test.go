package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestAFullTemporaryFolderFailsWhatReadsPacketsAgain(t *testing.T) {
	for _, args := range [][]string{
		{"report"}, {"report", "--anonymize"}, {"explain"}, {"smoothing"}, {"summary", "--bandwidth"},
		{"export", "--conn", "1", "--format", "pcap"}, {"export", "--type", "input", "--format", "pcap"}, {"export", "--format", "obj"},
	} {
		// A limit on the size of files fails the spool as a full disk does, and spares the pipes.
		program := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 8 && exec "$0" "$@"`, os.Args[0])
		program.Args = append(append(program.Args, args...), outageSample)
		program.Env = append(os.Environ(), asProgram+"=1")
		var stderr strings.Builder
		program.Stderr = &stderr
		_ = program.Run()
		if status := program.ProcessState.ExitCode(); status != statusFailure || !strings.Contains(stderr.String(), "TMPDIR") {
			t.Errorf("%q: status %d and %q", args, status, &stderr)
		}
	}
}

func TestAFullOutputIsAFailure(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	for _, args := range [][]string{
		{outageSample}, {"summary", "--json", outageSample}, {"check", outageSample}, {"explain", outageSample}, {"report", outageSample},
		{"export", outageSample, "--format", "csv"}, {"export", outageSample, "--format", "pcap"}, {"export", outageSample, "--format", "obj"},
		{"smoothing", outageSample}, {"try", kartLayout}, {"generate", "--duration", "1s", "-o", "-"}, {"completion", "bash"},
		{"generate", "--duration", "1s", "-o", os.DevNull, "--truth", "-"},
		{"serve", "--listen", "127.0.0.1:0", "--duration", "1ms", "-w", full.Name()},
	} {
		var stderr strings.Builder
		if status := run(t.Context(), Config{}, args, full, &stderr); status != statusFailure || !strings.Contains(stderr.String(), "no space") {
			t.Errorf("%q: status %d and %q", args, status, &stderr)
		}
	}
}
