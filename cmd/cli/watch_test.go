//go:build unix

package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

// process is tickscope running on its own, with a temporary folder of its own.
type process struct {
	*exec.Cmd
	stdout    bytes.Buffer
	stderr    *bufio.Reader
	temporary string
}

func launch(t *testing.T, prepare func(*exec.Cmd), args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	p := &process{Cmd: exec.CommandContext(ctx, os.Args[0], args...), temporary: t.TempDir()}
	p.Env = append(os.Environ(), asProgram+"=1", "TMPDIR="+p.temporary)
	p.Stdout = &p.stdout
	stderr, err := p.StderrPipe()
	if prepare != nil {
		prepare(p.Cmd)
	}
	if err = errors.Join(err, p.Start()); err != nil {
		t.Fatal(err)
	}
	p.stderr = bufio.NewReader(stderr)
	t.Cleanup(func() {
		cancel()
		_ = p.Wait()
	})
	return p
}

// announced returns the word after prefix in the process's first message.
func (p *process) announced(t *testing.T, prefix string) string {
	t.Helper()
	line, _ := p.stderr.ReadString('\n')
	_, rest, found := strings.Cut(line, prefix)
	if !found {
		t.Fatalf("got %q, want %q", line, prefix)
	}
	return strings.Fields(rest)[0]
}

// end waits for the process, after a signal unless that is 0, and checks how it ends.
func (p *process) end(t *testing.T, signal syscall.Signal, status int) (stderr string) {
	t.Helper()
	if signal != 0 {
		if err := p.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
	}
	said, _ := io.ReadAll(p.stderr)
	_ = p.Wait()
	if left, _ := os.ReadDir(p.temporary); p.ProcessState.ExitCode() != status || len(left) > 0 {
		t.Errorf("%q ended with %v and left %v\n%s", p.Args[1:], p.ProcessState, left, said)
	}
	return string(said)
}

// checkWatched compares what was streamed with what the recording gives afterwards.
func checkWatched(t *testing.T, streamed, recording string) {
	t.Helper()
	_, streamed, _ = strings.Cut(streamed, "\n")
	if _, again, _ := strings.Cut(succeed(t, "export", recording), "\n"); streamed != again {
		t.Errorf("%d bytes were streamed, and the recording gives %d", len(streamed), len(again))
	}
	players := 0
	for _, rec := range parseLines(t, streamed) {
		// A busy machine can really delay packets, but nothing worse.
		if rec["type"] == "finding" && rec["kind"] != "latency_spike" && rec["kind"] != "silence" {
			t.Errorf("%v", rec)
		}
		if rec["type"] == "connection" && rec["protocol"] == "reference" && rec["verified_ticks"].(float64) > 10 {
			players++
		}
	}
	if players != 2 {
		t.Errorf("%d players were verified", players)
	}
}

func TestProxyStreamsWhatItRecords(t *testing.T) {
	t.Parallel()
	served, relayed := filepath.Join(t.TempDir(), "served.pcap"), filepath.Join(t.TempDir(), "relayed.pcapng")
	server := launch(t, nil, "serve", "--listen", "127.0.0.1:0", "-w", served)
	relay := launch(t, nil, "proxy", "--listen", "127.0.0.1:0", "--server", server.announced(t, "serving on "), "--latency", "5ms", "--json", "-w", relayed)
	succeed(t, "bots", "--server", relay.announced(t, "relaying "), "--clients", "2", "--duration", "2s")
	relay.end(t, syscall.SIGTERM, statusDone)
	server.end(t, syscall.SIGINT, statusDone)
	checkWatched(t, relay.stdout.String(), relayed)
	succeed(t, "check", served, "--fail-on", "error,desync")
}

func TestLiveStreamsWhatItRecords(t *testing.T) {
	t.Parallel()
	if probe, err := capture.Sniff(capture.SniffOptions{Interface: "lo", Ports: []uint16{1}}); err != nil {
		t.Skip("sniffing needs Linux and the right to open raw sockets:", err)
	} else {
		_ = probe.Close()
	}
	recording := filepath.Join(t.TempDir(), "live.pcapng")
	server := launch(t, nil, "serve", "--listen", "127.0.0.1:0")
	address := server.announced(t, "serving on ")
	sniffer := launch(t, nil, "live", "-i", "lo", "--port", address[strings.LastIndex(address, ":")+1:], "--json", "-w", recording)
	sniffer.announced(t, "capturing on ")
	succeed(t, "bots", "--server", address, "--clients", "2", "--duration", "2s")
	sniffer.end(t, syscall.SIGINT, statusDone)
	server.end(t, syscall.SIGTERM, statusDone)
	checkWatched(t, sniffer.stdout.String(), recording)
}

func TestAPipeGivesRecordsAsTheyComeAndASignalFinishesThem(t *testing.T) {
	t.Parallel()
	var stdin io.WriteCloser
	var stdout io.Reader
	p := launch(t, func(cmd *exec.Cmd) {
		cmd.Stdout = nil
		stdin, _ = cmd.StdinPipe()
		stdout, _ = cmd.StdoutPipe()
	}, "export", "-", "--type", "snapshot,connection")
	if _, err := stdin.Write(contentOf(t, outageSample)[:20_000]); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(stdout)
	if first, err := lines.ReadString('\n'); err != nil || !strings.Contains(first, `"type":"snapshot"`) {
		t.Fatalf("got %q, %v", first, err)
	}
	if err := p.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if rest, _ := io.ReadAll(lines); strings.Count(string(rest), `"type":"connection"`) != 2 {
		t.Errorf("the connections were not written:\n%s", rest)
	}
	p.end(t, 0, statusDone)
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	t.Parallel()
	var stdout io.ReadCloser
	p := launch(t, func(cmd *exec.Cmd) {
		cmd.Stdout = nil
		stdout, _ = cmd.StdoutPipe()
	}, "export", demoSample)
	_ = stdout.Close()
	if said := p.end(t, 0, statusDone); said != "" {
		t.Errorf("it said %q", said)
	}
}

func TestASignalLeavesNoHalfWrittenOutput(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	p := launch(t, nil, "generate", "--duration", "1h", "--clients", "100", "-o", filepath.Join(folder, "out.pcap"))
	for files, _ := os.ReadDir(folder); len(files) == 0; files, _ = os.ReadDir(folder) {
		time.Sleep(time.Millisecond)
	}
	p.end(t, syscall.SIGTERM, statusFailure)
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	for _, args := range [][]string{
		{"export", demoSample, "-o", "/dev/full"},
		{"generate", "-o", "/dev/full"},
		{"serve", "--listen", "127.0.0.1:0", "--duration", "1s", "-w", "/dev/full"},
	} {
		if got := invoke(t, args...); got.status != statusFailure || !strings.Contains(got.stderr, "no space left") {
			t.Errorf("%q: %+v", args, got)
		}
	}
}

func TestANameStreamsFromAPipeThatStaysOpen(t *testing.T) {
	t.Parallel()
	var stdin io.WriteCloser
	var stdout io.Reader
	p := launch(t, func(cmd *exec.Cmd) {
		cmd.Stdout = nil
		stdin, _ = cmd.StdinPipe()
		stdout, _ = cmd.StdoutPipe()
	}, "export", "-", "--type", "input,finding,connection", "--conn", "ash", "--from", "2025-01-01T12:00:01.025354Z")
	content := contentOf(t, demoSample)
	_, err := stdin.Write(content[:len(content)/2])
	capturetest.Must(t, err)
	lines := bufio.NewReader(stdout)
	first, err := lines.ReadString('\n')
	capturetest.Must(t, err)

	go func() {
		_, _ = stdin.Write(content[len(content)/2:]) // A failure shows in the output.
		_ = stdin.Close()
	}()
	rest, err := io.ReadAll(lines)
	capturetest.Must(t, err)
	p.end(t, 0, statusDone)
	want := succeed(t, "export", demoSample, "--type", "input,finding,connection", "--conn", "1", "--from", "1s")
	if got := first + string(rest); got != want {
		t.Errorf("the pipe gave %d bytes, and the file %d", len(got), len(want))
	}
}
